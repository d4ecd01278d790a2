"""A picture on a matplotlib figure."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from .picture import Form, Label, Outline, Picture, Point, Stroke, Wire

MARGIN = 6
WIRE = 0.7
INK, FAINT, PALE = "#1a1a1a", "#666666", "#f1f5fa"
_STYLES: dict[Form, dict[str, Any]] = {
    "frame": {"facecolor": "#0000000a", "edgecolor": "#777777", "linewidth": 0.7, "linestyle": (0, (5, 3))},
    "box": {"facecolor": PALE},
    "subsystem": {"facecolor": "#dfe8f4", "linewidth": 1.5},
    "triangle": {"facecolor": PALE},
    "mirrored": {"facecolor": PALE},
    "circle": {"facecolor": PALE},
    "tag": {"facecolor": "#fbefd5", "edgecolor": "#b79a5b", "linewidth": 0.4},
    "loose": {"facecolor": "white", "edgecolor": "#d01010", "zorder": 2},
}


def paint(picture: Picture) -> Figure:
    """A figure of the picture's own size, with one point of the picture to a point of paper."""
    left, top, right, bottom = picture.bounds()
    figure = Figure(((right - left + 2 * MARGIN) / 72, (bottom - top + 2 * MARGIN) / 72), facecolor="white")
    place = (
        Affine2D().translate(MARGIN - left, -MARGIN - bottom).scale(1 / 72, -1 / 72) + figure.dpi_scale_trans
    )

    def add(paths: Iterable[Path], **style: Any) -> None:
        style = {"facecolor": "none", "edgecolor": INK, "linewidth": 0.9, "snap": False, **style}
        figure.add_artist(PathPatch(Path.make_compound_path(*paths), transform=place, **style))

    for form, style in _STYLES.items():
        add((_outline(outline) for outline in picture.all(Outline) if outline.form == form), **style)
    add((Path(stroke.points) for stroke in picture.all(Stroke)), linewidth=WIRE)
    add(
        (Path(run) for runs in picture.runs().values() for run in runs), linewidth=WIRE, capstyle="projecting"
    )
    heads = [_arrowhead(*wire.points[-2:]) for wire in picture.all(Wire) if wire.arrow]
    add([*heads, *(_dot(point) for point in picture.junctions())], facecolor=INK, linewidth=0)
    for label in picture.all(Label):
        (x, y), text = label.points[0], label.text
        figure.add_artist(
            Text(
                x,
                y + text.drop,
                text.string,
                color=FAINT if text.faint else INK,
                fontproperties=text.font,
                horizontalalignment="center",
                parse_math=text.maths,
                transform=place,
            )
        )
    return figure


def _outline(outline: Outline) -> Path:
    (left, top), (right, bottom) = outline.points
    middle = (top + bottom) / 2
    if outline.form in ("triangle", "mirrored"):
        back, tip = (left, right) if outline.form == "triangle" else (right, left)
        return _polygon([(back, top), (tip, middle), (back, bottom)])
    if outline.form in ("circle", "loose"):
        return Path.circle(((left + right) / 2, middle), middle - top)
    if outline.form == "tag":
        return BoxStyle.Round(pad=0, rounding_size=4)(left, top, right - left, bottom - top, 1)
    return _polygon([(left, top), (right, top), (right, bottom), (left, bottom)])


def _arrowhead(start: Point, tip: Point) -> Path:
    (dx, dy), (x, y) = np.sign(np.subtract(tip, start)), tip
    return _polygon([tip, *((x - 5.5 * dx + side * dy, y - 5.5 * dy + side * dx) for side in (-2.1, 2.1))])


def _dot(point: Point) -> Path:
    return Path.circle(point, 1.8)


def _polygon(corners: Sequence[Point]) -> Path:
    return Path([*corners, corners[0]], closed=True)
