"""Noisy, sampled instruments. Each output is its input's name with `_m`, for measured."""

import numpy as np

from ..basic.angles import wrap_angle
from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, Period


class Compass(Block):
    """ψ_m = wrap(ψ + bias + σ·n), in [−π, π). n is standard normal, and new at each tick."""

    sigma = Parameter(np.radians(0.1), unit="rad", at_least=0, description="Standard deviation of the noise")
    period = Period(0.1)
    bias = Parameter(0.0, unit="rad", description="Constant error")
    psi = Input(unit="rad", description="Heading")
    psi_m = Output(unit="rad", description="Measured heading")

    def equations(self, s: Signals) -> None:
        s.psi_m = wrap_angle(s.psi + s.bias + s.sigma * s.noise())


class RateGyro(Block):
    """r_m = r + bias + σ·n. n is standard normal, and new at each tick."""

    sigma = Parameter(
        np.radians(0.05), unit="rad/s", at_least=0, description="Standard deviation of the noise"
    )
    period = Period(0.1)
    bias = Parameter(0.0, unit="rad/s", description="Constant error")
    r = Input(unit="rad/s", description="Yaw rate")
    r_m = Output(unit="rad/s", description="Measured yaw rate")

    def equations(self, s: Signals) -> None:
        s.r_m = s.r + s.bias + s.sigma * s.noise()


class Gnss(Block):
    """x_m = x + σ·n₁, y_m = y + σ·n₂. n₁ and n₂ are standard normal, and new at each tick."""

    sigma = Parameter(1.0, unit="m", at_least=0, description="Standard deviation of the noise on each axis")
    period = Period(1.0)
    x = Input(unit="m", description="Position, north")
    y = Input(unit="m", description="Position, east")
    x_m = Output(unit="m", description="Measured position, north")
    y_m = Output(unit="m", description="Measured position, east")

    def equations(self, s: Signals) -> None:
        s.x_m, s.y_m = s.x + s.sigma * s.noise(), s.y + s.sigma * s.noise()


class SpeedLog(Block):
    """A Doppler log: u_m = u + σ·n₁, v_m = v + σ·n₂. n₁ and n₂ are standard normal, and new at each tick."""

    sigma = Parameter(
        0.01, unit="m/s", at_least=0, description="Standard deviation of the noise on each axis"
    )
    period = Period(0.1)
    u = Input(unit="m/s", description="Surge velocity")
    v = Input(unit="m/s", description="Sway velocity")
    u_m = Output(unit="m/s", description="Measured surge velocity")
    v_m = Output(unit="m/s", description="Measured sway velocity")

    def equations(self, s: Signals) -> None:
        s.u_m, s.v_m = s.u + s.sigma * s.noise(), s.v + s.sigma * s.noise()
