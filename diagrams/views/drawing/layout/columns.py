"""Which column each symbol stands in, and the lanes that carry signals past columns.

Channel c is the gap on the left of column c. A signal crosses a column only in a lane, and turns only in a
channel, so it cannot meet a symbol. Feedback is no special case: its lane runs from right to left.
"""

from bisect import insort
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from ..symbols import Circle, Symbol, Tag
from .differences import Differences
from .feedback import find_feedback, mirror_feedback_blocks


class End(NamedTuple):
    """A port of the symbol numbered `item`, or the lane numbered `item` if `port` is empty."""

    item: int
    port: str = ""


Signals = dict[End, list[End]]  # each source's targets


@dataclass(frozen=True, eq=False)
class Fork:
    """One signal in one channel: where it comes in, and everything that it touches on each side."""

    entry: End
    left: list[End]
    right: list[End]

    @property
    def exits(self) -> list[End]:
        return [end for end in self.left + self.right if end != self.entry]


class Grid:
    """Symbols and lanes, numbered in that order, with the columns that each takes up."""

    def __init__(self, symbols: list[Symbol], signals: Signals) -> None:
        self.symbols = symbols
        column = _assign_columns(symbols, signals)
        self.spans = [range(c, c + 1) for c in column]
        self.returns: set[int] = set()  # the lanes that run from right to left
        self.channels: list[list[Fork]] = [[] for _ in range(max(column, default=0) + 2)]
        self.forks: dict[End, list[tuple[int, Fork]]] = {}  # by source, from the source outward
        for source, targets in signals.items():
            self._add_signal(source, targets, column)
        self.columns: list[list[int]] = [[] for _ in self.channels[1:]]
        for item, span in enumerate(self.spans):
            for c in span:
                self.columns[c].append(item)

    def symbol(self, item: int) -> Symbol | None:
        """The symbol of that number, or None for a lane."""
        return self.symbols[item] if item < len(self.symbols) else None

    def _add_signal(self, source: End, targets: list[End], column: list[int]) -> None:
        ends: dict[int, tuple[list[End], list[End]]] = defaultdict(lambda: ([], []))  # by channel and side
        for end in (source, *targets):
            on_left = self.symbols[end.item].on_left(end.port)
            ends[column[end.item] + (not on_left)][on_left].append(end)
        home, stops = next(iter(ends)), sorted(ends)
        for first, last in pairwise([stops[0], *(stop for stop in stops[1:] if stop >= home)]):
            lane = len(self.spans)
            self.spans.append(range(first, last))
            if last <= home:
                self.returns.add(lane)
            for c in self.spans[lane]:
                ends[c][1].append(End(lane))
                ends[c + 1][0].append(End(lane))
        self.forks[source] = []
        for c in sorted(ends, key=lambda c: abs(c - home)):
            left, right = ends[c]
            fork = Fork(source if c == home else left[-1] if c > home else right[-1], left, right)
            self.channels[c].append(fork)
            self.forks[source].append((c, fork))


def _assign_columns(symbols: list[Symbol], signals: Signals) -> list[int]:
    """Columns that keep all but feedback flowing to the right, with the least length of wire."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(symbols)))
    graph.add_edges_from((source.item, t.item) for source, targets in signals.items() for t in targets)
    feedback = set(find_feedback(graph, symbols))
    feedback |= set(mirror_feedback_blocks(graph, symbols, feedback))
    problem = Differences()
    for item, symbol in enumerate(symbols):
        if isinstance(symbol, Tag) and symbol.framed:
            problem.fix("first" if symbol.outputs else "last", item, 0)
        else:
            problem.require("first", item, 1)
            problem.require(item, "last", 1)
        problem.shorten("first", item, 0.001)
    for source, targets in signals.items():
        problem.require(source.item, ("to", source), 1)
        problem.require(("from", source), source.item, -1)
        problem.shorten(("from", source), ("to", source), 1)
        for target in targets:
            if (source.item, target.item) not in feedback:
                problem.require(source.item, target.item, 1)
                problem.shorten(source.item, target.item, 0.01)
                if isinstance(circle := symbols[target.item], Circle):
                    insort(circle.forward, target.port)
            elif symbols[source.item].mirrored or symbols[target.item].mirrored:
                problem.require(target.item, source.item, int(symbols[source.item].mirrored))
            problem.require(target.item, ("to", source), 0)
            problem.require(("from", source), target.item, 0)
    problem.require("first", "last", 1)
    problem.shorten("first", "last", 2)
    solution = problem.solve()
    used = sorted({solution[item] for item in graph})
    return [used.index(solution[item]) for item in graph]
