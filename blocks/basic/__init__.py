"""The standard blocks."""

from .continuous import Delay, FirstOrderFilter, Integrator
from .discrete import UnitDelay, ZeroOrderHold
from .maths import Gain, Sum
from .nonlinear import Saturation
from .sources import Constant, Pulse, Step, WhiteNoise

__all__ = [
    "Constant",
    "Delay",
    "FirstOrderFilter",
    "Gain",
    "Integrator",
    "Pulse",
    "Saturation",
    "Step",
    "Sum",
    "UnitDelay",
    "WhiteNoise",
    "ZeroOrderHold",
]
