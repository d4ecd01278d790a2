"""Guidance and autopilots, in closed loops."""

import numpy as np
import pytest
from pytest import approx
from scipy import signal

from blocks import (
    AdaptiveLineOfSight,
    BlockError,
    Compass,
    Current,
    DeadReckoning,
    HeadingReference,
    IntegralLineOfSight,
    LineOfSight,
    NomotoShip,
    NorrbinShip,
    ParameterError,
    PidAutopilot,
    RoutePilot,
    SurfaceVessel,
    VirtualVessel,
    wrap_angle,
)
from diagrams import Diagram, controllers, simulate
from diagrams.manoeuvres import control_loop

# The legs head 166°, −153°, 153°, −153°, −90°, 0°, 90° and −163°: across south both ways, and then right round.
ROUTE = [
    (0, 0),
    (-120, 30),
    (-240, -30),
    (-360, 30),
    (-480, -30),
    (-480, -150),
    (-360, -150),
    (-360, -30),
    (-490, -70),
]
LEGS = np.angle(np.diff(ROUTE, axis=0) @ [1, 1j])


def steered_perfectly(guidance):
    loop = Diagram()
    law, boat = loop.add("law", guidance), loop.add("boat", DeadReckoning(2, current=True))
    sea = loop.add("sea", Current(0.5, towards="90 deg"))
    loop.connect(law.psi_ref, boat.psi)
    for source, target, ports in ((boat, law, "xy"), (sea, boat, ["current_x", "current_y"])):
        for port in ports:
            loop.connect(source[port], target[port])
    return loop


@pytest.mark.parametrize(
    ("law", "offset"), [(LineOfSight, 2.58199), (IntegralLineOfSight, 0), (AdaptiveLineOfSight, 0)]
)
def test_line_of_sight_in_a_cross_current(law, offset):
    loop = steered_perfectly(law([(0, 0), (5000, 0)], lookahead=10))
    for start in (0, 1000):  # from far off, neither integral winds up enough to lose the route
        result = simulate(loop, 2000, parameters={"boat.y0": start})
        assert result["law.cross_track"][-1] == approx(offset, abs=5e-6)
        assert abs(result["law.psi_ref"]).max() <= np.pi / 2
        assert np.degrees(result["law.psi_ref"][-1]) == approx(-14.4775, abs=5e-5)


def test_short_repeated_and_passed_legs_are_left_behind():
    route = [(-50, 0), (-20, 0), (40, 0), (40, 0), (41, 0), (42, 0), (100, 0)]
    loop = steered_perfectly(LineOfSight(route, lookahead=10, wheel_over=8))
    result = simulate(loop, 100, interval=0.1, parameters={"sea.speed": 0})
    assert result["law.leg"][[1, 159, 161, 166, 171]].tolist() == [1, 1, 2, 3, 4]
    assert (result.time[-1], result["law.finished"][-1]) == (approx(50), True)
    onward = simulate(loop, 100, parameters={"sea.speed": 0, "law.stop_at_end": False})
    assert (onward["boat.x"][-1], onward["law.finished"][-1]) == (approx(200), True)


@pytest.mark.parametrize(
    ("waypoints", "cause"),
    [
        ([(0, 0)], "two or more"),
        ([[0, 1, 2], [0, 1, 2]], "north, east"),
        ([0, 1], "pairs"),
        ([(1, 1), (1, 1)], "one point"),
        ([(0, 0), (np.nan, 1)], "a number"),
    ],
)
def test_unusable_routes_are_refused(waypoints, cause):
    with pytest.raises(ParameterError, match=cause):
        LineOfSight(waypoints, 10)


