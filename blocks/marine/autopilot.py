"""Heading control."""

import numpy as np

from ..basic.angles import wrap_angle
from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State
from .rudder import HARD_OVER


class HeadingReference(Block):
    """Turns heading orders into a smooth ψ_d with two derivatives, the short way round, starting from ψ.

    (s + ω)(s² + 2ζω·s + ω²)·ψ_d = ω³·ψ_ref, with the rate that it aims for held within ±`rate_limit`.
    Source: the third-order reference model in Fossen (2021), "Handbook of Marine Craft Hydrodynamics and
    Motion Control".
    """

    omega = Parameter(unit="rad/s", above=0, description="Natural frequency")
    zeta = Parameter(1.0, above=0, description="Damping ratio")
    rate_limit = Parameter(np.inf, unit="rad/s", above=0, description="The steady rate of a long turn")
    psi_ref = Input(unit="rad", description="Ordered heading")
    psi = Input(unit="rad", description="Heading, read only at the start")
    psi_d = Output(unit="rad", description="Desired heading, not wrapped")
    psi_d_dot = Output(unit="rad/s", description="Its rate")
    psi_d_ddot = Output(unit="rad/s^2", description="Its acceleration")
    angle = State(0.0, unit="rad", description="ψ_d")
    rate = State(0.0, unit="rad/s", description="ψ̇_d")
    acceleration = State(0.0, unit="rad/s^2", description="ψ̈_d")

    def equations(self, s: Signals) -> None:
        c = 2 * s.zeta + 1
        aim = np.clip(s.omega / c * wrap_angle(s.psi_ref - s.angle), -s.rate_limit, s.rate_limit)
        s.initial.angle = s.psi
        s.psi_d = s.angle
        s.psi_d_dot = s.der.angle = s.rate
        s.psi_d_ddot = s.der.rate = s.acceleration
        s.der.acceleration = c * s.omega * (s.omega * (aim - s.rate) - s.acceleration)


class PidAutopilot(Block):
    """A PID that gives the Nomoto ship (K, T) the poles of (s² + 2ζω·s + ω²)(s + p), p = integral_ratio·ω.

    δ = clip((T·ψ̈_d + ψ̇_d) / K + K_p·e + K_d·(ψ̇_d − r) + K_i·∫e, ±limit),  e = wrap(ψ_d − ψ)
    K_p = (ω² + 2ζω·p)·T/K,  K_d = ((2ζω + p)·T − 1)/K,  K_i = ω²·p·T/K

    The integral stands still while it would push the rudder further past its limit.
    Source: pole placement with reference feedforward, after Fossen (2021), "Handbook of Marine Craft
    Hydrodynamics and Motion Control".
    """

    K = Parameter(unit="1/s", description="The ship's Nomoto gain")
    T = Parameter(unit="s", description="The ship's Nomoto time constant")
    omega = Parameter(unit="rad/s", above=0, description="Natural frequency of the closed loop")
    zeta = Parameter(1.0, above=0, description="Damping ratio of the closed loop")
    integral_ratio = Parameter(0.1, at_least=0, description="The integral's pole as a fraction of omega")
    limit = Parameter(HARD_OVER, unit="rad", above=0, at_most=np.pi, description="The largest rudder angle")
    psi_d = Input(unit="rad", description="Desired heading")
    psi_d_dot = Input(unit="rad/s", description="Its rate")
    psi_d_ddot = Input(unit="rad/s^2", description="Its acceleration")
    psi = Input(unit="rad", description="Heading")
    r = Input(unit="rad/s", description="Yaw rate")
    delta = Output(unit="rad", description="Commanded rudder angle")
    psi_e = Output(unit="rad", description="Heading error, e")
    integral = State(0.0, unit="rad", description="K_i·∫e")

    def equations(self, s: Signals) -> None:
        s.require(
            s.K * s.T > 0, "K and T must have the same sign: a positive rudder angle turns to starboard."
        )
        pole, damping, inertia = s.integral_ratio * s.omega, 2 * s.zeta * s.omega, s.T / s.K
        s.psi_e = wrap_angle(s.psi_d - s.psi)
        wanted = (
            s.psi_d_ddot + (s.omega**2 + damping * pole) * s.psi_e + (damping + pole) * (s.psi_d_dot - s.r)
        )
        command = inertia * wanted + s.r / s.K + s.integral
        s.delta = np.clip(command, -s.limit, s.limit)
        # Fading over a tenth of the limit keeps the integral's rate continuous, so it cannot chatter.
        room = np.clip(1 - 10 * np.sign(s.psi_e) * (command - s.delta) / s.limit, 0, 1)
        s.der.integral = room * inertia * s.omega**2 * pole * s.psi_e
