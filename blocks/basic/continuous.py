"""Blocks with continuous state."""

from typing import Any

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State


class Integrator(Block):
    """ẏ = u."""

    initial = Parameter(0.0, fixed=True, description="The output at the start")
    u = Input()
    y = Output(like="x")
    x = State("initial", shape="u")

    def equations(self, s: Signals) -> None:
        s.y = s.x
        s.der.x = s.u


class FirstOrderFilter(Block):
    """T·ẏ + y = u. `rate` is ẏ. With `initial="input"` it starts from y = u."""

    T = Parameter(1.0, unit="s", above=0, description="Time constant")
    u = Input()
    y = Output(like="u")
    rate = Output(shape="u")
    x = State(0.0, like="u")

    def __init__(self, T: Any = 1.0, initial: Any = 0.0) -> None:
        self.starts_at_input = isinstance(initial, str) and initial == "input"
        super().__init__(T, x=0.0 if self.starts_at_input else initial)

    def equations(self, s: Signals) -> None:
        s.y = s.x
        s.der.x = s.rate = (s.u - s.x) / s.T
        if self.starts_at_input:
            s.initial.x = s.u


class Delay(Block):
    """y(t) = u(t − time), and `initial` until that long has passed."""

    time = Parameter(unit="s", above=0, fixed=True, description="The delay")
    initial = Parameter(0.0, like="u", fixed=True, description="The output until the input comes through")
    u = Input()
    y = Output(like="u")

    def equations(self, s: Signals) -> None:
        s.y = s.delayed(s.u, s.time, s["initial"])
