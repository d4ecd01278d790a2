"""What a run recorded."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from blocks.errors import unknown_name
from blocks.variables import DTYPES, Array

from ..lowering.parameters import Slot


class Statistics(NamedTuple):
    """The solver's steps: those it took, those it rejected, and those of the stiff method."""

    steps: int
    rejected: int
    stiff_steps: int


class Result(Mapping[str, Any]):
    """NumPy arrays by path, with time as their first axis."""

    def __init__(self, time: Array, values: Array, columns: dict[str, Slot], statistics: Statistics) -> None:
        self.time = time
        self.statistics = statistics
        self._values, self._columns = values, columns

    @property
    def units(self) -> dict[str, str | None]:
        """Each signal's unit, or None where it is unknown."""
        return {name: slot.type.unit for name, slot in self._columns.items()}

    def __getitem__(self, name: str) -> Any:
        if name not in self._columns:
            raise unknown_name("Nothing was recorded under", name, self._columns)
        slot = self._columns[name]
        return slot.read(self._values).astype(DTYPES[slot.type.kind], copy=False)

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Result of {len(self)} signals at {len(self.time)} times>"
