"""Checked times and named columns, from a DataFrame or a CSV file."""

import re
from collections import defaultdict
from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np

from .. import units
from ..errors import ParameterError, listed, unknown_name
from ..variables import Array
from .csv_files import read_table
from .headers import is_time, meant_unit, plain, split_header


class TimeSeries:
    """`times` in seconds, and the other columns under `names`. A column is checked when it is asked for.

    A name matches its header with or without the unit and, if nothing else does, in any letter case.
    """

    def __init__(self, frame: Any, time: str | None, repeats: bool) -> None:
        self.source: str = frame.attrs.get("source", "The DataFrame")
        self._frame = frame
        self._headers = [str(header).strip() for header in frame.columns]
        self._exact, self._loose = self._positions(str), self._positions(plain)
        if frame.empty:
            raise ParameterError(f"{self.source} has no data.")
        at = self._time_column(time)
        self.names = [split_header(header)[0] for i, header in enumerate(self._headers) if i != at]
        self.times = self._seconds(frame.index.to_series() if at is None else frame.iloc[:, at])
        gaps = np.diff(self.times)
        for row in np.flatnonzero(gaps < 0 if repeats else gaps <= 0)[:1] + 1:
            now, before = self.times[row], self.times[row - 1]
            problem = (
                "is repeated. Keep one row for each time"
                if now == before
                else f"comes after {before:.12g} s. Put the rows in order of time"
            )
            raise ParameterError(f"{self._place(row)}: the time {now:.12g} s {problem}.")

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name) or self._elements(name))

    def unit(self, name: str) -> str | None:
        """The unit in a column's header, or the one that all of a vector's columns have."""
        found = {self._unit(self._headers[at]) for at in self._columns(name).flat}
        return found.pop() if len(found) == 1 else None

    def column(self, name: str, unit: str | None = None, *, gaps: bool = False) -> Array:
        """A column's numbers in `unit`, or else in SI. Under a header with no unit they are taken as they are.

        Columns `name[0]`, `name[1]`, ... make a vector, with time first. With `gaps`, an empty cell is NaN.
        """
        columns = self._columns(name)
        values = [self._numbers(self._frame.iloc[:, at], unit, gaps) for at in columns.flat]
        return np.stack(values, axis=1).reshape(-1, *columns.shape)

    def _matches(self, name: str) -> list[int]:
        return self._exact.get(name) or self._loose.get(plain(name), [])

    def _positions(self, simplify: Callable[[str], str]) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for at, header in enumerate(self._headers):
            for spelling in {simplify(header), simplify(split_header(header)[0])}:
                positions[spelling].append(at)
        return positions

    def _elements(self, name: str) -> list[tuple[int, ...]]:
        pattern = re.compile(rf"{re.escape(plain(name))}\[(\d+(?:, ?\d+)*)\]")
        matches = map(pattern.fullmatch, self._loose)
        return [tuple(map(int, match[1].split(","))) for match in matches if match]

    def _columns(self, name: str) -> Any:
        """The position of a scalar's column, or those of an array's columns in its shape."""
        found = self._matches(name)
        if len(found) > 1:
            headers = listed(self._headers[at] for at in found)
            raise ParameterError(f"{self.source} has several columns for {name!r}: {headers}. Rename one.")
        if found:
            return np.array(found[0])
        if not (elements := self._elements(name)):
            raise unknown_name(
                f"{self.source} has no column", name, [split_header(h)[0] for h in self._headers]
            )
        shape = tuple(last + 1 for last in max(elements))
        subscripts = (",".join(map(str, index)) for index in np.ndindex(shape))
        return np.reshape([self._columns(f"{name}[{subscript}]") for subscript in subscripts], shape)

    def _time_column(self, time: str | None) -> int | None:
        """Where the times are, or None for the index."""
        index = self._frame.index
        if time is not None:
            return None if time == index.name else int(self._columns(time))
        found = [at for at, header in enumerate(self._headers) if is_time(header)]
        found = [at for at in found if plain(split_header(self._headers[at])[0]) == "time"] or found
        if is_time(str(index.name)) or (not found and index.dtype.kind in "fmM"):
            return None
        if len(found) != 1:
            raise ParameterError(
                f"{self.source} needs one column named 'time', and has {listed(self._headers)}. Rename the "
                "column of times, or name it with time=."
            )
        return found[0]

    def _seconds(self, cells: Any) -> Array:
        import pandas as pd

        if cells.dtype.kind == "O" and ":" in str(cells.iloc[0]):
            text = cells.astype(str).str.strip().str.replace(",", ".")
            is_clock = re.fullmatch(r"\d+:\d\d:[\d.]+", text.iloc[0])
            read = (
                pd.to_timedelta(text.where(text.str.contains(":")), errors="coerce")
                if is_clock
                else pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
            )
            self._refuse(cells, read.isna(), "is not a time like 12.5, 14:30:05 or 2024-03-01 14:30:05.")
            cells = read - read.iloc[0]
        elif cells.dtype.kind == "M":
            cells = cells - cells.iloc[0]
        if cells.dtype.kind == "m":
            cells = (cells / pd.Timedelta(seconds=1)).rename("time")
        return self._numbers(cells, "s", gaps=False)

    def _numbers(self, cells: Any, unit: str | None, gaps: bool) -> Array:
        import pandas as pd

        header = str(cells.name).strip()
        if cells.dtype.kind in "cmM":
            raise ParameterError(f"{self.source}: {header!r} holds {cells.dtype} values, not real numbers.")
        text = cells
        if cells.dtype.kind == "O":  # read the cells one by one, to find which of them is no number
            marks = self._frame.attrs
            meanings = {".": "?", marks.get("decimal", "."): ".", marks.get("thousands") or "\n": ""}
            text = (
                cells.astype(str).str.translate(str.maketrans(meanings)).replace({"True": "1", "False": "0"})
            )
        numbers: Array = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        wrong = ~np.isfinite(numbers) & (cells.notna().to_numpy() | (not gaps))
        self._refuse(
            cells, wrong, "is not a finite number. Correct it, or give read_table decimal= or thousands=."
        )
        given = self._unit(header, unit)
        return numbers if given is None else numbers * (units.scale(given) / units.scale(unit))

    def _unit(self, header: str, wanted: str | None = None) -> str | None:
        written = split_header(header)[1] or self._frame.attrs.get("units", {}).get(header)
        try:
            return meant_unit(written, wanted) if written else None
        except ParameterError as error:
            raise ParameterError(f"{self.source}, in the header {header!r}: {error}") from None

    def _refuse(self, cells: Any, wrong: Any, problem: str) -> None:
        for row in np.flatnonzero(wrong)[:1]:
            if cells.isna().iloc[row]:
                raise ParameterError(
                    f"{self._place(row)}: {cells.name!r} has no value. Fill it in, or remove the row."
                )
            raise ParameterError(
                f"{self._place(row)}: {str(cells.iloc[row])!r} under {cells.name!r} {problem}"
            )

    def _place(self, row: int) -> str:
        index = self._frame.index
        return f"{self.source}, line {index[row]}" if index.name == "line" else f"{self.source}, row {row}"


def read_series(source: Any, *, time: str | None = None, repeats: bool = False, **options: Any) -> TimeSeries:
    """The times and columns of a DataFrame, or of a CSV file that `read_table` reads with `options`.

    The times are in the column that `time` names, or else in the one called time or t, or else in a
    DataFrame's index. Dates and times of day count from the first row. Times must rise, or with `repeats`
    never fall.
    """
    if isinstance(source, str | PathLike):
        return TimeSeries(read_table(source, **options), time, repeats)
    if not hasattr(source, "iloc") or source.ndim != 2:
        raise ParameterError(
            f"A table is a pandas DataFrame or the path of a CSV file, not {type(source).__name__}."
        )
    if options:
        raise ParameterError(f"{listed(options)} is for reading a file, and this is a DataFrame.")
    return TimeSeries(source, time, repeats)
