"""A NumPy function as a block."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError, unknown_name
from ..signals import Signals
from ..variables import Input, Kind, Output, Parameter, Shape


def arguments_of(function: Callable[..., Any], given: Collection[str]) -> tuple[list[str], list[str]]:
    """The arguments to pass by position and by name: the required ones, and those in `given`."""
    if isinstance(function, np.ufunc):
        function = (lambda u: u) if function.nin == 1 else (lambda u1, u2: u1)
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise ParameterError(
            f"Give a function with named arguments, such as lambda a, b: a * b, not {function!r}."
        ) from None
    arguments = {a.name: a for a in found if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)}
    for name in set(given) - arguments.keys():
        raise unknown_name("The function has no argument", name, arguments)
    passed = [name for name, a in arguments.items() if a.default is a.empty or name in given]
    positional = [n for n, a in arguments.items() if a.default is a.empty and a.kind is not a.KEYWORD_ONLY]
    return positional, [name for name in passed if name not in positional]


class Function(Block):
    """y = function(inputs), for any NumPy function: `Function(lambda a, b: a * np.sin(b))`.

    It is traced and compiled like any block's equations. Each required argument is an input of that name
    (`u`, or `u1` and `u2`, for a ufunc such as `np.hypot`), except that `t` is the time and that one given
    a value here is a tunable parameter: `Function(lambda u, k: k * u**3, k=2)`. The output is a scalar unless
    `shape` gives its shape, or names the input whose shape it has. Comparisons of inputs are not located.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        shape: int | Shape | str | None = None,
        unit: str | None = None,
        kind: Kind = "real",
        output: str = "y",
        **parameters: Any,
    ) -> None:
        self._function, self._output = function, output
        self._positional, self._named = arguments_of(function, parameters)
        for name in self._positional + self._named:
            if name == output:
                raise ParameterError(
                    f"{name!r} names both an argument and the output. Give output= another name."
                )
            if name in parameters or name != "t":
                self.declare(**{name: Parameter() if name in parameters else Input(kind="any")})
        self.declare(**{output: Output(shape=shape, unit=unit, kind=kind)})
        super().__init__(**parameters)

    def equations(self, s: Signals) -> None:
        def read(name: str) -> Any:
            return s[name] if name in self.variables else s.t

        named = {name: read(name) for name in self._named}
        s[self._output] = self._function(*map(read, self._positional), **named)
