"""Blocks whose outputs are functions of their inputs alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..block import Block
from ..errors import BlockError, ParameterError
from ..signals import Signals
from ..variables import Input, Output, Parameter, describe_shape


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
        self.signs = _by_input("Sum", signs, "+-")
        self.declare(**{name: Input(like="y") for name in self.signs}, y=Output())

    def equations(self, s: Signals) -> None:
        s.y = sum(s[name] if sign == "+" else -s[name] for name, sign in self.signs.items())


class Product(Block):
    """y = u1·u2·..., element by element, with an input for each `*` or `/` in `operators`.

    A `/` divides by its input. y has the shape of u1, and the others have that shape or are scalars.
    """

    def __init__(self, operators: str = "**") -> None:
        self.operators = _by_input("Product", operators, "*/")
        self.declare(**{name: Input() for name in self.operators}, y=Output(shape="u1"))

    def equations(self, s: Signals) -> None:
        product = 1.0
        for name, operator in self.operators.items():
            if np.shape(s[name]) not in ((), np.shape(s.u1)):
                raise BlockError(
                    f"{name} is {describe_shape(np.shape(s[name]))}, but u1 is {describe_shape(np.shape(s.u1))}. "
                    "Wire the array to u1, and scalars or arrays of that shape to the others."
                )
            product = product * s[name] if operator == "*" else product / s[name]
        s.y = product


class Stack(Block):
    """y = [u1, u2, ...], one vector, with no unit.

    `Stack(3)` joins three scalars. `Stack([2, 1])` joins a vector of two and a scalar.
    """

    def __init__(self, sizes: int | Sequence[int] = 2) -> None:
        given = np.asarray(sizes)
        if given.dtype.kind != "i" or given.ndim > 1 or not np.all(given > 0):
            raise ParameterError(f"Stack takes a number of scalars, or each input's size, not {sizes!r}.")
        each = given.tolist() if given.ndim else [1] * int(given)
        inputs = {f"u{i}": Input(shape=size if size > 1 else None) for i, size in enumerate(each, 1)}
        self.declare(**inputs, y=Output(shape=sum(each)))

    def equations(self, s: Signals) -> None:
        parts = {name: np.ravel(s[name]) for name in self.variables_of(Input)}
        sizes = [len(part) for part in parts.values()]
        if (sum(sizes),) != self.variables["y"].literal_shape:
            raise BlockError(f"Its inputs are not all scalars. Give their sizes: Stack({sizes}).")
        s.y = np.concatenate(list(parts.values()))


class Select(Block):
    """y = u[index] of a vector u, counting from 0. A list of indices gives a vector."""

    index = Parameter(kind="integer", structural=True, description="Which element, or a list of them")
    u = Input(kind="any")
    y = Output(like="u", shape="index")

    def equations(self, s: Signals) -> None:
        size = np.size(s.u)
        if np.ndim(s.u) != 1 or np.any((s.index < -size) | (s.index >= size)):
            raise BlockError(f"u is {describe_shape(np.shape(s.u))}, so it has no element {s.index}.")
        s.y = s.u[s.index]


def _by_input(block: str, symbols: str, allowed: str) -> dict[str, str]:
    if not isinstance(symbols, str) or not symbols or set(symbols) - set(allowed):
        raise ParameterError(
            f"{block} takes a {allowed[0]!r} or a {allowed[1]!r} for each input, such as {allowed!r}, not {symbols!r}."
        )
    return {f"u{i}": symbol for i, symbol in enumerate(symbols, 1)}
