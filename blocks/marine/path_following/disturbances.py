"""Slowly varying disturbances."""

from typing import Any

import numpy as np

from ...block import Block
from ...signals import Signals
from ...variables import Output, Parameter, Period, State


class SumOfSines(Block):
    """y = Σ amplitude·sin(frequency·t + phase). With matrices, each row sums to one element of y."""

    amplitude = Parameter(description="Amplitude of each sine")
    frequency = Parameter(unit="rad/s", shape="amplitude", description="Angular frequency of each sine")
    phase = Parameter(0.0, unit="rad", shape="amplitude", description="Phase of each sine at t = 0")
    y = Output(description="The sum")

    def __init__(self, amplitude: Any, frequency: Any, phase: Any = 0.0) -> None:
        super().__init__(amplitude, frequency, phase)
        self.declare(y=Output(like="amplitude", shape=self.shape_of("amplitude")[:-1], description="The sum"))

    def equations(self, s: Signals) -> None:
        sines = s.amplitude * np.sin(s.frequency * s.t + s.phase)
        s.y = np.sum(sines, axis=-1) if np.ndim(sines) else sines


class GaussMarkov(Block):
    """First-order Gauss-Markov noise, ẏ = −decay·y + white noise, sampled exactly and held.

    y[k + 1] = a·y[k] + deviation·√(1 − a²)·n[k], with a = exp(−decay·period), n standard normal and y[0] = 0.
    Equation 53 of doi:10.1177/1729881418786646.
    """

    deviation = Parameter(1.0, at_least=0, description="Stationary standard deviation of each element")
    decay = Parameter(0.2, unit="1/s", above=0, description="Inverse of the correlation time")
    period = Period(0.1)
    y = Output(like="deviation", description="The noise")
    x = State(like="deviation", description="The noise at the next tick")

    def equations(self, s: Signals) -> None:
        kept = np.exp(-s.decay * s.period)
        s.y = s.x
        s.next.x = kept * s.x + s.deviation * np.sqrt(1 - kept**2) * s.noise(np.shape(s.x))
