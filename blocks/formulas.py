"""Parameters of a diagram, and arithmetic on them, as handed to the diagram's blocks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import units
from .errors import ParameterError
from .variables import Array


class Formula(NDArrayOperatorsMixin):
    """A value that is worked out from diagram parameters each time they are set."""

    def __init__(self, function: Callable[..., Any], *operands: Any) -> None:
        self._function = function
        self._operands = operands

    def compute(self, value_of: Callable[["Reference"], Any]) -> Any:
        """The value, given that of each parameter in it."""
        return self._function(*(o.compute(value_of) if isinstance(o, Formula) else o for o in self._operands))

    def references(self) -> Iterator["Reference"]:
        """The parameters in this formula."""
        for operand in self._operands:
            if isinstance(operand, Formula):
                yield from operand.references()

    def to_unit(self, unit: str | None) -> "Formula":
        """This formula in `unit`. Parameters that have units enter in SI; the rest are bare numbers."""
        if all(reference.unit is None for reference in self.references()):
            return self
        return Formula(np.divide, self, units.scale(unit))

    @property
    def default(self) -> Array:
        """The value while every parameter in it has its default."""
        return np.asarray(self.compute(lambda reference: reference.declared_value), dtype=float)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        options.pop("out", None)  # a += b makes a new formula, as it does a new number
        return self.__array_function__(getattr(ufunc, method), (), inputs, options)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(self.default, *args[1:], **kwargs)
        return Formula(partial(function, **kwargs), *map(_operand, args))

    def __getitem__(self, index: Any) -> "Formula":
        self.default[index]  # an index out of range fails here, and that ends iteration
        return Formula(np.ndarray.__getitem__, self, index)

    def __bool__(self) -> bool:
        raise ParameterError("A diagram's parameter has no value until the run, so Python cannot test it.")

    def __float__(self) -> float:
        raise ParameterError(
            "A diagram's parameter has no value until the run. Use NumPy's functions on it, not float() or math's."
        )

    def __repr__(self) -> str:
        return f"<formula of {', '.join(reference.name for reference in self.references())}>"

    __hash__ = object.__hash__


class Reference(Formula):
    """One parameter of a diagram, as returned by `Diagram.parameter`."""

    def __init__(self, name: str, value: Array, unit: str | None) -> None:
        self.name = name
        self.declared_value = value
        self.unit = unit

    def compute(self, value_of: Callable[["Reference"], Any]) -> Any:
        return value_of(self) * units.scale(self.unit)

    def references(self) -> Iterator["Reference"]:
        yield self


def as_formula(value: Any) -> Formula | None:
    """The value as a formula, if it is one or is a list that holds one."""
    if isinstance(value, Formula):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        return as_formula(value.tolist())
    if not isinstance(value, list | tuple):
        return None
    formulas = [as_formula(item) for item in value]
    if all(formula is None for formula in formulas):
        return None
    if any(isinstance(item, str) for item in value):
        raise ParameterError(f"In {value!r}, write plain SI numbers beside a diagram's parameter.")
    return Formula(_stack, *(item if f is None else f for item, f in zip(value, formulas, strict=True)))


def _operand(value: Any) -> Any:
    """A list stays one, since np.concatenate takes items that differ in shape."""
    if isinstance(value, list):
        return Formula(_list, *map(_operand, value))
    return value if (formula := as_formula(value)) is None else formula


def _list(*items: Any) -> list[Any]:
    return list(items)


def _stack(*items: Any) -> Any:
    return np.stack(items)
