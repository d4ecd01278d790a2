"""Norrbin's steering model, as a plant and as a controller's model, and the rudder's limits."""

from typing import Any

import numpy as np

from ...block import Block
from ...signals import Signals
from ...variables import Input, Output, Parameter, State


class _Norrbin(Block):
    """The defaults are the 1.1 m boat DH-01 at 7 knots."""

    K = Parameter(0.366, unit="1/s", above=0, description="Rudder gain")
    T = Parameter(0.24, unit="s", above=0, description="Time constant")
    alpha = Parameter(0.35, unit="s", description="Linear yaw damping")
    beta = Parameter(0.3, unit="s^3/rad^2", description="Cubic yaw damping")
    f = Output(unit="rad/s^2", description="Unforced yaw acceleration")
    g = Output(unit="1/s^2", description="Yaw acceleration for each radian of rudder")


def _respond(s: Signals, g: Any, alpha: Any, beta: Any) -> None:
    s.g = g
    s.f = -g * s.r * (alpha + beta * s.r * s.r)


class NorrbinModel(_Norrbin):
    """The terms of ṙ = f + g·delta, for a controller to cancel: g = K/T and f = −g·(alpha·r + beta·r³)."""

    r = Input(unit="rad/s", description="Yaw rate")

    def equations(self, s: Signals) -> None:
        _respond(s, s.K / s.T, s.alpha, s.beta)


class NorrbinShip(_Norrbin):
    """ψ̇ = r and ṙ = (K/T)·(delta − alpha·r − beta·r³) + d.

    A change of speed at `change_time` brings in the second set of coefficients, by default those at 5 knots.
    Equations 1 to 3 of doi:10.1177/1687814018795523.
    """

    change_time = Parameter(np.inf, unit="s", fixed=True, description="When the speed changes")
    K_after = Parameter(0.266, unit="1/s", above=0, description="K after the change")
    T_after = Parameter(0.29, unit="s", above=0, description="T after the change")
    alpha_after = Parameter(0.4, unit="s", description="alpha after the change")
    beta_after = Parameter(0.35, unit="s^3/rad^2", description="beta after the change")
    psi0 = Parameter(0.0, unit="rad", fixed=True, description="Heading at the start")
    r0 = Parameter(0.0, unit="rad/s", fixed=True, description="Yaw rate at the start")
    delta = Input(unit="rad", description="Rudder angle, positive to turn to starboard")
    d = Input(unit="rad/s^2", description="Disturbing yaw acceleration")
    psi = Output(unit="rad", description="Heading, not wrapped")
    r = Output(unit="rad/s", description="Yaw rate")
    heading = State("psi0", unit="rad", description="Heading, not wrapped")
    yaw_rate = State("r0", unit="rad/s", description="Yaw rate")

    def equations(self, s: Signals) -> None:
        s.psi, s.r = s.heading, s.yaw_rate
        before, after = [s.K / s.T, s.alpha, s.beta], [s.K_after / s.T_after, s.alpha_after, s.beta_after]
        _respond(s, *np.where(s.t >= s.change_time, after, before))
        s.der.heading = s.r
        s.der.yaw_rate = s.f + s.d + s.g * s.delta


class RudderLimiter(Block):
    """delta = clip(command, ±limit).

    Given a `rate`, delta starts amidships and chases that value: δ̇ = clip((value − delta) / lag, ±rate).
    A fixed step that is longer than `lag` takes its place.
    """

    limit = Parameter(0.61, unit="rad", above=0, description="Greatest rudder angle")
    command = Input(unit="rad", description="Commanded rudder angle")
    delta = Output(unit="rad", description="Applied rudder angle")

    def __init__(self, limit: Any = 0.61, rate: Any = None, **values: Any) -> None:
        if rate is not None:
            self.declare(
                rate=Parameter(rate, unit="rad/s", above=0, description="Greatest rudder rate"),
                lag=Parameter(0.01, unit="s", above=0, description="Time constant below that rate"),
                angle=State(unit="rad", description="Applied rudder angle"),
            )
        super().__init__(limit, **values)

    def equations(self, s: Signals) -> None:
        allowed = np.clip(s.command, -s.limit, s.limit)
        if "rate" in self.variables:
            s.delta = s.angle
            s.der.angle = np.clip((allowed - s.angle) / s.at_least_step(s.lag), -s.rate, s.rate)
        else:
            s.delta = allowed
