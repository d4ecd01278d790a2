"""The row of every port and lane, chosen so that wires are short and as many as possible are straight."""

import math
from collections.abc import Hashable
from itertools import pairwise

from ..picture import ROW
from ..symbols import Level, Tag
from .columns import End, Grid
from .differences import Differences
from .ordering import Order

CLEARANCE = 8  # points between a symbol and whatever is above or below it
ROUNDS = 3
TURNING_BACK = 0.2  # the weight of a wire that cannot be straight, because it leaves on the side it came from
BRANCH_TO_TAG = 0.4  # a branch to an output of the diagram gives way to the main path
HEIGHT = 0.3  # the weight of the whole picture's height


def assign_rows(grid: Grid, order: Order) -> dict[Hashable, int]:
    """Rows by `End`, and by (item, level) for the symbols' levels."""
    rows: dict[Hashable, int] = {}
    for _ in range(ROUNDS):
        problem = _stacked(grid, order)
        for fork in (fork for forks in grid.channels for fork in forks):
            for end in fork.exits:
                if (end in fork.left) == (fork.entry in fork.left):
                    weight = TURNING_BACK
                else:  # each round pulls harder on the wires that are nearly straight
                    weight = 4 / max(1, abs(rows[end] - rows[fork.entry])) if rows else 1
                aside = len(fork.left + fork.right) > 2 and isinstance(grid.symbol(end.item), Tag)
                problem.attract(fork.entry, end, weight * (BRANCH_TO_TAG if aside else 1))
        rows = problem.solve()
    return rows


def _stacked(grid: Grid, order: Order) -> Differences:
    """The rules that keep each symbol in shape and each column in order."""
    problem = Differences()
    for item, symbol in enumerate(grid.symbols):
        for upper, lower, rows, exact in symbol.gaps(order.inputs[item], order.outputs[item]):
            (problem.fix if exact else problem.require)((item, upper), (item, lower), rows)
        problem.shorten((item, Level.TOP), (item, Level.BOTTOM), symbol.stiffness)
        for ports in (order.inputs[item], order.outputs[item]):
            if ports:  # ports that nothing pulls apart stay together, near the top
                problem.shorten((item, Level.TOP), (item, ports[-1]), 0.01)

    def level(item: int, which: Level) -> Hashable:
        return (item, which) if grid.symbol(item) else End(item)

    for column in filter(None, order.columns):
        problem.require("top", level(column[0], Level.TOP), 0)
        problem.require(level(column[-1], Level.BOTTOM), "bottom", 0)
        for first, second in pairwise(column):
            problem.require(
                level(first, Level.BOTTOM), level(second, Level.TOP), _rows_between(grid, first, second)
            )
    problem.require("top", "bottom", 0)
    problem.shorten("top", "bottom", HEIGHT)
    return problem


def _rows_between(grid: Grid, first: int, second: int) -> int:
    upper, lower = grid.symbol(first), grid.symbol(second)
    room = (upper.below if upper else 0) + (lower.above if lower else 0)
    slim = all(symbol is None or isinstance(symbol, Tag) for symbol in (upper, lower))
    return math.ceil((room + (1 if slim else CLEARANCE)) / ROW)
