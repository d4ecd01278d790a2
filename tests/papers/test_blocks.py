"""The papers' blocks, each alone."""

import numpy as np
import pytest
from pytest import approx

import blocks
from blocks import BlocktackleError
from diagrams import Diagram, simulate


def test_vessel_model_check_values():
    f = blocks.SurfaceVesselModel().evaluate(u=1.5, v=0.1, r=0.03)
    assert (f.f_u, f.f_v, f.f_r) == approx((-0.1123677686, -0.0619108844, -0.4389992466), abs=1e-10)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("t", "factor"), [(99, 1), (100, 1.3)])
def test_vessel_obeys_its_matrix_equation(seed, t, factor):
    random = np.random.default_rng(seed)
    m11, m22, m33 = random.uniform(2, 30, 3)
    m23, u, v, r = random.uniform(-1, 1, 4)
    M = np.array([[m11, 0, 0], [0, m22, m23], [0, m23, m33]])
    D = random.uniform(-5, 5, (3, 3)) * (M != 0)
    C = np.array([[0, 0, -m22 * v - m23 * r], [0, 0, m11 * u], [m22 * v + m23 * r, -m11 * u, 0]])
    vessel = blocks.SurfaceVessel.from_matrices(M, D, u0=u, v0=v, r0=r, psi0="90 deg", damping_factor=1.3)
    rates = vessel.evaluate(t, tau_u=1, tau_r=2, d=[0.1, 0.2, 0.3]).der
    expected = -np.linalg.solve(M, (C + factor * D) @ [u, v, r]) + np.array([1.1, 0.2, 2.3])
    assert [rates.surge, rates.sway, rates.yaw_rate] == approx(expected)
    assert (rates.north, rates.east, rates.heading) == approx((-v, u, r))


def test_rbf_check_value():
    centres = np.outer(np.linspace(-1, 1, 21), [2, 1, 1])
    network = blocks.RbfNetwork(centres, 2, 1 / (np.sqrt(2 * np.pi) * 2))
    assert network.evaluate(z=[1.5, 0, 0]).hh == approx(0.3944638021, abs=1e-10)


def test_rbf_of_a_scalar_with_a_width_for_each_node():
    result = simulate(blocks.RbfNetwork([0, 3], width=[1, 2]), 1, inputs={"z": 1})
    assert result["h"][-1] == approx(np.exp([-0.5, -0.5]))


@pytest.mark.parametrize("seed", range(5))
def test_tracking_errors_equal_their_trigonometric_forms(seed):
    x_e, y_e, psi, u, v, x_d_dot, y_d_dot = np.random.default_rng(seed).uniform(-7, 7, 7)
    errors = blocks.TrackingErrors().evaluate(
        x=1, y=2, psi=psi, u=u, v=v, x_d=1 + x_e, y_d=2 + y_e, x_d_dot=x_d_dot, y_d_dot=y_d_dot
    )
    offset, target, own = x_e + 1j * y_e, x_d_dot + 1j * y_d_dot, (u + 1j * v) * np.exp(1j * psi)
    assert errors.psi_e == approx(np.angle(offset / np.exp(1j * psi)))
    assert errors.psi_r_dot == approx(((target - own) / offset).imag)
    assert errors.opening - u * errors.cos_psi_e == approx(((target - own) / offset).real * abs(offset))
    assert errors.cross_track == approx((-offset / target).imag * abs(target))


@pytest.mark.parametrize(("limit", "alpha_u"), [(1, 2.701850425), (np.inf, 27.5)])
def test_kinematic_law_at_the_papers_start(limit, alpha_u):
    errors = blocks.TrackingErrors().evaluate(
        x=-15, y=10, psi=0, u=0, v=0, x_d=0, y_d=0, x_d_dot=1.5, y_d_dot=0
    )
    law = blocks.KinematicLaw(U_a=limit)
    demand = law.evaluate(**{name: errors[name] for name in law.variables_of(blocks.Input)})
    assert (demand.alpha_u, demand.alpha_r) == approx((alpha_u, -1.129851361), abs=1e-9)


