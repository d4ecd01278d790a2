"""The standard blocks."""

from ..external.python_block import PythonBlock
from .angles import WrapAngle, wrap_angle
from .continuous import PID, Delay, Integrator
from .conversion import from_system
from .csv_files import read_table
from .discrete import UnitDelay, ZeroOrderHold
from .filters import FirstOrderFilter, NotchFilter, RateLimiter, SecondOrderFilter
from .function import Function
from .linear import DiscreteStateSpace, DiscreteTransferFunction, StateSpace, TransferFunction
from .logic import Compare, Logic, Stop, Switch
from .maths import Gain, Product, Select, Stack, Sum
from .nonlinear import DeadZone, Quantiser, Relay, Saturation, Sign
from .series import read_series
from .sources import Chirp, Clock, Constant, Pulse, Ramp, Sine, Step, WhiteNoise
from .tables import Lookup1D, Lookup2D, Table

__all__ = [
    "PID",
    "Chirp",
    "Clock",
    "Compare",
    "Constant",
    "DeadZone",
    "Delay",
    "DiscreteStateSpace",
    "DiscreteTransferFunction",
    "FirstOrderFilter",
    "Function",
    "Gain",
    "Integrator",
    "Logic",
    "Lookup1D",
    "Lookup2D",
    "NotchFilter",
    "Product",
    "Pulse",
    "PythonBlock",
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
    "StateSpace",
    "Step",
    "Stop",
    "Sum",
    "Switch",
    "Table",
    "TransferFunction",
    "UnitDelay",
    "WhiteNoise",
    "WrapAngle",
    "ZeroOrderHold",
    "from_system",
    "read_series",
    "read_table",
    "wrap_angle",
]
