"""Plots of a result: signals against time, and tracks seen from above."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from blocks import FileError, ParameterError, units
from blocks.errors import listed, unknown_name
from blocks.files import replacing

from .tables import Column, columns_of, labelled

if TYPE_CHECKING:
    from ..simulation.result import Result

Destination = str | os.PathLike[str] | None
Track = tuple[str, str]

_MOST_PANELS = 24
_MOST_ROWS = 6
_MOST_LEGEND_ENTRIES = 8
_MOST_POINTS = 20_000
_DESIRED = "_d"  # psi_d is what psi should be
_DESIRED_STYLE: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 1.0}
_STYLE: Any = {
    "text.parse_math": False,  # names are text, even with dollar signs
    "axes.grid": True,
    "grid.alpha": 0.3,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "lines.linewidth": 1.3,
    "legend.fontsize": "small",
}


def plot_signals(
    result: "Result",
    wanted: Sequence[str | Sequence[str]],
    track: bool | None,
    title: str | None,
    path: Destination,
) -> Figure:
    """What `Result.plot` returns."""
    panels = _chosen_panels(result, wanted) if wanted else _default_panels(result)
    tracks = _chosen_tracks(result, ()) if track else []
    if track is None and not wanted:
        tracks = _find_tracks(result, result.outputs)
    if not panels:
        raise ParameterError("Nothing was recorded, so there is nothing to plot.")
    if len(panels) > _MOST_PANELS:
        raise ParameterError(
            f"A plot has at most {_MOST_PANELS} panels, not {len(panels)}. Name fewer signals, or put "
            "several in a list to share a panel."
        )
    across = math.ceil(len(panels) / _MOST_ROWS)
    down = math.ceil(len(panels) / across)
    height = max(0.8 + 1.5 * down, 3.5)
    widths = [max(4.5, 0.7 * height)] * bool(tracks) + [3 + 4 / across] * across
    with new_figure((sum(widths), height), title, path) as figure:
        grid = figure.add_gridspec(down, len(widths), width_ratios=widths)
        first = None
        for i, names in enumerate(panels):
            axes = figure.add_subplot(grid[i % down, i // down - across], sharex=first)
            first = first or axes
            _draw_signals(axes, result, names)
            if i % down == down - 1 or i == len(panels) - 1:
                axes.set_xlabel("time [s]")
            else:
                axes.tick_params(labelbottom=False)
        figure.align_ylabels()
        if tracks:
            draw_tracks(figure.add_subplot(grid[:, 0]), result, tracks)
    return figure


def plot_tracks(result: "Result", tracks: Sequence[Track], title: str | None, path: Destination) -> Figure:
    """What `Result.plot_track` returns."""
    tracks = _chosen_tracks(result, tracks)
    with new_figure((6, 6), title, path) as figure:
        draw_tracks(figure.add_subplot(), result, tracks)
    return figure


def check_format(path: str | os.PathLike[str]) -> None:
    """Refuse a file name that matplotlib cannot make a picture for."""
    if Path(path).suffix[1:].lower() not in Figure().canvas.get_supported_filetypes():
        raise FileError(f"Cannot write a plot to {os.fspath(path)!r}. End its name in .png, .svg or .pdf.")


@contextmanager
def new_figure(size: tuple[float, float], title: str | None, path: Destination) -> Iterator[Figure]:
    """A figure to draw on. It is then saved, or with no path handed to pyplot to show."""
    if path is not None:
        check_format(path)
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=size, layout="constrained")
        if title:
            figure.suptitle(title)
        yield figure
        if path is None:
            from matplotlib import pyplot

            pyplot.figure(figure)
        else:
            with replacing(path) as scratch:
                figure.savefig(scratch, dpi=130)


def _chosen_panels(result: "Result", wanted: Sequence[str | Sequence[str]]) -> list[list[str]]:
    def matches(pattern: str) -> list[str]:
        names = [pattern] if pattern in result else [n for n in result if fnmatchcase(n, str(pattern))]
        if not names:
            raise unknown_name("Nothing was recorded under", pattern, result)
        return names

    panels: list[list[str]] = []
    for item in wanted:
        if isinstance(item, list | tuple):
            panels.append([name for pattern in item for name in matches(pattern)])
        else:
            panels += [[name] for name in matches(str(item))]
    return panels


def _default_panels(result: "Result") -> list[list[str]]:
    """A panel for each output, shared with its desired value. Past the limit, one for each unit."""
    names = dict.fromkeys(result.outputs)
    panels = [
        [name, *[name + _DESIRED] * (name + _DESIRED in names)]
        for name in names
        if not (name.endswith(_DESIRED) and name.removesuffix(_DESIRED) in names)
    ]
    if len(panels) <= _MOST_PANELS:
        return panels
    by_unit: dict[str | None, list[str]] = {}
    for name, unit in result.units.items():
        if name in names:
            by_unit.setdefault(unit, []).append(name)
    return list(by_unit.values())


def _chosen_tracks(result: "Result", tracks: Sequence[Track]) -> Sequence[Track]:
    tracks = tracks or _find_tracks(result, result.outputs) or _find_tracks(result, list(result))
    if not tracks or any(isinstance(track, str) or len(track) != 2 for track in tracks):
        raise ParameterError(
            "Name each track's north and east signals as a pair, such as plot_track(('ship.x', 'ship.y'))."
        )
    return tracks


def _find_tracks(result: "Result", names: Sequence[str]) -> list[Track]:
    """The pairs x and y, and x_d and y_d, that are in metres. A track seen at several ports counts once."""
    metres = {name for name, unit in result.units.items() if unit == "m" and result[name].ndim == 1}
    tracks: dict[bytes, Track] = {}
    for north in names:
        east = re.sub(rf"(^|\.)x({_DESIRED}|)$", r"\1y\2", north)
        if east != north and {north, east} <= metres:
            tracks.setdefault(result[north].tobytes() + result[east].tobytes(), (north, east))
    return list(tracks.values())


def _draw_signals(axes: Axes, result: "Result", names: Sequence[str]) -> None:
    columns = [_in_degrees(column) for column in columns_of(result, *names)]
    owners = [name for name in names for _ in range(math.prod(result[name].shape[1:]))]
    shown_units = {column.unit for column in columns}
    unit = next(iter(shown_units)) if len(shown_units) == 1 else None
    for column, name in zip(columns, owners, strict=True):
        is_desired = len(columns) == 2 and name == names[0] + _DESIRED
        rows = _telling_rows(column.values)
        axes.plot(
            result.time[rows],
            column.values[rows],
            drawstyle="steps-post" if name in result.held else "default",
            marker="o" if len(result.time) == 1 else None,
            **(_DESIRED_STYLE if is_desired else {}),
        )
    if all(column.values.dtype != float for column in columns):
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    has_legend = 1 < len(columns) <= _MOST_LEGEND_ENTRIES
    if has_legend:
        _legend(axes, [labelled(c.name, None if unit else c.unit) for c in columns])
    heading = ", ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"
    text = labelled(heading, unit)
    if len(text) > 16:  # it would be taller than the panel
        axes.set_title(heading, loc="left", fontsize="medium", pad=3)
        text = labelled("", unit).strip()
    axes.set_ylabel(text)
    axes.margins(x=0.01)


def draw_tracks(axes: Axes, result: "Result", tracks: Sequence[Track]) -> None:
    """Draw pairs of north and east signals, north up and to scale."""
    for track in tracks:
        north, east = (_in_metres(result, name) for name in track)
        style = _DESIRED_STYLE if len(tracks) == 2 and track[0].endswith(_DESIRED) else {}
        axes.plot(east, north, marker="o", markevery=[0], markersize=5, **style)
    if 1 < len(tracks) <= _MOST_LEGEND_ENTRIES:
        _legend(axes, [", ".join(track) for track in tracks])
    axes.set(xlabel="east [m]", ylabel="north [m]")
    axes.set_aspect("equal", adjustable="datalim")


def _legend(axes: Axes, labels: list[str]) -> None:
    legend = axes.legend(axes.lines, ["-"] * len(labels), ncols=1 + len(labels) // 4, loc="best")
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # set afterwards, or a name that begins with "_" would be left out


def shown_unit(unit: str | None) -> tuple[float, str | None]:
    """The factor that takes values to the unit in which plots show them, and that unit."""
    shown = unit and re.sub(r"^rad(?=$|[*/])", "deg", unit)
    return (1.0 if shown == unit else math.degrees(1)), shown


def _in_degrees(column: Column) -> Column:
    factor, unit = shown_unit(column.unit)
    return column if factor == 1 else Column(column.name, unit, factor * column.values)


def _in_metres(result: "Result", name: str) -> Any:
    values, unit = result[name], result.units[name]
    if values.ndim != 1 or not units.compatible(unit, "m"):
        raise ParameterError(f"A track needs scalar positions, and {listed([name])} is not one.")
    return values * units.scale(unit)


def _telling_rows(values: Any) -> Any:
    """The rows worth drawing: of a long signal, the ends and the extremes of each short stretch."""
    if len(values) <= _MOST_POINTS:
        return slice(None)
    length = math.ceil(4 * len(values) / _MOST_POINTS)
    stretches = np.pad(values, (0, -len(values) % length), mode="edge").reshape(-1, length)
    starts = np.arange(len(stretches)) * length
    rows = starts + np.stack(np.broadcast_arrays(0, stretches.argmin(1), stretches.argmax(1), length - 1))
    return np.unique(np.minimum(rows, len(values) - 1))
