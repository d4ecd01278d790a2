"""How tangled the wires of a channel are, given the order of the columns on its two sides."""

from bisect import bisect

from ..symbols import Circle
from .columns import End, Fork, Grid

# What else a reader minds, in crossings.
RETURN_ABOVE_SYMBOL = 0.1
PORTS_SWAPPED = 0.15
FEEDBACK_FROM_LEFT = 0.9  # into a sum

Column = tuple[int, ...]
Touch = tuple[End, int]  # an end, and the number of its fork


class Tangle:
    """Counts crossings between two columns, whose ends lie on a ring: down the left, then up the right."""

    def __init__(self, grid: Grid, forks: list[Fork]) -> None:
        self._grid = grid
        self._ends = [len(fork.left) + len(fork.right) for fork in forks]
        self.size = sum(self._ends)
        self._costs: dict[tuple[Column, Column], float] = {}
        self._touches: tuple[dict[int, list[Touch]], ...] = ({}, {})
        self._places: list[list[tuple[int, int, float]]] = [[] for _ in forks]  # side, item, how far down it
        self._declared: dict[End, int] = {}
        for number, fork in enumerate(forks):
            for side, ends in enumerate((fork.left, fork.right)):
                for end in ends:
                    if symbol := grid.symbol(end.item):
                        self._declared[end] = (
                            symbol.inputs if side != symbol.mirrored else symbol.outputs
                        ).index(end.port)
                    self._touches[side].setdefault(end.item, []).append((end, number))
                    self._places[number].append((side, end.item, self._depth(end, side)))

    def arrange(self, left: Column, right: Column) -> tuple[list[Touch], list[Touch]]:
        """The ends on each side from the top, with each symbol's ports facing what they are wired to."""
        size = len(left) + len(right)
        ring = {item: i for i, item in enumerate(left)}, {item: size - 1 - i for i, item in enumerate(right)}

        def bearing(touch: Touch, side: int) -> float:
            end, number = touch
            if not self._grid.symbols[end.item].reorders:
                return self._depth(end, side)
            here = ring[side][end.item]
            others = [
                (ring[s][item] + (-depth if s else depth) - here) % size
                for s, item, depth in self._places[number]
                if (s, item) != (side, end.item)
            ]
            return (1 if side else -1) * sum(others) / len(others)

        sides: tuple[list[Touch], list[Touch]] = [], []
        for side, column in enumerate((left, right)):
            for item in column:
                touches = self._touches[side].get(item, [])
                sides[side].extend(
                    sorted(touches, key=lambda t: bearing(t, side)) if touches[1:] else touches
                )
        return sides

    def cost(self, left: Column, right: Column) -> float:
        if (left, right) not in self._costs:
            down, up = self.arrange(left, right)
            self._costs[left, right] = (
                self._crossings(down + up[::-1])
                + RETURN_ABOVE_SYMBOL * self._raised(right)
                + PORTS_SWAPPED * (self._swaps(down) + self._swaps(up))
                + FEEDBACK_FROM_LEFT * self._misled_sums(up)
            )
        return self._costs[left, right]

    def _crossings(self, ring: list[Touch]) -> int:
        remaining, crossings, previous = self._ends.copy(), 0, -1
        begun: list[int] = []
        for _, number in ring:
            if remaining[number] == self._ends[number]:
                begun.append(number)
            elif number != previous:  # it reaches back across every signal begun since, and not yet ended
                crossings += len(begun) - 1 - begun.index(number)
            remaining[number] -= 1
            if not remaining[number]:
                begun.remove(number)
            previous = number
        return crossings

    def _swaps(self, side: list[Touch]) -> int:
        """How many pairs of one symbol's ports are not in the order of their declaration."""
        swaps, item = 0, -1
        for end, _ in side:
            if end.item != item:
                item, above = end.item, list[int]()
            if end.port:
                place = bisect(above, self._declared[end])
                swaps += len(above) - place
                above.insert(place, self._declared[end])
        return swaps

    def _misled_sums(self, side: list[Touch]) -> int:
        """How many sums of three would have feedback as the middle input, which is the one on the left."""
        return sum(
            isinstance(circle := self._grid.symbol(middle.item), Circle) and middle.port not in circle.forward
            for (upper, _), (middle, _), (lower, _) in zip(side, side[1:], side[2:], strict=False)
            if upper.item == lower.item
        )

    def _raised(self, column: Column) -> int:
        count = returns = 0
        for item in column:
            returns += item in self._grid.returns
            count += returns * (item < len(self._grid.symbols))
        return count

    def _depth(self, end: End, side: int) -> float:
        """How far down its symbol a port is held, as a fraction. Zero if it is free to move."""
        symbol = self._grid.symbol(end.item)
        if symbol is None or symbol.reorders:
            return 0
        return self._declared[end] / len(symbol.inputs if side else symbol.outputs) / 2
