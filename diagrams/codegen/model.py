"""A system as the C that the scheduler runs: the structs `Model` and `Tangent` of model.h."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import casadi as ca
import numpy as np

from blocks import Period

from ..lowering.system import System, pattern
from ..tracing.ledger import Region, Role
from ..tracing.terms import SX
from ..tracing.trace import Indices
from .functions import write_function
from .program import Program

_IN_V = [region for region in Region if region not in (Region.TIME, Region.STATE, Region.STREAM)]
_HEAD = '#include "maths.h"\n#include "model.h"\n\n'


@dataclass(frozen=True)
class ModelSource:
    """C that defines `bt_model`. It holds no name or other text from the user."""

    text: str
    offsets: dict[Region, int]  # where each region begins in v
    signal_index: Indices  # where `signal_values` writes each element of the role SIGNAL
    operations: int


def model_source(system: System) -> ModelSource:
    """Generate the model."""
    results, size = system.results, system.size
    sampled = [bool(node.block.variables_of(Period)) for node, _ in system.checks]
    met_between = _all(system.flowing(Role.CHECK))
    met_at_ticks = _all(results[Role.CHECK][np.flatnonzero(sampled).tolist()])
    unknowns, along_unknowns = (
        system.symbols[Region.UNKNOWN],
        _direction(system)[size(Region.STATE) + size(Region.INPUT) :],
    )
    program = Program(
        system.symbols,
        {
            "prepare": ca.SX(0, 1),
            "start": ca.vertcat(results[Role.STATE_START], results[Role.MEMORY_START]),
            "due": results[Role.DUE],
            "rates": ca.vertcat(system.flowing(Role.RATE), met_between),
            "update": ca.vertcat(results[Role.STATE_AFTER], results[Role.MEMORY_AFTER], met_at_ticks),
            "margins": system.flowing(Role.MARGIN),
            "signal_values": system.flowing(Role.SIGNAL),
            "check_values": results[Role.CHECK],
            "delay_inputs": system.flowing(Role.DELAY_INPUT),
            "delay_settings": ca.vertcat(results[Role.DELAY_TIME], results[Role.DELAY_START]),
            "residuals": results[Role.RESIDUAL],
            "loop_tangent": _along(results[Role.RESIDUAL], unknowns, along_unknowns),
            "foreign_inputs": results[Role.FOREIGN_INPUT],
        },
    )
    distinct, signal_index = np.unique(
        np.array(program.results["signal_values"], dtype=np.intp), return_inverse=True
    )
    program.results["signal_values"] = distinct.tolist()
    offsets = _offsets(system)
    outputs = sum(slot.type.size for slot in system.outputs.values())
    fields: dict[str, Any] = {
        "states": size(Region.STATE),
        "inputs": size(Region.INPUT),
        "outputs": outputs,
        "timers": size(Region.COUNT),
        "events": size(Region.FIRED),
        "memories": size(Region.MEMORY),
        "delays": size(Region.DELAYED),
        "unknowns": size(Region.UNKNOWN),
        "foreigners": len(system.foreigners),
        "foreign_calls": len(system.foreign_order),
        "values": sum(map(size, _IN_V)),
        "scratch": max(
            size(Region.STATE) + outputs + size(Region.UNKNOWN), *map(len, program.results.values())
        ),
        "signals": len(distinct),
        "checks": len(system.checks),
        "start_passes": system.start_passes,
        **{
            f"at_{region.name.lower()}": at
            for region, at in offsets.items()
            if region is not Region.PARAMETER
        },
        "is_clock": _array("uint8_t", map(int, system.clocks)),
        "event_kind": _array("uint8_t", (int(kind) for _, kind in system.events)),
        "foreign_slots": _array(
            "ForeignSlot", (f"{{{f.timer}, {f.inputs}, {f.outputs}}}" for f in system.foreigners)
        ),
        "foreign_order": _array("int32_t", system.foreign_order),
        "loop_band": _band(pattern(results[Role.RESIDUAL], unknowns))[0] if system.loops else "{0}",
        **{name: f"model_{name}" for name in program.results},
    }
    functions = [write_function(f"model_{name}", program, r, offsets) for name, r in program.results.items()]
    text = _HEAD + "\n".join(functions) + _definition("Model bt_model", fields)
    return ModelSource(text, offsets, signal_index, len(program.operations))


def tangent_source(system: System) -> tuple[str, int]:
    """C that defines `bt_tangent`, and roughly the operations in one factoring of the Jacobian."""
    rates = system.flowing(Role.RATE)
    results = ca.vertcat(rates, system.output_signals(), system.flowing(Role.RESIDUAL))
    variables = ca.vertcat(
        *(system.symbols[region] for region in (Region.STATE, Region.INPUT, Region.UNKNOWN))
    )
    program = Program(system.symbols, {"along": _along(results, variables, _direction(system))})
    band, cost = _band(system.dependencies(rates, system.symbols[Region.STATE]))
    function = write_function("tangent_along", program, program.results["along"], _offsets(system))
    return _HEAD + function + _definition(
        "Tangent bt_tangent", {"along": "tangent_along", "band": band}
    ), cost


def _offsets(system: System) -> dict[Region, int]:
    return dict(zip(_IN_V, accumulate(map(system.size, _IN_V), initial=0), strict=False))


def _direction(system: System) -> SX:
    return system.symbols[Region.DIRECTION]


def _along(results: SX, variables: SX, direction: SX) -> SX:
    if results.is_empty() or variables.is_empty():
        return ca.SX.zeros(results.numel())
    return ca.jtimes(results, variables, direction)


def _all(checks: SX) -> SX:
    return ca.SX(1) if checks.is_empty() else ca.logic_all(checks)


def _band(dependencies: Any) -> tuple[str, int]:
    """A `Band` for a sparsity pattern, narrowed by reverse Cuthill-McKee, and the cost of its LU."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    size = dependencies.shape[0]
    order = reverse_cuthill_mckee(dependencies) if size else np.zeros(0, dtype=int)
    place = np.argsort(order)
    rows, columns = dependencies.nonzero()
    below, above = (int(np.max(sign * (place[rows] - place[columns]), initial=0)) for sign in (1, -1))
    return f"{{{size}, {below}, {above}, {_array('int32_t', order)}}}", size * (below + 1) * (
        below + above + 1
    )


def _array(element: str, values: Iterable[Any]) -> str:
    items = ", ".join(map(str, values))
    return f"(const {element}[]){{{items}}}" if items else "0"


def _definition(name: str, fields: dict[str, Any]) -> str:
    return f"\nBT_API const {name} = {{\n" + "".join(f"    .{k} = {v},\n" for k, v in fields.items()) + "};\n"
