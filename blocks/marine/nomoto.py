"""Nomoto's linear steering models."""

from ..signals import Signals
from ..variables import Input, Parameter, State
from .vessel import Vessel


class NomotoShip(Vessel):
    """A ship at constant speed, with no sway: T·ṙ + r = K·(δ − δ₀).

    It starts from `x0`, `y0`, `psi0` and `r0`. `current=True` adds the inputs of a `Current`.
    Source: Nomoto, Taguchi, Honda and Hirano (1957), "On the steering qualities of ships".
    """

    K = Parameter(unit="1/s", description="Steady yaw rate for each radian of rudder")
    T = Parameter(unit="s", above=0, description="Time constant")
    U = Parameter(5.0, unit="m/s", at_least=0, description="Speed through the water")
    delta_0 = Parameter(0.0, unit="rad", description="The rudder angle that holds a straight course")
    delta = Input(unit="rad", description="Rudder angle; positive turns to starboard")

    def equations(self, s: Signals) -> None:
        self.move(s, s.U, 0.0)
        s.der.yaw_rate = (s.K * (s.delta - s.delta_0) - s.yaw_rate) / s.T


class SecondOrderNomotoShip(Vessel):
    """A ship at constant speed, with no sway: T₁T₂·r̈ + (T₁ + T₂)·ṙ + r = K·(δ − δ₀ + T₃·δ̇).

    A ship that is unstable on a straight course has K and T₁ below zero.
    It starts from `x0`, `y0`, `psi0` and `r0`. `current=True` adds the inputs of a `Current`.
    Source: Nomoto, Taguchi, Honda and Hirano (1957), "On the steering qualities of ships".
    """

    K = Parameter(unit="1/s", description="Steady yaw rate for each radian of rudder")
    T1 = Parameter(unit="s", description="The slow time constant")
    T2 = Parameter(unit="s", above=0, description="The fast time constant")
    T3 = Parameter(unit="s", at_least=0, description="The time constant of the zero")
    U = Parameter(5.0, unit="m/s", at_least=0, description="Speed through the water")
    delta_0 = Parameter(0.0, unit="rad", description="The rudder angle that holds a straight course")
    delta = Input(unit="rad", description="Rudder angle; positive turns to starboard")
    lagged = State(0.0, unit="rad", description="δ − δ₀ after a lag of T₂")

    def equations(self, s: Signals) -> None:
        s.require(s.T1 != 0, "T1 must not be zero.")
        self.move(s, s.U, 0.0)
        s.der.lagged = (s.delta - s.delta_0 - s.lagged) / s.T2
        s.der.yaw_rate = (s.K * (s.lagged + s.T3 * s.der.lagged) - s.yaw_rate) / s.T1
