"""What a sweep gives back."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from blocks.errors import unknown_name
from blocks.variables import DTYPES, Array, Shape

from ..lowering.parameters import Slot
from .job import Outcome


class Runs(Mapping[str, Any]):
    """Recorded signals, of shape (runs, times, ...), and metrics, of shape (runs, ...), by name.

    `cases` has the swept values, `end_time` when each run ended, and `failures` the `time` and `reason`
    of each run that failed, by its number. Samples after a run's end, and a failed run's metrics, are NaN.
    """

    def __init__(
        self,
        time: Array,
        columns: dict[str, Slot],
        metrics: Iterable[str],
        cases: dict[str, Any],
        outcome: Outcome,
    ) -> None:
        self.time, self.cases, self.end_time = time, cases, outcome.end_time
        self.count = len(outcome.end_time)
        self.metrics = {name: outcome.metrics.get(name, np.full(self.count, np.nan)) for name in metrics}
        self.failures = dict(sorted(outcome.failures.items()))
        self._samples, self._columns = outcome.samples, columns

    @property
    def failed(self) -> Any:
        """Whether each run failed."""
        failed = np.zeros(self.count, dtype=bool)
        failed[list(self.failures)] = True
        return failed

    @property
    def units(self) -> dict[str, str | None]:
        """Each recorded signal's unit, or None where it is unknown."""
        return {name: slot.type.unit for name, slot in self._columns.items()}

    def case(self, run: int) -> dict[str, Any]:
        """The swept `parameters` and `seed` of one run, as keywords for `simulate`."""
        values = {path: column[run].tolist() for path, column in self.cases.items()}
        seed = {"seed": values.pop("seed")} if "seed" in values else {}
        return {"parameters": values, **seed}

    def to_pandas(self, *signals: str) -> Any:
        """A row for each run: its swept values, metrics, `end_time`, `failed` and `reason`.

        Given the paths of signals, it has a row for each run and time instead, with their samples.
        """
        import pandas as pd

        if signals:
            index = pd.MultiIndex.from_product([range(self.count), self.time], names=["run", "time"])
            samples = {path: self._signal(path) for path in signals}
            return pd.DataFrame(_flat({p: v.reshape(-1, *v.shape[2:]) for p, v in samples.items()}), index)
        reasons = np.full(self.count, "", dtype=object)
        reasons[list(self.failures)] = [failure.reason for failure in self.failures.values()]
        ending = {"end_time": self.end_time, "failed": self.failed, "reason": reasons}
        parts = [pd.DataFrame(_flat(part), range(self.count)) for part in (self.cases, self.metrics, ending)]
        return pd.concat(parts, axis=1).rename_axis("run")

    def __getitem__(self, name: str) -> Any:
        return self.metrics[name] if name in self.metrics else self._signal(name, self.metrics)

    def __contains__(self, name: object) -> bool:
        return name in self._columns or name in self.metrics

    def __iter__(self) -> Iterator[str]:
        return iter([*self._columns, *self.metrics])

    def __len__(self) -> int:
        return len(self._columns) + len(self.metrics)

    def __repr__(self) -> str:
        return (
            f"<{self.count:,} runs, {len(self.failures):,} failed, with {len(self._columns)} signals "
            f"and {len(self.metrics)} metrics>"
        )

    def _signal(self, name: str, others: Iterable[str] = ()) -> Any:
        if name not in self._columns:
            raise unknown_name("Nothing was recorded under", name, [*self._columns, *others])
        slot = self._columns[name]
        values = slot.read(self._samples)
        keep_floats = slot.type.kind == "real" or np.isnan(values).any()
        return values if keep_floats else values.astype(DTYPES[slot.type.kind])


def element_names(name: str, shape: Shape) -> list[str]:
    """A name with each subscript of a shape."""
    return [name + (f"[{', '.join(map(str, at))}]" if at else "") for at in np.ndindex(shape)]


def _flat(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """A column for each element of each array's rows."""
    return {
        label: column
        for name, array in arrays.items()
        for label, column in zip(
            element_names(name, array.shape[1:]), array.reshape(len(array), -1).T, strict=True
        )
    }
