"""Blocks that have no inputs."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Output, Parameter, Period


class Constant(Block):
    """y = value. True or False makes it boolean."""

    value = Parameter(description="The output")
    y = Output(like="value")

    def __init__(self, value: Any) -> None:
        if np.asarray(value, dtype=object).size and all(
            isinstance(v, bool | np.bool_) for v in np.asarray(value, dtype=object).flat
        ):
            self.declare(value=Parameter(kind="boolean", description="The output"))
        super().__init__(value)

    def equations(self, s: Signals) -> None:
        s.y = s.value


class Step(Block):
    """y = 0 before `time`, and `height` from then on."""

    time = Parameter(1.0, unit="s", shape=(), description="When the step comes")
    height = Parameter(1.0, description="The output after the step")
    y = Output(like="height")

    def equations(self, s: Signals) -> None:
        s.y = np.where(s.t >= s.time, s.height, 0.0)


class Ramp(Block):
    """y = 0 before `start`, and slope·(t − start) from then on."""

    slope = Parameter(1.0, description="The rise per second")
    start = Parameter(0.0, unit="s", shape=(), description="When the ramp begins")
    y = Output(shape="slope")

    def equations(self, s: Signals) -> None:
        s.y = s.slope * np.maximum(s.t - s.start, 0.0)


class Clock(Block):
    """y = t."""

    y = Output(unit="s")

    def equations(self, s: Signals) -> None:
        s.y = s.t


class Sine(Block):
    """y = bias + amplitude·sin(ω·t + phase). For f hertz, ω is 2πf. y has the shape of `amplitude`."""

    amplitude = Parameter(1.0, description="Half the distance from trough to peak")
    omega = Parameter(1.0, unit="rad/s", description="Angular frequency")
    phase = Parameter(0.0, unit="rad", description="The angle at t = 0")
    bias = Parameter(0.0, like="amplitude", description="The mean")
    y = Output(like="amplitude")

    def equations(self, s: Signals) -> None:
        s.y = s.bias + s.amplitude * np.sin(s.omega * s.t + s.phase)


class Chirp(Block):
    """y = amplitude·sin(∫ω dt). ω goes linearly from `omega_start` to `omega_end` in `duration`, and stays."""

    amplitude = Parameter(1.0, description="Half the distance from trough to peak")
    omega_start = Parameter(0.1, unit="rad/s", at_least=0, description="Angular frequency at t = 0")
    omega_end = Parameter(10.0, unit="rad/s", at_least=0, description="Angular frequency after the sweep")
    duration = Parameter(10.0, unit="s", shape=(), above=0, description="How long the sweep takes")
    y = Output(like="amplitude")

    def equations(self, s: Signals) -> None:
        swept = np.clip(s.t, 0.0, s.duration)
        gained = (s.omega_end - s.omega_start) * swept / s.duration * (s.t - swept / 2)
        s.y = s.amplitude * np.sin(s.omega_start * s.t + gained)


class Pulse(Block):
    """y = `height` on [start, start + width), and 0 elsewhere. Given a `period`, it repeats from `start` on.

    Solver steps end on each edge, so no pulse is missed.
    """

    start = Parameter(0.0, unit="s", shape=(), description="When the pulse begins")
    width = Parameter(1.0, unit="s", shape=(), above=0, description="How long it lasts")
    height = Parameter(1.0, description="The output during the pulse")
    y = Output(like="height")

    def __init__(self, start: Any = 0.0, width: Any = 1.0, height: Any = 1.0, period: Any = None) -> None:
        if period is not None:
            self.declare(
                period=Parameter(
                    period, unit="s", shape=(), above=0, below=np.inf, description="Time between pulses"
                )
            )
        super().__init__(start, width, height)

    def equations(self, s: Signals) -> None:
        if "period" in self.variables:
            s.require(s.width <= s.period, "width must not be above period.")
            last_begun, last_ended = (
                np.floor((s.t - edge) / s.period) for edge in (s.start, s.start + s.width)
            )
            is_high = (last_begun >= 0) & (last_begun > last_ended)
        else:
            is_high = (s.t >= s.start) & (s.t < s.start + s.width)
        s.y = np.where(is_high, s.height, 0.0)


class WhiteNoise(Block):
    """Held Gaussian noise of variance power / period, so that its integral has variance power·t."""

    power = Parameter(1.0, at_least=0, description="Two-sided spectral density")
    period = Period(0.1)
    y = Output(shape="power")

    def equations(self, s: Signals) -> None:
        s.y = np.sqrt(s.power / s.period) * s.noise(np.shape(s.power))
