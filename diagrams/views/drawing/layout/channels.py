"""The vertical stretches of wire between two columns, each on a track where it meets no other."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import count

import networkx as nx
import numpy as np

from .columns import End, Fork


@dataclass(eq=False)
class _Trunk:
    """A vertical stretch, with the rows where wires leave it to the left and to the right."""

    left: list[float]
    right: list[float]
    track: int = 0


class Channel:
    """Gives each signal that changes row a trunk, or two and a jog if it must swap rows with another."""

    def __init__(self, forks: list[Fork], rows: Mapping[Hashable, int]) -> None:
        self._rows = rows
        self._trunks: dict[Fork, list[_Trunk]] = {}
        for fork in forks:
            trunk = _Trunk([rows[end] for end in fork.left], [rows[end] for end in fork.right])
            if len({*trunk.left, *trunk.right}) > 1:
                self._trunks[fork] = [trunk]
        self._split_cycles()
        trunks = [trunk for trunks in self._trunks.values() for trunk in trunks]
        if trunks:
            _assign_tracks(trunks)
        self.tracks = max((trunk.track + 1 for trunk in trunks), default=0)

    def corners(self, fork: Fork, end: End) -> list[tuple[int, float]]:
        """The track and row of each corner on the way from a fork's entry to one of its exits."""
        start, stop = self._rows[fork.entry], self._rows[end]
        if fork not in self._trunks:
            return []
        first, last = (self._trunks[fork][0 if e in fork.left else -1] for e in (fork.entry, end))
        if first is last:
            return [(first.track, start), (first.track, stop)]
        (jog,) = self._trunks[fork][0].right
        return [(first.track, start), (first.track, jog), (last.track, jog), (last.track, stop)]

    def _split_cycles(self) -> None:
        """A trunk fed along a row must be left of one that leaves along that row. Break circles of that rule."""
        leaving = {row: fork for fork, (trunk,) in self._trunks.items() for row in trunk.right}
        rule = nx.DiGraph()
        for fork, (trunk,) in self._trunks.items():
            rule.add_edges_from(
                (fork, leaving[row]) for row in trunk.left if leaving.get(row, fork) is not fork
            )
        jogs: set[float] = set()
        while not nx.is_directed_acyclic_graph(rule):
            fork = nx.find_cycle(rule)[0][0]
            rule.remove_node(fork)
            (trunk,) = self._trunks[fork]
            middle = (trunk.left[0] + trunk.right[0]) // 2 + 0.5
            jog = next(row for i in count() for row in (middle + i, middle - i) if row not in jogs)
            jogs.add(jog)
            self._trunks[fork] = [_Trunk(trunk.left, [jog]), _Trunk([jog], trunk.right)]


def _assign_tracks(trunks: list[_Trunk]) -> None:
    """Put the trunks in the order from the left that crosses least, and pack them onto tracks."""
    low = np.array([min(trunk.left + trunk.right) for trunk in trunks])
    high = np.array([max(trunk.left + trunk.right) for trunk in trunks])

    def through(rows: list[float]) -> np.ndarray:
        leaving = np.reshape(rows, (-1, 1))
        return np.asarray(np.sum((low < leaving) & (leaving < high), axis=0))

    # cost[a, b] is the number of crossings if a is left of b.
    cost = np.array([through(t.right) for t in trunks]) + np.array([through(t.left) for t in trunks]).T
    follows = np.zeros(cost.shape, dtype=bool)  # follows[a, b]: b must be right of a
    feeding = {row: a for a, trunk in enumerate(trunks) for row in trunk.left}
    for b, trunk in enumerate(trunks):
        for row in trunk.right:
            if feeding.get(row, b) != b:
                a = feeding[row]
                follows[(b, a) if row % 1 else (a, b)] = True  # a jog joins its two trunks
    regret = np.maximum(cost - cost.T, 0)
    regrets, blockers = regret.sum(axis=1), follows.sum(axis=0)
    waiting, tracks = np.ones(len(trunks), dtype=bool), np.full(len(trunks), -1)
    for _ in trunks:
        a = int(np.argmin(np.where(waiting & (blockers == 0), regrets, np.inf)))
        waiting[a] = False
        regrets, blockers = regrets - regret[:, a], blockers - follows[a]
        trunks[a].track = tracks[a] = int(tracks[(low <= high[a]) & (low[a] <= high)].max()) + 1
