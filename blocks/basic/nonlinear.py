"""Limits and other nonlinear elements. Jumps are located; corners are left to the solver's error control."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State


def limited(s: Signals, value: Any) -> Any:
    """`value`, held between the block's parameters `lower` and `upper`."""
    s.require(s.lower <= s.upper, "lower must not be above upper.")
    return np.clip(value, s.lower, s.upper)


def located_round(s: Signals, value: Any) -> Any:
    """`np.round(value)`, kept in the block's state `level`, so that it changes only at located events."""
    s.initial.level = nearest = np.round(value)
    # The second test adds no case. It tells the solver how near the jump is, so that a graze is found.
    has_moved = (nearest != s.level) | ((value - s.level) ** 2 > 0.250001)
    s.when(has_moved, level=nearest)
    return np.where(s.located(has_moved), nearest, s.level)


class Saturation(Block):
    """y = u, held between `lower` and `upper`."""

    lower = Parameter(-1.0, like="u", description="The least output")
    upper = Parameter(1.0, like="u", description="The greatest output")
    u = Input()
    y = Output(like="u")

    def equations(self, s: Signals) -> None:
        s.y = limited(s, s.u)


class DeadZone(Block):
    """y = 0 while u is between `lower` and `upper`, and u's excess over the nearer one elsewhere."""

    lower = Parameter(-1.0, like="u", description="Where the zone begins")
    upper = Parameter(1.0, like="u", description="Where the zone ends")
    u = Input()
    y = Output(like="u")

    def equations(self, s: Signals) -> None:
        s.y = s.u - limited(s, s.u)


class Sign(Block):
    """y = −1, 0 or 1 as u is negative, zero or positive. Each jump is located."""

    u = Input()
    y = Output(shape="u")

    def equations(self, s: Signals) -> None:
        s.y = np.where(s.located(s.u > 0), 1.0, np.where(s.located(s.u < 0), -1.0, 0.0))


class Relay(Block):
    """y turns to `on` when u reaches `upper`, and to `off` when u falls to `lower`. Each switch is located."""

    lower = Parameter(-0.5, like="u", description="The input at which it switches off")
    upper = Parameter(0.5, like="u", description="The input at which it switches on")
    off = Parameter(-1.0, like="y", description="The output while it is off")
    on = Parameter(1.0, like="y", description="The output while it is on")
    initial = Parameter(False, kind="boolean", fixed=True, description="Whether it is on before the start")
    u = Input()
    y = Output(shape="u")
    is_on = State("initial", kind="boolean", shape="u")

    def equations(self, s: Signals) -> None:
        s.require(s.lower <= s.upper, "lower must not be above upper.")
        is_on = s.located((s.u >= s.upper) | (s.is_on & (s.u > s.lower)))
        s.when(is_on != s.is_on, is_on=is_on)
        s.y = np.where(is_on, s.on, s.off)


class Quantiser(Block):
    """y = step·round(u / step), with ties to even as in NumPy. Each jump is located."""

    step = Parameter(1.0, like="u", above=0, below=np.inf, description="The distance between levels")
    u = Input()
    y = Output(like="u")
    level = State(0, kind="integer", shape="u", description="y / step")

    def equations(self, s: Signals) -> None:
        s.y = s.step * located_round(s, s.u / s.step)
