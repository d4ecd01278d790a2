"""Blocks and diagrams as values: copies, pickles, snapshots, parameters, and `evaluate`."""

import copy
import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from small_models import Counter, Lag, Ode, chain

from blocks import BlockError, Constant, FirstOrderFilter, Gain, Integrator, ParameterError, Step, Sum
from diagrams import Diagram, Simulation, simulate
from diagrams.lowering.assembly import lower
from diagrams.simulation.kernel import kernel_of


def servo():
    diagram = Diagram("servo")
    error, lag = (
        diagram.add("error", Sum("+-")),
        diagram.add("lag", Lag(1 / diagram.parameter("w", 2, above=0))),
    )
    diagram.connect(diagram.input("u", unit="rad"), error.u1)
    diagram.connect(lag.y, error.u2)
    diagram.connect(error.y, lag.u)
    diagram.output("y", lag.y)
    return diagram


def test_replace_leaves_the_original():
    lag = Lag(Fraction(1, 2))
    other = lag.replace(T="1 min", x=1)
    assert (lag.T, lag.x, other.T, other.x) == (0.5, 0, 60, 1)
    assert repr(other) == "Lag(T=60.0)"


def test_block_keeps_its_own_copy_of_an_array():
    values = np.array([1.0, 2.0])
    block = Constant(values)
    values[0] = 9
    assert block.value.tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        block.value[0] = 9


def test_subclass_changes_a_default():
    class Slow(Lag):
        T = 10

    assert (Slow().T, Lag().T) == (10, 1)


def test_evaluate_runs_a_block_on_plain_values():
    answer = Lag(2).evaluate(u=3, x=1)
    assert (answer.y, answer.der.x, repr(answer)) == (1, 1, "s(y=1.0)")
    assert Counter().evaluate(k=4).next.k == 5
    assert Step(1, 3).evaluate(t=1).y == 3
    assert FirstOrderFilter(1, initial="input").evaluate(u=[1, 2]).y.tolist() == [1, 2]
    assert Integrator(7).evaluate(u=[1, 2]).y.tolist() == [7, 7]


def test_evaluate_a_diagram():
    answer = servo().evaluate(u=3, w=10, **{"lag.x": 1})
    assert (answer.y, answer.der) == (1, {"lag.x": approx(10)})
    with pytest.raises(ParameterError, match="needs a value for 'u'"):
        servo().evaluate()


def test_add_takes_a_snapshot_and_only_a_change_makes_a_new_kernel():
    inner = servo()
    outer = chain(order=Constant(1), first=inner, second=inner.replace(w=1))
    kernel = kernel_of(outer)
    inner.w = 50
    inner.add("late", Constant(0))
    assert kernel_of(outer) is kernel
    assert simulate(outer, 1)["first.y"][-1] == approx((1 - np.exp(-4)) / 2)
    with pytest.raises(BlockError, match="cannot be changed"):
        outer.blocks["first"].add("late", Constant(0))
    outer.add("late", Constant(0))
    assert "late" in outer
    assert "late.y" in lower(outer).signals
    assert "kernel" not in outer.snapshot().derived


def test_graph_is_a_read_only_view_of_the_wiring():
    graph = servo().graph
    assert graph.edges["lag", "error", 0] == {"source": "y", "target": "u2"}
    with pytest.raises(nx.NetworkXError, match="Frozen"):
        graph.remove_node("lag")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda diagram: pickle.loads(pickle.dumps(diagram))])
def test_copies_run_alike_and_stay_open(duplicate):
    diagram = chain(order=Constant(1), first=servo(), second=servo())
    expected = simulate(diagram, 1, parameters={"first.w": 3})
    twin = duplicate(diagram)
    assert np.array_equal(simulate(twin, 1, parameters={"first.w": 3})["second.y"], expected["second.y"])
    twin.add("more", Constant(1))
    assert "more" not in diagram


def test_diagram_parameters_take_arithmetic_numpy_and_units():
    def formulas(k, v, angle):
        twice = k
        twice *= 2
        return [
            [[k, 0], [1 / k, k**2]],
            np.diag([k, 1]),
            np.array([twice, k]),
            np.where(k > 2, np.clip(v, 0, k), np.sum(v)),
            v[1] * np.sin(angle) + v @ v + np.linalg.norm(v),
            np.concatenate([v, [k]]),
        ]

    diagram = Diagram()
    handed = (
        diagram.parameter("k", 2),
        diagram.parameter("v", [1, 2]),
        diagram.parameter("angle", 30, unit="deg"),
    )
    for i, formula in enumerate(formulas(*handed)):
        diagram.add(f"c{i}", Constant(formula))
    for changes, values in [
        ({}, (2, np.array([1, 2]), np.pi / 6)),
        ({"k": 3, "v": [5, -1], "angle": 90}, (3, np.array([5, -1]), np.pi / 2)),
    ]:
        result = simulate(diagram, 0, parameters=changes)
        for i, expected in enumerate(formulas(*values)):
            assert result[f"c{i}.y"][0] == approx(np.array(expected))


def test_parameter_is_handed_down_through_diagrams_and_can_be_tuned_in_a_run():
    outer = Diagram()
    placed = outer.add("servo", servo().replace(w=outer.parameter("w", 1) / 2))
    outer.connect(outer.add("order", Constant(2)).y, placed.u)
    simulation = Simulation(outer)
    simulation.advance(1)
    simulation["w"] = 3
    simulation.advance(2)
    assert simulation["servo.y"] == approx(1 - np.exp(-4))
    simulation["servo.lag.x"] = 5
    assert simulation["servo.y"] == 5


def test_schedule_is_fixed_once_a_run_begins():
    simulation = Simulation(chain(step=Step(), lag=Lag()))
    simulation["step.time"] = 0.5
    simulation.advance(1.5)
    assert simulation["lag.y"] == approx(1 - 1 / np.e)
    with pytest.raises(ParameterError, match="fixed once a run begins"):
        simulation["step.time"] = 2


def test_any_name_is_only_text():
    diagram = Diagram('*/ "%s"')
    gain = diagram.add("gain [1] é", Gain(diagram.parameter("k; #", 2)))
    diagram.connect(diagram.input("name"), gain.u)
    diagram.output("time", gain.y)
    result = simulate(diagram, 0, inputs={"name": 3}, record=["time", "gain [1] é"])
    assert {name: value[0] for name, value in result.items()} == {
        "time": 6,
        "gain [1] é.u": 3,
        "gain [1] é.y": 6,
    }


def test_sparse_matrix_costs_only_its_entries():
    matrix = np.eye(1500, k=1) - np.eye(1500)
    system = lower(Ode(lambda t, x: matrix @ x, x=np.ones(1500)))
    assert system.states["x"].type.shape == (1500,)


def test_jupyter_shows_the_drawing(tmp_path):
    assert "<svg" in servo()._repr_svg_()
    servo().draw(tmp_path / "servo.svg")
    assert "<svg" in (tmp_path / "servo.svg").read_text()
