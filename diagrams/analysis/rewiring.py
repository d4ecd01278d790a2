"""A flat copy of a diagram, held at one point, with wires at any depth cut, added to or read."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

import networkx as nx
import numpy as np

from blocks import Block, Delay, Input, Output, Parameter, ParameterError, Period, Sum
from blocks.errors import unknown_name
from blocks.foreign import ForeignBlock
from blocks.variables import Array

from ..diagram import Diagram, Port
from ..lowering.hierarchy import Node
from ..lowering.parameters import Slot
from ..lowering.system import System
from ..simulation.kernel import kernel_of
from ..simulation.options import Options
from ..simulation.run import Run
from ..tracing.ledger import Region
from ..tracing.trace import Indices

_MOST_STATES = 2000  # the matrices are dense


class Setting:
    """A system with values, by path, for some of its inputs, states and parameters."""

    def __init__(self, system: System, values: Mapping[str, Any], time: float) -> None:
        if system.size(Region.STATE) > _MOST_STATES:
            raise ParameterError(
                f"{system.name!r} has {system.size(Region.STATE):,} states, and the limit for trim and linearize "
                f"is {_MOST_STATES:,}. Take a part of it."
            )
        self.system, self.time = system, time
        self.inputs = {
            path: slot.convert(values.get(path, getattr(slot.variable, "start", 0)), path)
            for path, slot in system.inputs.items()
        }
        states = system.states | system.memories
        self.states = {path: states[path].convert(values[path], path) for path in values if path in states}
        rest = {path: value for path, value in values.items() if path not in self.inputs | self.states}
        for path in rest.keys() & system.signals.keys():
            raise ParameterError(
                f"{path!r} is worked out by the diagram. Give inputs, states and parameters."
            )
        for path in rest.keys() - system.hierarchy.variables.keys():
            known = [*system.inputs, *states, *system.parameters.slots]
            raise unknown_name("There is no input, state or parameter", path, known)
        self.parameters = system.parameters.values(rest)

    def value(self, key: str) -> Any:
        """A parameter's value, whether it is free or follows others."""
        return self.system.parameters.compute(key, lambda slot: slot.read(self.parameters))

    def settings_of(self, node: Node) -> dict[str, Any]:
        """A block's parameters and initial states, as plain numbers."""
        known = self.system.parameters
        keys = {name: node.key(name) for name in node.block.settings}
        return {
            name: self.value(key) for name, key in keys.items() if key in known.slots or key in known.bound
        }


