"""From a heading demand to a rudder command."""

import numpy as np

from ...basic.angles import wrap_angle
from ...block import Block
from ...signals import Signals
from ...variables import Input, Output, Parameter, Period


class SineHeading(Block):
    """A heading demand psi_d = amplitude·sin(frequency·t), with its first two derivatives."""

    amplitude = Parameter(0.5, unit="rad", description="Greatest heading")
    frequency = Parameter(0.2, unit="rad/s", description="Angular frequency")
    psi_d = Output(unit="rad", description="Desired heading")
    psi_d_dot = Output(unit="rad/s", description="Desired yaw rate")
    psi_d_ddot = Output(unit="rad/s^2", description="Desired yaw acceleration")

    def equations(self, s: Signals) -> None:
        s.psi_d = s.amplitude * np.sin(s.frequency * s.t)
        s.psi_d_dot = s.amplitude * s.frequency * np.cos(s.frequency * s.t)
        s.psi_d_ddot = -(s.frequency**2) * s.psi_d


class SlidingSurface(Block):
    """s = ė + gamma·e, where e = psi_d − psi, taken the short way round.

    Equations 4 to 6 of doi:10.1177/1687814018795523.
    """

    gamma = Parameter(5.0, unit="1/s", above=0, description="Rate at which the error decays on the surface")
    psi_d = Input(unit="rad", description="Desired heading")
    psi_d_dot = Input(unit="rad/s", description="Desired yaw rate")
    psi = Input(unit="rad", description="Heading")
    r = Input(unit="rad/s", description="Yaw rate")
    e = Output(unit="rad", description="Heading error")
    e_dot = Output(unit="rad/s", description="Yaw rate error")
    s = Output(unit="rad/s", description="Sliding variable")

    def equations(self, s: Signals) -> None:
        s.e = wrap_angle(s.psi_d - s.psi)
        s.e_dot = s.psi_d_dot - s.r
        s.s = s.e_dot + s.gamma * s.e


class BoundaryLayer(Block):
    """y = clip(s / b, −1, 1): a sign that does not chatter. Equation 18 of doi:10.1177/1687814018795523."""

    b = Parameter(0.2, like="s", above=0, description="Half-width of the boundary layer")
    s = Input(description="Sliding variable")
    y = Output(unit="1", shape="s", description="The switching term")

    def equations(self, s: Signals) -> None:
        s.y = np.clip(s.s / s.b, -1, 1)


class SampledSign(Block):
    """y = sgn(s) at each tick, held until the next. No solver can follow a continuous sign on the surface."""

    period = Period(0.001)
    s = Input(description="Sliding variable")
    y = Output(unit="1", shape="s", description="The switching term")

    def equations(self, s: Signals) -> None:
        s.y = np.sign(s.s)


class SlidingModeLaw(Block):
    """command = (psi_d_ddot − f_hat + gamma·ė + lambda_·switch) / Gamma. The run stops if Gamma reaches zero.

    Equations 17 and 34 of doi:10.1177/1687814018795523.
    """

    gamma = Parameter(5.0, unit="1/s", above=0, description="The sliding surface's gamma")
    lambda_ = Parameter(0.5, unit="rad/s^2", at_least=0, description="Gain on the switching term")
    psi_d_ddot = Input(unit="rad/s^2", description="Desired yaw acceleration")
    e_dot = Input(unit="rad/s", description="Yaw rate error")
    switch = Input(unit="1", description="The switching term, from −1 to 1")
    f_hat = Input(unit="rad/s^2", description="Estimate of the unforced yaw acceleration")
    Gamma = Input(unit="1/s^2", start=1.0, description="Estimate of the rudder's effect")
    command = Output(unit="rad", description="Commanded rudder angle")

    def equations(self, s: Signals) -> None:
        s.require(
            s.Gamma > 0,
            "Gamma, the estimate of the rudder's effect, has fallen to zero, and the law divides by it. "
            "Nothing in NSMC keeps it positive. Use RNSMC, which does.",
        )
        s.command = (s.psi_d_ddot + s.gamma * s.e_dot + s.lambda_ * s.switch - s.f_hat) / s.Gamma
