"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import FileError, ParameterError
from .headers import is_time, is_time_unit, split_header

_SEPARATORS = ";\t|,"  # a comma may also be a decimal mark, so it comes last
_LINES_FOR_LAYOUT = 1000
_DATUM = re.compile(r"[-+]?[.,]?\d[\d.,:/ TZeE+-]*")  # a number, a date or a time of day
_COMMENT = re.compile(r"\n#(?![A-Z/0]+[!?,;\t]).*")  # but not a spreadsheet's #N/A or #REF!


class _Layout(NamedTuple):
    separator: str
    names: list[str]
    header_lines: int  # up to the end of the header
    rows: dict[int, list[str]]  # the first rows of data, by line


def read_table(
    path: str | PathLike[str],
    *,
    encoding: str = "utf-8-sig",
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
) -> Any:
    """A CSV file as a pandas DataFrame, whose index is each row's line in the file.

    The header row, the separator and the decimal mark are found from the first lines. Titles, blank rows
    and `#` comments are skipped, and a row of units under the header joins it. An empty cell is NaN.
    """
    import pandas as pd

    for option, mark in (("separator", separator), ("decimal", decimal), ("thousands", thousands)):
        if mark is not None and (not isinstance(mark, str) or len(mark) != 1):
            raise ParameterError(f"{option} must be one character, not {mark!r}.")
    name = repr(str(path))
    text = _read_text(path, encoding).replace("−", "-")
    lines = text.split("\n", _LINES_FOR_LAYOUT)[:_LINES_FOR_LAYOUT]
    layouts = [found for mark in separator or _SEPARATORS if (found := _layout(lines, mark))]
    if not layouts and not separator and (found := _layout(lines, " ")):
        layouts = [found]
    if not layouts:
        raise FileError(
            f"{name} has no header row with numbers under it. It needs two or more columns, named in a row "
            "such as 'time [s],rudder [deg]'."
        )
    layout = max(layouts, key=lambda found: any(map(is_time, found.names)))
    body = _COMMENT.sub("\n", "\n" + text.split("\n", layout.header_lines)[-1])[1:]
    decimal = decimal or _decimal_mark(layout, thousands, name)
    width = max(map(len, [layout.names, *layout.rows.values()]))
    try:
        frame = pd.read_csv(
            io.StringIO("\n" * layout.header_lines + body),  # so that pandas counts lines as the file does
            sep=layout.separator,
            decimal=decimal,
            thousands=thousands,
            names=range(width),
            index_col=False,
            skiprows=layout.header_lines,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise FileError(f"{name} cannot be read: {str(error).rpartition('error: ')[2].strip()}.") from None
    frame.index = pd.RangeIndex(start := layout.header_lines + 1, start + len(frame), name="line")
    frame = frame.dropna(how="all")
    if len(overfull := frame.iloc[:, len(layout.names) :].dropna(how="all")):
        raise FileError(
            f"{name}, line {overfull.index[0]}, has more cells than the header has names. Name every column, "
            "and separate cells with ';' if the numbers have decimal commas."
        )
    frame = frame.iloc[:, : len(layout.names)].set_axis(layout.names, axis="columns")
    if layout.separator == " " and len(short := frame.index[frame.iloc[:, -1].isna()]):
        raise FileError(
            f"{name}, line {short[0]}, has fewer values than the header has words, and spaces do not show "
            "which is missing. Separate the cells with commas."
        )
    frame.attrs.update(source=name, decimal=decimal, thousands=thousands)
    return frame.loc[:, frame.columns != ""]


def _read_text(path: str | PathLike[str], encoding: str) -> str:
    try:
        return Path(path).read_text(encoding=encoding)
    except OSError as error:
        raise FileError(f"{str(path)!r} cannot be read: {error.strerror}.") from None
    except (UnicodeError, LookupError) as error:
        raise FileError(
            f"{str(path)!r} is not text in the encoding {encoding!r} ({error}). Save it as CSV in UTF-8, or "
            "name its encoding, as in read_table(path, encoding='cp1252') or 'utf-16'."
        ) from None


def _layout(lines: list[str], separator: str) -> _Layout | None:
    """The header that this separator gives: a row of names above data, and one with a time if there is one."""
    rows = {}
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in _split(line, separator)]
        if any(cells):
            rows[number] = cells
    data = {
        n: row for n, row in rows.items() if not row[0].startswith("#") and any(map(_DATUM.fullmatch, row))
    }
    headers = []
    for number, names in rows.items():
        if number in data or sum(map(bool, names)) < 2:
            continue
        below = list(islice((n for n in rows if n > number and not rows[n][0].startswith("#")), 2))
        names = [names[0].lstrip("# "), *names[1:]]
        if below and any(is_time(a) and is_time_unit(b) for a, b in zip(names, rows[below[0]], strict=False)):
            number = below.pop(0)
            units = rows[number] + [""] * len(names)
            names = [_with_unit(*pair) for pair in zip(names, units, strict=False)]
        if below and below[0] in data:
            headers.append((number, names))
    if not headers:
        return None
    number, names = max(headers, key=lambda header: any(map(is_time, header[1])))
    while not names[-1]:
        names.pop()
    names = [
        re.sub(r"^'(?=[-+=@])", "", name) for name in names
    ]  # the mark that keeps a name from being a formula
    return _Layout(separator, names, number, {n: row for n, row in rows.items() if n > number})


def _with_unit(header: str, unit: str) -> str:
    return f"{header} [{unit.strip('[]()')}]" if unit and split_header(header)[1] is None else header


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _decimal_mark(layout: _Layout, thousands: str | None, name: str) -> str:
    """The mark that some number shows to be decimal. 1,500 alone shows nothing."""
    if thousands in (".", ","):
        return "," if thousands == "." else "."
    doubtful = None
    for line, row in layout.rows.items():
        for cell in row:
            if number := re.fullmatch(r"[-+]?(\d*)([.,])(\d+)([eE][-+]?\d+)?", cell):
                whole, mark, fraction, exponent = number.groups()
                may_group = re.fullmatch(r"[1-9]\d{0,2}", whole) and len(fraction) == 3 and not exponent
                if not may_group or (mark == "." and layout.separator != ";"):
                    return mark
                doubtful = doubtful or (line, cell, mark)
    if doubtful:
        line, cell, mark = doubtful
        raise FileError(
            f"{name}, line {line}: the {mark!r} in {cell!r} may mark decimals or thousands. Say which, with "
            f"read_table(path, decimal={mark!r}) or thousands={mark!r}."
        )
    return "."
