"""The inner loops of the path followers. Each makes one velocity follow the kinematic law's demand."""

from typing import NamedTuple

import numpy as np

from blocks import (
    CompositeAdaptiveLaw,
    DynamicLaw,
    ExtendedStateObserver,
    FirstOrderFilter,
    Predictor,
    Saturation,
    Sum,
    WeightAdaptiveLaw,
)

from ..diagram import Diagram, Port
from .wiring import place, promoted


class Axis(NamedTuple):
    """Surge or yaw, with the paper's gains for it."""

    name: str
    symbol: str
    unit: str
    k: float
    lambda_: float


SURGE = Axis("surge", "u", "m/s", k=4.0, lambda_=10.0)
YAW = Axis("yaw", "r", "rad/s", k=10.0, lambda_=50.0)


def model_loop(axis: Axis) -> Diagram:
    """Cancels the acceleration `f` that a model predicts."""
    loop = _Loop(axis, extra_gain=0.0)
    return loop.finish(loop.diagram.input("f", unit=loop.acceleration), loop.law.tau)


def neural_loop(axis: Axis) -> Diagram:
    """Cancels a learnt sum of the basis functions `h`."""
    loop = _Loop(axis)
    d = loop.diagram
    law = promoted(d, WeightAdaptiveLaw(kappa=1.0), "eta kappa")
    return loop.finish(place(d, "adaptive_law", law, h=d.input("h"), e=loop.error).y, loop.law.tau)


def composite_loop(axis: Axis) -> Diagram:
    """Adds a gain that is learnt from the errors of tracking and of prediction."""
    loop = _Loop(axis)
    d, i = loop.diagram, axis.symbol
    gain = d.parameter(
        f"lambda_{i}", axis.lambda_, unit="1/s", above=0, description=f"Predictor gain in {axis.name}"
    )
    predictor = place(d, "predictor", Predictor(gain), nu=loop.velocity, tau=loop.law.tau)
    law = promoted(d, CompositeAdaptiveLaw(), "eta mu kappa")
    learning = place(d, "adaptive_law", law, e=loop.error, z=predictor.z, hh=d.input("hh"))
    d.connect(learning.gain, predictor.gain)
    loop.finish(learning.y, loop.law.tau)
    d.output(f"theta_{i}", learning.theta, unit="1/s", description=f"Adaptive parameter in {axis.name}")
    return d


def observer_loop(axis: Axis) -> Diagram:
    """Cancels the acceleration that an observer finds. The observer sees the limited control, so cannot wind up."""
    loop = _Loop(axis)
    d, i, unit = loop.diagram, axis.symbol, loop.acceleration
    most = d.parameter(
        f"tau_{i}_max", np.inf, unit=unit, above=0, description=f"Greatest {axis.name} control"
    )
    tau = place(d, "limit", Saturation(-most, most), u=loop.law.tau).y
    observer = place(d, "observer", promoted(d, ExtendedStateObserver(), "w"), nu=loop.velocity, tau=tau)
    loop.finish(observer.sigma, tau)
    d.output(f"sigma_{i}", observer.sigma, unit=unit, description=f"Observed acceleration in {axis.name}")
    return d


class _Loop:
    """The filter, error and dynamic law that all four share. The stability proof adds ½ to k where there is no model."""

    def __init__(self, axis: Axis, extra_gain: float = 0.5) -> None:
        self.axis, self.acceleration = axis, f"{axis.unit}^2"
        self.diagram = d = Diagram(f"{axis.name}_loop")
        demand = d.input(f"alpha_{axis.symbol}", unit=axis.unit)
        self.velocity = d.input(axis.symbol, unit=axis.unit)
        T = d.parameter("T", 0.05, unit="s", above=0, description="Time constant of the demand filters")
        k = d.parameter(
            f"k_{axis.symbol}", axis.k, unit="1/s", above=0, description=f"Gain on the {axis.name} error"
        )
        beta = place(d, "filter", FirstOrderFilter(T, initial="input"), u=demand)
        self.error = place(d, "error", Sum("+-"), u1=self.velocity, u2=beta.y).y
        self.law = place(d, "dynamic_law", DynamicLaw(k + extra_gain), beta_dot=beta.rate, e=self.error)

    def finish(self, f_hat: Port, tau: Port) -> Diagram:
        self.diagram.connect(f_hat, self.law.f_hat)
        description = f"Commanded {self.axis.name} acceleration"
        self.diagram.output(f"tau_{self.axis.symbol}", tau, unit=self.acceleration, description=description)
        return self.diagram
