"""Continuous blocks and diagrams made digital."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import signal
from small_models import Lag, Map, Ode, OfTime, chain

from blocks import (
    Block,
    BlockError,
    BlocktackleError,
    Constant,
    Delay,
    FirstOrderFilter,
    Gain,
    Input,
    Integrator,
    Output,
    Parameter,
    SimulationError,
    State,
    UnitDelay,
)
from diagrams import Diagram, Simulation, simulate
from diagrams.digital import sampled

A, B, C = (
    np.array([[-1.0, 2, 0], [-3, -0.5, 1], [0.4, 0, -2]]),
    np.array([0.0, 1, 2]),
    np.array([1.0, -1, 0.5]),
)


class Linear(Block):
    u = Input()
    y = Output()
    x = State(0.0, shape=3)

    def equations(self, s):
        s.y = C @ s.x + 0.3 * s.u
        s.der.x = A @ s.x + B * s.u


def series(name, **blocks):
    """A chain with the ports u and y."""
    diagram = chain(**blocks)
    diagram.name = name
    first, *_, last = [*blocks, *blocks]
    diagram.connect(diagram.input("u"), diagram[first].u)
    diagram.output("y", diagram[last].y)
    return diagram


def side_by_side(source, **blocks):
    diagram = Diagram()
    diagram.connect(diagram.add("source", source).y, *(diagram.add(n, b).u for n, b in blocks.items()))
    return diagram


def test_methods_match_scipy_and_outputs_are_held():
    methods = {
        "esdirk4": ("zoh", 1e-5),
        "rk4": ("zoh", 2e-7),
        "euler": ("euler", 1e-12),
        "tustin": ("bilinear", 1e-12),
    }
    diagram = side_by_side(
        OfTime(np.sin),
        **{
            method: sampled(Linear(), 0.1, method, substeps=4 if method == "rk4" else 1) for method in methods
        },
    )
    result = simulate(diagram, 5, interval=0.05)
    for method, (name, tolerance) in methods.items():
        system = signal.cont2discrete((A, B[:, None], C[None], [[0.3]]), 0.1, name)
        expected = signal.dlsim(system, np.sin(np.arange(51) * 0.1))[1].ravel()
        assert result[f"{method}.y"] == approx(np.repeat(expected, 2)[:-1], abs=tolerance), method


@pytest.mark.parametrize(("method", "order"), [("euler", 1), ("tustin", 2), ("rk4", 4), ("esdirk4", 4)])
def test_order_on_a_nonlinear_block_that_reads_time(method, order):
    block = sampled(Ode(lambda t, x: -np.cos(t) * x**2, x=1), 1, method)
    ends = [simulate(block, 2, parameters={"period": period})["y"][-1] for period in (0.04, 0.02)]
    coarse, fine = np.abs(np.array(ends) - 1 / (1 + np.sin(2)))
    assert np.log2(coarse / fine) == approx(order, abs=0.2)


def test_default_settles_a_lag_far_faster_than_the_period_and_substeps_shorten_the_step():
    diagram = side_by_side(
        Constant(1), fast=sampled(Lag(1e-6), 0.1), euler=sampled(Lag(1), 0.1, "euler", substeps=4)
    )
    result = simulate(diagram, 1, interval=0.1)
    assert result["fast.y"][1:] == approx(1, abs=2e-4)
    assert result["euler.y"] == approx(1 - 0.975 ** (4 * np.arange(11)), abs=1e-14)


def test_default_settles_states_that_are_fast_and_nonlinear():
    def rates(t, x):
        return [
            np.clip(1000 * (0.53 - x[0]), -1, 1),
            np.sign(0.53 - x[1]),
            1000 * (0.53**3 - x[2] ** 3),
            np.clip(1000 * (3 * t - x[3]), -1, 1),
        ]

    result = simulate(sampled(Ode(rates, x=np.zeros(4)), 0.1), 2, interval=0.1)
    assert result["y"][:, :2] == approx(np.outer(np.minimum(result.time, 0.53), [1, 1]), abs=1e-3)
    assert result["y"][:, 3] == approx(result.time, abs=1e-3)
    assert result["y"][-5:, :3] == approx(0.53, abs=1e-5)


def test_diagram_keeps_its_paths_and_takes_shapes_and_units_from_outside():
    inner = Diagram("inner")
    gain, store = inner.add("gain", Gain(2 * inner.parameter("k", 1))), inner.add("store", Integrator())
    start = inner.add("start", FirstOrderFilter(1, initial="input"))
    inner.connect(inner.input("u"), gain.u, start.u)
    inner.connect(gain.y, store.u)
    inner.output("y", store.y)
    inner.output("angle", start.y, unit="deg")
    outer = Diagram()
    digital = sampled(inner.replace(k=outer.parameter("k", 1)), outer.parameter("h", 0.1), offset=0.25)
    outer.connect(outer.add("c", Constant(["10 deg", "20 deg"])).y, outer.add("digital", digital).u)

    parameters = {"k": 3, "h": 0.5, "digital.store.x": 1}
    result = simulate(pickle.loads(pickle.dumps(outer)), 1, interval=0.25, parameters=parameters)
    u = np.radians([10, 20])
    assert result["digital.y"] == approx(1 + 6 * np.outer([0, 0, 0, 0.5, 0.5], u))
    assert np.array_equal(result["digital.store.x"], result["digital.y"])
    assert result["digital.gain.y"][-1] == approx(6 * u)
    assert result["digital.angle"] == approx(np.tile([10, 20], (5, 1)))
    assert result.units["digital.angle"] == "deg"


def test_sampled_integrator_closes_a_loop_with_no_false_feedthrough():
    diagram = chain(ring=True, x=sampled(Integrator(1), 0.25), gain=Gain(-2))
    assert simulate(diagram, 1, interval=0.25)["x.y"] == approx(0.5 ** np.arange(5))


class Latch(Block):
    period = Parameter(7.0)  # nothing to do with sampling
    u = Input()
    y = Output()
    rises = State(0, kind="integer")

    def equations(self, s):
        s.y = s.rises + s.period * (s.t >= 0.9) + np.interp(s.u, [-2, 2], [0, 0]) * s.located(s.u > 0)
        s.when(s.u > 0.5, rises=s.rises + 1)
        s.require(s.rises < 3, "It rose too often.")


def test_events_jumps_and_requirements_act_at_ticks():
    inner = series("inner", first=Latch(0), second=Latch())
    diagram = side_by_side(OfTime(np.sin), pair=sampled(inner, 0.3), one=sampled(Latch(), 0.3, "tustin"))
    assert "sample_period" in diagram.blocks["one"].variables
    result = simulate(diagram, 8, interval=0.3)
    rises = (result.time > 0.55) * 1 + (result.time > 6.85)
    assert result["one.y"].tolist() == (rises + 7 * (result.time >= 0.9)).tolist()
    assert result["pair.second.rises"].tolist() == np.minimum(rises, 1).tolist()
    with pytest.raises(SimulationError, match=r"At t = 13.2 s.*It rose too often"):
        simulate(diagram, 20)


def test_stepping_by_hand_and_evaluate():
    block = sampled(Lag(), 0.5, "euler")
    assert block.evaluate(u=1, x=0.25).y == 0.25
    simulation = Simulation(block, inputs={"u": 1})
    simulation.advance(0.5)
    simulation["T"] = 2
    simulation.advance(1)
    assert simulation["y"] == 0.625


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sampled(series("s", z=UnitDelay(1)), 1), "'s.z' already has a period"),
        (lambda: sampled(sampled(Lag(), 1), 1), "already has a period"),
        (lambda: sampled(Lag(), 0), "period must be above 0"),
        (lambda: sampled(Lag(), 1, "tustn"), "Did you mean 'tustin'"),
        (lambda: sampled(Lag(), 1, substeps=0.5), "substeps must be a whole number"),
        (lambda: sampled(Lag(), 1, "tustin", substeps=2), "takes no substeps"),
        (lambda: sampled(Lag, 1), "takes a block or a diagram"),
    ],
)
def test_bad_arguments_are_refused(make, message):
    with pytest.raises(BlocktackleError, match=message):
        make()


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (series("s", late=Delay(1)), r"'late' \(Delay\) has a transport delay"),
        (chain(ring=True, f=Map(np.cos), wire=Gain(1)), "algebraic loop f.y -wire->"),
        (Ode(lambda t, x: np.cos(np.sum(x) * x), x=np.zeros(80)), "method='rk4'"),
    ],
)
def test_what_cannot_be_sampled_is_refused(block, message):
    with pytest.raises(BlockError, match=message):
        Simulation(sampled(block, 1))
