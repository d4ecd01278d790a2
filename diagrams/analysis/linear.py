"""Exact linear models, for python-control."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import networkx as nx
import numpy as np

from blocks import Block, BlocktackleError, Delay, Input, Output, Parameter, ParameterError, SimulationError
from blocks.errors import listed
from blocks.variables import Array

from ..lowering.hierarchy import Node
from ..lowering.system import System
from ..simulation.kernel import kernel_of
from ..simulation.options import time_value
from ..sweeps.runs import element_names
from ..tracing.trace import Indices
from .equilibrium import OperatingPoint
from .rewiring import Rewired, Setting, join, line_of, reachable, real_signals, refuse_unless_continuous

_ORDER = Parameter(shape=(), kind="integer", at_least=1, at_most=10)
_NEAR, _FAR = 1e-10, 1e-7  # relative distances at which to look for a corner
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
    setting = Setting(system, at or {}, time_value(time or 0, "time"))
    is_whole = not inputs and outputs is None and loop is None
    sources, sinks = _ends(system, inputs, outputs, loop, is_whole)

    delays = [node for node in system.hierarchy.leaves if type(node.block) is Delay]
    cut = [*real_signals(system, held), *(sources if loop else ())]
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
        _refuse_corners(model, system, nodes, directions, slopes, [*states, *sinks, *delayed], side)
        rows = [slopes[model.row(path)] for path in states]
        rows += (directions.T[model.column(p)] if p in states else slopes[model.row(p, side)] for p in sinks)
        rows += (slopes[model.row(path)] for path in delayed)
        matrix = np.vstack([np.zeros((0, len(columns))), *rows])

        names = _labels(system, states)
        count = len(names)
        linear = control.ss(
            *(part for band in np.vsplit(matrix, [count]) for part in np.hsplit(band, [count]))
        )
        if delays:
            lines = _pade_lines(setting, delays, int(_ORDER.convert(pade, "pade")[0]))
            linear = linear.lft(control.append(*lines.values()), len(lines), len(lines))
            names += (f"{label}_pade[{i}]" for label, line in lines.items() for i in range(line.nstates))
        kept = _connected_states(linear)
        if sources and sinks and not len(kept) and not linear.D.any():
            raise _no_response(model, system, nodes, slopes, count, sources)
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
    sources = real_signals(system, _real(system, system.inputs) if inputs is None else inputs)
    sinks = real_signals(system, _real(system, system.outputs) if outputs is None else outputs, states=True)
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


def _real(system: System, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if system.signals[path].type.kind == "real"]


def _wires_from(system: System, nodes: Iterable[Node]) -> list[str]:
    """The real outputs of some blocks, in the order in which they are computed."""
    ports = {node.key(name) for node in nodes for name in node.block.variables_of(Output)}
    return _real(system, (port for port in system.output_order if port in ports))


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
    ports = [*read, *(node.key("u") for node in delays), *_wires_from(system, system.hierarchy.leaves)]
    return Rewired(setting, values, added, [path for path in ports if path not in system.states])


def _refuse_corners(
    model: Rewired,
    system: System,
    nodes: list[Node],
    directions: Array,
    slopes: Array,
    used: list[str],
    side: str,
) -> None:
    """Refuse a point at which the results have no derivative.

    Beside a corner or a jump, a value or a slope differs from that at the point however near one looks.
    """
    rough: Any = ~np.isfinite(slopes).all(axis=1)
    direction = np.random.default_rng(0).uniform(0.5, 1.5, len(directions)) @ directions
    direction *= np.maximum(1, np.abs(model.point))

    def look(distance: float) -> Array:
        point = model.point + distance * direction
        return np.stack([model.results(point), model.derivatives(point, direction[None])[:, 0]])

    here = look(0)
    for sign in (1, -1):
        with suppress(SimulationError), np.errstate(invalid="ignore"):  # the model may end at this point
            near, far = (np.abs(look(sign * distance) - here) for distance in (_NEAR, _FAR))
            rough |= (near > np.maximum(far / 2, 1e-9 * (1 + np.abs(here)))).any(axis=0)
    if spoilt := [path for path in used if rough[model.row(path, side)].any()]:
        first = next((port for port in _wires_from(system, nodes) if rough[model.row(port)].any()), spoilt[0])
        raise ParameterError(
            f"{system.hierarchy.variables[first][0].label} has no derivative at this point: {first!r} is on a "
            "limit, a corner or a jump, or has an infinite slope. Move the point with at=, or smooth the block."
        )


def _connected_states(linear: Any) -> Indices:
    """The states that the inputs move and the outputs see."""
    graph = nx.from_numpy_array(linear.A.T != 0, create_using=nx.DiGraph)
    moved = reachable(graph, np.flatnonzero(linear.B.any(axis=1)))
    seen = reachable(graph.reverse(copy=False), np.flatnonzero(linear.C.any(axis=0)))
    return np.array(sorted(moved & seen), dtype=np.intp)


def _no_response(
    model: Rewired, system: System, nodes: list[Node], slopes: Array, count: int, sources: list[str]
) -> ParameterError:
    """The error for a model that is zero, naming the blocks that a small change reaches but does not pass."""
    rates = join(model.row(path) for path in system.states if system.hierarchy.variables[path][0] in nodes)
    moving = np.arange(slopes.shape[1]) >= count
    for _ in range(count):
        moving[:count] = slopes[rates][:, moving].any(axis=1)
    live = {port for port in _wires_from(system, nodes) if slopes[model.row(port, "before")][:, moving].any()}
    reached = live | set(map(system.hierarchy.driver, sources))
    stops = [
        node.label
        for node in nodes
        if any(system.hierarchy.driver(node.key(name)) in reached for name in node.block.variables_of(Input))
        and not any(node.key(name) in live for name in node.block.variables_of(Output))
    ]
    where = f": it stops in {', '.join(stops)}" if stops else ""
    return ParameterError(
        f"At this point a small change at {listed(sources)} has no effect{where}. A limit may be saturated, a gain "
        "zero, or the signal in a dead zone. Use trim() or at= to choose a point inside the limits."
    )


def _labels(system: System, paths: Iterable[str]) -> list[str]:
    """A name for each element. python-control keeps the dot for itself."""
    return [name for p in paths for name in element_names(p.replace(".", "_"), system.signals[p].type.shape)]
