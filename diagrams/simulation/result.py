"""What a run recorded."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import casadi as ca

from blocks import Output
from blocks.errors import unknown_name
from blocks.variables import DTYPES, Array

from ..lowering.parameters import Slot
from ..lowering.system import System
from ..tracing.ledger import Region, Role
from ..views import tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FLOWING = (Region.TIME, Region.STATE, Region.DELAYED, Region.UNKNOWN)


class Statistics(NamedTuple):
    """The solver's steps: those it took, those it rejected, and those of the stiff method."""

    steps: int
    rejected: int
    stiff_steps: int


class Result(Mapping[str, Any]):
    """NumPy arrays by path, with time as their first axis."""

    def __init__(
        self,
        time: Array,
        values: Array,
        columns: dict[str, Slot],
        statistics: Statistics,
        system: System | None = None,
    ) -> None:
        self.time = time
        self.statistics = statistics
        self._values, self._columns = values, columns
        self._system = system

    @property
    def units(self) -> dict[str, str | None]:
        """Each signal's unit, or None where it is unknown."""
        return {name: slot.type.unit for name, slot in self._columns.items()}

    @cached_property
    def outputs(self) -> list[str]:
        """What `plot` shows by default: what `record` named, or else the outputs nearest to the root."""
        if self._system and len(self) < len(self._system.signals):
            return list(self)
        if self._system and self._system.outputs:
            return list(self._system.outputs)
        names = [name for name, slot in self._columns.items() if isinstance(slot.variable, Output)]
        depth = min((name.count(".") for name in names), default=0)
        return [name for name in names if name.count(".") == depth] or list(self)

    @cached_property
    def held(self) -> frozenset[str]:
        """The signals that change only by jumps."""
        held = {name for name, slot in self._columns.items() if slot.type.kind != "real"}
        if system := self._system:
            flowing = ca.vertcat(*(system.symbols[region] for region in _FLOWING))
            flows = ca.which_depends(system.flowing(Role.SIGNAL), flowing, 1, True)
            held |= {name for name in self if not any(flows[system.signals[name].span])}
        return frozenset(held)

    def to_pandas(self) -> Any:
        """A DataFrame indexed by time, with a column for each element and their units in `attrs["units"]`."""
        return tables.data_frame(self)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write every signal to the last bit, under headers such as `time [s]` and `ship.psi [rad]`."""
        tables.write_csv(self, path)

    def plot(
        self,
        *signals: str | Sequence[str],
        track: bool | None = None,
        title: str | None = None,
        path: str | os.PathLike[str] | None = None,
    ) -> "Figure":
        """Plot signals against time, with angles in degrees. Each name has a panel, and a list shares one.

        With no names it plots `outputs`, and the track if they include `x` and `y` in metres. `track` adds
        or removes that. The figure is saved to `path`, or else left for `pyplot.show()`.
        """
        from ..views.plots import plot_signals

        return plot_signals(self, signals, track, title, path)

    def plot_track(
        self, *tracks: tuple[str, str], title: str | None = None, path: str | os.PathLike[str] | None = None
    ) -> "Figure":
        """Plot pairs of north and east positions, north up and to scale. A dot marks each start.

        With no pairs it looks for `x` and `y`, and `x_d` and `y_d`.
        """
        from ..views.plots import plot_tracks

        return plot_tracks(self, tracks, title, path)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"outputs": self.outputs, "held": self.held, "_system": None}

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
