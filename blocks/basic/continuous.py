"""Integration, control and delay in continuous time."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State
from .nonlinear import limited


class Integrator(Block):
    """ẏ = u.

    Given `lower` or `upper`, it stops at that limit and leaves it as soon as u changes sign. With
    `reset=True` it has a boolean input `reset`, and returns to `initial` each time that turns true.
    Without these it has no events.
    """

    initial = Parameter(0.0, fixed=True, description="The output at the start")
    u = Input()
    y = Output(like="x")
    x = State("initial", shape="u")

    def __init__(
        self, initial: Any = 0.0, lower: Any = None, upper: Any = None, reset: bool = False, **named: Any
    ) -> None:
        if lower is not None or upper is not None:
            self.declare(
                lower=Parameter(-np.inf, like="x", description="The least output"),
                upper=Parameter(np.inf, like="x", description="The greatest output"),
            )
        if reset:
            self.declare(reset=Input(kind="boolean", description="Resets the output when it turns true"))
        limits = {name: value for name, value in (("lower", lower), ("upper", upper)) if value is not None}
        super().__init__(**{"initial": initial, **limits, **named})

    def equations(self, s: Signals) -> None:
        s.y, s.der.x = s.x, s.u
        if "lower" in self.variables:
            s.y = limited(s, s.x)
            is_stopped = s.located(((s.x >= s.upper) & (s.u > 0)) | ((s.x <= s.lower) & (s.u < 0)))
            s.der.x = np.where(is_stopped, 0.0, s.u)
            s.when((s.x > s.upper) | (s.x < s.lower), x=s.y)  # a start, or a new limit, may leave it outside
        if "reset" in self.variables:
            s.when(s.reset, x=s["initial"])


class PID(Block):
    """y = (kp + ki/s + kd·s/(Tf·s + 1))·u, held between `lower` and `upper`. The input is the error.

    Against windup, the amount that the limits cut off is fed back to the integral, with the time
    constant max(|kp/ki|, Tf) / `antiwindup`. It has no events.
    """

    kp = Parameter(1.0, description="Proportional gain")
    ki = Parameter(0.0, description="Integral gain")
    kd = Parameter(0.0, description="Derivative gain")
    Tf = Parameter(0.01, unit="s", above=0, description="Time constant of the derivative's filter")
    lower = Parameter(-np.inf, like="y", description="The least output")
    upper = Parameter(np.inf, like="y", description="The greatest output")
    antiwindup = Parameter(1.0, unit="1", at_least=0, description="Strength of the anti-windup; 0 is none")
    u = Input(description="The error")
    y = Output(shape="u")
    integral = State(0.0, like="y", description="The integral term")
    lagged = State(0.0, shape="u", description="kd·u through the filter")

    def equations(self, s: Signals) -> None:
        s.der.lagged = derivative = (s.kd * s.u - s.lagged) / s.Tf
        demand = s.kp * s.u + s.integral + derivative
        s.y = limited(s, demand)
        tracking = abs(s.ki) / np.where(s.ki == 0, 1.0, np.maximum(abs(s.kp), abs(s.ki) * s.Tf))
        s.der.integral = s.ki * s.u + s.antiwindup * tracking * (s.y - demand)


class Delay(Block):
    """y(t) = u(t − time), and `initial` until that long has passed."""

    time = Parameter(unit="s", above=0, fixed=True, description="The delay")
    initial = Parameter(0.0, like="u", fixed=True, description="The output until the input comes through")
    u = Input()
    y = Output(like="u")

    def equations(self, s: Signals) -> None:
        s.y = s.delayed(s.u, s.time, s["initial"])
