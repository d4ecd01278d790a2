"""Tables of what changes from run to run: lists, grids and random samples."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from blocks import Parameter, ParameterError
from blocks.errors import listed
from blocks.variables import Array

MOST_RUNS = 10**8
SEED = Parameter(kind="integer", at_least=0, below=2**53)
_COUNT = Parameter(shape=(), kind="integer", at_least=1, at_most=MOST_RUNS)
_LIMIT = Parameter(above=-math.inf, below=math.inf)


class Cases(dict[str, Any]):
    """Columns of equal length, by path. Each row is a run, and `grid` keeps the rows whole."""

    @property
    def count(self) -> int:
        """The number of rows. A table of no columns has one, which changes nothing."""
        return len(next(iter(self.values()))) if self else 1


def as_cases(table: Any) -> Cases:
    """The cases in a mapping of columns, a DataFrame, or a list with a mapping for each run."""
    if isinstance(table, list | tuple) and table and all(isinstance(row, Mapping) for row in table):
        if odd := {path for row in table for path in row.keys() ^ table[0].keys()}:
            raise ParameterError(
                f"Every case must set the same paths, but only some set {listed(sorted(odd))}."
            )
        table = {path: [row[path] for row in table] for path in table[0]}
    if not hasattr(table, "items"):
        raise ParameterError(f"Give the values to sweep by path, such as {{'lag.T': [1, 2]}}, not {table!r}.")
    cases = Cases({path: _column(path, values) for path, values in table.items()})
    if len({len(column) for column in cases.values()}) > 1:
        lengths = ", ".join(f"{path!r} has {len(column)}" for path, column in cases.items())
        raise ParameterError(
            f"The lists are zipped, so they must be equally long, but {lengths}. For every combination use grid()."
        )
    return cases


def grid(*tables: Any, **axes: Any) -> Cases:
    """Every combination, with the last axis changing fastest.

    Each key of a dict, and each keyword, is an axis. The rows of a DataFrame, of a list of dicts or
    of `random_samples` stay whole, and make one axis.
    """
    factors: list[Cases] = []
    for table in (*tables, axes):
        if isinstance(table, Mapping) and not isinstance(table, Cases):
            factors += (as_cases({path: values}) for path, values in table.items())
        else:
            factors.append(as_cases(table))
    counts = [factor.count for factor in factors]
    total = whole_count(math.prod(counts), "The number of runs in a grid")
    crossed = Cases()
    for i, factor in enumerate(factors):
        rows = np.arange(total) // math.prod(counts[i + 1 :]) % counts[i]
        for path, column in factor.items():
            if path in crossed:
                raise ParameterError(f"{path!r} is on two axes of the grid. Give it once.")
            crossed[path] = column[rows]
    return crossed


def random_samples(count: int, ranges: Mapping[str, Any], seed: int = 0) -> Cases:
    """`count` independent draws for each path: uniform in `(low, high)`, or from a SciPy distribution.

    A path's draws depend only on its name and `seed`, so adding a path leaves the others as they were.
    """
    count = whole_count(count, "count")
    entropy = int(SEED.convert(seed, "seed")[0])
    cases = Cases()
    for path, source in ranges.items():
        generator = np.random.default_rng([entropy, *path.encode()])
        if hasattr(source, "rvs"):
            cases[path] = np.atleast_1d(source.rvs(size=count, random_state=generator))
            continue
        low, high, unit = read_range(source, path)
        cases[path] = generator.uniform(low, high, (count, *low.shape))
        if unit:
            import pint

            cases[path] = pint.Quantity(cases[path], unit)
    return cases


def read_range(limits: Any, path: str, unit: str | None = None) -> tuple[Array, Array, str | None]:
    """The ends of `(low, high)` in one shape, and their unit: `unit`, or else SI if they name one."""
    if not isinstance(limits, tuple | list) or len(limits) != 2:
        raise ParameterError(f"The range of {path!r} must be a pair (low, high), not {limits!r}.")
    low, unit = _LIMIT.convert(limits[0], f"The range of {path}", unit)
    high, unit = _LIMIT.convert(limits[1], f"The range of {path}", unit)
    if (low.ndim and high.ndim and low.shape != high.shape) or np.any(low > high):
        raise ParameterError(f"The range of {path!r} must be (low, high), of one shape, not {limits!r}.")
    low, high = np.broadcast_arrays(low, high)
    return low, high, unit


def whole_count(value: Any, name: str) -> int:
    """A checked count of at least one."""
    return int(_COUNT.convert(value, name)[0])


def _column(path: str, values: Any) -> Any:
    """Values that an array of rows can index: numbers, a pint quantity, or objects such as '10 deg'."""
    if (
        isinstance(values, str | Mapping)
        or not isinstance(values, Iterable)
        or getattr(values, "ndim", 1) == 0
    ):
        raise ParameterError(
            f"{path!r} needs a list with a value for each run, not {values!r}. "
            "A value that every run shares goes in parameters=."
        )
    if isinstance(values, range):
        whole_count(len(values), f"The number of values of {path!r}")
        return np.arange(values.start, values.stop, values.step)
    column: Any
    if hasattr(values, "magnitude"):
        column = values
    elif hasattr(values, "dtype"):
        column = np.asarray(values)
    else:
        values = list(values)
        plain = all(isinstance(value, int | float) for value in values)
        column = np.array(values) if plain else np.fromiter(values, dtype=object)
    if not len(column):
        raise ParameterError(f"{path!r} has no values to sweep.")
    return column
