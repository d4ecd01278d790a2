"""The order in which outputs are worked out, and the algebraic loops that stand in its way."""

from collections.abc import Mapping
from typing import Any

import networkx as nx

from blocks import WiringError
from blocks.foreign import ForeignBlock

from ..tracing.trace import PortType, Trace
from .hierarchy import Hierarchy, Node


def feedthrough_graph(hierarchy: Hierarchy, traces: Mapping[Node, Trace]) -> Any:
    """An edge runs from an output to one that it feeds through to, with the input between as `via`."""
    graph = nx.DiGraph()
    for node, trace in traces.items():
        for output, inputs in trace.feedthrough.items():
            graph.add_node(node.key(output))
            for port in map(node.key, inputs):
                graph.add_edge(hierarchy.driver(port), node.key(output), via=port)
    return graph


def order_outputs(
    graph: Any, hierarchy: Hierarchy, types: Mapping[str, PortType]
) -> tuple[list[list[str]], dict[str, str]]:
    """Generations of outputs, each needing only earlier ones, and the outputs torn to break loops.

    Each torn output comes with its loop in words.
    """
    acyclic = graph.copy()
    torn: dict[str, str] = {}
    knots = _knots(acyclic)
    for knot in knots:
        for port in sorted(knot):
            is_foreign = isinstance(hierarchy.variables[port][0].block, ForeignBlock)
            if is_foreign or types[port].kind != "real":
                reason = "comes from code that has no equations" if is_foreign else f"is {types[port].kind}"
                raise WiringError(
                    f"The algebraic loop {_describe(graph, knot, port)} cannot be solved, because {port!r} "
                    f"{reason}. Break the loop with a UnitDelay or a FirstOrderFilter."
                )
    while knots:
        knot = knots.pop()
        inside = acyclic.subgraph(knot)
        port = max(sorted(knot), key=lambda p: inside.in_degree(p) * inside.out_degree(p))
        torn[port] = _describe(acyclic, knot, port)
        acyclic.remove_edges_from(list(acyclic.out_edges(port)))
        knots += _knots(acyclic.subgraph(sorted(knot)))
    return [sorted(generation) for generation in nx.topological_generations(acyclic)], dict(
        sorted(torn.items())
    )


def _knots(graph: Any) -> list[set[str]]:
    components = nx.strongly_connected_components(graph)
    return [knot for knot in components if len(knot) > 1 or graph.has_edge(*(list(knot) * 2))]


def _describe(graph: Any, knot: set[str], port: str) -> str:
    """The shortest loop through a port, hop by hop."""
    paths = nx.shortest_path(graph.subgraph(knot), port)
    loop = [*min((paths[p] for p in graph.predecessors(port) if p in knot), key=len), port]
    hops = (f" -wire-> {graph.edges[a, b]['via']} -feedthrough-> {b}" for a, b in nx.utils.pairwise(loop))
    return port + "".join(hops)
