"""What a column's header says: a name, and perhaps a unit, as in `heading [deg]` or `speed (kn)`."""

import re

from .. import units
from ..errors import ParameterError

_NAME_AND_UNIT = re.compile(r"(.+?)\s*(?:\[([^\[\]]*)\]|\((.*)\))")
_NAME_ALONE = re.compile(r".*\S(\[\d+(, ?\d+)*\]|\((\d+|t|k)\))|der\([^()]*\)")
_TIME_NAMES = ("time", "t", "timestamp", "datetime", "date time", "elapsed time")
_TIME_UNITS = ("s", "sec", "seconds", "ms", "min", "h")
_IN_ANY_CASE = re.compile(r"((m|mm|km|deg|degrees|rad)(/(s|s\^2|h))?|s|sec|seconds|ms|min|rpm|knots?)", re.I)
# pint reads these as something else, or not at all.
_MEANINGS = {
    "-": ["1"],
    "kts": ["knot"],
    "Nm": ["N*m"],
    "kNm": ["kN*m"],
    **{spelling: ["knot", "kN"] for spelling in ("KN", "Kn")},
    **{spelling: ["nmi", "nanometer", "N*m"] for spelling in ("nm", "NM")},
}


def split_header(header: str) -> tuple[str, str | None]:
    """The name, and the unit as it is written. The brackets of `eta[0]`, `u(t)` and `der(x)` hold no unit."""
    match = None if _NAME_ALONE.fullmatch(header) else _NAME_AND_UNIT.fullmatch(header)
    return (match[1], (match[2] or match[3] or "").strip() or None) if match else (header, None)


def meant_unit(written: str, wanted: str | None) -> str:
    """The unit that a header means, which must convert to the `wanted` one."""
    meanings = _MEANINGS.get(written, [written.lower() if _IN_ANY_CASE.fullmatch(written) else written])
    fitting = [unit for unit in meanings if units.scale(unit) and units.compatible(unit, wanted)]
    if not fitting:
        raise ParameterError(f"{written!r} does not convert to {wanted!r}.")
    if len(fitting) > 1:
        raise ParameterError(f"{written!r} may mean {' or '.join(map(repr, fitting))}. Write one of those.")
    return fitting[0]


def plain(name: str) -> str:
    """A name without the differences that people overlook: letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def is_time(header: str) -> bool:
    """Whether a header names the time."""
    return plain(split_header(header)[0]) in _TIME_NAMES


def is_time_unit(cell: str) -> bool:
    """Whether a cell holds just a unit of time."""
    return cell.strip("[]()").lower() in _TIME_UNITS
