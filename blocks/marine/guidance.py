"""Following a route of straight legs between waypoints."""

from typing import Any

import numpy as np

from ..basic.angles import wrap_angle
from ..block import Block
from ..errors import ParameterError
from ..signals import Signals
from ..variables import Input, Output, Parameter, State
from .vessel import rotate

_SHORTEST_STAY = 1e-3  # s


class _Route(Block):
    waypoints = Parameter(
        unit="m",
        above=-np.inf,
        below=np.inf,
        structural=True,
        description="Pairs of north and east, from the route's start",
    )
    lookahead = Parameter(unit="m", above=0, description="Δ, how far along the leg to aim")
    wheel_over = Parameter(
        0.0, unit="m", at_least=0, description="How far before a waypoint the next leg begins"
    )
    stop_at_end = Parameter(True, kind="boolean", description="End the run abeam of the last waypoint")
    cross_track = Output(unit="m", description="y_e, the distance to starboard of the leg")
    leg = Output(kind="integer", description="The leg being followed, from 0")
    finished = Output(kind="boolean", description="Whether the last waypoint has been passed")
    passed = State(0, kind="integer", description="How many waypoints have been passed, after the first")
    on_leg = State(0.0, unit="s", description="Time since the last one")

    def __init__(self, *positional: Any, **named: Any) -> None:
        super().__init__(*positional, **named)
        shape = self.shape_of("waypoints")
        if len(shape) != 2 or shape[0] < 2 or shape[1] != 2:
            raise ParameterError(
                f"{self.title}.waypoints must be two or more (north, east) pairs, such as [(0, 0), (100, 50)], "
                f"not of shape {shape}."
            )
        if not np.diff(np.asarray(self.waypoints), axis=0).any():
            raise ParameterError(f"{self.title}.waypoints are all one point. A route needs a leg.")

    def _follow(self, s: Signals, x: Any, y: Any) -> Any:
        """Set the outputs, move on at each waypoint, and return the leg's direction."""
        steps = np.diff(s.waypoints, axis=0)
        legs = np.column_stack([s.waypoints[1:], np.arctan2(steps[:, 1], steps[:, 0])])[steps.any(axis=1)]
        s.leg, s.finished = np.minimum(s.passed, len(legs) - 1), s.passed >= len(legs)
        north, east, direction = np.take(legs, s.leg, axis=0)
        beyond, s.cross_track = rotate(x - north, y - east, -direction)
        is_abeam = beyond > np.where(s.leg < len(legs) - 1, -s.wheel_over, 0.0)
        # The short stay makes the condition turn true afresh for a leg that is over as soon as it begins.
        s.when(is_abeam & (s.on_leg > _SHORTEST_STAY) & ~s.finished, passed=s.passed + 1, on_leg=0.0)
        s.finish(s.finished & s.stop_at_end)
        s.der.on_leg = 1.0
        return direction


class LineOfSight(_Route):
    """Steers for a point Δ ahead on the leg: ψ_ref = π_h − atan(y_e / Δ), where π_h is the leg's direction.

    A cross-current leaves a steady offset. The next leg begins `wheel_over` short of abeam of a waypoint, so no
    waypoint is ever missed.
    Source: Fossen (2021), "Handbook of Marine Craft Hydrodynamics and Motion Control".
    """

    x = Input(unit="m", description="Position north")
    y = Input(unit="m", description="Position east")
    psi_ref = Output(unit="rad", description="Heading to steer, in [−π, π)")

    def equations(self, s: Signals) -> None:
        s.psi_ref = wrap_angle(self._follow(s, s.x, s.y) - self._correction(s))

    def _correction(self, s: Signals) -> Any:
        return np.arctan(s.cross_track / s.lookahead)


class IntegralLineOfSight(LineOfSight):
    """`LineOfSight` that removes a current's offset: ψ_ref = π_h − atan((y_e + z) / Δ).

    ż = κ·Δ·y_e / (Δ² + (y_e + z)²). A κ of a quarter of the vessel's speed is critically damped.
    Source: Børhaug, Pavlov and Pettersen (2008), "Integral LOS control for path following of underactuated
    marine surface vessels in the presence of constant ocean currents".
    """

    kappa = Parameter(0.2, unit="m/s", at_least=0, description="κ, the integral gain")
    offset = State(0.0, unit="m", description="z")

    def _correction(self, s: Signals) -> Any:
        aim = s.cross_track + s.offset
        s.der.offset = s.kappa * s.lookahead * s.cross_track / (s.lookahead**2 + aim**2)
        return np.arctan(aim / s.lookahead)


class AdaptiveLineOfSight(LineOfSight):
    """`LineOfSight` that learns the crab angle: ψ_ref = π_h − β − atan(y_e / Δ).

    β̇ = γ·Δ·y_e / √(Δ² + y_e²), with γ = κ/Δ² so that κ acts as in `IntegralLineOfSight`. Learning fades out as
    the heading comes square to the leg, or a long approach would wind β up until the vessel sailed backwards.
    Source: Fossen (2023), "An adaptive line-of-sight (ALOS) guidance law for path following of aircraft and
    marine craft", doi:10.1109/TCST.2023.3259819.
    """

    kappa = Parameter(0.2, unit="m/s", at_least=0, description="κ, the adaptation gain")
    crab_angle = State(0.0, unit="rad", description="β")

    def _correction(self, s: Signals) -> Any:
        angle = super()._correction(s)
        room = np.clip(10 * (1 - np.sign(angle) * (angle + s.crab_angle) / (np.pi / 2)), 0, 1)
        s.der.crab_angle = room * s.kappa / s.lookahead * np.sin(angle)
        return angle + s.crab_angle


class RoutePilot(_Route):
    """Takes a `VirtualVessel` along a route, so that the path-following controllers follow waypoints.

    u_d = speed,  r_d = rate_limit·tanh(k·wrap(ψ_ref − ψ_d) / rate_limit), with ψ_ref as in `LineOfSight`.
    k = 4·speed/Δ makes the approach to a leg critically damped.
    """

    speed = Parameter(1.5, unit="m/s", above=0, description="The virtual vessel's surge velocity")
    rate_limit = Parameter(0.1, unit="rad/s", above=0, below=np.inf, description="The fastest that it turns")
    x_d = Input(unit="m", description="The virtual vessel's position north")
    y_d = Input(unit="m", description="Its position east")
    psi_d = Input(unit="rad", description="Its heading")
    u_d = Output(unit="m/s", description="Desired surge velocity")
    r_d = Output(unit="rad/s", description="Desired yaw rate")

    def equations(self, s: Signals) -> None:
        error = wrap_angle(self._follow(s, s.x_d, s.y_d) - np.arctan(s.cross_track / s.lookahead) - s.psi_d)
        s.u_d = s.speed
        s.r_d = s.rate_limit * np.tanh(4 * s.speed / (s.lookahead * s.rate_limit) * error)
