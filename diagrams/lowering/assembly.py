"""Joins the traces of a hierarchy's blocks into one system.

Every symbol and wire is an element of one CasADi column, the pool. A trace is called on pool
elements picked by index, for all its placements at once, so that building takes linear time.
"""

import hashlib
from collections import defaultdict
from typing import Any

import casadi as ca
import numpy as np

from blocks import Block, Input, Output, Parameter, State, WiringError, units
from blocks.foreign import ForeignBlock

from ..diagram import Diagram
from ..tracing.arrays import objects, traced
from ..tracing.assumptions import Assumptions, assumptions
from ..tracing.ledger import Ledger, Region, Role, Tables, current
from ..tracing.terms import SX, Term, expression
from ..tracing.trace import Indices, Piece, PortType
from .hierarchy import Node, flatten
from .ordering import feedthrough_graph, order_outputs
from .parameters import Parameters, Slot
from .placements import trace_leaves
from .port_types import settle_types
from .system import Foreign, System

_SHARED = (Region.TIME, Region.SEED, Region.STEP, Region.INSTANT)
_PRIVATE = (Region.STATE, Region.COUNT, Region.TICK, Region.FIRED, Region.MEMORY, Region.DELAYED)


def lower(root: Block) -> System:
    """Check a block or diagram, and turn it into one system."""
    if not isinstance(root, Block):
        fix = " Call it to make one." if callable(root) else ""
        raise WiringError(f"A model is a block or a diagram, not {root!r}.{fix}")
    token = assumptions.set(Assumptions())
    try:
        return _Assembly(root).system()
    finally:
        assumptions.reset(token)