def test_observer_error_has_a_double_pole():
    result = simulate(blocks.ExtendedStateObserver(w=4), 2, inputs={"nu": 7, "tau": -1})
    assert result["sigma"] == approx(1 - (1 + 4 * result.time) * np.exp(-4 * result.time), abs=1e-7)


def learn(law, h):
    """Three seconds of learning from a unit error."""
    d = Diagram()
    placed = d.add("law", law)
    d.connect(d.add("h", blocks.Constant(h)).y, placed.h)
    d.connect(d.add("e", blocks.Constant(1)).y, placed.e)
    return simulate(d, 3)


def test_weights_leak_towards_their_balance():
    result = learn(blocks.WeightAdaptiveLaw(eta=2, kappa=0.5), [1, 2])
    assert result["law.y"] == approx(10 * (1 - np.exp(-result.time)), abs=1e-7)


def test_bounded_weights_rise_freely_and_stop_at_the_floor():
    law = blocks.BoundedWeightLaw(floor=0.5, w0=1)
    assert learn(law, [1, -1])["law.w"][-1] == approx([4, 0.5])


def test_gauss_markov_has_its_deviation_and_correlation():
    noise = simulate(blocks.GaussMarkov([2, 3], decay=1, period=0.5), 20_000, interval=0.5)["y"]
    assert noise.std(axis=0) == approx([2, 3], rel=0.02)
    assert np.corrcoef(noise[1:, 0], noise[:-1, 0])[0, 1] == approx(np.exp(-0.5), abs=0.02)
    assert abs(np.corrcoef(noise.T)[0, 1]) < 0.03


def test_sines_sum_to_a_scalar():
    result = simulate(blocks.SumOfSines([1, 2], [3, 4]), 1)
    assert result["y"] == approx(np.sin(3 * result.time) + 2 * np.sin(4 * result.time))


def test_rudder_slews_at_its_rate_to_its_limit():
    rudder = blocks.RudderLimiter("35 deg", rate="5 deg/s")
    result = simulate(rudder, 8, interval=2, inputs={"command": -1})
    assert np.degrees(result["delta"]) == approx([0, -10, -20, -30, -35])
    coarse = simulate(rudder, 10, solver="rk4", step=0.1, inputs={"command": -1})
    assert np.degrees(coarse["delta"][-1]) == approx(-35)


@pytest.mark.parametrize(("t", "K", "T", "drag"), [(9.9, 0.366, 0.24, 3.1), (10, 0.266, 0.29, 3.6)])
def test_ship_changes_speed(t, K, T, drag):
    ship = blocks.NorrbinShip(change_time=10, r0=2)
    assert ship.evaluate(t, delta=0.5, d=0.1).der.yaw_rate == approx(K / T * (0.5 - drag) + 0.1)


def test_heading_fold():
    for psi in np.linspace(-20, 20, 41):
        assert blocks.HeadingFold().evaluate(psi=psi).y == approx(np.arcsin(np.sin(psi)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: blocks.RbfNetwork([]), "a row for each node"),
        (lambda: blocks.RbfNetwork([0, 1], [1, 2, 3]), "each of 2 nodes"),
        (lambda: blocks.RbfNetwork([[0, 1]], inputs=["a"]), "2 new names"),
        (lambda: blocks.RbfNetwork([[0, 1]], inputs=["a", "h"]), "2 new names"),
        (lambda: blocks.SurfaceVessel.from_matrices(np.ones((3, 3)), np.eye(3)), "no coupling of surge"),
        (
            lambda: blocks.SurfaceVessel.from_matrices(np.diag([1, 1, 1]) + np.diag([0, 1], 1), np.eye(3)),
            "symm",
        ),
        (lambda: blocks.SurfaceVesselModel(m23=20).evaluate(u=0, v=0, r=0), "positive definite"),
    ],
)
def test_bad_arguments_are_refused(build, message):
    with pytest.raises(BlocktackleError, match=message):
        build()
