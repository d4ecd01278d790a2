"""The solvers' orders, stiff problems and algebraic loops."""

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.linalg import expm
from scipy.special import lambertw
from small_models import Map, Ode, OfTime, chain

from blocks import Block, Gain, Input, Integrator, Output, Parameter, State, Sum, WiringError, ZeroOrderHold
from diagrams import Diagram, simulate

CURVED = Ode(lambda t, x: [-np.cos(t) * x[0] ** 2, np.cos(t) * x[1]], x=[1, 1])


def error_of(result):
    sine = np.sin(result.time)
    return np.abs(result["x"] - np.column_stack([1 / (1 + sine), np.exp(sine)])).max()


@pytest.mark.parametrize(("solver", "order"), [("euler", 1), ("rk4", 4), ("esdirk4", 4), ("dopri5", 5)])
def test_measured_order_at_steps_and_between_them(solver, order):
    growth, options = Ode(lambda t, x: np.cos(t) * x, x=1), {"solver": solver, "rtol": 1e-13, "atol": 1e-15}
    for interval in (0.4, 0.0007):
        results = [simulate(growth, 6, step=step, interval=interval, **options) for step in (0.025, 0.0125)]
        coarse, fine = (np.abs(result["x"] - np.exp(np.sin(result.time))).max() for result in results)
        assert np.log2(coarse / fine) == approx(order, abs=0.2)


@pytest.mark.parametrize("solver", ["auto", "dopri5", "esdirk4"])
@pytest.mark.parametrize("rtol", [1e-5, 1e-9])
def test_error_follows_the_tolerance(solver, rtol):
    result = simulate(CURVED, 3, solver=solver, rtol=rtol, atol=rtol / 100, max_step=3)
    assert rtol / 100 < error_of(result) < 100 * rtol


def robertson(t, x):
    slow, fast = 0.04 * x[0] - 1e4 * x[1] * x[2], 3e7 * x[1] ** 2
    return [-slow, slow - fast, fast]


def van_der_pol(t, x):
    return [x[1], 1000 * (1 - x[0] ** 2) * x[1] - x[0]]


@pytest.mark.parametrize(("rate", "x", "stop"), [(robertson, [1, 0, 0], 1e5), (van_der_pol, [2, 0], 2000)])
def test_stiff_problem_with_default_settings(rate, x, stop):
    result = simulate(Ode(rate, x=x), stop, interval=stop / 10)
    expected = solve_ivp(rate, (0, stop), x, "LSODA", result.time, rtol=1e-11, atol=1e-15).y.T
    assert result["x"] == approx(expected, rel=1e-5, abs=1e-9)
    assert 0 < result.statistics.stiff_steps <= result.statistics.steps < 100_000


def test_stiff_banded_chain_whose_states_are_out_of_order():
    size = 60
    order = np.random.default_rng(0).permutation(size)
    matrix = (1e5 * (np.eye(size, k=1) + np.eye(size, k=-1) - 2 * np.eye(size)))[order][:, order]
    matrix[0] /= 1e6
    result = simulate(Ode(lambda t, x: matrix @ x, x=np.ones(size)), 100, interval=25)
    assert result["x"] == approx(np.array([expm(matrix * t).sum(axis=1) for t in result.time]), abs=1e-7)
    assert result.statistics.steps < 10_000


def test_vector_loop():
    matrix = np.array([[0.5, 2, 0], [3, 0, 1], [0, -1, 4]])
    diagram = chain(sum=Sum("++"), gain=Gain(matrix))
    diagram.connect(diagram["gain"].y, diagram["sum"].u1)
    diagram.connect(diagram.add("b", Ode(lambda t, x: [1, 0, -1], x=[1, 2, 3])).y, diagram["sum"].u2)
    result = simulate(diagram, 1)
    assert result["sum.y"] == approx(np.linalg.solve(np.eye(3) - matrix, result["b.y"].T).T, abs=1e-12)


def closed(name, inner, sign):
    """y = inner(u ± y)."""
    diagram = chain(sum=Sum("+" + sign), inner=inner)
    diagram.name = name
    diagram.connect(diagram.input("u"), diagram["sum"].u1)
    diagram.connect(diagram["inner"].y, diagram["sum"].u2)
    diagram.output("y", diagram["inner"].y)
    return diagram


def test_nested_loops_and_one_after_them():
    nested = closed("outer", closed("middle", closed("inner", Gain(3), "-"), "-"), "+")
    result = simulate(chain(time=OfTime(), nested=nested, lambert=closed("w", Map(np.exp), "-")), 4)
    assert result["nested.y"] == approx(0.75 * result.time, abs=1e-12)
    assert result["lambert.y"] == approx(lambertw(np.exp(0.75 * result.time)).real, abs=1e-12)


@pytest.mark.parametrize(
    ("options", "gain"),
    [({}, 1), ({"solver": "rk4", "step": 0.001}, 1), ({"solver": "esdirk4"}, 1e7), ({}, 1e7)],
)
def test_loop_inside_a_differential_equation(options, gain):
    class Plant(Block):
        """ẋ = −gain·(y − sin t) + cos t·(1 + 3·sin² t), where the loop makes y + y³ = x."""

        gain = Parameter(1.0)
        u = Input()
        y = Output()
        x = State(0.0)

        def equations(self, s):
            s.y = s.x
            s.der.x = -s.gain * (s.u - np.sin(s.t)) + np.cos(s.t) * (1 + 3 * np.sin(s.t) ** 2)

    diagram = Diagram()
    plant, difference, cube = (
        diagram.add(*pair)
        for pair in [("plant", Plant(gain)), ("root", Sum("+-")), ("cube", Map(lambda u: u**3))]
    )
    diagram.connect(plant.y, difference.u1)
    diagram.connect(difference.y, cube.u, plant.u)
    diagram.connect(cube.y, difference.u2)
    result = simulate(diagram, 10, **options)
    assert result["root.y"] == approx(np.sin(result.time), abs=1e-7)
    assert result.statistics.steps < 50_000


def test_loop_through_a_sampled_block_is_solved_at_its_ticks():
    result = simulate(
        chain(time=OfTime(), loop=closed("held", ZeroOrderHold(0.5), "-"), area=Integrator()),
        1,
        interval=0.25,
    )
    assert result["loop.y"] == approx([0, 0, 0.25, 0.25, 0.5])


def test_loop_of_integers_is_refused_with_a_fix():
    class Whole(Block):
        u = Input(kind="integer")
        y = Output(kind="integer")

        def equations(self, s):
            s.y = s.u + 1

    with pytest.raises(WiringError, match=r"a\.y -wire-> a\.u -feedthrough-> a\.y.*is integer.*UnitDelay"):
        simulate(chain(ring=True, a=Whole()), 1)
