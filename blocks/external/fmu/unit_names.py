"""An FMU's units, in our spelling."""

import math
import re
from typing import Any, NamedTuple

from ... import units
from ...errors import ParameterError

_BASE_SYMBOLS = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")
_CELSIUS = 273.15


class PortUnit(NamedTuple):
    """The unit of a port, whose value is `factor` times the FMU's plus `offset`."""

    name: str | None = None
    factor: float = 1.0
    offset: float = 0.0


def port_unit(name: str | None, base: Any) -> PortUnit:
    """The FMU's unit where pint reads it as the FMU defines it, or else SI. `base` is FMPy's BaseUnit or None."""
    if not name:
        return PortUnit()
    powers = {symbol: getattr(base, symbol) for symbol in _BASE_SYMBOLS if getattr(base, symbol, 0)}
    is_defined = base is not None and bool(powers or base.factor != 1)
    spelling = re.sub(r"(?<=[^\W\d])(-?\d+)", r"^\1", name).replace(".", "*")  # Modelica writes kg.m/s2
    try:
        scale = units.scale(spelling)
        if not is_defined or (math.isclose(scale, base.factor, rel_tol=1e-4) and not base.offset):
            return PortUnit(spelling)
    except ParameterError:
        if not is_defined:
            return PortUnit("K", 1.0, _CELSIUS) if name == "degC" else PortUnit()
    si = "*".join(symbol if power == 1 else f"{symbol}^{power}" for symbol, power in powers.items())
    return PortUnit(si or "1", base.factor, base.offset)