@pytest.mark.parametrize(
    "controller",
    [PidAutopilot(K=2.86, T=1.87, omega=2), controllers.smc(), controllers.rnsmc()],
    ids=lambda c: c.title,
)
def test_route_across_south_is_steered_the_short_way(controller):
    loop = control_loop(
        guidance=LineOfSight(ROUTE, lookahead=15, wheel_over=12),
        reference=HeadingReference(1.5, rate_limit="15 deg/s"),
        controller=controller,
        d=0,
        ship=NorrbinShip(psi0=LEGS[0]),
        position=DeadReckoning(3.6),
    )
    result = simulate(loop, 400, interval=0.1)
    assert result["finished"][-1]
    assert np.hypot(result["x"][-1] - ROUTE[-1][0], result["y"][-1] - ROUTE[-1][1]) < 0.1
    turns = np.flatnonzero(np.diff(result["leg"]))
    assert np.sign(result["r"][turns + 20]).tolist() == np.sign(wrap_angle(np.diff(LEGS))).tolist()
    assert result["psi"][[*turns, -1]] == approx(np.unwrap(LEGS), abs=0.02)
    assert result["psi"] == approx(result["psi_d"], abs=0.01)


def test_it_does_not_matter_where_the_compass_wraps():
    loop = control_loop(
        psi_ref=0,
        reference=HeadingReference(0.5),
        controller=PidAutopilot(1, 1, 1),
        ship=NomotoShip(1, 1),
        compass=Compass(),
    )
    north, south = (
        simulate(loop, 30, parameters={"ship.psi0": at - 0.5, "psi_ref.value": at + 0.5}) for at in (0, np.pi)
    )
    assert np.ptp(south["psi_m"]) > 6
    assert south["psi"] - np.pi == approx(north["psi"], abs=1e-7)


def test_route_drives_the_virtual_vessel():
    loop = control_loop(
        pilot=RoutePilot(ROUTE, lookahead=15, wheel_over=15),
        target=VirtualVessel(psi0=LEGS[0]),
        controller=controllers.cndsc(),
        d=[0, 0, 0],
        vessel=SurfaceVessel(x0=3, psi0=np.pi),
    )
    result = simulate(loop, 1000)
    assert result["finished"][-1]
    assert result["psi"][-1] == approx(np.unwrap(LEGS)[-1], abs=0.02)
    assert np.hypot(result["x"] - result["x_d"], result["y"] - result["y_d"])[20:].max() < 0.4
    assert np.hypot(result["x"][-1] - ROUTE[-1][0], result["y"][-1] - ROUTE[-1][1]) < 0.4


def test_reference_has_its_transfer_function_and_goes_the_short_way():
    result = simulate(HeadingReference(0.5, 0.8), 30, inputs={"psi": "170 deg", "psi_ref": "-170 deg"})
    poles = np.polymul([1, 0.5], [1, 0.8, 0.25])
    found = [result["psi_d"] - np.radians(170), result["psi_d_dot"], result["psi_d_ddot"]]
    for order, values in enumerate(found):
        _, step = signal.step(([0.125] + [0] * order, poles), T=result.time)
        assert values == approx(np.radians(20) * step, abs=1e-7)


def test_reference_turns_at_its_rate_limit():
    result = simulate(HeadingReference(0.5, rate_limit="2 deg/s"), 150, inputs={"psi": 0, "psi_ref": 3})
    assert np.degrees(result["psi_d_dot"].max()) == approx(2, rel=0.005)
    assert result["psi_d"].max() == approx(3, abs=1e-6)


def held_course(**settings):
    loop = control_loop(
        psi_d=0, psi_d_dot=0, psi_d_ddot=0, pid=PidAutopilot(0.1, 10, 0.2, 0.7), ship=NomotoShip(0.1, 10)
    )
    return simulate(loop, 600, parameters=settings)


def test_autopilot_places_its_poles_and_removes_a_rudder_offset():
    result = held_course(**{"ship.delta_0": 0.05})
    _, impulse = signal.impulse(([-0.01], np.polymul([1, 0.28, 0.04], [1, 0.02])), T=result.time)
    assert result["psi"] == approx(0.05 * impulse, abs=1e-8)


@pytest.mark.parametrize("start", [3, -3])
def test_autopilot_does_not_wind_up(start):
    result = held_course(**{"ship.psi0": start, "pid.limit": 0.2})
    assert abs(result["delta"]).max() == 0.2
    assert (result["psi"] / start).min() > -0.03


def test_autopilot_refuses_a_reversed_rudder():
    with pytest.raises(BlockError, match="same sign"):
        PidAutopilot(-0.1, 10, 0.2).evaluate(psi_d=0, psi_d_dot=0, psi_d_ddot=0, psi=0, r=0)
