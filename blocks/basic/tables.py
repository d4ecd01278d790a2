"""Blocks that interpolate data."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np

from .. import units
from ..block import Block
from ..errors import ParameterError, listed
from ..signals import Signals
from ..variables import Input, Kind, Output, Parameter
from .series import read_series


class _Tabulated(Block):
    """A block with `values` at the points of some axes."""

    def _check_grid(self, *axes: str, entry: tuple[int, ...] = ()) -> None:
        for name in (*axes, "values"):
            if not np.isfinite(getattr(self, name)).all():
                raise ParameterError(f"{self.title}.{name} must be finite.")
        for name in axes:
            points = getattr(self, name)
            if np.ndim(points) != 1 or len(points) < 2:
                raise ParameterError(f"{self.title}.{name} must be a list of two or more numbers.")
            for i in np.flatnonzero(np.diff(points) <= 0)[:1] + 1:
                raise ParameterError(
                    f"{self.title}.{name} must rise, but element {i} is {points[i]:.12g}, after "
                    f"{points[i - 1]:.12g}. Sort them, and remove repeats."
                )
        wanted = (*(self.shape_of(name)[0] for name in axes), *entry)
        if self.shape_of("values") != wanted:
            raise ParameterError(
                f"{self.title}.values has the shape {self.shape_of('values')}, but {listed(axes)} "
                f"call{'s' * (len(axes) == 1)} for {wanted}."
            )


class Table(_Tabulated):
    """y(t) through the points (`times`, `values`): straight lines, or with `hold=True` steps.

    Solver steps end on each point. A run that leaves the span of the times stops with an error, unless
    `extend=True` holds the first and last values. `Table.read(path, "rudder")` takes a column of a CSV
    file or a DataFrame.
    """

    times = Parameter(unit="s", structural=True, description="Rising times")
    values = Parameter(structural=True, description="A number or an array for each time")
    y = Output(like="values", shape=())

    def __init__(
        self,
        times: Any,
        values: Any = None,
        *,
        hold: bool = False,
        extend: bool = False,
        unit: str | None = None,
        kind: Kind = "real",
    ) -> None:
        if values is None or isinstance(times, str | PathLike) or hasattr(times, "columns"):
            raise ParameterError("Table takes times and values. For a file or a DataFrame, use Table.read.")
        self.hold, self.extend = hold or kind != "real", extend
        self.declare(values=replace(self.variables["values"], unit=unit, kind=kind))
        super().__init__(times, values)
        entry = self.shape_of("values")[1:]
        self._check_grid("times", entry=entry)
        self.declare(y=Output(like="values", shape=entry))

    @classmethod
    def read(
        cls,
        source: Any,
        column: str | Sequence[str] | None = None,
        *,
        hold: bool = False,
        extend: bool = False,
        **options: Any,
    ) -> Self:
        """A column, in SI, of what `read_series` reads with `options`. A list of columns gives a vector."""
        series = read_series(source, **options)
        if column is None and len(series.names) != 1:
            raise ParameterError(f"{series.source} has the columns {listed(series.names)}. Say which to use.")
        column = series.names[0] if column is None else column
        if not isinstance(column, str):
            values = np.column_stack([series.column(name) for name in column])
            return cls(series.times, values, hold=hold, extend=extend)
        unit = series.unit(column)
        return cls(
            series.times, series.column(column), hold=hold, extend=extend, unit=unit and units.si_unit(unit)
        )

    @property
    def span(self) -> tuple[float, float]:
        """The first and last times at which it has a value, with room for rounding in a file's times."""
        first, last = self.settings["times"][0], self.settings["times"][-1]
        slack = np.inf if self.extend else 1e-9 * (last - first) + 1e-13 * abs(last)
        return float(first - slack), float(last + slack)

    def equations(self, s: Signals) -> None:
        if not self.extend:
            first, last = self.span
            s.require(
                (s.t >= first) & (s.t <= last),
                f"Its data cover only {s.times[0]:g} s to {s.times[-1]:g} s. Give extend=True to hold the end values.",
            )
        columns = np.reshape(s.values, (len(s.times), -1)).T
        if self.hold:
            row = np.searchsorted(s.times, s.t, side="right") - 1
            elements = [np.take(column, row, mode="clip") for column in columns]
        else:
            elements = [np.interp(s.t, s.times, column) for column in columns]
        value = np.reshape(np.array(elements), s.values.shape[1:])
        s.y = value != 0 if s.values.dtype == bool else value


class Lookup1D(_Tabulated):
    """y = f(u), with straight lines through (`points`, `values`). Beyond the ends it holds the end values."""

    points = Parameter(like="u", structural=True, description="Rising values of the input")
    values = Parameter(like="y", structural=True, description="The output at each point")
    u = Input()
    y = Output(shape="u")

    def __init__(self, points: Any, values: Any) -> None:
        super().__init__(points, values)
        self._check_grid("points")

    def equations(self, s: Signals) -> None:
        s.y = np.interp(s.u, s.points, s.values)


class Lookup2D(_Tabulated):
    """y = f(u1, u2), bilinear, with f(rows[i], columns[j]) = values[i, j]. Beyond an edge it holds the edge."""

    rows = Parameter(like="u1", structural=True, description="Rising values of u1")
    columns = Parameter(like="u2", structural=True, description="Rising values of u2")
    values = Parameter(like="y", structural=True, description="The output at each point of the grid")
    u1 = Input()
    u2 = Input(shape="u1")
    y = Output(shape="u1")

    def __init__(self, rows: Any, columns: Any, values: Any) -> None:
        super().__init__(rows, columns, values)
        self._check_grid("rows", "columns")

    def equations(self, s: Signals) -> None:
        (i, down), (j, across) = _cell(s.rows, s.u1), _cell(s.columns, s.u2)

        def along(row: Any) -> Any:
            left, right = (np.take(s.values, row * len(s.columns) + k, mode="clip") for k in (j, j + 1))
            return left + across * (right - left)

        s.y = along(i) + down * (along(i + 1) - along(i))


def _cell(points: Any, x: Any) -> tuple[Any, Any]:
    """The interval that holds x, and how far along it x lies."""
    index = np.searchsorted(points[1:-1], x, side="right")
    start, width = (np.take(table, index, mode="clip") for table in (points, np.diff(points)))
    return index, np.clip((x - start) / width, 0.0, 1.0)