class Rewired:
    """The rates and read wires of a diagram, as a function of `point`: its states, then its inputs.

    A wire is named by a port, and is all that the signal feeds from there on. One that is `cut` is fed
    from a new input instead, which starts at the given value. One that is `added` to gains a new input that starts
    at zero. As in a steady state, a Delay that is not cut passes its input on, and noise is zero.
    """

    def __init__(
        self,
        setting: Setting,
        cut: Mapping[str, Any] | None = None,
        added: Collection[str] = (),
        read: Collection[str] = (),
    ) -> None:
        self._setting, self._original = setting, setting.system
        hierarchy = self._original.hierarchy
        self._wires = dict(hierarchy.wires)
        self._types = {path: slot.type for path, slot in self._original.signals.items()}
        self._flat = flat = Diagram(self._original.name)
        self._prefix = "" if isinstance(hierarchy.nodes[0].block, Diagram) else f"{flat.name}."
        self._taps: dict[str, Port] = {}
        self._starts: dict[str, Any] = {}
        self._nodes: dict[str, Node] = {}

        cut = setting.inputs | dict(cut or {})
        for node in hierarchy.leaves:
            block = node.block.replace(**setting.settings_of(node))
            if type(block) is Delay:
                self._wires |= {node.key("y"): line_of(node), line_of(node): node.key("u")}
                self._types[line_of(node)] = self._types[node.key("y")]
            elif is_sampled(block) and not block.variables_of(Input) and not isinstance(block, ForeignBlock):
                quiet = block.evaluate(setting.time)
                cut = {node.key(name): getattr(quiet, name) for name in block.variables_of(Output)} | cut
            else:
                self._nodes[node.path or flat.name] = node
                flat.add(node.path or flat.name, block)
        self._wire(cut, added, read)
        self.graph = nx.DiGraph(flat.graph)

        kernel = kernel_of(flat)
        self.system = system = kernel.system
        given = {self._prefix + path: value for path, value in setting.states.items()}
        initial = {
            key: given[path].reshape(system.signals[path].type.shape)
            for path, key in initial_keys(system, given).items()
            if system.parameters.slots[key].type.size == given[path].size
        }
        self._run = run = Run(kernel, Options(start=setting.time), system.parameters.values(initial))
        try:
            for name, slot in system.inputs.items():
                run.region(Region.INPUT)[slot.span] = np.ravel(self._starts[name])
            run.settle()
        except BaseException:
            run.__exit__()
            raise
        self._state_count = system.size(Region.STATE)
        self.point = np.concatenate([run.region(Region.STATE), run.region(Region.INPUT)])
        for path in given.keys() & system.states.keys():
            self.point[system.states[path].span] = given[path]
        ends = np.cumsum([self._state_count, *(slot.type.size for slot in system.outputs.values())])
        self._rows = {name: np.arange(*ends[i : i + 2]) for i, name in enumerate(system.outputs)}
        self._read = indices(system.outputs.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._run.__exit__()

    def column(self, path: str) -> Indices:
        """Where a state, or the input at a wire, lies in `point`."""
        if path in self._original.states:
            return indices([self.system.states[self._prefix + path]])
        return self._state_count + indices([self.system.inputs[f"into {path}"]])

    def row(self, path: str, side: str = "after") -> Indices:
        """Where a state's rate, or a read wire "before" or "after" its new input, lies in the results."""
        if path in self._original.states:
            return self.column(path)
        return self._rows.get(f"{side} {path}", self._rows[f"after {path}"])

    def vertex(self, path: str, side: str) -> Any:
        """Where `graph` has a state's block, or the side "into", "before" or "after" of a wire."""
        if path in self._original.states:
            return self._original.hierarchy.variables[path][0].path or self._flat.name
        return "input" if side == "into" else "output", f"{side} {path}"

    def between(self, sources: Iterable[Any], sinks: Iterable[Any]) -> set[Any]:
        """The vertices on the ways from sources to sinks."""
        return reachable(self.graph, sources) & reachable(self.graph.reverse(copy=False), sinks)

    def nodes(self, vertices: Collection[Any]) -> list[Node]:
        """The diagram's blocks among some vertices."""
        return [node for name, node in self._nodes.items() if name in vertices]

    def retune(self) -> None:
        """Take up a change to the setting's parameters."""
        values = self._run.region(Region.PARAMETER)
        for node in self._nodes.values():
            for name, value in self._setting.settings_of(node).items():
                if isinstance(node.block.variables[name], Parameter):
                    values[self.system.parameters.slots[self._prefix + node.key(name)].span] = np.ravel(value)
        self._run.now.retuned = True

    def results(self, point: Array) -> Array:
        """The rates, then the read wires."""
        self._move(point)
        return np.concatenate([self._run.rates(), self._run.signals()[self._read]])

    def derivatives(self, point: Array, directions: Array) -> Array:
        """The exact derivatives of the results, with a column for each row of `directions`."""
        self._move(point)
        columns = [self._run.differentiate(direction) for direction in directions]
        return np.reshape(columns, (len(directions), self._state_count + len(self._read))).T

    def _move(self, point: Array) -> None:
        run = self._run
        run.now.fresh = run.now.pending = (
            False  # unlike open_states, this does not need the last point to be valid
        )
        run.now.dirty = True
        run.region(Region.STATE)[:], run.region(Region.INPUT)[:] = np.split(point, [self._state_count])

    def _wire(self, cut: Mapping[str, Any], added: Collection[str], read: Collection[str]) -> None:
        flat, hierarchy = self._flat, self._original.hierarchy
        for path, value in cut.items():
            self._taps[path] = self._input(path, value)
        sums = {path: flat.add(f"sum at {path}", Sum("++")) for path in added if path not in cut}
        self._taps |= {path: placed.y for path, placed in sums.items()}
        for path, placed in sums.items():
            flat.connect(self._before(path), placed.u1)
            flat.connect(self._input(path, 0.0), placed.u2)
        for name, node in self._nodes.items():
            for port in node.block.variables_of(Input):
                flat.connect(self._after(node.key(port)), flat[name][port])
        shaped = (  # a shape may be declared nowhere but on a subsystem's port
            path
            for path, (node, variable) in hierarchy.variables.items()
            if isinstance(node.block, Diagram) and variable.shape and path in self._original.signals
        )
        for path in dict.fromkeys([*read, *shaped]):
            flat.output(f"after {path}", self._after(path), **self._declaration(path))
        placed_nodes = set(self._nodes.values())
        for path in sorted(cut.keys() & set(read)):
            if path in self._wires or (
                path not in self._setting.inputs and hierarchy.variables[path][0] in placed_nodes
            ):
                flat.output(f"before {path}", self._before(path), **self._declaration(path))

    def _input(self, path: str, start: Any) -> Port:
        self._starts[f"into {path}"] = start
        return self._flat.input(f"into {path}", **self._declaration(path))

    def _declaration(self, path: str) -> dict[str, Any]:
        return vars(self._types[path])

    def _after(self, path: str) -> Port:
        return self._taps.get(path) or self._before(path)

    def _before(self, path: str) -> Port:
        if path in self._wires:
            return self._after(self._wires[path])
        node = self._original.hierarchy.variables[path][0]
        return self._flat[node.path or self._flat.name][path.removeprefix(node.key(""))]


def line_of(delay: Node) -> str:
    """The name of the wire inside a Delay, which can be cut apart from those at its ports."""
    return f"{delay.key('y')} line"


def is_sampled(block: Block) -> bool:
    """Whether a block runs at ticks."""
    return bool(block.variables_of(Period))


def initial_keys(system: System, states: Iterable[str]) -> dict[str, str]:
    """For each state that its equations do not start, the free or bound parameter that does."""
    keys = {}
    for state in states:
        node = system.hierarchy.variables[state][0]
        holder = node.block.initial_parameter(state.removeprefix(node.key("")))
        key = node.key(holder) if holder else state
        if key in system.parameters.slots or key in system.parameters.bound:
            keys[state] = key
    return keys


def refuse_unless_continuous(system: System, nodes: Iterable[Node], tool: str, other_fix: str = "") -> None:
    """Refuse blocks whose response to their inputs is not in their derivatives."""
    for node in nodes:
        if isinstance(node.block, ForeignBlock):
            problem = "has no equations. Put a model of it in its place"
        elif is_sampled(node.block):
            problem = "is sampled. Put its continuous form in its place, with a Delay of half its period"
        elif node in system.delays:
            problem = "delays a signal inside its equations. Use a Delay block for that"
        else:
            continue
        raise ParameterError(f"{tool} cannot see through {node.label}, which {problem}{other_fix}.")


def by_path(values: Any, name: str) -> dict[str, Any]:
    """A checked copy of an optional argument that has values by path."""
    if not isinstance(values, Mapping | None):
        raise ParameterError(f"{name} takes a dict of values by name, not {values!r}.")
    return dict(values or {})


def real_signals(system: System, paths: str | Iterable[str], states: bool = False) -> list[str]:
    """Checked paths of real ports, and if asked of continuous states."""
    found = list(dict.fromkeys([paths] if isinstance(paths, str) else paths))
    for path in found:
        if path not in system.signals:
            raise unknown_name("There is no port or state", path, system.signals)
        slot = system.signals[path]
        if not isinstance(slot.variable, Input | Output) and not (states and path in system.states):
            raise ParameterError(f"{path!r} is a state that cannot be used here. Name a port.")
        if slot.type.kind != "real":
            raise ParameterError(
                f"{path!r} is {slot.type.kind}, so it has no derivative. Name a real signal."
            )
    return found


def only_real(system: System, paths: Iterable[str]) -> list[str]:
    """Those of some signals that are real."""
    return [path for path in paths if system.signals[path].type.kind == "real"]


def wires_from(system: System, nodes: Iterable[Node]) -> list[str]:
    """The real outputs of some blocks, in the order in which they are computed."""
    ports = {node.key(name) for node in nodes for name in node.block.variables_of(Output)}
    return only_real(system, (port for port in system.output_order if port in ports))


def indices(slots: Iterable[Slot]) -> Indices:
    """The elements of some slots, end to end."""
    return join(np.arange(slot.start, slot.span.stop) for slot in slots)


def join(parts: Iterable[Indices]) -> Indices:
    """Some lists of elements, end to end."""
    return np.concatenate([np.zeros(0, dtype=np.intp), *parts])


def reachable(graph: Any, sources: Iterable[Any]) -> set[Any]:
    """The sources, and all that they lead to."""
    return {vertex for layer in nx.bfs_layers(graph, list(sources)) for vertex in layer}
