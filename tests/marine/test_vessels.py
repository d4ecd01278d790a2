"""Vessels and their actuators, against closed forms and other implementations."""

import numpy as np
import pytest
from pytest import approx
from scipy import signal

from blocks import (
    BlockError,
    Current,
    Mariner,
    NomotoShip,
    Otter,
    OtterAllocation,
    ParameterError,
    RudderServo,
    SecondOrderNomotoShip,
    SurfaceVesselModel,
    Vessel3Dof,
)
from diagrams import simulate
from diagrams.manoeuvres import control_loop

M = np.array([[25.8, 0, 0], [0, 33.8, -0.5427], [0, -0.5427, 2.7384]])
D = np.array([[2, 0, 0], [0, 7, -0.2219], [0, -0.2219, 0.5056]])
NO_FORCE = {"tau_X": 0, "tau_Y": 0, "tau_N": 0}


def accelerations(s):
    return [s.der.surge, s.der.sway, s.der.yaw_rate]


def test_nomoto_ship_after_a_rudder_step():
    result = simulate(NomotoShip(K=0.1, T=10, U=5), 900, interval=0.1, inputs={"delta": "10 deg"})
    assert np.degrees(result["psi"][300]) == approx(20.4979, abs=5e-5)
    for name in "xy":
        assert np.ptp(result[name][3000:]) / 2 == approx(286.479, abs=5e-4)
    assert result["y"].min() == 0  # it turned to starboard, which is east


@pytest.mark.parametrize(("K", "T1", "T2", "T3"), [(0.185, 118, 7.8, 18.5), (-0.019, -124.1, 16.4, 46)])
def test_second_order_nomoto_ship_has_its_transfer_function(K, T1, T2, T3):
    values = {"K": K, "T1": T1, "T2": T2, "T3": T3}
    ship = SecondOrderNomotoShip(1, 1, 1, 1, delta_0=0.02)
    result = simulate(ship, 200, inputs={"delta": 0.12}, parameters=values)
    _, step = signal.step(([K * T3, K], [T1 * T2, T1 + T2, 1]), T=result.time)
    assert result["r"] == approx(0.1 * step, abs=1e-9)


def test_rudder_servo_runs_at_its_rate_limit_and_then_lags():
    servo = RudderServo(T=1, rate_limit="5 deg/s")
    for order, side in (("35 deg", 1), ("-80 deg", -1)):
        result = simulate(servo, 7, interval=1, inputs={"delta_c": order})
        assert side * np.degrees(result["delta"][[6, 7]]) == approx([30, 33.1606], abs=5e-5)


def test_general_vessel_agrees_with_the_path_following_papers():
    for u, v, r in np.random.default_rng(0).normal(size=(5, 3)):
        ours = Vessel3Dof(M, D).evaluate(surge=u, sway=v, yaw_rate=r, **NO_FORCE)
        theirs = SurfaceVesselModel().evaluate(u=u, v=v, r=r)
        assert accelerations(ours) == approx([theirs.f_u, theirs.f_v, theirs.f_r], abs=1e-12)


def test_forces_and_loads_accelerate_it_through_its_mass():
    s = Vessel3Dof(M, D, loads=True).evaluate(tau_X=1, tau_Y=2, tau_N=3, load_X=10, load_Y=20, load_N=30)
    assert M @ accelerations(s) == approx([11, 22, 33])


def test_undamped_hull_keeps_its_energy_and_momentum():
    result = simulate(Vessel3Dof(M, 0, u0=1, v0=0.3, r0=0.2), 30, inputs=NO_FORCE)
    nu = np.column_stack([result[name] for name in "uvr"])
    momentum = nu @ M
    over_ground = (momentum[:, 0] + 1j * momentum[:, 1]) * np.exp(1j * result["psi"])
    energy = np.sum(momentum * nu, axis=1)
    assert energy == approx(energy[0], rel=1e-7)
    assert over_ground == approx(over_ground[0], rel=1e-7)


def test_quadratic_damping_sets_the_top_speed():
    values = {"D": D, "Dq": [3, 0, 0]}
    result = simulate(Vessel3Dof(M, 0), 100, inputs=NO_FORCE | {"tau_X": 16}, parameters=values)
    assert result["u"][-1] == approx(2)  # 2·u + 3·u² = 16


