"""Sampled blocks."""

from ..block import Block
from ..signals import Signals
from ..variables import Input, Offset, Output, Parameter, Period, State


class ZeroOrderHold(Block):
    """y = u at each tick, held until the next."""

    period = Period()
    offset = Offset()
    u = Input(kind="any")
    y = Output(like="u")

    def equations(self, s: Signals) -> None:
        s.y = s.u


class UnitDelay(Block):
    """y[k] = u[k − 1], with y[0] = `initial`."""

    period = Period()
    initial = Parameter(0.0, fixed=True, description="The output at the first tick")
    offset = Offset()
    u = Input(kind="any")
    y = Output(like="u")
    x = State("initial", like="u")

    def equations(self, s: Signals) -> None:
        s.y = s.x
        s.next.x = s.u
