"""Blocks whose outputs are functions of their inputs alone."""

from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError
from ..signals import Signals
from ..variables import Input, Output, Parameter


class Gain(Block):
    """y = k·u for a scalar k, element by element for a vector, and y = k @ u for a matrix."""

    k = Parameter(description="The gain")
    u = Input()
    y = Output(shape="u")

    def __init__(self, k: Any) -> None:
        super().__init__(k)
        shape = self.shape_of("k")
        if len(shape) > 2:
            raise ParameterError(f"Gain.k must be a scalar, a vector or a matrix, not of shape {shape}.")
        if shape:
            self.declare(u=Input(shape=shape[-1]), y=Output(shape=shape[0]))

    def equations(self, s: Signals) -> None:
        s.y = s.k @ s.u if np.ndim(s.k) == 2 else s.k * s.u


class Sum(Block):
    """y = ±u1 ± u2 ± ..., with an input for each sign in `signs`."""

    def __init__(self, signs: str = "++") -> None:
        if not isinstance(signs, str) or not signs or set(signs) - set("+-"):
            raise ParameterError(f"Sum takes a '+' or a '-' for each input, such as '+-', not {signs!r}.")
        self.signs = signs
        self.declare(**{f"u{i}": Input(like="y") for i in range(1, len(signs) + 1)}, y=Output())

    def equations(self, s: Signals) -> None:
        s.y = sum(s[f"u{i}"] if sign == "+" else -s[f"u{i}"] for i, sign in enumerate(self.signs, 1))
