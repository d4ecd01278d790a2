"""Limits and other nonlinear elements."""

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter


class Saturation(Block):
    """y = u, held between `lower` and `upper`."""

    lower = Parameter(-1.0, like="u", description="The least output")
    upper = Parameter(1.0, like="u", description="The greatest output")
    u = Input()
    y = Output(like="u")

    def equations(self, s: Signals) -> None:
        s.require(s.lower <= s.upper, "lower must not be above upper.")
        s.y = np.clip(s.u, s.lower, s.upper)
