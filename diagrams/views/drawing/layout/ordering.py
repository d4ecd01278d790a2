"""The order from top to bottom of symbols, lanes and ports, annealed for few crossings.

Every symbol and lane has one height that holds in all of its columns, so lanes never have to bend.
"""

import math
import random
from dataclasses import dataclass

from .columns import Grid
from .tangles import Column, Tangle

MOVES_PER_ITEM = 100


@dataclass(frozen=True)
class Order:
    """Each column's items and each symbol's ports, from the top."""

    columns: list[Column]
    inputs: list[list[str]]
    outputs: list[list[str]]
    cost: float


class Annealer:
    """Finds good orders for a grid. The same seed gives the same order."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._channels = [Tangle(grid, forks) for forks in grid.channels]
        self._links: list[list[int]] = [[] for _ in grid.spans]
        for fork in (fork for forks in grid.channels for fork in forks):
            for end in fork.exits:
                self._links[end.item].append(fork.entry.item)
                self._links[fork.entry.item].append(end.item)

    def order(self, seed: int, effort: int) -> Order:
        """The best order met within `effort`, which counts the items looked at."""
        grid, chance = self._grid, random.Random(seed)
        heights = self._first_heights(chance if seed else None)
        # An empty column at each end gives every channel two sides.
        columns = [(), *(tuple(sorted(items, key=heights.__getitem__)) for items in grid.columns), ()]
        costs = [channel.cost(*columns[c : c + 2]) for c, channel in enumerate(self._channels)]
        best, lowest = columns, sum(costs)
        moves, spent = MOVES_PER_ITEM * len(heights), 0
        for move in range(moves):
            progress = max(move / moves, spent / effort)
            if progress >= 1 or lowest == 0:
                break
            trial_heights, trial, trial_costs = heights.copy(), columns.copy(), costs.copy()
            moved = self._move(trial_heights, chance)
            touched = {c for item in moved for c in grid.spans[item]}
            for c in touched:
                trial[c + 1] = tuple(sorted(columns[c + 1], key=trial_heights.__getitem__))
                spent += len(trial[c + 1])
            for c in {c + side for c in touched if trial[c + 1] != columns[c + 1] for side in (0, 1)}:
                trial_costs[c] = self._channels[c].cost(trial[c], trial[c + 1])
                spent += self._channels[c].size
            warmth = min(1.0, effort / moves / 40) * (1 - progress) ** 2 + 0.01
            if sum(trial_costs) - sum(costs) <= -warmth * math.log(1 - chance.random()):
                heights, columns, costs = trial_heights, trial, trial_costs
                if sum(costs) < lowest - 1e-9:
                    best, lowest = columns, sum(costs)
        return self._with_ports(best, lowest)

    def _first_heights(self, chance: random.Random | None) -> list[float]:
        """Symbols as they were added, or at random, then each drawn toward its neighbours; feedback last."""
        grid, items = self._grid, range(len(self._links))
        heights = [chance.random() if chance else item / len(items) for item in items]
        ahead = [[other for other in self._links[item] if other not in grid.returns] for item in items]
        sweep = sorted(items, key=lambda item: grid.spans[item].start)
        for direction in (1, -1, 1):
            for item in sweep[::direction]:
                start = grid.spans[item].start
                known = [heights[o] for o in ahead[item] if direction * (start - grid.spans[o].start) > 0]
                if known:
                    heights[item] = sum(known) / len(known) + 1e-4 * item / len(items)
        for item in grid.returns:
            heights[item] = 2 + len(grid.spans[item]) + heights[item]
        for rank, item in enumerate(sorted(items, key=heights.__getitem__)):
            heights[item] = rank
        return heights

    def _move(self, heights: list[float], chance: random.Random) -> list[int]:
        """Put one item beside another, sometimes with its neighbours in tow. Returns those that moved."""
        item = chance.randrange(len(heights))
        links = self._links[item]
        nearby = (
            links
            if links and chance.random() < 0.3
            else self._grid.columns[chance.choice(self._grid.spans[item])]
        )
        heights[item] = heights[chance.choice(nearby)] + chance.gauss(0, chance.choice((1, 1e-6)))
        most_links = chance.choice((0, 1, 2))
        followers = [other for other in links if len(self._links[other]) <= most_links]
        for other in followers:
            heights[other] = heights[item] + 1e-3 * heights[other]
        return [item, *followers]

    def _with_ports(self, columns: list[Column], cost: float) -> Order:
        symbols = self._grid.symbols
        inputs, outputs = [s.inputs for s in symbols], [s.outputs for s in symbols]
        for c, channel in enumerate(self._channels):
            for side, ports in zip(channel.arrange(*columns[c : c + 2]), (outputs, inputs), strict=True):
                wired: dict[int, list[str]] = {}
                for end, _ in side:
                    wired.setdefault(end.item, []).append(end.port)
                for item, names in wired.items():
                    if len(ports[item] if item < len(symbols) else ()) > 1 and symbols[item].reorders:
                        ports[item] = names + [name for name in ports[item] if name not in names]
        return Order(columns[1:-1], inputs, outputs, cost)
