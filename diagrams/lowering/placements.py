"""Traces each distinct block of a hierarchy once, however often it is placed."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from blocks import Block
from blocks.foreign import ForeignBlock

from ..digital import Sampled
from ..limits import check_size
from ..tracing.assumptions import fingerprint
from ..tracing.ledger import Tables
from ..tracing.namespace import note_attributes
from ..tracing.trace import PortType, Trace, Tracer, trace_block
from ..tracing.tracers import EquationsTracer, ForeignTracer
from .hierarchy import Hierarchy, Node, flatten
from .sampling import SampledTracer
from .system import System

Types = dict[str, PortType]


def trace_leaves(
    hierarchy: Hierarchy, types: Types, tables: Tables, lower: Callable[[Block, Types, Tables], System]
) -> list[tuple[Trace, list[Node]]]:
    """Each trace, with its placements. `lower` makes the system of what is inside a sampled block."""

    def tracer(node: Node) -> Tracer:
        block = node.block
        own = {name: types[node.key(name)] for name in block.variables}
        if not isinstance(block, Sampled):
            return (ForeignTracer if isinstance(block, ForeignBlock) else EquationsTracer)(block, own)
        own |= {path: types[node.key(path)] for path in flatten(block.continuous).variables}
        return SampledTracer(block, own, lower(block.continuous, own, tables))

    alike: dict[Hashable, list[Node]] = defaultdict(list)
    for node in hierarchy.leaves:
        settled = tuple((name, types[node.key(name)]) for name in node.block.variables)
        alike[_signature(node.block), settled].append(node)
        note_attributes(node.block)
    placements, operations = [], 0
    for nodes in alike.values():
        trace = trace_block(partial(tracer, nodes[0]), tables, nodes[0].label)
        placements.append((trace, nodes))
        operations += trace.results.function.n_nodes() * len(nodes)
        check_size("operations", operations)
    return placements


def _signature(block: Block) -> Any:
    """Equal for two blocks only if their equations are the same."""
    variables = block.variables
    structural = {n: v for n, v in block.settings.items() if getattr(variables[n], "structural", False)}
    attributes = {n: v for n, v in block.__getstate__().items() if n not in ("_variables", "_settings")}
    roles = tuple(
        (type(v), v.shape is None, v.like, block.initial_parameter(n)) for n, v in variables.items()
    )
    return type(block), roles, fingerprint(structural), fingerprint(attributes)
