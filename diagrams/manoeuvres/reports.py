"""What a trial found: its indices against the IMO limits, and its plot."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from blocks.errors import unknown_name

from ..simulation.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Index(NamedTuple):
    """One figure from a trial, with the IMO limit on it if there is one."""

    name: str
    value: float
    unit: str
    limit: float | None = None

    def __str__(self) -> str:
        line = f"{self.name.replace('_', ' '):<18}{self.value:9.2f} {self.unit:<3}"
        if self.limit is None:
            return line.rstrip()
        return f"{line}  IMO limit {self.limit:7.2f}  {'met' if self.value <= self.limit else 'NOT MET'}"


class Trial(ABC):
    """A trial's `indices` by name, and the run as `result`. `trial["name"]` is an index's value."""

    def __init__(self, title: str, indices: Sequence[Index], result: Result, marks: Sequence[float]) -> None:
        self.title, self.result, self._marks = title, result, marks
        self.indices = {index.name: index._replace(value=float(index.value)) for index in indices}

    @property
    def passed(self) -> bool | None:
        """Whether every IMO limit is met, or None if none applies."""
        met = [index.value <= index.limit for index in self.indices.values() if index.limit is not None]
        return all(met) if met else None

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the trial with its indices, and save it if given a path."""
        from ..views.plots import new_figure

        with new_figure((9, 5), self.title, path) as figure:
            self._draw(figure)
        return figure

    def __getitem__(self, name: str) -> float:
        if name not in self.indices:
            raise unknown_name("This trial has no index", name, self.indices)
        return self.indices[name].value

    def __repr__(self) -> str:
        return "\n  ".join([self.title, *map(str, self.indices.values())])

    @abstractmethod
    def _draw(self, figure: "Figure") -> None: ...

    def _at_marks(self, name: str) -> list[float]:
        return [float(value) for value in np.interp(self._marks, self.result.time, self.result[name])]

    def _label(self, name: str) -> str:
        _, value, unit, limit = self.indices[name]
        return f"{name.replace('_', ' ')} {value:.4g} {unit}" + (
            "" if limit is None else f" (limit {limit:.4g})"
        )


class TurningCircle(Trial):
    """Has `advance`, `transfer`, `tactical_diameter`, `steady_radius` and `steady_speed`."""

    def _draw(self, figure: "Figure") -> None:
        from ..views.plots import draw_tracks

        result = self.result
        axes = figure.subplot_mosaic([["track", "speed"], ["track", "rate"]], width_ratios=[3, 2])
        draw_tracks(axes["track"], result, [("x", "y")])
        labels = [
            "rudder order",
            f"90°: {self._label('advance')}",
            f"180°: {self._label('tactical_diameter')}",
        ]
        for east, north, marker, label in zip(
            self._at_marks("y"), self._at_marks("x"), "^sD", labels, strict=True
        ):
            axes["track"].plot(east, north, marker, label=label)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        axes["speed"].plot(result.time, np.hypot(result["u"], result["v"]))
        axes["speed"].set(ylabel="speed [m/s]", ylim=(0, 1.1 * axes["speed"].get_ylim()[1]))
        axes["rate"].plot(result.time, np.degrees(result["r"]))
        axes["rate"].set(xlabel="time [s]", ylabel="yaw rate [deg/s]")


class ZigZag(Trial):
    """Has `first_overshoot`, `second_overshoot`, `initial_turning` and `first_reversal`."""

    def _draw(self, figure: "Figure") -> None:
        axes, time = figure.add_subplot(), self.result.time
        axes.plot(time, np.degrees(self.result["helm.turned"]), label="heading change")
        axes.plot(time, np.degrees(self.result["delta"]), label="rudder")
        peaks = np.degrees(self._at_marks("helm.turned"))
        for moment, peak, name in zip(
            self._marks, peaks, ("first_overshoot", "second_overshoot"), strict=True
        ):
            axes.plot(
                [moment, moment],
                [peak - np.sign(peak) * self[name], peak],
                marker="_",
                label=self._label(name),
            )
        axes.set(xlabel="time [s]", ylabel="angle [deg]")
        axes.margins(x=0)
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
