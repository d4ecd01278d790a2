"""The numbers that can change without recompiling: parameters and initial states, by path."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from blocks import Parameter, ParameterError, State
from blocks.errors import listed, unknown_name
from blocks.formulas import Formula, Reference
from blocks.variables import Array, Kind, Variable, fit_shape

from ..tracing.trace import PortType
from .hierarchy import Hierarchy, Node


@dataclass(frozen=True)
class Slot:
    """Where a named variable lies in a flat array, with its type and declaration."""

    start: int
    type: PortType
    variable: Variable

    @cached_property
    def span(self) -> slice:
        """Its stretch of the array."""
        return slice(self.start, self.start + self.type.size)

    def read(self, array: Any) -> Any:
        """Its value, in its shape, from the last axis of an array."""
        return array[..., self.span].reshape((*array.shape[:-1], *self.type.shape))

    def convert(self, value: Any, name: str) -> Array:
        """A user's value as checked, flat numbers."""
        if self.type.kind == "real" and not self.type.shape and self.variable.plainly_holds(value):
            return np.array([value])
        numbers, _ = self.variable.convert(value, name, self.type.unit)
        if self.type.kind != "real":  # it may have come from a wire
            Variable(kind=cast(Kind, self.type.kind)).check(numbers, name)
        return fit_shape(numbers, self.type.shape, name).ravel()


def by_name(values: Any, what: str) -> Mapping[str, Any]:
    """An argument that gives values by name, or None for none."""
    if values is not None and not hasattr(values, "items"):
        raise ParameterError(f"{what} takes a dict of values by name, not {values!r}.")
    return {} if values is None else dict(values.items())


class Parameters:
    """The free values in `slots`, and those in `bound` that diagrams work out from them."""

    def __init__(self, hierarchy: Hierarchy, types: Mapping[str, PortType]) -> None:
        self.slots: dict[str, Slot] = {}
        self.bound: dict[str, tuple[Node, Formula]] = {}
        self.withdrawn: list[str] = []
        self._aliases: dict[str, str] = {}
        self._refusals: dict[str, str] = {}
        self._variables = hierarchy.variables
        defaults, size = [np.zeros(0)], 0
        for node in hierarchy.nodes:
            for name, variable in node.block.variables.items():
                key, value = node.key(name), node.block.settings.get(name)
                if isinstance(variable, Parameter) and variable.structural:
                    self._refusals[key] = "is structural. Give it to the block's constructor"
                elif isinstance(value, Formula):
                    if node.parent is None:
                        raise ParameterError(f"{node.label} uses a diagram's parameter. Run that diagram.")
                    self.bound[key] = node.parent, value
                elif value is not None:
                    self.slots[key] = Slot(size, types[key], variable)
                    defaults.append(fit_shape(value, types[key].shape, key).ravel())
                    size += types[key].size
                elif isinstance(variable, State):
                    self._aliases[key] = node.key(str(node.block.initial_parameter(name)))
        self.defaults: Array = np.concatenate(defaults)
        self._followers: dict[str, list[str]] = {}
        for key in self.bound:
            for source in self.sources(key):
                self._followers.setdefault(source, []).append(key)
        self._check_bound(self.defaults, self.slots)

    def withdraw(self, key: str) -> None:
        """Refuse to set an initial state that its block's equations work out."""
        self.withdrawn.append(key)
        self.slots.pop(key, None)
        self._aliases.pop(key, None)
        self._refusals[key] = "starts where its block's equations put it"

    def path_of(self, key: str) -> str:
        """The path of the slot that a user's path sets."""
        key = self._aliases.get(key, key)
        if key in self.bound:
            raise ParameterError(f"{key!r} is given by its diagram. Set {listed(self.sources(key))}.")
        if key in self._refusals:
            raise ParameterError(f"{key!r} cannot be set for a run: it {self._refusals[key]}.")
        if key not in self.slots:
            raise unknown_name("There is no parameter or initial state", key, self.slots)
        return key

    def sources(self, key: str) -> list[str]:
        """The slots on which a value depends."""
        if key not in self.bound:
            return [key]
        scope, formula = self.bound[key]
        found = (source for r in formula.references() for source in self.sources(scope.key(r.name)))
        return list(dict.fromkeys(found))

    def values(self, changes: Mapping[str, Any] | None = None, base: Array | None = None) -> Array:
        """The flat array of all slots: `base`, or else the defaults, with checked changes."""
        values = (self.defaults if base is None else base).copy()
        paths = {self.path_of(key): value for key, value in by_name(changes, "parameters").items()}
        for path, value in paths.items():
            values[self.slots[path].span] = self.slots[path].convert(value, path)
        self._check_bound(values, paths)
        return values

    def _check_bound(self, values: Array, paths: Collection[str]) -> None:
        """Check the values that follow any of the given slots."""
        followers = {key: path for path in paths for key in self._followers.get(path, ())}
        for key, path in followers.items():
            with np.errstate(all="ignore"):
                numbers = np.asarray(self.compute(key, lambda slot: slot.read(values)), dtype=float)
            self._variables[key][1].check(numbers, f"{key}, which follows {path},")

    def compute(self, key: str, read: Callable[[Slot], Any]) -> Any:
        """A free or bound value, from those of the slots."""
        if key not in self.bound:
            return read(self.slots[key])
        scope, formula = self.bound[key]

        def value_of(reference: Reference) -> Any:
            return self.compute(scope.key(reference.name), read)

        return formula.compute(value_of)
