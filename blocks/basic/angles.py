"""Angles that go round."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, State
from .nonlinear import located_round

_TURN = 2 * np.pi


def wrap_angle(angle: Any) -> Any:
    """The same direction in [−π, π). It works on numbers, on arrays and, with no event, in equations."""
    return angle - _TURN * np.floor(angle / _TURN + 0.5)


class WrapAngle(Block):
    """y = u less the nearest whole number of turns, so that −π ≤ y ≤ π. Each jump is located."""

    u = Input(unit="rad")
    y = Output(like="u")
    level = State(0, kind="integer", shape="u", description="The number of turns")

    def equations(self, s: Signals) -> None:
        s.y = s.u - _TURN * located_round(s, s.u / _TURN)
