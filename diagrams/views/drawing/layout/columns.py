"""Which column each symbol stands in, and the lanes that carry signals past columns.

Channel c is the gap on the left of column c. A signal crosses a column only in a lane, and turns only in a
channel, so it cannot meet a symbol. Feedback is no special case: its lane runs from right to left.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from ..symbols import Circle, Symbol, Tag
from .differences import Differences


class End(NamedTuple):
    """A port of the symbol numbered `item`, or the lane numbered `item` if `port` is empty."""

    item: int
    port: str = ""


Signals = dict[End, list[End]]  # each source's targets


@dataclass(frozen=True, eq=False)
class Fork:
    """One signal in one channel: where it comes in, and everything that it touches on each side."""

    source: End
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
        home = column[source.item] + 1
        stops = sorted({home, *(column[target.item] for target in targets)})
        lanes: dict[int, End] = {}
        for first, last in pairwise([stops[0], *(stop for stop in stops[1:] if stop >= home)]):
            lanes |= dict.fromkeys(range(first, last), End(len(self.spans)))
            if last <= home:
                self.returns.add(len(self.spans))
            self.spans.append(range(first, last))
        self.forks[source] = []
        for c in sorted(range(stops[0], stops[-1] + 1), key=lambda c: abs(c - home)):
            left = [source] * (c == home) + ([lanes[c - 1]] if c - 1 in lanes else [])
            right = [t for t in targets if column[t.item] == c] + ([lanes[c]] if c in lanes else [])
            fork = Fork(source, left[0] if c >= home else right[-1], left, right)
            self.channels[c].append(fork)
            self.forks[source].append((c, fork))


def _assign_columns(symbols: list[Symbol], signals: Signals) -> list[int]:
    """Columns that keep all but feedback flowing to the right, with the least length of wire."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(symbols)))
    graph.add_edges_from((source.item, t.item) for source, targets in signals.items() for t in targets)
    feedback = set(_feedback(graph, symbols))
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
            problem.require(target.item, ("to", source), 0)
            problem.require(("from", source), target.item, 0)
    problem.require("first", "last", 1)
    problem.shorten("first", "last", 2)
    solution = problem.solve()
    used = sorted({solution[item] for item in graph})
    column = [used.index(solution[item]) for item in graph]
    for item, symbol in enumerate(symbols):
        if isinstance(symbol, Circle):
            ahead = [
                t.port
                for s, ts in signals.items()
                for t in ts
                if t.item == item and column[s.item] < column[item]
            ]
            symbol.main = min(ahead, default=symbol.main)
    return column


def _feedback(graph: nx.DiGraph, symbols: list[Symbol]) -> Iterator[tuple[int, int]]:
    """Edges that open every loop. A loop starts where it is fed from outside, at the first block added."""
    yield from nx.selfloop_edges(graph)
    loops = list(nx.strongly_connected_components(graph))
    while loops:
        loop = loops.pop()
        if len(loop) > 1:
            fed = [item for item in loop if not loop.issuperset(graph.predecessors(item))]
            start = min(fed or loop, key=lambda item: (not _compares(symbols[item]), item))
            yield from ((item, start) for item in graph.predecessors(start) if item in loop)
            loops += nx.strongly_connected_components(graph.subgraph(loop - {start}).copy())


def _compares(symbol: Symbol) -> bool:
    return isinstance(symbol, Circle) and "-" in symbol.signs.values()
