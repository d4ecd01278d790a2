"""The marks that a picture is made of. Lengths are in points, and y grows downward."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from .lettering import Text

ROW = 14  # ports and horizontal wires lie on multiples of this

Point = tuple[float, float]
Address = tuple[str, ...]  # the enclosing subsystems, then a block or a port
Form = Literal["box", "subsystem", "frame", "triangle", "circle", "tag", "loose"]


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
    """A line of an icon, or the stub of a port that has no wire."""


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

    def junctions(self) -> list[Point]:
        """Where a signal branches: the points that its wires leave in more than one direction."""
        stretches: dict[Address, set[tuple[Point, Point]]] = {}
        for wire in self.all(Wire):
            stretches.setdefault(wire.source, set()).update(zip(wire.points, wire.points[1:], strict=False))
        return sorted(
            corner
            for signal in stretches.values()
            for corner in {start for start, _ in signal}
            if len({_heading(a, b) for a, b in signal if corner != b and _between(a, corner, b)}) > 1
        )


def _heading(start: Point, end: Point) -> tuple[bool, bool]:
    return start[0] == end[0], start < end


def _between(a: Point, point: Point, b: Point) -> bool:
    return min(a[0], b[0]) <= point[0] <= max(a[0], b[0]) and min(a[1], b[1]) <= point[1] <= max(a[1], b[1])
