"""Symbols and signals, laid out as a picture."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise, takewhile

from ..picture import ROW, Mark, Outline, Picture, Point, Stroke, Wire
from ..symbols import Circle, Key, Level, Spot, Symbol, Tag
from .channels import Channel
from .columns import End, Fork, Grid, Signals
from .ordering import Annealer, Order
from .rows import assign_rows

TRACK = 8  # points between neighbouring vertical wires
BEFORE_TRACKS, AFTER_TRACKS = 10, 13  # the second leaves room for an arrowhead
STUB = 5

ATTEMPTS = 6
EFFORT = 900_000  # for all attempts together; see Annealer.order
CROSSING, CORNER = 4 * ROW, ROW  # what they cost, as a length of wire


def lay_out(symbols: list[Symbol], signals: Signals, share: float, least_width: float = 0) -> "Sheet":
    """The tidiest of a few attempts. `share` is this sheet's part of the effort for the whole picture."""
    grid = Grid(symbols, signals)
    annealer = Annealer(grid)
    attempts = max(1, min(ATTEMPTS, round(500 * share / (1 + len(grid.spans)))))
    orders: list[Order] = []
    for seed in range(attempts):
        order = annealer.order(seed, max(1, int(EFFORT * share / attempts)))
        orders += [order] * (order not in orders)
    return min((Sheet(grid, order, least_width) for order in orders), key=Sheet.untidiness)


class Sheet:
    """A grid in one order, with a place for every symbol and a way for every wire. Its left edge is x = 0."""

    def __init__(self, grid: Grid, order: Order, least_width: float) -> None:
        self._grid, self._order = grid, order
        self.rows = assign_rows(grid, order)
        self._taps = dict(self._find_taps())
        self._forks = {fork: self._without_taps(fork) for forks in grid.channels for fork in forks}
        self._channels = [
            Channel([self._forks[fork] for fork in forks], self.rows) for forks in grid.channels
        ]

        gaps = [BEFORE_TRACKS + AFTER_TRACKS + TRACK * max(c.tracks - 1, 0) for c in self._channels]
        for edge in (0, -1):
            beside = (grid.symbol(item) for item in order.columns[edge])
            if any(
                isinstance(symbol, Tag) and symbol.framed and bool(symbol.inputs) == bool(edge)
                for symbol in beside
            ):
                gaps[edge] = 0
        widths = [max((s.width for s in map(grid.symbol, items) if s), default=0) for items in order.columns]
        gaps[len(gaps) // 2] += max(0, int(least_width + 1 - sum(gaps) - sum(widths)))
        self._channel_x = [0, *accumulate(gap + width for gap, width in zip(gaps, widths, strict=False))]
        self.width = self._channel_x[-1] + gaps[-1]

        self._spots = []
        for item, symbol in enumerate(grid.symbols):
            (c,) = grid.spans[item]
            x = self._channel_x[c] + gaps[c] + symbol.align * (widths[c] - symbol.width) + symbol.width / 2
            keys: list[Key] = [*Level, *symbol.inputs, *symbol.outputs]
            self._spots.append(Spot(x, {key: ROW * self.rows[item, key] for key in keys}))
        self._wires = [wire for source in grid.forks for wire in self._route(source)]

    def untidiness(self) -> float:
        """Crossings, corners and height, weighed as a length of wire."""
        stretches = {(wire.source, a, b) for wire in self._wires for a, b in pairwise(wire.points)}
        rises = [abs(a[1] - b[1]) for _, a, b in stretches if a[0] == b[0]]
        crossings = self._order.cost
        height = ROW * max(self.rows.values(), default=0)
        return CROSSING * crossings + 2 * CORNER * len(rises) + sum(rises) / 2 + 2 * height + self.width

    def picture(self) -> Picture:
        marks = [
            m
            for symbol, spot in zip(self._grid.symbols, self._spots, strict=True)
            for m in symbol.marks(spot)
        ]
        return Picture([*marks, *self._wires, *self._loose_ends()])

    def _find_taps(self) -> Iterator[tuple[End, End]]:
        """The upper and lower inputs of sums that a lane of their own signal can reach without a bend."""
        grid = self._grid
        for column, forks in zip(self._order.columns, grid.channels, strict=False):
            for end, lane in ((end, fork.right[-1]) for fork in forks for end in fork.right):
                if isinstance(circle := grid.symbol(end.item), Circle):
                    side = self.rows[end] - self.rows[end.item, circle.outputs[0]]
                    beyond = column[column.index(end.item) :: 1 if side > 0 else -1][1:]
                    if side and lane.item in takewhile(lambda item: not grid.symbol(item), beyond):
                        yield end, lane

    def _without_taps(self, fork: Fork) -> Fork:
        return replace(fork, right=[end for end in fork.right if end not in self._taps])

    def _route(self, source: End) -> Iterator[Wire]:
        symbols = self._grid.symbols
        ways = {source: self._approach(source)}
        for c, whole in self._grid.forks[source]:
            fork = self._forks[whole]
            for end in fork.exits:
                corners = self._channels[c].corners(fork, end)
                ways[end] = ways[fork.entry] + [
                    (self._channel_x[c] + BEFORE_TRACKS + TRACK * track, ROW * row) for track, row in corners
                ]
            for end in (end for end in whole.exits if end.port):
                approach, target = self._approach(end), symbols[end.item]
                if lane := self._taps.get(end):
                    approach[0] = approach[0][0], ROW * self.rows[lane]
                points = _straightened(ways[lane or end] + approach)
                start = symbols[source.item].port_address(source.port)
                yield Wire(points, start, target.port_address(end.port), target.arrows)

    def _approach(self, end: End) -> list[Point]:
        return self._grid.symbols[end.item].approach(end.port, self._spots[end.item])

    def _loose_ends(self) -> Iterator[Mark]:
        """A ring on a stub for each input that has no wire."""
        wired = {end for fork in self._forks for end in fork.right + fork.left}
        for item, symbol in enumerate(self._grid.symbols):
            for port in (port for port in symbol.inputs if End(item, port) not in wired):
                *bend, edge = self._approach(End(item, port))
                x, y = edge
                if bend:
                    y += STUB if bend[0][1] > y else -STUB
                else:
                    x -= STUB
                yield Stroke((edge, (x, y)))
                yield Outline(((x - 2, y - 2), (x + 2, y + 2)), "loose", symbol.port_address(port))


def _straightened(points: list[Point]) -> tuple[Point, ...]:
    """The same way, with only its ends and true corners."""
    kept = points[:1]
    for point in points[1:]:
        if len(kept) > 1 and any(kept[-2][axis] == kept[-1][axis] == point[axis] for axis in (0, 1)):
            kept.pop()
        if point != kept[-1]:
            kept.append(point)
    return tuple(kept)
