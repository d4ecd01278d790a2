import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import blocks as b
from diagrams import Diagram, sampled, simulate
from diagrams.simulation.kernel import kernel_of

SOLVERS = [{}, {"solver": "rk4", "step": 0.13}]


def loop(demand, *chain):
    """Unit negative feedback round a chain of blocks, which are named by their position."""
    d = Diagram("loop")
    error = d.add("error", b.Sum("+-"))
    d.connect(d.add("demand", demand).y, error.u1)
    signal = error.y
    for position, block in enumerate(chain):
        placed = d.add(str(position), block)
        d.connect(signal, placed.u)
        signal = placed.y
    d.connect(signal, error.u2)
    d.output("y", signal)
    return d


def test_a_wrapped_error_turns_the_short_way():
    r = simulate(loop(b.Constant("-170 deg"), b.WrapAngle(), b.Integrator("170 deg")), 1)
    assert np.degrees(r["y"][-1]) == pytest.approx(190 - 20 / np.e, abs=1e-7)


def test_a_sliding_sign_is_named_as_chatter():
    with pytest.raises(b.SimulationError, match=r"\(Sign\).*chatter") as caught:
        simulate(loop(b.Constant(0), b.Sign(), b.Integrator(1)), 2)
    assert caught.value.time == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("options", SOLVERS)
def test_jumps_are_located_so_their_integrals_are_exact(fed, options):
    d = fed(b.Function(lambda t: 2 * t - 3), sign=b.Sign(), levels=b.Quantiser(0.4), wrap=b.WrapAngle())
    for name in ("sign", "levels", "wrap"):
        d.connect(d[name].y, d.add(f"{name} area", b.Integrator()).u)
    r = simulate(d, 4.05, **options)
    assert r["sign area.y"][-1] == pytest.approx((5.1 - 3) / 2, abs=1e-12)
    assert r["levels area.y"][-1] == pytest.approx((0.4 * (3.2 + 3.6 + 4 + 4.4 + 4.8) + 0.52) / 2, abs=1e-12)
    assert r["wrap area.y"][-1] == pytest.approx(((5.1 - 2 * np.pi) ** 2 - 9) / 4, abs=1e-12)


def test_a_fine_quantiser_and_a_fast_wrap_never_fall_behind(fed):
    d = fed(b.Sine(40.0, 3.0), levels=b.Quantiser(0.05), wrap=b.WrapAngle())
    for options in SOLVERS:
        r = simulate(d, 2, **options)
        assert_allclose(r["levels.y"], 0.05 * np.round(r["source.y"] / 0.05), atol=1e-12)
        assert_allclose(r["wrap.y"], np.angle(np.exp(1j * r["source.y"])), atol=1e-12)


def test_ties_and_grazes_are_no_chatter_and_are_not_missed(fed):
    graze = 0.5 / np.cos(0.01)  # above a half for 0.02 s
    source = b.Function(lambda t: np.array([np.where(t < 1, 0, 1.5 + t), graze * np.sin(t)]), shape=2)
    d = fed(source, levels=b.Quantiser())
    d.connect(d["levels"].y, d.add("area", b.Integrator()).u)
    assert_allclose(simulate(d, 3, solver="rk4", step=0.25)["area.y"][-1], [7, 0.02], rtol=1e-9)


def test_a_sampler_sees_a_jump_through_located_blocks_at_once(fed):
    d = fed(b.Step(1.0, 7.3), levels=b.Quantiser(1.0), relay=b.Relay())
    for name in ("levels", "relay"):
        d.connect(d[name].y, d.add(f"{name} held", b.ZeroOrderHold(0.5)).u)
    r = simulate(d, 1.5, interval=0.5)
    assert r["levels held.y"].tolist() == [0, 0, 7, 7]
    assert r["relay held.y"].tolist() == [-1, -1, 1, 1]


def test_values_on_a_boundary():
    halves = np.arange(-3, 4) + 0.5
    assert_array_equal(b.Quantiser().evaluate(u=halves).y, np.round(halves))
    assert b.Sign().evaluate(u=[-2, 0, 2]).y.tolist() == [-1, 0, 1]
    assert b.DeadZone(-1, 2).evaluate(u=[-3, -1, 0, 2, 5]).y.tolist() == [-2, 0, 0, 0, 3]


