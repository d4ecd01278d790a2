"""The standard blocks."""

from .angles import WrapAngle, wrap_angle
from .continuous import PID, Delay, Integrator
from .discrete import UnitDelay, ZeroOrderHold
from .filters import FirstOrderFilter, NotchFilter, RateLimiter, SecondOrderFilter
from .function import Function
from .logic import Compare, Logic, Stop, Switch
from .maths import Gain, Product, Select, Stack, Sum
from .nonlinear import DeadZone, Quantiser, Relay, Saturation, Sign
from .sources import Chirp, Clock, Constant, Pulse, Ramp, Sine, Step, WhiteNoise

__all__ = [
    "PID",
    "Chirp",
    "Clock",
    "Compare",
    "Constant",
    "DeadZone",
    "Delay",
    "FirstOrderFilter",
    "Function",
    "Gain",
    "Integrator",
    "Logic",
    "NotchFilter",
    "Product",
    "Pulse",
    "Quantiser",
    "Ramp",
    "RateLimiter",
    "Relay",
    "Saturation",
    "SecondOrderFilter",
    "Select",
    "Sign",
    "Sine",
    "Stack",
    "Step",
    "Stop",
    "Sum",
    "Switch",
    "UnitDelay",
    "WhiteNoise",
    "WrapAngle",
    "ZeroOrderHold",
    "wrap_angle",
]
