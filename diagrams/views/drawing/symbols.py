"""The shapes that stand for blocks: how much room each needs, where its ports may go, and its marks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from .lettering import Text, formula
from .picture import Address, Form, Label, Mark, Outline, Picture, Point, Stroke

LINE = 10  # from one line of a name to the next
PAD = 4


class Level(Enum):
    """The first and last rows that a symbol's ports may take."""

    TOP = 0
    BOTTOM = 1


Key = str | Level  # a port's name, or a level


class Gap(NamedTuple):
    """`lower` is this many rows below `upper`, or more unless `exact`."""

    upper: Key
    lower: Key
    rows: int
    exact: bool = False


@dataclass(frozen=True)
class Spot:
    """Where a symbol has been put: the x of its middle, and the y of each port and level."""

    x: float
    y: dict[Key, float]


class Symbol:
    """A shape with inputs on its left and outputs on its right. By default all are on one row."""

    width: float
    above: float  # room taken above the top level
    below: float  # and below the bottom level
    stiffness = 0.0  # the cost of a row of height, where a row of wire costs 1
    reorders = True  # whether its ports may change places
    arrows = True  # whether a wire ends here, or runs on
    mirrored = False  # whether it faces left, as on a feedback path

    def __init__(self, address: Address, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self.address, self.inputs, self.outputs = address, list(inputs), list(outputs)
        self.align = (1 + bool(outputs) - bool(inputs)) / 2  # its place across a wider column: by its wires

    def gaps(self, inputs: list[str], outputs: list[str]) -> Iterator[Gap]:
        """The rules for the rows of the ports, given their order from the top."""
        keys: list[Key] = [*inputs, *outputs, Level.BOTTOM]
        return (Gap(Level.TOP, key, 0, exact=True) for key in keys)

    def approach(self, port: str, spot: Spot) -> list[Point]:
        """The last corners of a wire to a port, ending on the outline."""
        return [(spot.x + self._reach() * (-1 if self.on_left(port) else 1), spot.y[port])]

    def on_left(self, port: str) -> bool:
        return (port in self.inputs) != self.mirrored

    def port_address(self, port: str) -> Address:
        return (*self.address, port)

    def marks(self, spot: Spot) -> Iterator[Mark]:
        raise NotImplementedError

    def _reach(self) -> float:
        return self.width / 2

    def _outline(self, form: Form, x: float, top: float, bottom: float) -> Outline:
        return Outline(((x - self._reach(), top), (x + self._reach(), bottom)), form, self.address)


class Box(Symbol):
    """Any block: a heading above named ports. It grows taller where that straightens wires."""

    stiffness = 1.1

    def __init__(
        self,
        address: Address,
        inputs: dict[str, Text],
        outputs: dict[str, Text],
        heading: list[Text],
        form: Form,
    ) -> None:
        super().__init__(address, list(inputs), list(outputs))
        self.texts, self.heading, self.form = inputs | outputs, heading, form
        ports = _widest(list(inputs.values())) + _widest(list(outputs.values())) + 3 * PAD
        self.width = _even(max(ports, _widest(heading), 30) + 2 * PAD)
        self.above, self.below = LINE * len(heading) + PAD + 7, 9

    def gaps(self, inputs: list[str], outputs: list[str]) -> Iterator[Gap]:
        for side in (inputs, outputs):
            keys: list[Key] = [Level.TOP, *side, Level.BOTTOM]
            yield from (Gap(a, b, int(a in self.texts and b in self.texts)) for a, b in pairwise(keys))

    def marks(self, spot: Spot) -> Iterator[Mark]:
        top = spot.y[Level.TOP] - self.above
        yield self._outline(self.form, spot.x, top, spot.y[Level.BOTTOM] + self.below)
        yield from _lines(self.heading, spot.x, top + 3)
        for port, text in self.texts.items():
            inset = self.width / 2 - PAD - text.width / 2
            yield Label(((spot.x + (-inset if port in self.inputs else inset), spot.y[port]),), text)


Face = Text | list[list[Point]]  # a formula, or lines in the square from -1 to 1 with y upward


class Icon(Symbol):
    """A block that is known by its face, with one port a side at most and its name underneath."""

    def __init__(
        self,
        address: Address,
        inputs: list[str],
        outputs: list[str],
        face: Face,
        name: list[Text],
        form: Form,
    ) -> None:
        super().__init__(address, inputs, outputs)
        self.face, self.name, self.form = face, name, form
        needed = face.width if isinstance(face, Text) else 0
        self.body = _even(max(32, 1.6 * needed + 10 if form == "triangle" else needed + 3 * PAD))
        self.width = _even(max(self.body, _widest(name)))
        self.above, self.below = 15, 15 + 2 + LINE * len(name)

    def marks(self, spot: Spot) -> Iterator[Mark]:
        x, y = spot.x, spot.y[Level.TOP]
        yield self._outline(
            "mirrored" if self.mirrored and self.form == "triangle" else self.form,
            x,
            y - self.above,
            y + self.above,
        )
        yield from _lines(self.name, x, y + self.above + 2)
        if isinstance(self.face, Text):
            shift = (self.body - self.face.width) / 2 - 3 if self.form == "triangle" else 0
            yield Label(((x + shift if self.mirrored else x - shift, y),), self.face)
        else:
            yield from (Stroke(tuple((x + 11 * u, y - 9 * v) for u, v in line)) for line in self.face)

    def _reach(self) -> float:
        return self.body / 2


class Circle(Symbol):
    """A sum of up to three signals. The main one comes from the left, and the others from above or below."""

    RADIUS = 7

    def __init__(self, address: Address, signs: dict[str, str], output: str, name: list[Text]) -> None:
        super().__init__(address, list(signs), [output])
        self.signs, self.name = signs, name
        self.forward: list[str] = []  # the inputs that are not feedback, once the layout knows
        self.width = _even(max(36, 2 * (_widest(name) + PAD) if len(signs) == 3 else _widest(name)))
        self.above = self.below = self.RADIUS + 7 + LINE * len(name)

    def gaps(self, inputs: list[str], outputs: list[str]) -> Iterator[Gap]:
        main = inputs[1] if len(inputs) == 3 else (self.forward or self.inputs)[0]
        yield Gap(main, outputs[0], 0, exact=True)
        yield from (Gap(upper, lower, 2) for upper, lower in pairwise(inputs))
        # Room for the name is kept on both sides. A wire from above or below may use the first row of it.
        yield Gap(inputs[0], Level.TOP, int(inputs[0] != main), exact=True)
        yield Gap(Level.BOTTOM, inputs[-1], int(inputs[-1] != main), exact=True)

    def approach(self, port: str, spot: Spot) -> list[Point]:
        y, middle = spot.y[port], spot.y[self.outputs[0]]
        if y == middle:
            return super().approach(port, spot)
        return [(spot.x, y), (spot.x, middle + math.copysign(self.RADIUS, y - middle))]

    def marks(self, spot: Spot) -> Iterator[Mark]:
        x, y = spot.x, spot.y[self.outputs[0]]
        yield self._outline("circle", x, y - self.RADIUS, y + self.RADIUS)
        sides = {port: (spot.y[port] > y) - (spot.y[port] < y) for port in self.inputs}
        for port, side in sides.items():
            sign_above = -1 not in sides.values() or len(sides) == 3
            dx, dy = (-7, 16 * side) if side else (-14, -7 if sign_above else 7)
            yield Label(((x + dx, y + dy),), formula(self.signs[port], 9))
        beside = _widest(self.name) / 2 + PAD if len(sides) == 3 else 0
        beneath = -1 in sides.values()
        clear = self.RADIUS + 5
        yield from _lines(self.name, x + beside, y + clear if beneath else y - clear - LINE * len(self.name))

    def _reach(self) -> float:
        return self.RADIUS


class Tag(Symbol):
    """A port of the diagram itself. In an open subsystem it is a name on a wire that runs on to the frame."""

    def __init__(self, address: Address, text: Text, is_input: bool, framed: bool) -> None:
        port = [address[-1]]
        super().__init__(address, [] if is_input else port, port if is_input else [])
        self.text, self.framed, self.arrows = text, framed, not framed
        self.align = 1 - self.align if framed else self.align
        self.width = _even(max(text.width + 2 * PAD, 18))
        self.above, self.below = (14, 0) if framed else (7, 7)

    def approach(self, port: str, spot: Spot) -> list[Point]:
        ((x, y),) = super().approach(port, spot)
        return [(2 * spot.x - x if self.framed else x, y)]

    def port_address(self, port: str) -> Address:
        return self.address

    def marks(self, spot: Spot) -> Iterator[Mark]:
        y = spot.y[Level.TOP]
        if not self.framed:
            yield self._outline("tag", spot.x, y - 6.75, y + 6.75)
        yield Label(((spot.x, y - 7.5 if self.framed else y),), self.text)


class Frame(Symbol):
    """An open subsystem: a finished picture, with its ports where their wires reach its edges."""

    reorders = arrows = False

    def __init__(
        self,
        address: Address,
        inputs: dict[str, int],
        outputs: dict[str, int],
        inside: Picture,
        width: float,
        heading: list[Text],
    ) -> None:
        super().__init__(
            address, sorted(inputs, key=inputs.__getitem__), sorted(outputs, key=outputs.__getitem__)
        )
        self.rows, self.inside, self.width, self.heading = inputs | outputs, inside, width, heading
        _, self.top, _, self.bottom = inside.bounds()
        self.above, self.below = LINE + 3 * PAD - self.top, self.bottom + 2 * PAD

    def gaps(self, inputs: list[str], outputs: list[str]) -> Iterator[Gap]:
        yield Gap(Level.TOP, Level.BOTTOM, 0, exact=True)
        yield from (Gap(Level.TOP, port, row, exact=True) for port, row in self.rows.items())

    def marks(self, spot: Spot) -> Iterator[Mark]:
        left, y = spot.x - self.width / 2, spot.y[Level.TOP]
        yield self._outline("frame", spot.x, y - self.above, y + self.below)
        x = left + PAD
        for text in self.heading:
            yield from _lines([text], x + text.width / 2, y - self.above + PAD)
            x += text.width + 2 * PAD
        yield from self.inside.moved(left, y)


def _widest(texts: list[Text]) -> float:
    return max((text.width for text in texts), default=0)


def _even(width: float) -> int:
    """Widths are even, so that every wire lies on whole points."""
    return 2 * math.ceil(width / 2)


def _lines(texts: list[Text], x: float, top: float) -> Iterator[Label]:
    return (Label(((x, top + LINE * (i + 0.5)),), text) for i, text in enumerate(texts))
