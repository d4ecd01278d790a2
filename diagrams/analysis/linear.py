"""Exact linear models, for python-control."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np

from blocks import Block, BlocktackleError, Delay, Parameter, ParameterError
from blocks.errors import listed

from ..lowering.hierarchy import Node
from ..lowering.system import System
from ..simulation.kernel import kernel_of
from ..simulation.options import time_value
from ..sweeps.runs import element_names
from ..tracing.trace import Indices
from .equilibrium import OperatingPoint
from .neighbourhood import Neighbourhood
from .rewiring import (
    Rewired,
    Setting,
    by_path,
    join,
    line_of,
    only_real,
    reachable,
    real_signals,
    refuse_unless_continuous,
    wires_from,
)

_ORDER = Parameter(shape=(), kind="integer", at_least=1, at_most=10)
Paths = str | Iterable[str]


def linearize(
    diagram: Block,
    at: OperatingPoint | Mapping[str, Any] | None = None,
    *,
    inputs: Paths | None = None,
    outputs: Paths | None = None,
    loop: str | None = None,
    held: Paths = (),
    pade: int | None = None,
    time: float | str | None = None,
) -> Any:
    """A `control.StateSpace` for small changes about a point, from exact derivatives.

    `at` comes from `trim`, or has values of inputs, states and parameters by path. The rest are as at
    the start of a run. The model goes from the diagram's inputs to its outputs, or from signals added
    at the ports `inputs` to the ports or states `outputs`. With `loop`, it is the loop transfer function
    L of the wire at that port, signed for negative feedback, as `control.margin` takes it. The wires at
    the ports `held` keep their values, which opens other loops. `pade` is the order that stands in for each Delay.
    """
    try:
        import control
    except ImportError:
        raise BlocktackleError("linearize needs python-control. Run: pip install control") from None
    system = kernel_of(diagram).system
    if isinstance(at, OperatingPoint):
        time = at.time if time is None else time
        at = at.values
    setting = Setting(system, by_path(at, "at"), time_value(time or 0, "time"))
    is_whole = not inputs and outputs is None and loop is None
    sources, sinks = _ends(system, inputs, outputs, loop, is_whole)

    delays = [node for node in system.hierarchy.leaves if type(node.block) is Delay]
    held = real_signals(system, held)
    cut = [*held, *(sources if loop else ())]
    with _cut_open(setting, cut, delays, sources, sinks) as model:
        side = "before" if loop else "after"
        for node in delays:
            model.graph.add_edge(model.vertex(node.key("u"), "after"), model.vertex(line_of(node), "into"))
        everything = [model.vertex(path, "into") for path in system.states if is_whole]
        way = model.between(
            [*(model.vertex(path, "into") for path in sources), *everything],
            [*(model.vertex(path, side) for path in sinks), *everything],
        )
        if not way and not is_whole:
            what = (
                f"{loop!r} lies on no loop"
                if loop
                else f"no wire leads from {listed(sources)} to {listed(sinks)}"
            )
            raise ParameterError(f"In {system.name!r}, {what}.")
        nodes = model.nodes(way)
        refuse_unless_continuous(system, nodes, "linearize", ", or hold its output with held=")
        delays = [node for node in delays if model.vertex(line_of(node), "into") in way]
        if delays and pade is None:
            raise ParameterError(
                f"{delays[0].label} has no exact model with finitely many states. Give pade=3, or another order."
            )
        states = [path for path in system.states if system.hierarchy.variables[path][0] in nodes]
        delayed = [node.key("u") for node in delays]
        columns = join(map(model.column, [*states, *sources, *map(line_of, delays)]))
        directions = np.eye(len(model.point))[columns]
        slopes = model.derivatives(model.point, directions)
        around = Neighbourhood(model, system, nodes, directions, slopes, sources, held)
        around.refuse_corners([*states, *sinks, *delayed], side)
        rows = [slopes[model.row(path)] for path in states]
        rows += (directions.T[model.column(p)] if p in states else slopes[model.row(p, side)] for p in sinks)
        rows += (slopes[model.row(path)] for path in delayed)
        matrix = np.vstack([np.zeros((0, len(columns))), *rows])

        names = _labels(system, states)
        count = len(names)
        if not sources and 1 in (count, len(_labels(system, sinks))):
            raise ParameterError(
                f"{system.name!r} has no inputs, and python-control needs one for a model with a single state or "
                "output. Name a port with inputs= or loop=."
            )
        linear = control.ss(
            *(part for band in np.vsplit(matrix, [count]) for part in np.hsplit(band, [count]))
        )
        if delays:
            lines = _pade_lines(setting, delays, int(_ORDER.convert(pade, "pade")[0]))
            linear = linear.lft(control.append(*lines.values()), len(lines), len(lines))
            names += (f"{label}_pade[{i}]" for label, line in lines.items() for i in range(line.nstates))
        kept = _connected_states(linear)
        if sources and sinks and not len(kept) and not linear.D.any():
            raise around.no_response()
        around.refuse_saturation(from_states=False)
        if is_whole:
            around.refuse_saturation(from_states=True)
    kept = np.arange(len(names)) if is_whole else kept
    sign = -1 if loop else 1
    return control.ss(
        linear.A[np.ix_(kept, kept)],
        linear.B[kept],
        sign * linear.C[:, kept],
        sign * linear.D,
        states=[names[i] for i in kept],
        inputs=_labels(system, sources),
        outputs=_labels(system, sinks),
    )


def _ends(
    system: System, inputs: Paths | None, outputs: Paths | None, loop: str | None, is_whole: bool
) -> tuple[list[str], list[str]]:
    """The checked paths at which the model begins and ends."""
    if loop is not None:
        if inputs is not None or outputs is not None:
            raise ParameterError("loop= is both the input and the output. Leave out inputs and outputs.")
        inputs = outputs = loop
    sources = real_signals(system, only_real(system, system.inputs) if inputs is None else inputs)
    sinks = real_signals(
        system, only_real(system, system.outputs) if outputs is None else outputs, states=True
    )
    if not is_whole and not (sources and sinks):
        raise ParameterError(f"{system.name!r} needs both inputs= and outputs= here. Name ports by path.")
    if loop in system.inputs:
        raise ParameterError(
            f"{loop!r} is an input of the diagram, so it lies on no loop. Name a port inside."
        )
    return sources, sinks


def _pade_lines(setting: Setting, delays: list[Node], order: int) -> dict[str, Any]:
    """A model of the delay of each element, by its label."""
    import control

    lines = {}
    for node in delays:
        output = node.key("y")
        lengths = np.broadcast_to(setting.value(node.key("time")), setting.system.signals[output].type.shape)
        for label, length in zip(_labels(setting.system, [output]), lengths.flat, strict=True):
            lines[label] = control.ss(control.tf(*control.pade(float(length), order)))
    return lines


def _cut_open(
    setting: Setting, cut: list[str], delays: list[Node], added: list[str], read: list[str]
) -> Rewired:
    """The diagram with each cut wire, and each delay's output, at the value that it has with the loops closed."""
    system = setting.system
    cut = [*cut, *map(line_of, delays)]
    values = {}
    if cut:
        with Rewired(setting, read=cut) as closed:
            results = closed.results(closed.point)
            values = {path: results[closed.row(path)] for path in cut}
    ports = [*read, *(node.key("u") for node in delays), *wires_from(system, system.hierarchy.leaves)]
    return Rewired(setting, values, added, [path for path in ports if path not in system.states])


def _connected_states(linear: Any) -> Indices:
    """The states that the inputs move and the outputs see."""
    graph = nx.from_numpy_array(linear.A.T != 0, create_using=nx.DiGraph)
    moved = reachable(graph, np.flatnonzero(linear.B.any(axis=1)))
    seen = reachable(graph.reverse(copy=False), np.flatnonzero(linear.C.any(axis=0)))
    return np.array(sorted(moved & seen), dtype=np.intp)


def _labels(system: System, paths: Iterable[str]) -> list[str]:
    """A name for each element. python-control keeps the dot for itself."""
    return [name for p in paths for name in element_names(p.replace(".", "_"), system.signals[p].type.shape)]
