"""Parameters by path, as the one flat vector that an optimiser works on."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from blocks import ParameterError
from blocks.variables import Array

from ..lowering.system import System
from ..sweeps.cases import Cases
from ..sweeps.columns import slot_of
from .rewiring import indices


class Unknowns:
    """`slots` says where each lies in the vector, and `places` where the vector lies among all parameters."""

    def __init__(self, system: System, paths: Iterable[str]) -> None:
        found = {path: slot_of(system, path) for path in paths}
        if not found:
            raise ParameterError("There is nothing to choose. Name at least one parameter by its path.")
        self.places = indices(found.values())
        sizes = [slot.type.size for slot in found.values()]
        self.slots = {
            path: replace(slot, start=sum(sizes[:i])) for i, (path, slot) in enumerate(found.items())
        }
        self.is_whole = np.repeat([slot.type.kind != "real" for slot in found.values()], sizes)

    def cases(self, vectors: Array) -> Cases:
        """A run for each row."""
        return Cases({path: slot.read(vectors) for path, slot in self.slots.items()})

    def named(self, vector: Any) -> dict[str, Any]:
        """The elements of one vector, by path, as plain numbers or arrays."""
        parts = {path: slot.read(vector) for path, slot in self.slots.items()}
        return {path: part if part.ndim else part.item() for path, part in parts.items()}
