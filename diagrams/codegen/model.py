"""A system as the C that the scheduler runs: the structs `Model` and `Tangent` of model.h."""

from dataclasses import dataclass
from typing import Any

import casadi as ca
import numpy as np

from blocks import Period

from ..lowering.system import System, pattern
from ..tracing.ledger import Region, Role
from ..tracing.terms import SX
from ..tracing.trace import Indices
from . import structs
from .functions import Functions
from .hoisting import Hoisting
from .layout import Layout
from .program import Program
from .rewriting import keep_exact

_RUN_ONCE = ("start", "check_values", "delay_settings")


@dataclass(frozen=True)
class ModelSource:
    """C that defines `bt_model`. It holds no name or other text from the user."""

    text: str
    offsets: dict[Region, int]  # where each region begins in v
    signal_index: Indices  # where `signal_values` writes each element of the role SIGNAL
    outputs: int
    operations: int
    lanes: int  # how many runs it makes at once; the scheduler sees them as one larger model
    allows_lanes: bool
    schedule: list[int]  # the parameter values that set ticks and jumps; the seed follows the last


def model_source(system: System, lanes: int = 1, strides: bool = True) -> ModelSource:
    """Generate the model. Without `strides` it is smaller, and slower at fixed steps."""
    program = Program(system.symbols, _model_results(system))
    results = program.results
    distinct, signal_index = np.unique(np.array(results["signal_values"], dtype=np.intp), return_inverse=True)
    results["signal_values"] = distinct.tolist()
    keep_exact(program)

    hoisting = Hoisting(program, system.clocks)
    layout = Layout.of(system, program, lanes, hoisting)
    functions = Functions(layout)
    is_plain = not (system.delays or system.loops)  # the scheduler must look into each evaluation of those
    strides = functions.add_rates(results["rates"], may_stride=is_plain and strides)
    scalars = {"update": 1, "due": len(results["due"]), "check_values": len(results["check_values"])}
    for name in [name for name in results if name != "rates"]:
        hoisted = name != "due"  # which is also asked about counts other than the present ones
        functions.add(f"model_{name}", results[name], name in _RUN_ONCE, hoisted, scalars.get(name, 0))
    functions.add(
        "model_prepare", hoisting.prepared, once=True, hoisted=False, to=f"v + {layout.at_prepared}"
    )

    values = layout.at_prepared + lanes * len(hoisting.prepared)
    outputs = _output_count(system)
    fields = _descriptor(system, lanes) | {
        "outputs": outputs,
        "values": values,
        "workspace": functions.workspace,
        "scratch": lanes * max(system.size(Region.STATE) + outputs, *map(len, results.values())),
        "signals": lanes * len(distinct),
        **{f"at_{r.name.lower()}": at for r, at in layout.offsets.items() if r is not Region.PARAMETER},
        **{name: f"model_{name}" for name in (*results, "prepare")},
        "stride": "model_stride" if strides else "0",
    }
    text = f"#define BT_AT_WORK {values}\n{functions.source()}{structs.definition('Model bt_model', fields)}"
    allows_lanes = is_plain and not (system.events or system.foreigners or functions.has_loops)
    read = (program.operations[number] for number in program.needed(results["due"]))
    inputs = [value for name, _, value in read if name == "input"]
    schedule = [index for region, index in inputs if region is Region.PARAMETER]
    schedule += [system.size(Region.PARAMETER)] * ((Region.SEED, 0) in inputs)
    operations = len(program.operations)
    return ModelSource(text, layout.offsets, signal_index, outputs, operations, lanes, allows_lanes, schedule)


def tangent_source(system: System) -> tuple[str, int]:
    """C that defines `bt_tangent`, and roughly the operations in one factoring of the Jacobian."""
    rates = system.flowing(Role.RATE)
    results = ca.vertcat(rates, system.output_signals(), system.flowing(Role.RESIDUAL))
    variables = ca.vertcat(*(system.symbols[r] for r in (Region.STATE, Region.INPUT, Region.UNKNOWN)))
    program = Program(system.symbols, {"along": _along(results, variables, system.symbols[Region.DIRECTION])})
    functions = Functions(Layout.of(system, program), prefix="tangent", work=f"results + {results.numel()}")
    functions.add("tangent_along", program.results["along"])
    band, cost = structs.band(system.dependencies(rates, system.symbols[Region.STATE]))
    fields = {"along": "tangent_along", "band": band, "scratch": results.numel() + functions.workspace}
    return functions.source() + structs.definition("Tangent bt_tangent", fields), cost


def _model_results(system: System) -> dict[str, SX]:
    results, unknowns = system.results, system.symbols[Region.UNKNOWN]
    sampled = [i for i, (node, _) in enumerate(system.checks) if node.block.variables_of(Period)]
    direction = system.symbols[Region.DIRECTION].nz[system.size(Region.STATE) + system.size(Region.INPUT) :]
    return {
        "start": ca.vertcat(results[Role.STATE_START], results[Role.MEMORY_START]),
        "due": results[Role.DUE],
        "rates": ca.vertcat(system.flowing(Role.RATE), _all(system.flowing(Role.CHECK))),
        "update": ca.vertcat(
            results[Role.STATE_AFTER], results[Role.MEMORY_AFTER], _all(results[Role.CHECK].nz[sampled])
        ),
        "margins": system.flowing(Role.MARGIN),
        "signal_values": system.flowing(Role.SIGNAL),
        "check_values": results[Role.CHECK],
        "delay_inputs": system.flowing(Role.DELAY_INPUT),
        "delay_settings": ca.vertcat(results[Role.DELAY_TIME], results[Role.DELAY_START]),
        "residuals": results[Role.RESIDUAL],
        "loop_tangent": _along(results[Role.RESIDUAL], unknowns, direction),
        "foreign_inputs": results[Role.FOREIGN_INPUT],
    }


def _descriptor(system: System, lanes: int) -> dict[str, Any]:
    """The fields of `Model` that do not depend on the generated functions."""
    size, residuals = system.size, system.results[Role.RESIDUAL]
    slots = (f"{{{f.timer}, {f.inputs}, {f.outputs}}}" for f in system.foreigners)
    return {
        "states": lanes * size(Region.STATE),
        "inputs": size(Region.INPUT),
        "timers": size(Region.COUNT),
        "events": size(Region.FIRED),
        "memories": lanes * size(Region.MEMORY),
        "delays": size(Region.DELAYED),
        "unknowns": size(Region.UNKNOWN),
        "foreigners": len(system.foreigners),
        "foreign_calls": len(system.foreign_order),
        "checks": len(system.checks),
        "start_passes": system.start_passes,
        "is_clock": structs.array("uint8_t", map(int, system.clocks)),
        "event_kind": structs.array("uint8_t", (int(kind) for _, kind in system.events)),
        "foreign_slots": structs.array("ForeignSlot", slots),
        "foreign_order": structs.array("int32_t", system.foreign_order),
        "loop_band": structs.band(pattern(residuals, system.symbols[Region.UNKNOWN]))[0]
        if system.loops
        else "{0}",
    }


def _output_count(system: System) -> int:
    return sum(slot.type.size for slot in system.outputs.values())


def _along(results: SX, variables: SX, direction: SX) -> SX:
    if results.is_empty() or variables.is_empty():
        return ca.SX.zeros(results.numel())
    return ca.jtimes(results, variables, direction)


def _all(checks: SX) -> SX:
    return ca.SX(1) if checks.is_empty() else ca.logic_all(checks)
