"""A result as a table: one column for each element of each signal."""

import csv
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from blocks.files import replacing

if TYPE_CHECKING:
    from ..simulation.result import Result

_CELLS_AT_ONCE = 2**16
_FORMULA_STARTS = ("=", "+", "-", "@")


class Column(NamedTuple):
    """One element of a signal, over time."""

    name: str
    unit: str | None
    values: Any


def labelled(name: str, unit: str | None) -> str:
    """A name with its unit, such as 'psi [rad]'."""
    return name if unit in (None, "1") else f"{name} [{unit}]"


def columns_of(result: "Result", *names: str) -> Iterator[Column]:
    """The elements of some signals. Those of an array are named by their NumPy index."""
    units = result.units
    for name in names:
        values = result[name]
        for index in np.ndindex(values.shape[1:]):
            suffix = f"[{','.join(map(str, index))}]" if index else ""
            yield Column(name + suffix, units[name], values[:, *index])


def data_frame(result: "Result") -> Any:
    """What `Result.to_pandas` returns."""
    import pandas as pd

    columns = list(columns_of(result, *result))
    frame = pd.DataFrame(dict(enumerate(c.values for c in columns)), index=pd.Index(result.time, name="time"))
    frame.columns = [column.name for column in columns]
    frame.attrs["units"] = {"time": "s"} | {column.name: column.unit for column in columns}
    return frame


def write_csv(result: "Result", path: str | os.PathLike[str]) -> None:
    """What `Result.to_csv` does."""
    import orjson  # it prints shortest round-trip floats ten times as fast as repr

    columns = [Column("time", "s", result.time), *columns_of(result, *result)]
    arrays = [c.values.view(np.uint8) if c.values.dtype == bool else c.values for c in columns]
    rows = _CELLS_AT_ONCE // len(columns) + 1
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(spreadsheet_text(labelled(c.name, c.unit)) for c in columns)
        for first in range(0, len(result.time), rows):
            cells = zip(*(array[first : first + rows].tolist() for array in arrays), strict=True)
            file.write(orjson.dumps(list(cells))[2:-2].replace(b"],[", b"\r\n").decode() + "\r\n")


def spreadsheet_text(text: str) -> str:
    """A cell that a spreadsheet shows, and does not take for a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
