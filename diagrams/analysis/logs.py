"""A measured log, as clean signals in the units of a model's ports."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from blocks import ParameterError, Table, read_series, units
from blocks.errors import unknown_name
from blocks.variables import Array, describe_shape

from ..tracing.trace import PortType

_CALENDAR = 1e6  # seconds; a log that begins later than this is on a calendar's clock
_MOST_SHARED = 0.1  # of the rows, that may share a time with another row and differ from it
_GAP = 10  # usual intervals


class Log:
    """`times` are distinct, and the rows that share one are averaged. An empty cell is NaN."""

    def __init__(self, source: Any, time: str | None, given_units: Mapping[str, str]) -> None:
        self.series = series = read_series(source, time=time, repeats=True)
        for name in given_units:
            if name not in series:
                raise unknown_name(f"{series.source} has no column", name, series.names)
        self._units = given_units
        self.times, self._firsts = np.unique(series.times, return_index=True)
        if len(self.times) < 3:
            raise ParameterError(
                f"{series.source} has only {len(self.times)} different times, too few to fit."
            )
        if abs(self.times[0]) > _CALENDAR:
            self.times = self.times - self.times[0]

    def names(self, column: Any) -> bool:
        """Whether a value is meant as a column's name, and not as a constant such as '5 knot'."""
        return isinstance(column, str) and (column.removeprefix("-")[:1].isalpha() or column in self.series)

    def signal(self, column: str, path: str, port: PortType, is_input: bool = False) -> Array:
        """A column, negated if its name has a minus before it. An angle that wraps is made continuous."""
        negated = column.startswith("-") and column not in self.series
        name = column[negated:]
        values = self._in_unit(name, path, port.unit)
        if values.shape[1:] != port.shape:
            raise ParameterError(
                f"{name!r} in the log is {describe_shape(values.shape[1:])}, but {path!r} is {describe_shape(port.shape)}."
            )
        if not np.isfinite(values).any(axis=0).all():
            raise ParameterError(f"{self.series.source} has no values under {name!r}.")
        if turn := full_turn(port.unit or self._units.get(name) or self.series.unit(name), port.unit):
            for angle in values.reshape(len(values), -1).T:
                known = np.isfinite(angle)
                angle[known] = _unwrapped(angle[known], turn, is_input)
                if not is_input and (jump := _lone_jump(angle[known], turn)) is not None:
                    raise ParameterError(
                        f"{self.series.source}: {name!r} jumps by more than half a turn at "
                        f"{self.series.times[known][jump]:.12g} s, and not as a wrap does. Check that value, and the unit."
                    )
        return self._merged(-values if negated else values, name)

    def source(self, column: str, path: str, port: PortType, hold: bool) -> Table:
        """A column as the block that drives an input."""
        values = self.signal(column, path, port, is_input=True)
        known = np.isfinite(values.reshape(len(values), -1)).all(axis=1)
        times, values = self.times[known], values[known]
        if not hold and len(times) > 2:
            gaps, changes = np.diff(times), np.abs(np.diff(values, axis=0))
            unknown = (changes > 0.25 * np.ptp(values, axis=0)).reshape(len(gaps), -1).any(axis=1)
            for i in np.flatnonzero(unknown & (gaps > _GAP * np.median(gaps)))[:1]:
                raise ParameterError(
                    f"{self.series.source} has a gap from {times[i]:g} s to {times[i + 1]:g} s, in which {column!r} "
                    "changed. Fit the part on one side of it, or give hold=True if it was logged only when it changed."
                )
        return Table(times, values, hold=hold, extend=True, unit=port.unit)

    def _in_unit(self, name: str, path: str, unit: str | None) -> Array:
        series, given = self.series, self._units.get(name)
        if (written := series.unit(name)) is not None:
            if given is not None and (
                not units.compatible(given, written) or units.scale(given) != units.scale(written)
            ):
                raise ParameterError(
                    f"{series.source} says that {name!r} is in {written!r}, but units= says {given!r}."
                )
            return series.column(name, unit, gaps=True)
        if given is None and unit not in (None, "1"):
            example = "deg" if unit == "rad" else unit
            raise ParameterError(
                f"{series.source} gives no unit for {name!r}, and {path!r} is in {unit!r}. Write it in the header, "
                f"as '{name} [{example}]', or give units={{{name!r}: {example!r}}}."
            )
        if not units.compatible(given, unit):
            raise ParameterError(
                f"{name!r} is in {given!r}, which does not convert to the {unit!r} of {path!r}."
            )
        return series.column(name, gaps=True) * (units.scale(given) / units.scale(unit))

    def _merged(self, values: Array, name: str) -> Array:
        shared = np.diff(self.series.times) == 0
        differing = shared & (np.abs(np.diff(values, axis=0)) > 0).reshape(len(shared), -1).any(axis=1)
        if differing.mean() > _MOST_SHARED:
            raise ParameterError(
                f"In {self.series.source}, {differing.sum()} rows repeat a time with another value of {name!r}, so "
                "its clock is too coarse to place them. Write the times with more digits."
            )
        sums, counts = (
            np.add.reduceat(v, self._firsts) for v in (np.nan_to_num(values), np.isfinite(values) * 1.0)
        )
        merged: Array = sums / np.where(counts, counts, np.nan)
        return merged


def full_turn(quantity: str | None, unit: str | None) -> float:
    """One turn in `unit` if `quantity` is a unit of angle, and otherwise zero."""
    return 2 * np.pi / units.scale(unit) if quantity and units.compatible(quantity, "rad") else 0.0


def _unwrapped(angle: Array, turn: float, is_input: bool) -> Array:
    least_jump = turn * (0.75 if is_input else 0.5)  # an order may really jump by half a turn
    if np.ptp(angle) > 1.05 * turn or np.abs(np.diff(angle)).max(initial=0) <= least_jump:
        return angle
    smooth: Array = np.unwrap(angle, least_jump, period=turn)
    return (
        smooth - turn * np.round(np.median(smooth) / turn) if is_input else smooth
    )  # a rudder at 359° is at −1°


def _lone_jump(angle: Array, turn: float) -> int | None:
    steps = np.abs(np.diff(angle, prepend=angle[0]))
    return next(map(int, np.flatnonzero(steps > max(turn / 2, 10 * np.median(steps)))), None)
