"""What a run records, and when."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from blocks import ParameterError
from blocks.errors import unknown_name
from blocks.variables import Array

from ..lowering.parameters import Slot
from ..lowering.system import System
from ..tracing.trace import Indices
from .options import duration, sample_count, sample_times

_DEFAULT_INTERVALS = 1000
_last_layouts: WeakKeyDictionary[System, tuple[list[str] | None, tuple[dict[str, Slot], Indices]]]
_last_layouts = WeakKeyDictionary()


@dataclass(frozen=True)
class Recording:
    """The sample times, each recorded signal's columns, and each column's element of the role SIGNAL."""

    times: Array
    columns: dict[str, Slot]
    elements: Indices


def plan_recording(
    system: System,
    start: float,
    stop: float,
    interval: Any,
    record: str | Iterable[str] | None,
    runs: int = 1,
) -> Recording:
    """Check what is asked for, and that `runs` such recordings fit in memory."""
    columns, elements = _lay_out(system, record)
    spacing = (stop - start) / _DEFAULT_INTERVALS if interval is None else duration(interval, "interval")
    rows = sample_count(start, stop, spacing)
    _refuse_if_too_big(
        8 * rows * (runs * len(elements) + 3), f"{runs * rows:,} samples of {len(elements):,} values"
    )
    return Recording(sample_times(start, stop, spacing), columns, elements)


def _lay_out(system: System, record: str | Iterable[str] | None) -> tuple[dict[str, Slot], Indices]:
    asked = None if record is None else _paths(record)
    if (last := _last_layouts.get(system)) is None or last[0] != asked:
        columns = {}
        elements: list[int] = []
        for name in system.signals if asked is None else _chosen(system, asked):
            slot = system.signals[name]
            columns[name] = Slot(len(elements), slot.type, slot.variable)
            elements += range(slot.start, slot.span.stop)
        _last_layouts[system] = last = asked, (columns, np.array(elements, dtype=np.intp))
    return last[1]


def _paths(record: str | Iterable[str]) -> list[str]:
    paths = [record] if isinstance(record, str) or not isinstance(record, Iterable) else list(record)
    for path in paths:
        if not isinstance(path, str):
            raise ParameterError(f"record takes paths such as 'ship.psi', not {path!r}.")
    return paths


def _chosen(system: System, asked: list[str]) -> Iterable[str]:
    chosen: dict[str, None] = {}
    for wanted in asked:
        names = [wanted] if wanted in system.signals else []
        names = names or [n for n in system.signals if fnmatchcase(n, wanted) or n.startswith(f"{wanted}.")]
        if not names:
            raise unknown_name("There is no port or state", wanted, system.signals)
        chosen |= dict.fromkeys(names)
    return chosen


def _refuse_if_too_big(size: int, what: str) -> None:
    if size < 2**26:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > 0.8 * free:
        raise ParameterError(
            f"Recording {what} needs {size / 2**30:,.1f} GiB, and {free / 2**30:,.1f} GiB is free. "
            "Give a longer interval, or name fewer signals in record."
        )