@pytest.mark.parametrize("options", SOLVERS)
def test_a_relay_loop_makes_a_triangle_wave(options):
    r = simulate(loop(b.Constant(0), b.Relay(initial=True), b.Integrator()), 10, **options)
    assert_allclose(r["y"], np.abs((r.time - 0.5) % 2 - 1) - 0.5, atol=1e-12)


def test_a_limited_integrator_leaves_its_limit_at_once(fed):
    d = fed(b.Sine(), inside=b.Integrator(0, -0.25, 1), outside=b.Integrator(5, upper=1))
    r = simulate(d, 3 * np.pi)
    t = r.time
    expected = np.select(
        [t < np.pi, t < 2 * np.pi], [np.minimum(1 - np.cos(t), 1), np.maximum(-np.cos(t), -0.25)],
        np.minimum(0.75 - np.cos(t), 1),
    )  # fmt: skip
    assert_allclose(r["inside.y"], expected, atol=1e-8)
    assert_allclose(r["outside.y"], np.where(t < np.pi, 1, -np.cos(t)), atol=1e-8)


def test_an_integrator_that_resets_itself_is_a_sawtooth():
    d = Diagram()
    saw, full = d.add("saw", b.Integrator(0.25, reset=True)), d.add("full", b.Compare(">", 1))
    d.connect(d.add("one", b.Constant(1)).y, saw.u)
    d.connect(saw.y, full.u)
    d.connect(full.y, saw.reset)
    r = simulate(d, 5, interval=0.14)
    assert_allclose(r["saw.y"], 0.25 + r.time % 0.75, atol=1e-12)


def test_rate_limits(fed):
    d = fed(
        b.Pulse(0, 8, "35 deg"),
        rudder=b.RateLimiter("5 deg/s", T=1),
        sharp=b.RateLimiter("10 deg/s", falling="20 deg/s"),
        ready=b.RateLimiter("5 deg/s", initial="input"),
    )
    r = simulate(d, 10, interval=1)
    assert_allclose(np.degrees(r["rudder.y"][6:8]), [30, 35 - 5 / np.e], atol=1e-6)
    assert_allclose(np.degrees(r["sharp.y"]), [0, 10, 20, 30, 35, 35, 35, 35, 35, 15, 0], atol=1e-6)
    assert_allclose(np.degrees(r["ready.y"][[0, 10]]), [35, 25], atol=1e-6)
    assert r.units["sharp.y"] == "rad"


def test_pid_does_not_wind_up(fed):
    d = fed(
        b.Function(lambda t: np.where(t < 20, 1.0, -0.25)), pid=b.PID(2, 4, upper=1), i=b.PID(0, 1, upper=1)
    )
    r = simulate(d, 21, interval=0.5)
    assert_allclose(r["pid.y"][-4:], [1, 0.5, 0, -0.5], atol=1e-7)
    assert r["i.y"][-1] == pytest.approx(0.75, abs=0.011)
    assert simulate(d, 21, parameters={"pid.antiwindup": 0})["pid.y"][-1] == 1
    p_only = simulate(d, 21, parameters={"pid.ki": 0}, solver="euler", step=0.5)
    assert p_only["pid.y"][-1] == -0.5


def test_blocks_with_corners_declare_no_event(fed):
    d = fed(b.Sine(), a=b.Integrator(), b=b.PID(1, 1, 1, upper=1), c=b.Saturation(), d=b.RateLimiter())
    assert kernel_of(d).system.events == []


@pytest.mark.parametrize("solver", ["rk4", "euler"])
def test_a_rate_limiter_lags_by_a_fixed_step_that_is_longer_than_its_own_lag(fed, solver):
    d = fed(b.Clock(), free=b.RateLimiter(100), digital=sampled(b.RateLimiter(100), 0.01, solver))
    r = simulate(d, 1, solver=solver, step=0.01)
    assert r["free.y"][-1] == pytest.approx(0.99, abs=1e-12)
    assert 0.98 < r["digital.y"][-1] < 0.991
    assert simulate(d, 1, solver="esdirk4", step=0.01)["free.y"][-1] == pytest.approx(0.999, abs=1e-9)
