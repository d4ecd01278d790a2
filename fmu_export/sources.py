"""The C of an FMU: the scheduler and the FMI layer as they are, and the generated model and its description."""

import hashlib
import re
import uuid
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import casadi as ca

from blocks import Output, ParameterError
from blocks.errors import listed
from diagrams.codegen.compiler import RUNTIME
from diagrams.codegen.model import ModelSource, model_source, tangent_source
from diagrams.lowering.parameters import Slot
from diagrams.lowering.system import System
from diagrams.simulation.faults import describe_fault
from diagrams.simulation.native import Status
from diagrams.simulation.run import MOST_FACTORING
from diagrams.solvers import SOLVERS, Tableau
from diagrams.tracing.ledger import Region, Role
from diagrams.tracing.terms import SX
from diagrams.tracing.trace import PortType

from .interface import Interface
from .names import one_line
from .scalars import INFINITY, Scalar

SOURCE = "model.c"
"""The name of the one source file."""

_HERMITE = Tableau(order=3, a=[[1 / 2], [0, 1]])
_HISTORY_BYTES = 2**24


def fmu_source(interface: Interface) -> tuple[str, str]:
    """The source, which needs only the standard's headers, and the GUID that is made from it."""
    system, starts = interface.system, _moving_starts(interface.system)
    source = model_source(
        _with_outputs(system, ca.SX.zeros(starts.shape)), strides=bool(interface.options.step)
    )
    tangent, factoring = tangent_source(_with_outputs(system, starts))
    parts = [source.text, tangent, _description(interface, source, factoring), '#include "fmi.c"']
    files = {p.name: p for folder in (RUNTIME, Path(__file__).parent) for p in folder.glob("*.[ch]")}
    body = _with_includes("\n".join(parts), files, set())
    guid = f"{{{uuid.UUID(bytes=hashlib.sha256(body.encode()).digest()[:16])}}}"
    head = {"FMU_PREFIX": f"{interface.identifier}_", "FMU_GUID": f'"{guid}"', "BT_API": "static"}
    return "".join(f"#define {name} {value}\n" for name, value in head.items()) + body, guid


def _moving_starts(system: System) -> SX:
    """The initial states if they follow the inputs, for then derivatives at initialisation go through them."""
    starts = system.results[Role.STATE_START]
    sources = ca.vertcat(system.symbols[Region.INPUT], system.symbols[Region.UNKNOWN])
    return starts if ca.depends_on(starts, sources) else ca.SX(0, 1)


def _with_outputs(system: System, extra: SX) -> System:
    signals = system.results[Role.SIGNAL]
    slot = Slot(signals.numel(), PortType((extra.numel(),), "real", None), Output())
    results = system.results | {Role.SIGNAL: ca.vertcat(signals, extra)}
    return replace(system, results=results, outputs=system.outputs | {"": slot}) if extra.numel() else system


def _with_includes(text: str, files: dict[str, Path], seen: set[str]) -> str:
    """The text with each of our files in place of its #include. One file zips far smaller than many."""

    def content(line: re.Match[str]) -> str:
        if line[1] not in files:
            return line[0]
        included = files[line[1]].read_text(encoding="utf-8")
        if line[1] in seen and included.rstrip().endswith("#endif"):  # its guard would skip it all
            return ""
        seen.add(line[1])
        return _with_includes(included, files, seen)

    return re.sub(r'^#include "(.+)"$', content, text, flags=re.MULTILINE)


def _description(interface: Interface, source: ModelSource, factoring: int) -> str:
    system, options = interface.system, interface.options
    nonstiff, stiff = SOLVERS[options.solver]
    if factoring > MOST_FACTORING and not nonstiff:
        raise ParameterError("This model couples too many states for the stiff solver. Use solver='dopri5'.")
    switching = sorted(node.path or node.block.title for node in system.switching)
    delays = system.size(Region.DELAYED)
    fields = {
        "guid": "FMU_GUID",
        "scalars": _array("Scalar", (_scalar(scalar, source) for scalar in interface.scalars), ",\n        "),
        "scalar_count": len(interface.scalars),
        "reasons": _array("Reason", [*_reasons(system), "{BT_OK}"], ",\n        "),
        "switches": _string(f", from the switching in {listed(switching)}" if switching else ""),
        "tables": _array("double", map(_number, system.tables.tolist())),
        "nonstiff": _tableau(nonstiff),
        "stiff": _tableau(stiff if factoring <= MOST_FACTORING else None),
        "hermite": _tableau(_HERMITE),
        "step": _number(options.step or 0),
        "max_step": _number(options.max_step or float("inf")),
        "rtol": _number(options.rtol),
        "atol": _number(options.atol),
        "infinity": _number(INFINITY),
        "history_rows": delays and (interface.history_rows or max(4096, _HISTORY_BYTES // (64 * delays))),
        "moving_starts": _moving_starts(system).numel(),
    }
    body = "".join(f"    .{name} = {value},\n" for name, value in fields.items())
    return f'#include "fmi.h"\n\nstatic const Description description = {{\n{body}}};\n'


def _scalar(scalar: Scalar, source: ModelSource) -> str:
    setting = () if scalar.start is None else (scalar.start, scalar.low, scalar.high)
    fields = [
        _string(scalar.name),
        f"TYPE_{scalar.kind.upper()}",
        f"USE_{scalar.use.name}",
        scalar.index(source),
        scalar.partial,
        f"&(const Setting){_braced(map(_number, setting))}" if setting else 0,
    ]
    return _braced(fields)


def _reasons(system: System) -> Iterable[str]:
    for status, count in (
        (Status.REQUIREMENT, len(system.checks)),
        (Status.CHATTER, len(system.events)),
        (Status.UNSOLVED_LOOP, len(system.loops)),
        (Status.BAD_TIMING, len(system.clocks) + len(system.delays)),
    ):
        for culprit in range(count):
            yield _braced([f"BT_{status.name}", culprit, _string(describe_fault(system, status, culprit))])


def _tableau(method: Tableau | None) -> str:
    return f"&(const Tableau){_braced(map(_number, method.packed.tolist()))}" if method else "0"


def _string(text: str) -> str:
    """A literal for the log, where a lone # would begin a reference to a variable."""
    content = one_line(text).replace("#", "##").encode()
    return (
        '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in content) + '"'
    )


def _number(value: float) -> str:
    return repr(float(value)).replace("inf", "INFINITY").replace("nan", "NAN")


def _braced(items: Iterable[Any], separator: str = ", ") -> str:
    return "{" + (separator.join(map(str, items)) or "0") + "}"


def _array(element: str, items: Iterable[str], separator: str = ", ") -> str:
    return f"(const {element}[]){_braced(items, separator)}"
