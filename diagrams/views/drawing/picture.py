"""The marks that a picture is made of. Lengths are in points, and y grows downward."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, TypeVar

from .lettering import Text

ROW = 15  # ports and horizontal wires lie on multiples of this

Point = tuple[float, float]
Address = tuple[str, ...]  # the enclosing subsystems, then a block or a port
# A "triangle" points right and a "mirrored" one left. "loose" is the ring on an input that has no wire.
Form = Literal["box", "subsystem", "frame", "triangle", "mirrored", "circle", "tag", "loose"]


@dataclass(frozen=True)
class Mark:
    """Something drawn at `points`."""

    points: tuple[Point, ...]


@dataclass(frozen=True)
class Outline(Mark):
    """The edge of a block or of a diagram's own port, from its top left to its bottom right."""

    form: Form
    address: Address


@dataclass(frozen=True)
class Stroke(Mark):
    """A line of an icon, or the stub of an input that has no wire."""


@dataclass(frozen=True)
class Label(Mark):
    """Text whose middle is at the point."""

    text: Text


@dataclass(frozen=True)
class Wire(Mark):
    """The way from one port to another. Wires from the same source run together until they part."""

    source: Address
    target: Address
    arrow: bool


M = TypeVar("M", bound=Mark)


@dataclass
class Picture:
    """Marks, in the order in which they are painted."""

    marks: list[Mark] = field(default_factory=list)

    def all(self, kind: type[M]) -> list[M]:
        """The marks of one kind."""
        return [mark for mark in self.marks if isinstance(mark, kind)]

    def moved(self, right: float, down: float) -> list[Mark]:
        """The marks, somewhere else."""
        return [replace(m, points=tuple((x + right, y + down) for x, y in m.points)) for m in self.marks]

    def bounds(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of everything."""
        points = [point for mark in self.marks for point in mark.points]
        for label in self.all(Label):
            (x, y), text = label.points[0], label.text
            points += [(x + side * text.width / 2, y + side * text.size / 2) for side in (-1, 1)]
        xs, ys = zip(*points or [(0, 0)], strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def runs(self) -> dict[Address, list[tuple[Point, Point]]]:
        """Each signal's straight lengths of wire, with those that overlap made one."""
        runs: dict[Address, list[tuple[Point, Point]]] = {}
        stretches = {(w.source, min(pair), max(pair)) for w in self.all(Wire) for pair in pairwise(w.points)}
        for source, start, end in sorted(stretches, key=lambda s: (s[0], _line(s[1], s[2]), s[1])):
            signal = runs.setdefault(source, [])
            if signal and _line(*signal[-1]) == _line(start, end) and start <= signal[-1][1]:
                signal[-1] = signal[-1][0], max(signal[-1][1], end)
            else:
                signal.append((start, end))
        return runs

    def junctions(self) -> list[Point]:
        """Where a signal branches: the corners of its wires that lie within one of its runs."""
        runs = self.runs()
        corners = {(wire.source, corner) for wire in self.all(Wire) for corner in wire.points[1:-1]}
        return sorted(
            corner
            for source, corner in corners
            if any(
                a < corner < b and _line(a, corner) == _line(corner, b) == _line(a, b)
                for a, b in runs[source]
            )
        )


def _line(start: Point, end: Point) -> tuple[str, float]:
    return ("x", start[0]) if start[0] == end[0] else ("y", end[1])
