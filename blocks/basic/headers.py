"""What a column's header says: a name, and perhaps a unit, as in `heading [deg]` or `speed (kn)`."""

import re

_NAME_AND_UNIT = re.compile(r"(.+?)\s*(?:\[([^\[\]]*)\]|\((.*)\))")
_SUBSCRIPT = re.compile(r".*\S[\[(]\d+(, ?\d+)*[\])]")
_TIME_NAMES = ("time", "t", "timestamp", "datetime", "date time", "elapsed time")
_TIME_UNITS = ("s", "sec", "seconds", "ms", "min", "h")
_IN_ANY_CASE = (
    "s sec seconds ms min m mm km m/s m/s^2 km/h deg degrees deg/s rad rad/s rpm knot knots".split()
)  # noqa: SIM905
# pint reads these as something else, or not at all.
_AS_LOGGED = {"-": "1", "kts": "knot", "Nm": "N*m", "kNm": "kN*m"}


def split_header(header: str) -> tuple[str, str | None]:
    """The name and the unit. The brackets of `eta[0]` hold a subscript, which is part of the name."""
    match = None if _SUBSCRIPT.fullmatch(header) else _NAME_AND_UNIT.fullmatch(header)
    if match is None:
        return header, None
    unit = (match[2] or match[3] or "").strip()
    return match[1], unit.lower() if unit.lower() in _IN_ANY_CASE else _AS_LOGGED.get(unit, unit) or None


def plain(name: str) -> str:
    """A name without the differences that people overlook: letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def is_time(header: str) -> bool:
    """Whether a header names the time."""
    return plain(split_header(header)[0]) in _TIME_NAMES


def is_time_unit(cell: str) -> bool:
    """Whether a cell holds just a unit of time."""
    return cell.strip("[]()").lower() in _TIME_UNITS
