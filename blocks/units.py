"""Units, read by pint. Angle counts as a dimension, so Hz is not rad/s."""

import math
import re
from functools import cache
from typing import Any, NamedTuple

from .errors import ParameterError

# The commonest units, as a scale and the powers of kg, m, rad and s, are spared pint's half second of start-up.
_COMMON = {
    "1": (1.0, 0, 0, 0, 0),
    "kg": (1.0, 1, 0, 0, 0),
    "m": (1.0, 0, 1, 0, 0),
    "rad": (1.0, 0, 0, 1, 0),
    "s": (1.0, 0, 0, 0, 1),
    "N": (1.0, 1, 1, 0, -2),
    "deg": (math.pi / 180, 0, 0, 1, 0),
}
_FACTOR = re.compile(rf"([*/])({'|'.join(_COMMON)})(?:\^(\d))?")
_QUANTITY = re.compile(r"\s*([-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))\s*([^\d\s,.].*|1/.*|)")

Dimension = tuple[tuple[str, float], ...]


class _Reading(NamedTuple):
    scale: float
    dimension: Dimension


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def _read(unit: str) -> _Reading:
    if not isinstance(unit, str) or _FACTOR.sub("", f"*{unit}"):
        return _read_with_pint(unit)
    factors = [
        (_COMMON[name], int(power or 1) * (1 if sign == "*" else -1))
        for sign, name, power in _FACTOR.findall(f"*{unit}")
    ]
    powers = {
        base: sum(row[i] * power for row, power in factors)
        for i, base in enumerate(("kg", "m", "rad", "s"), 1)
    }
    return _Reading(
        math.prod(row[0] ** power for row, power in factors), tuple(p for p in powers.items() if p[1])
    )


def _read_with_pint(unit: str) -> _Reading:
    registry = _registry()
    try:
        zero, one = (registry.Quantity(value, unit).to_base_units() for value in (0.0, 1.0))
    except Exception as error:  # pint's parser raises many unrelated types
        raise ParameterError(f"{unit!r} is not a unit. Write units like 'm/s^2', 'deg' or 'knot'.") from error
    if zero.magnitude != 0:
        raise ParameterError(f"The unit {unit!r} does not start at zero. Use an absolute one, such as 'K'.")
    powers = sorted((registry.get_symbol(name), float(power)) for name, power in one.unit_items())
    return _Reading(float(one.magnitude), tuple(powers))


def scale(unit: str | None) -> float:
    """The size of one `unit` in SI."""
    return 1.0 if unit is None else _read(unit).scale


def dimension(unit: str) -> Dimension:
    """The SI base symbols in `unit`, each with its power."""
    return _read(unit).dimension


def compatible(first: str | None, second: str | None) -> bool:
    """Whether one unit converts to the other. An undeclared unit matches anything."""
    return first is None or second is None or first == second or dimension(first) == dimension(second)


def si_unit(unit: str) -> str:
    """The unit in which wires carry a quantity declared in `unit`."""
    if scale(unit) == 1:
        return unit
    factors = [
        (power > 0, symbol if abs(power) == 1 else f"{symbol}^{abs(power):g}")
        for symbol, power in dimension(unit)
    ]
    numerator = "*".join(text for above, text in factors if above) or "1"
    return "/".join([numerator, *(text for above, text in factors if not above)])


def split_quantity(value: Any) -> tuple[Any, str | None]:
    """The number and the unit of '35 deg' or of a pint quantity. Anything else has no unit."""
    if hasattr(value, "magnitude") and hasattr(value, "units"):
        return value.magnitude, f"{value.units:~C}" or None
    if not isinstance(value, str):
        return value, None
    match = _QUANTITY.fullmatch(value.replace("−", "-"))
    if match is None:
        raise ParameterError(f"{value!r} is not a number. Write it like 0.5 or '35 deg'.")
    return float(match[1]), match[2].strip() or None
