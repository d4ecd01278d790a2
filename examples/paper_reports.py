"""What the scripts about the two papers share: their look, their figures and their tables."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from blocks import Block
from diagrams import Metric, Result, sweep

Line = tuple[Any, dict[str, Any]]

COLOURS = {
    **dict.fromkeys(["bdsc", "smc"], "#d55e00"),
    "ndsc": "#e69f00",
    **dict.fromkeys(["cndsc", "nsmc"], "#0072b2"),
    **dict.fromkeys(["eso", "rnsmc"], "#009e73"),
}
REFERENCE: dict[str, Any] = {"color": "0.15", "linestyle": (0, (4, 3)), "linewidth": 1.0, "zorder": 3}
_STYLE: Any = {
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "axes.xmargin": 0,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
}


def style(controller: str) -> dict[str, Any]:
    """A controller's line. NDSC's and NSMC's are wide and pale, because others lie on top of them."""
    wide = {"linewidth": 4.0, "alpha": 0.4} if controller in ("ndsc", "nsmc") else {}
    return {"label": controller.upper(), "color": COLOURS[controller], **wide}


def compared(runs: Mapping[str, Result], signal: str) -> list[Line]:
    """A signal's line for each controller."""
    return [(run[signal], style(name)) for name, run in runs.items()]


def output_folder(description: str | None, default: str) -> Path:
    """The folder named on the command line, created."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, default=default, help="where the figures go")
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def figure(path: Path, title: str, size: tuple[float, float]) -> Iterator[Figure]:
    """A figure to draw on. It gets one legend for all its axes, and is saved."""
    with mpl.rc_context(_STYLE):
        page = Figure(figsize=size, layout="constrained")
        yield page
        lines = {
            label: line
            for axes in page.axes
            for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        if len(lines) > 1:
            page.legend(lines.values(), lines, loc="outside lower center", ncols=len(lines))
        if title:
            page.suptitle(title)
        page.savefig(path, dpi=110)


def draw_signals(path: Path, title: str, time: Any, split: float, rows: Mapping[str, Sequence[Line]]) -> None:
    """A row of lines for each axis label: up to `split`, then the rest on its own scale.

    Values are in SI, and are turned to degrees where the label says so.
    """
    with figure(path, title, (9, 1.8 + 1.6 * len(rows))) as page:
        grid = page.subplots(len(rows), 2, sharex="col", width_ratios=[1, 2.5], squeeze=False)
        for row, (label, lines) in zip(grid, rows.items(), strict=True):
            scale = np.degrees(1) if "deg" in label else 1
            for axes, shown in zip(row, (time <= split, time >= split), strict=True):
                for values, look in lines:
                    axes.plot(time[shown], scale * values[shown], **look)
            row[0].set_ylabel(label)
        for axes in grid[-1]:
            axes.set_xlabel("time [s]")
        page.align_ylabels()


def measure(loop: Block, stop: float, metrics: Mapping[str, Metric], **options: Any) -> dict[str, float]:
    """The metrics of one run."""
    runs = sweep(loop, {"seed": [0]}, stop, metrics=metrics, progress=False, **options)
    return {name: runs[name][0] for name in metrics}


def print_table(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table, with numbers to three figures."""
    cells = [[f"{v:.3g}" if isinstance(v, float) else str(v) for v in row.values()] for row in rows]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"\n{title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
