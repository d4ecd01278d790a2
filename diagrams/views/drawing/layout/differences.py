"""The one kind of optimisation that both columns and rows need."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array


class Differences:
    """Whole numbers with the least weighted sum of differences, given lower bounds on differences.

    The constraint matrix is totally unimodular, so the simplex method finds whole numbers by itself.
    """

    def __init__(self) -> None:
        self._index: dict[Hashable, int] = defaultdict(lambda: len(self._index))
        self._least: dict[tuple[int, int], int] = {}
        self._costs: dict[int, float] = defaultdict(float)

    def require(self, low: Hashable, high: Hashable, least: int) -> None:
        """Keep high − low at `least` or more."""
        pair = self._index[low], self._index[high]
        self._least[pair] = max(least, self._least.get(pair, least))

    def fix(self, low: Hashable, high: Hashable, difference: int) -> None:
        """Keep high − low at exactly `difference`."""
        self.require(low, high, difference)
        self.require(high, low, -difference)

    def shorten(self, low: Hashable, high: Hashable, weight: float) -> None:
        """Add weight·(high − low) to the cost."""
        self._costs[self._index[high]] += weight
        self._costs[self._index[low]] -= weight

    def attract(self, a: Hashable, b: Hashable, weight: float) -> None:
        """Add weight·|a − b| to the cost."""
        for end in (a, b):
            self.require(end, ("greater", a, b), 0)
            self.shorten(end, ("greater", a, b), weight)

    def solve(self) -> dict[Hashable, int]:
        """The best values, of which the least is zero."""
        count = len(self._least)
        if not count:
            return {}
        entries = np.tile([1.0, -1.0], count), (np.repeat(np.arange(count), 2), np.ravel(list(self._least)))
        values = linprog(
            [self._costs[i] for i in range(len(self._index))],
            A_ub=coo_array(entries, shape=(count, len(self._index))),
            b_ub=[-least for least in self._least.values()],
            method="highs-ds",
        ).x
        return dict(zip(self._index, np.rint(values - values.min()).astype(int).tolist(), strict=True))
