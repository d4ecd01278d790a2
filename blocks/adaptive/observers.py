"""Estimators for a velocity nu that obeys d(nu)/dt = tau + something unknown."""

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State


class _Observer(Block):
    nu = Input(description="Measured velocity")
    tau = Input(shape="nu", description="Applied acceleration")
    nu_hat = Output(like="nu", description="Estimated velocity")
    estimate = State(like="nu", description="Estimated velocity, which starts at the measured one")

    def equations(self, s: Signals) -> None:
        s.initial.estimate = s.nu
        s.nu_hat = s.estimate


class Predictor(_Observer):
    """d(nu_hat)/dt = tau + (lambda_ + gain)·z, where z = nu − nu_hat.

    Equation 33 of doi:10.1177/1729881418786646.
    """

    lambda_ = Parameter(10.0, unit="1/s", above=0, description="Fixed gain on the prediction error")
    gain = Input(unit="1/s", shape="nu", description="Adaptive gain on the prediction error")
    z = Output(like="nu", description="Prediction error")

    def equations(self, s: Signals) -> None:
        super().equations(s)
        s.z = s.nu - s.estimate
        s.der.estimate = s.tau + (s.lambda_ + s.gain) * s.z


class ExtendedStateObserver(_Observer):
    """Estimates sigma, all the acceleration that tau does not explain, with both poles at −w.

    d(nu_hat)/dt = sigma + tau + 2·w·z and d(sigma)/dt = w²·z, where z = nu − nu_hat.
    """

    w = Parameter(10.0, unit="1/s", above=0, description="Bandwidth")
    sigma = Output(like="unexplained", description="Estimate of the unknown acceleration")
    unexplained = State(like="tau", description="Estimate of the unknown acceleration")

    def equations(self, s: Signals) -> None:
        super().equations(s)
        z = s.nu - s.estimate
        s.sigma = s.unexplained
        s.der.estimate = s.unexplained + s.tau + 2 * s.w * z
        s.der.unexplained = s.w**2 * z
