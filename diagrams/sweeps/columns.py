"""Cases, checked against a system and laid out as the rows that its kernel takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blocks import ParameterError
from blocks.variables import Array, Variable, describe_shape

from ..lowering.parameters import Slot
from ..lowering.system import System
from ..tracing.trace import Indices, PortType
from .cases import SEED, Cases

_BOUNDS = ("above", "at_least", "below", "at_most")
_SEED_SLOT = Slot(0, PortType((), "integer", None), SEED)


@dataclass(frozen=True)
class Rows:
    """Each run's seed, and its `values` for the elements `places` of the parameters."""

    places: Indices
    values: Array
    seeds: Indices

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, span: slice) -> "Rows":
        return Rows(self.places, self.values[span], self.seeds[span])

    def parameters(self, base: Array) -> Array:
        """A full row of parameters for each run."""
        full = np.tile(base, (len(self), 1))
        full[:, self.places] = self.values
        return full


def slot_of(system: System, path: str) -> Slot:
    """Where a user's path lies among the parameters."""
    if path in system.inputs:
        raise ParameterError(
            f"{path!r} is an input, which every run shares. To vary it, wire a Constant to it and vary its value."
        )
    return system.parameters.slots[system.parameters.path_of(path)]


def declared_limits(slots: Iterable[Slot]) -> Array:
    """The least and the greatest value that each element may take, as two rows."""
    limits = []
    for slot in slots:
        above, least, below, most = (getattr(slot.variable, name, None) for name in _BOUNDS)
        low = [-np.inf, least, None if above is None else np.nextafter(above, np.inf)]
        high = [np.inf, most, None if below is None else np.nextafter(below, -np.inf)]
        limits += [
            (max(v for v in low if v is not None), min(v for v in high if v is not None))
        ] * slot.type.size
    return np.reshape(limits, (-1, 2)).T


def lay_out(system: System, cases: Cases, base: Array, seed: int) -> tuple[dict[str, Any], Rows]:
    """Each column as checked numbers in its parameter's unit and shape, and all of them as rows."""
    numbers: dict[str, Any] = {}
    swept: dict[str, Array] = {}
    places: list[int] = []
    for path, column in cases.items():
        if path == "seed":
            if path in system.parameters.slots:
                raise ParameterError(
                    "'seed' names both the noise's seed and a parameter. Rename the parameter."
                )
            numbers[path] = _convert(_SEED_SLOT, column, path).astype(np.intp)
            continue
        slot, key = slot_of(system, path), system.parameters.path_of(path)
        if key in swept:
            raise ParameterError(f"{path!r} and another swept path both set {key!r}. Give one of them.")
        numbers[path] = swept[key] = _convert(slot, column, path)
        places += range(slot.start, slot.span.stop)
    values = np.hstack([np.zeros((cases.count, 0)), *(v.reshape(cases.count, -1) for v in swept.values())])
    rows = Rows(np.array(places, dtype=np.intp), values, numbers.get("seed", np.full(cases.count, seed)))
    _check_bound(system, swept, base, rows)
    return numbers, rows


def _convert(slot: Slot, column: Any, path: str) -> Array:
    shape = slot.type.shape
    if column.dtype.kind in "OU":
        texts = {text: slot.convert(text, path) for text in {v for v in column if isinstance(v, str)}}
        each = [texts[v] if isinstance(v, str) else slot.convert(v, path) for v in column]
        return np.reshape(each, (len(column), *shape))
    if column.shape[1:] not in (shape, ()):
        raise ParameterError(
            f"Each value of {path} must be {describe_shape(shape)}, not {describe_shape(column.shape[1:])}."
        )
    if column.ndim == 1:
        column = column.reshape(-1, *[1] * len(shape))
    whole = (len(column), *shape)
    numbers, _ = Variable().convert(column, path, slot.type.unit)
    slot.variable.check(numbers, path)
    return np.broadcast_to(numbers, whole)


def _check_bound(system: System, swept: Mapping[str, Array], base: Array, rows: Rows) -> None:
    """Check the values that diagrams work out from swept ones."""
    parameters = system.parameters
    columns = {parameters.slots[key].start: column for key, column in swept.items()}
    for key in parameters.bound if swept else ():
        sources = parameters.sources(key)
        changed = [source for source in sources if source in swept]
        variable = system.hierarchy.variables[key][1]
        limits = [getattr(variable, name, None) for name in _BOUNDS]
        if not changed or (limits == [None] * 4 and variable.kind in (None, "real")):
            continue
        with np.errstate(all="ignore"):
            shapes = [np.shape(parameters.compute(key, lambda slot: slot.read(base)))]
            if any(shapes + [parameters.slots[source].type.shape for source in sources]):
                full = (rows[i : i + 1].parameters(base)[0] for i in range(len(rows)))
                values = [parameters.compute(key, lambda slot, row=row: slot.read(row)) for row in full]  # type: ignore[misc]
            else:  # among scalars, a formula serves a whole column at once
                values = parameters.compute(key, lambda slot: columns.get(slot.start, slot.read(base)))
        variable.check(np.asarray(values, dtype=float), f"{key}, which follows {changed[0]},")
