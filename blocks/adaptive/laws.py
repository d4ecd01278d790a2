"""Laws that learn from an error while a loop runs."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State


class WeightAdaptiveLaw(Block):
    """A weight for each basis function: y = w·h, with ẇ = eta·(h·e − kappa·w).

    Equation 55 of doi:10.1177/1729881418786646 and, with kappa = 0, 32 of doi:10.1177/1687814018795523.
    """

    eta = Parameter(1.0, shape=(), at_least=0, description="Learning rate")
    kappa = Parameter(0.0, shape=(), at_least=0, description="Leakage, which draws the weights to zero")
    w0 = Parameter(0.0, unit="1", fixed=True, description="The weights at the start")
    h = Input(unit="1", description="The basis functions")
    e = Input(shape=(), description="The error to learn from: y rises while it is positive")
    y = Output(shape=(), description="The estimate")
    w = State("w0", unit="1", shape="h", description="The weights")

    def equations(self, s: Signals) -> None:
        s.y = np.sum(s.w * s.h)
        s.der.w = self._permitted(s, s.h * (s.eta * s.e) - (s.eta * s.kappa) * s.w)

    def _permitted(self, s: Signals, change: Any) -> Any:
        return change


class BoundedWeightLaw(WeightAdaptiveLaw):
    """`WeightAdaptiveLaw` with a floor: a weight's fall is scaled by clip((w − floor) / margin, 0, 1)."""

    floor = Parameter(0.0, unit="1", shape=(), description="No weight falls below this")
    margin = Parameter(
        0.01, unit="1", shape=(), above=0, description="Height above the floor at which a fall slows"
    )

    def _permitted(self, s: Signals, change: Any) -> Any:
        return np.maximum(change, change * np.clip((s.w - s.floor) / s.margin, 0, 1))


class CompositeAdaptiveLaw(Block):
    """One parameter, learnt from both the tracking error e and the prediction error z.

    θ̇ = eta·((e² + mu·z²)·hh/2 − kappa·θ), gain = θ·hh/2 and y = gain·e.
    Equations 31 and 34 of doi:10.1177/1729881418786646.
    """

    eta = Parameter(1.0, at_least=0, description="Learning rate")
    mu = Parameter(3.0, at_least=0, description="Weight of the prediction error")
    kappa = Parameter(1.0, at_least=0, description="Leakage, which draws θ to zero")
    theta0 = Parameter(0.0, unit="1/s", fixed=True, description="θ at the start")
    e = Input(description="Tracking error")
    z = Input(like="e", description="Prediction error")
    hh = Input(unit="1", shape=(), description="Sum of the squared basis functions")
    y = Output(shape="e", description="The term for the control law to subtract")
    gain = Output(unit="1/s", shape="e", description="The adaptive gain, for the predictor")
    theta = Output(like="learnt", description="The adaptive parameter θ")
    learnt = State("theta0", unit="1/s", shape="e", description="The adaptive parameter θ")

    def equations(self, s: Signals) -> None:
        s.theta = s.learnt
        s.gain = 0.5 * s.learnt * s.hh
        s.y = s.gain * s.e
        s.der.learnt = 0.5 * s.eta * (s.e**2 + s.mu * s.z**2) * s.hh - s.eta * s.kappa * s.learnt
