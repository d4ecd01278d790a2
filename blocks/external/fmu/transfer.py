"""Moving values between a flat array of ports and an FMU."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import numpy as np

from ...variables import DTYPES, Array
from .archive import FmuVariable
from .instance import Instance, Stalled


class Group(NamedTuple):
    """The variables of one FMI type, which one call moves. The arrays have an item for each element."""

    type: str
    dtype: Any
    limits: tuple[float, float]  # of an integer type, which would wrap round beyond them
    variables: list[FmuVariable]
    references: list[int]
    positions: Any
    factors: Array
    offsets: Array


class Transfer:
    """Variables that lie end to end in an array, or `only` some of them."""

    def __init__(self, variables: Iterable[FmuVariable], only: Container[str] | None = None) -> None:
        by_type: dict[str, list[tuple[FmuVariable, int]]] = defaultdict(list)
        self.size = 0
        for variable in variables:
            if only is None or variable.name in only:
                by_type[variable.type].append((variable, self.size))
            self.size += variable.size
        self.groups = [_group(members) for members in by_type.values()]
        self.positions = np.concatenate([np.zeros(0, np.intp), *(group.positions for group in self.groups)])

    def write(self, instance: Instance, values: Array) -> None:
        """Set the FMU's variables from the array."""
        for group in self.groups:
            numbers = (values[group.positions] - group.offsets) / group.factors
            if group.limits[1] < math.inf:
                _check_range(group, numbers)
            instance.set(group.type, group.references, numbers.astype(group.dtype).tolist())

    def read(self, instance: Instance, values: Array) -> None:
        """Fill the array from the FMU's variables."""
        for group in self.groups:
            numbers = np.array(instance.get(group.type, group.references, len(group.positions)), group.dtype)
            values[group.positions] = numbers * group.factors + group.offsets


def _group(members: list[tuple[FmuVariable, int]]) -> Group:
    variables = [variable for variable, _ in members]
    sizes = [variable.size for variable in variables]
    return Group(
        variables[0].type,
        DTYPES[variables[0].kind],
        _limits(variables[0]),
        variables,
        [variable.reference for variable in variables],
        np.concatenate([start + np.arange(variable.size, dtype=np.int64) for variable, start in members]),
        np.repeat([float(variable.unit.factor) for variable in variables], sizes),
        np.repeat([float(variable.unit.offset) for variable in variables], sizes),
    )


def _limits(variable: FmuVariable) -> tuple[float, float]:
    if variable.kind != "integer":
        return -math.inf, math.inf
    limits = np.iinfo("int32" if variable.type == "Integer" else variable.type.lower())
    return max(limits.min, -(2**53)), min(limits.max, 2**53)


def _check_range(group: Group, numbers: Array) -> None:
    low, high = group.limits
    for i in np.flatnonzero((numbers < low) | (numbers > high)):
        name = [variable.name for variable in group.variables for _ in range(variable.size)][i]
        raise Stalled(f"its {group.type} {name!r} cannot be {numbers[i]:.0f}, only from {low} to {high}")
