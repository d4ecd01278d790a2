"""What a block declares: ports, parameters and state."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import units
from .errors import BlockError, ParameterError, unknown_name

Array = NDArray[np.float64]
Shape = tuple[int, ...]
Kind = Literal["real", "integer", "boolean"]
DTYPES: dict[str, type] = {"real": np.float64, "integer": np.int64, "boolean": np.bool_}


@dataclass(frozen=True, eq=False, kw_only=True)
class Variable:
    """A named quantity of a block.

    `shape` is literal, or the name of the variable whose shape to follow. `like` names a variable
    whose shape, unit and kind to follow. Kind "any" takes the kind that is wired to it.
    """

    unit: str | None = None
    shape: int | Shape | str | None = None
    kind: Kind | Literal["any"] | None = None
    like: str | None = None
    description: str = ""

    def __post_init__(self) -> None:
        if self.kind not in (None, "any", *DTYPES):
            raise unknown_name("There is no kind", self.kind, [*DTYPES, "any"])
        sizes = () if self.shape is None or isinstance(self.shape, str) else np.ravel(self.shape)
        if not all(isinstance(size, np.integer) and size >= 0 for size in sizes):
            raise BlockError(
                f"A shape is a size such as 3, sizes such as (2, 3), or a name, not {self.shape!r}."
            )
        if self.like is not None and self.unit is not None:
            raise BlockError(f"like={self.like!r} already sets the unit. For the shape alone, use shape=.")

    @cached_property
    def literal_shape(self) -> Shape | None:
        """The shape, if it is written out."""
        if self.shape is None or isinstance(self.shape, str):
            return None
        return tuple(int(size) for size in np.atleast_1d(self.shape))

    def plainly_holds(self, value: Any) -> bool:
        """Whether a value is a float that `convert` would leave as it is. This is much quicker to ask."""
        low, high = self._safe_range
        return isinstance(value, float) and low < value < high and self.kind in (None, "real", "any")

    @cached_property
    def _safe_range(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def convert(self, value: Any, name: str, unit: str | None = None) -> tuple[Array, str | None]:
        """A user's value as checked numbers in this variable's unit, and the unit they are in.

        `unit` stands in for an undeclared one.
        """
        try:
            numbers, unit = _in_unit(value, self.unit or unit)
        except ParameterError as error:
            raise ParameterError(f"{name}: {error}") from None
        if self.literal_shape is not None:
            numbers = fit_shape(numbers, self.literal_shape, name)
        self.check(numbers, name)
        numbers.flags.writeable = False
        return numbers, unit

    def check(self, numbers: Array, name: str) -> None:
        """Refuse numbers that this variable cannot hold."""
        self._demand(~np.isnan(numbers), "a number", numbers, name)
        if self.kind == "integer":
            self._demand(numbers == np.rint(numbers), "a whole number", numbers, name)
        if self.kind == "boolean":
            self._demand((numbers == 0) | (numbers == 1), "True or False", numbers, name)

    def _demand(self, met: NDArray[np.bool_], wanted: str, numbers: Array, name: str) -> None:
        if not (met.all() if met.ndim else met):
            unit = f" {self.unit}" if self.unit not in (None, "1") else ""
            raise ParameterError(f"{name} must be {wanted}, not {numbers[~met].flat[0]:g}{unit}.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Input(Variable):
    """An input port. `start` is its value in an FMU until the host sets one."""

    start: Any = 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Output(Variable):
    """An output port."""


@dataclass(frozen=True, eq=False)
class Parameter(Variable):
    """A constant of a block, required if it has no default. `like` ties only its unit to a port's.

    It is tunable unless `fixed` (set before a run, never during one) or `structural` (baked into the
    compiled model, so `equations` sees plain numbers and may branch on them).
    """

    default: Any = None
    _: KW_ONLY
    above: float | None = None
    below: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    fixed: bool = False
    structural: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("above", "below", "at_least", "at_most"):
            if isinstance(bound := getattr(self, name), str):
                vars(self)[name] = float(_in_unit(bound, self.unit)[0])

    @cached_property
    def _safe_range(self) -> tuple[float, float]:
        lows, highs = (self.above, self.at_least, -np.inf), (self.below, self.at_most, np.inf)
        return max(b for b in lows if b is not None), min(b for b in highs if b is not None)

    def check(self, numbers: Array, name: str) -> None:
        super().check(numbers, name)
        for words, bound, holds in (
            ("above", self.above, np.greater),
            ("below", self.below, np.less),
            ("at least", self.at_least, np.greater_equal),
            ("at most", self.at_most, np.less_equal),
        ):
            if bound is not None:
                wanted = f"{words} {bound:g}" if abs(bound) < np.inf else "finite"
                self._demand(holds(numbers, bound), wanted, numbers, name)


@dataclass(frozen=True, eq=False, kw_only=True)
class Period(Parameter):
    """The parameter that makes a block sampled: it runs at its ticks and holds its outputs."""

    unit: str | None = "s"
    shape: int | Shape | str | None = ()
    above: float | None = 0
    below: float | None = np.inf
    fixed: bool = True
    description: str = "Time between ticks"


@dataclass(frozen=True, eq=False)
class Offset(Parameter):
    """The time of a sampled block's first tick."""

    default: Any = 0.0
    _: KW_ONLY
    unit: str | None = "s"
    shape: int | Shape | str | None = ()
    at_least: float | None = 0
    fixed: bool = True
    description: str = "Time of the first tick"


@dataclass(frozen=True, eq=False)
class State(Variable):
    """What a block remembers. `default` is its initial value, or the name of the parameter that holds it."""

    default: Any = 0.0


def fit_shape(numbers: Array, shape: Shape, name: str) -> Array:
    """The numbers in the given shape. Only a scalar is broadcast."""
    if numbers.shape == shape:
        return numbers
    if numbers.ndim:
        raise ParameterError(f"{name} must be {describe_shape(shape)}, not {describe_shape(numbers.shape)}.")
    return np.full(shape, numbers)


def describe_shape(shape: Shape) -> str:
    """A shape, in the words of a message."""
    return f"of shape {shape}" if shape else "a scalar"


def _in_unit(value: Any, unit: str | None) -> tuple[Array, str | None]:
    if isinstance(value, list | tuple) and not all(isinstance(item, int | float) for item in value):
        items = [_in_unit(item, unit) for item in value]
        found = {given for _, given in items}
        return _numbers([numbers for numbers, _ in items]), found.pop() if len(found) == 1 else None
    magnitude, given = units.split_quantity(value)
    if given is None or given == unit:
        return _numbers(magnitude), unit
    if not units.compatible(given, unit):
        raise ParameterError(f"{given!r} does not convert to {unit!r}.")
    factor = units.scale(given) / units.scale(unit)
    return _numbers(_numbers(magnitude) * factor), unit or units.si_unit(given)


def _numbers(value: Any) -> Array:
    try:
        array = np.asarray(value)
        is_real = array.dtype == object and all(
            isinstance(item, Real) for item in array.flat
        )  # as fractions are
        return array.astype(np.float64, casting="unsafe" if is_real else "same_kind")
    except (TypeError, ValueError):
        raise ParameterError(f"{value!r} is not a real number or an array of them.") from None