class _Assembly:
    def __init__(
        self, root: Block, types: dict[str, PortType] | None = None, tables: Tables | None = None
    ) -> None:
        self.hierarchy = flatten(root)
        self.types = types or settle_types(self.hierarchy)
        self.parameters = Parameters(self.hierarchy, self.types)
        self.tables = tables or Tables()
        self.placements = trace_leaves(
            self.hierarchy, self.types, self.tables, lambda *inner: _Assembly(*inner).system()
        )
        self.traces = {node: trace for trace, nodes in self.placements for node in nodes}
        self.graph = feedthrough_graph(self.hierarchy, self.traces)
        self.generations, self.torn = order_outputs(self.graph, self.hierarchy, self.types)
        self.inputs = self._lay_out([name for name in root.variables_of(Input) if name not in root._drivers])

        sizes = {region: sum(trace.sizes[region] for trace in self.traces.values()) for region in _PRIVATE}
        sizes |= dict.fromkeys(_SHARED, 1)
        sizes[Region.PARAMETER] = len(self.parameters.defaults)
        sizes[Region.INPUT] = sum(slot.type.size for slot in self.inputs.values())
        sizes[Region.UNKNOWN] = sum(self.types[port].size for port in self.torn)
        sizes[Region.DIRECTION] = sizes[Region.STATE] + sizes[Region.INPUT] + sizes[Region.UNKNOWN]
        self.symbols = {region: ca.SX.sym(region.name, size) for region, size in sizes.items()}
        self.chunks: list[SX] = []
        self.pool_size: int = 0
        self.region_at = {region: self._append(symbols) for region, symbols in self.symbols.items()}
        self.bound_values: dict[str, SX] = {}
        self.value_at: dict[str, int] = {}  # parameters, and wires in SI
        self.computed_at: dict[str, int] = {}  # where each output is written; a torn one is read elsewhere
        self.first: dict[Node, dict[Region, int]] = {}  # each placement's share of the private regions

    def system(self) -> System:
        self._place_parameters()
        self._place_wires()
        arguments = self._arguments()
        pool = ca.vertcat(*self.chunks)
        self._compute_outputs(pool, arguments)
        results, first_result = self._compute_results(pool, arguments)
        computed = [i for port in self.torn for i in self._span(self.computed_at, port)]
        results[Role.RESIDUAL] = self.symbols[Region.UNKNOWN] - pool.nz[computed]
        signals = self._name_signals(pool, results, first_result)
        for node, trace in self.traces.items():
            for name in trace.computed_starts:
                self.parameters.withdraw(node.key(name))

        traces = self.traces.items()
        foreign = {
            node: i for i, node in enumerate(n for n in self.traces if isinstance(n.block, ForeignBlock))
        }
        owners = ([self.hierarchy.variables[port][0] for port in ports] for ports in self.generations)
        return System(
            hierarchy=self.hierarchy,
            assumptions=assumptions.get(),
            symbols=self.symbols,
            results=results,
            tables=self.tables.array(),
            parameters=self.parameters,
            bound_values=self.bound_values,
            inputs=self.inputs,
            outputs={name: signals[name] for name in self.hierarchy.nodes[0].block.variables_of(Output)},
            signals=signals,
            states=self._name_states(Region.STATE),
            memories=self._name_states(Region.MEMORY),
            clocks=[t.sampled and i == 0 for _, t in traces for i in range(t.sizes[Region.COUNT])],
            events=[(node, event) for node, trace in traces for event in trace.events],
            checks=[(node, message) for node, trace in traces for message in trace.messages],
            delays=[node for node, trace in traces for _ in range(trace.sizes[Region.DELAYED])],
            loops=[words for port, words in self.torn.items() for _ in range(self.types[port].size)],
            foreigners=[
                Foreign(
                    n,
                    self.first[n][Region.COUNT],
                    first_result[n][Role.FOREIGN_INPUT],
                    self.first[n][Region.MEMORY],
                )
                for n in foreign
            ],
            foreign_order=[foreign[n] for nodes in owners for n in dict.fromkeys(nodes) if n in foreign],
            feedthrough=self.graph,
            output_order=[port for ports in self.generations for port in ports],
            start_passes=3 + len(foreign) + sum(len(trace.computed_starts) for _, trace in traces),
            switching={node for node, trace in traces if trace.switches},
        )

    def _lay_out(self, keys: list[str], start: int = 0) -> dict[str, Slot]:
        slots = {}
        for key in keys:
            slots[key] = Slot(start, self.types[key], self.hierarchy.variables[key][1])
            start += self.types[key].size
        return slots

    def _append(self, chunk: SX) -> int:
        start = self.pool_size
        self.chunks.append(chunk)
        self.pool_size += chunk.numel()
        return start

    def _span(self, starts: dict[str, int], key: str) -> range:
        return range(starts[key], starts[key] + self.types[key].size)

    def _place_parameters(self) -> None:
        free = self.symbols[Region.PARAMETER]
        self.value_at |= {
            key: self.region_at[Region.PARAMETER] + s.start for key, s in self.parameters.slots.items()
        }

        def read(slot: Slot) -> Any:
            return traced(
                objects([Term(sx) for sx in ca.vertsplit(free[slot.span])]).reshape(slot.type.shape)
            )

        token = current.set(Ledger(self.tables))
        try:
            for key in self.parameters.bound:
                value = np.broadcast_to(objects(self.parameters.compute(key, read)), self.types[key].shape)
                self.bound_values[key] = ca.vertcat(*map(expression, value.flat))
                self.value_at[key] = self._append(self.bound_values[key])
        finally:
            current.reset(token)

    def _place_wires(self) -> None:
        for key, slot in self.inputs.items():
            self.value_at[key] = self._append(
                self.symbols[Region.INPUT][slot.span] * units.scale(slot.type.unit)
            )
        wires = self._lay_out(
            [node.key(name) for node, trace in self.traces.items() for name in trace.outputs]
        )
        start = self._append(ca.SX.zeros(sum(slot.type.size for slot in wires.values())))
        self.computed_at = {key: start + slot.start for key, slot in wires.items()}
        unknowns = self._lay_out(list(self.torn), self.region_at[Region.UNKNOWN])
        self.value_at |= self.computed_at | {key: slot.start for key, slot in unknowns.items()}

    def _arguments(self) -> dict[Node, Indices]:
        """For each placement, the pool element that stands for each of its trace's symbols."""
        used = dict.fromkeys(_PRIVATE, 0)
        arguments = {}
        for node, trace in self.traces.items():
            self.first[node] = used.copy()
            indices: list[int] = []
            for region, size in trace.sizes.items():
                if not size:
                    continue
                if region in _SHARED:
                    indices.append(self.region_at[region])
                elif region in used:
                    indices += range(start := self.region_at[region] + used[region], start + size)
                    used[region] += size
                elif region is Region.STREAM:
                    digest = hashlib.sha256(node.path.encode()).digest()
                    indices.append(self._append(ca.SX(int.from_bytes(digest[:6]) * 1.0)))
                else:
                    keys = (node.key(name) for name, place in trace.places if place is region)
                    indices += (
                        i for key in keys for i in self._span(self.value_at, self.hierarchy.driver(key))
                    )
            arguments[node] = np.array(indices, dtype=np.intp)
        return arguments

    def _compute_outputs(self, pool: SX, arguments: dict[Node, Indices]) -> None:
        owners = {
            node.key(name): (node, p) for node, t in self.traces.items() for name, p in t.outputs.items()
        }
        for generation in self.generations:
            batches: dict[int, list[str]] = defaultdict(list)
            for port in generation:
                if port in owners:
                    batches[id(owners[port][1])].append(port)
            for ports in batches.values():
                values = _call(owners[ports[0]][1], pool, [arguments[owners[port][0]] for port in ports])
                pool.nz[[i for port in ports for i in self._span(self.computed_at, port)]] = ca.vec(values)

    def _compute_results(
        self, pool: SX, arguments: dict[Node, Indices]
    ) -> tuple[dict[Role, SX], dict[Node, dict[Role, int]]]:
        """Each role's column, and where each placement's share of it begins."""
        parts: dict[Role, list[SX]] = {role: [ca.SX(0, 1)] for role in Role}
        used = dict.fromkeys(Role, 0)
        first = {}
        for trace, nodes in self.placements:
            values = _call(trace.results, pool, [arguments[node] for node in nodes])
            counts = {role: count for role, count in trace.counts.items() if count}
            row = 0
            for role, count in counts.items():
                parts[role].append(ca.vec(values[row : row + count, :]))
                row += count
            for node in nodes:
                first[node] = used.copy()
                for role, count in counts.items():
                    used[role] += count
        return {role: ca.vertcat(*columns) for role, columns in parts.items()}, first

    def _name_signals(
        self, pool: SX, results: dict[Role, SX], first: dict[Node, dict[Role, int]]
    ) -> dict[str, Slot]:
        """Name the blocks' signals, and add the diagrams' own ports to them."""
        slots: dict[str, Slot] = {}
        for node, trace in self.traces.items():
            slots |= self._lay_out([node.key(name) for name in trace.recorded], first[node][Role.SIGNAL])
        boundary = [
            key
            for key, (node, variable) in self.hierarchy.variables.items()
            if isinstance(node.block, Diagram) and key not in slots and not isinstance(variable, Parameter)
        ]
        slots |= self._lay_out(boundary, results[Role.SIGNAL].numel())
        wires = [i for key in boundary for i in self._span(self.value_at, self.hierarchy.driver(key))]
        scales = [units.scale(self.types[key].unit) for key in boundary for _ in range(self.types[key].size)]
        if wires:
            results[Role.SIGNAL] = ca.vertcat(results[Role.SIGNAL], pool.nz[wires] / ca.DM(scales))
        owners, hidden = self.hierarchy.variables, self.hierarchy.drivers
        return {key: slots[key] for key in owners if key in slots and owners[key][0] not in hidden}

    def _name_states(self, region: Region) -> dict[str, Slot]:
        return {
            node.key(name): Slot(self.first[node][region] + start, self.types[node.key(name)], variable)
            for node, trace in self.traces.items()
            for (name, place), start in trace.places.items()
            if place is region and isinstance(variable := self.hierarchy.variables[node.key(name)][1], State)
        }


def _call(piece: Piece, pool: SX, arguments: list[Indices]) -> SX:
    """A piece's results, with a column for each placement."""
    if not len(piece.reads):
        return ca.repmat(piece.function(ca.SX(0, 1)), 1, len(arguments))
    picked = pool.nz[np.concatenate([indices[piece.reads] for indices in arguments]).tolist()]
    return piece.function(ca.reshape(picked, len(piece.reads), len(arguments)))