def test_current_carries_the_whole_manoeuvre_with_it():
    loop = control_loop(
        tau_X=3, tau_Y=0, tau_N=0.1, sea=Current(0.5, "60 deg"), boat=Vessel3Dof(M, D, current=True)
    )
    carried, still = simulate(loop, 60), simulate(loop, 60, parameters={"sea.speed": 0})
    drift = 0.5 * np.exp(1j * np.pi / 3)
    assert carried["psi"] == approx(still["psi"], abs=1e-6)
    assert carried["x"] - still["x"] + 1j * (carried["y"] - still["y"]) == approx(
        drift * still.time, abs=1e-6
    )
    extra = carried["u"] - still["u"] + 1j * (carried["v"] - still["v"])
    assert extra * np.exp(1j * still["psi"]) == approx(drift, abs=1e-6)


@pytest.mark.parametrize(
    ("mass", "damping", "cause"),
    [(M + 1, D, "couple surge"), (-M, D, "positive definite"), (M, -D, "must not be negative")],
)
def test_unphysical_matrices_are_refused(mass, damping, cause):
    with pytest.raises(BlockError, match=cause):
        Vessel3Dof(mass, damping).evaluate(**NO_FORCE)


def test_a_speed_is_not_taken_for_the_current_switch():
    with pytest.raises(ParameterError, match=r"current=True.*Current block"):
        Otter(current=0.3)


def test_mariner_linearises_to_its_published_nomoto_model():
    """K = 0.185 /s, T1 = 118 s, T2 = 7.8 s and T3 = 18.5 s, as in exNomoto.m of Fossen's MSS."""

    def slope(name):
        ahead, astern = (Mariner().evaluate(**{"delta": 0, name: h}).der for h in (1e-7, -1e-7))
        return [(ahead[state] - astern[state]) / 2e-7 for state in ("sway", "yaw_rate")]

    A, B = np.column_stack([slope("sway"), slope("yaw_rate")]), np.array([slope("delta")]).T
    (numerator,), denominator = signal.ss2tf(A, B, [[0, 1]], [[0]])
    found = [
        numerator[2] / denominator[2],
        *sorted(-1 / np.roots(denominator))[::-1],
        numerator[1] / numerator[2],
    ]
    assert found == approx([0.185, 118, 7.8, 18.5], rel=0.005)


def test_mariner_refuses_more_rudder_than_was_tested():
    with pytest.raises(BlockError, match="RudderServo"):
        Mariner().evaluate(delta=1)


@pytest.mark.parametrize(
    ("payload", "left", "right", "current", "expected"),
    [
        (25, 80, 60, 0.0, [0.9995, 17.2423, 3.1301, 1.3998, -0.0965, 0.1636]),
        (0, 90, -40, 0.3, [2.1305, 4.5613, 5.4179, 1.0433, 0.2009, 0.2748]),
        (45, 60, 70, 0.3, [17.2156, -12.2667, -1.8830, 0.9799, 0.2592, -0.1000]),
    ],
)
def test_otter_follows_the_six_degree_model(payload, left, right, current, expected):
    """The figures are from otter.m of Fossen's MSS (commit 736a3d1) under Octave's ode45, 20 s from rest in the water."""
    loop = control_loop(sea=Current(0, "30 deg"), otter=Otter(current=True))
    values = {"otter.payload": payload, "otter.shafts": [left, right], "sea.speed": current}
    result = simulate(loop, 20, inputs={"n_left": left, "n_right": right}, parameters=values)
    found = [result[name][-1] for name in ("x", "y", "psi", "u", "v", "r")]
    assert found[:2] == approx(expected[:2], abs=0.01)
    assert found[2:] == approx(expected[2:], abs=0.001)


def test_otter_makes_six_knots_flat_out():
    result = simulate(Otter(), 30, inputs={"n_left": 500, "n_right": 500})
    assert result["u"][-1] == approx(6 * 0.5144)


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ((100, 20), (100, 20)),
        ((-50, -10), (-50, -10)),
        ((0, 30), (0, 30)),
        ((0, 0), (0, 0)),
        ((999, 39.5), (139.364, 39.5)),
        ((999, -999), (52.974, -73.624)),
    ],
)
def test_allocation_gives_the_moment_first(wanted, given):
    s = OtterAllocation().evaluate(tau_X=wanted[0], tau_N=wanted[1])
    left, right = ((0.01108 if n > 0 else 0.006445) * n * abs(n) for n in (s.n_left, s.n_right))
    assert (left + right, 0.395 * (left - right)) == approx(given, abs=1e-3)
