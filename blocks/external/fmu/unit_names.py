"""An FMU's units, in our spelling."""

import math
import re
from typing import Any, NamedTuple

from ... import units
from ...errors import ParameterError

_BASE_SYMBOLS = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")
_CELSIUS = 273.15
# pint knows thousands of symbols, and would take Nm for a count of yarn and pu for a mass.
_EVERYDAY = re.compile(
    r"[GMkcmuµ]?(m|g|s|A|K|mol|rad|N|Pa|J|W|Wh|V|ohm|Hz|bar|l|L)|deg|degrees?|degC|min|h|hr|rpm|kn|kt|knots?"
    r"|kph|mph|ft|in|lbf?|psi|percent"
)


class PortUnit(NamedTuple):
    """The unit of a port, whose value is `factor` times the FMU's plus `offset`."""

    name: str | None = None
    factor: float = 1.0
    offset: float = 0.0


def port_unit(name: str | None, base: Any) -> PortUnit:
    """The FMU's unit where pint reads it as the FMU defines it, or else SI. `base` is FMPy's BaseUnit or None."""
    if not name:
        return PortUnit()
    if name in ("degC", "°C"):
        return PortUnit("K", 1.0, _CELSIUS)
    powers = {symbol: getattr(base, symbol) for symbol in _BASE_SYMBOLS if getattr(base, symbol, 0)}
    is_defined = base is not None and bool(powers or base.factor != 1)
    spelling = re.sub(r"(?<=[^\W\d])(-?\d+)", r"^\1", name).replace(".", "*")  # Modelica writes kg.m/s2
    try:
        scale = units.scale(spelling)
    except ParameterError:
        scale = math.nan
    if not is_defined:
        is_everyday = all(map(_EVERYDAY.fullmatch, re.findall(r"[^\W\d²³]+", spelling)))
        return PortUnit(spelling if scale == 1 or (is_everyday and scale > 0) else None)
    if math.isclose(scale, base.factor, rel_tol=1e-4) and not base.offset:
        return PortUnit(spelling)
    si = "*".join(symbol if power == 1 else f"{symbol}^{power}" for symbol, power in powers.items())
    return PortUnit(si or "1", base.factor, base.offset)
