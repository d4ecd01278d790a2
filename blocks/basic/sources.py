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


class Pulse(Block):
    """y = `height` on [start, start + width), and 0 elsewhere."""

    start = Parameter(0.0, unit="s", shape=(), description="When the pulse begins")
    width = Parameter(1.0, unit="s", shape=(), above=0, description="How long it lasts")
    height = Parameter(1.0, description="The output during the pulse")
    y = Output(like="height")

    def equations(self, s: Signals) -> None:
        s.y = np.where((s.t >= s.start) & (s.t < s.start + s.width), s.height, 0.0)


class WhiteNoise(Block):
    """Held Gaussian noise of variance power / period, so that its integral has variance power·t."""

    power = Parameter(1.0, at_least=0, description="Two-sided spectral density")
    period = Period(0.1)
    y = Output(shape="power")

    def equations(self, s: Signals) -> None:
        s.y = np.sqrt(s.power / s.period) * s.noise(np.shape(s.power))
