"""A NumPy function as a block."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError, unknown_name
from ..signals import Signals
from ..variables import Input, Kind, Output, Parameter, Shape


def argument_names(function: Callable[..., Any], block: str) -> tuple[list[str], list[str]]:
    """The names of a function's required arguments, and of its optional ones."""
    if isinstance(function, np.ufunc):
        return ["u"] if function.nin == 1 else [f"u{i + 1}" for i in range(function.nin)], []
    try:
        arguments = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise ParameterError(
            f"{block} takes a function with named arguments, such as lambda a, b: a * b, not {function!r}."
        ) from None
    named = [a for a in arguments if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)]
    return [a.name for a in named if a.default is a.empty], [
        a.name for a in named if a.default is not a.empty
    ]


class Function(Block):
    """y = function(inputs), for any NumPy function: `Function(lambda a, b: a * np.sin(b))`.

    It is traced and compiled like any block's equations. Each required argument is an input of that name
    (`u`, or `u1` and `u2`, for a ufunc such as `np.hypot`), except that `t` is the time and that one given
    a value here is a tunable parameter: `Function(lambda u, k: k * u**3, k=2)`. y is a scalar unless `shape`
    gives its shape, or names the input whose shape it has. Comparisons of signals are not located.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        shape: int | Shape | str | None = None,
        unit: str | None = None,
        kind: Kind = "real",
        **parameters: Any,
    ) -> None:
        self._function = function
        self._required, optional = argument_names(function, "Function")
        self._optional = [name for name in optional if name in parameters]
        for name in parameters.keys() - {*self._required, *optional}:
            raise unknown_name("The function has no argument", name, [*self._required, *optional])
        if "y" in self._required or "y" in parameters:
            raise ParameterError("Function's output is y, so give the function's argument y another name.")
        inputs = {
            name: Input(kind="any") for name in self._required if name != "t" and name not in parameters
        }
        self.declare(**inputs, **{name: Parameter() for name in parameters})
        self.declare(y=Output(shape=shape, unit=unit, kind=kind))
        super().__init__(**parameters)

    def equations(self, s: Signals) -> None:
        required = [s.t if name == "t" and "t" not in self.variables else s[name] for name in self._required]
        s.y = self._function(*required, **{name: s[name] for name in self._optional})
