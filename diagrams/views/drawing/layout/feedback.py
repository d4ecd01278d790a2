"""Which wires run from right to left. Graphs here have a node for each symbol, by its number."""

from collections.abc import Iterator

import networkx as nx

from ..symbols import Circle, Icon, Symbol, Tag

Edge = tuple[int, int]


def find_feedback(graph: nx.DiGraph, symbols: list[Symbol]) -> Iterator[Edge]:
    """Edges that open every loop.

    A loop starts at a sum that subtracts and is fed from outside. Failing that it ends at the block that gives
    the diagram's earliest output, and failing that it starts at the earliest block that is fed from outside.
    """
    yield from nx.selfloop_edges(graph)
    tags = [item for item, symbol in enumerate(symbols) if isinstance(symbol, Tag)]
    results = [item for tag in tags for item in graph.predecessors(tag)]
    loops = list(nx.strongly_connected_components(graph))
    while loops:
        loop = loops.pop()
        if len(loop) == 1:
            continue
        fed = sorted(item for item in loop if not loop.issuperset(graph.predecessors(item))) or sorted(loop)
        comparers = [item for item in fed if _subtracts(symbols[item])]
        ends = [item for item in results if item in loop]
        if ends and not comparers:
            cut, edges = ends[0], graph.out_edges(ends[0])
        else:
            cut = (comparers or fed)[0]
            edges = graph.in_edges(cut)
        yield from (edge for edge in edges if loop.issuperset(edge))
        loops += nx.strongly_connected_components(graph.subgraph(loop - {cut}).copy())


def mirror_feedback_blocks(graph: nx.DiGraph, symbols: list[Symbol], feedback: set[Edge]) -> Iterator[Edge]:
    """Turn round each gain, or icon on a side branch, that only feeds back. Yields the edges into them."""
    for item, symbol in enumerate(symbols):
        onward = set(graph.out_edges(item))
        if not (isinstance(symbol, Icon) and onward and onward <= feedback):
            continue
        for source in graph.predecessors(item):
            aside = symbol.form == "triangle" or graph.out_degree(source) > 1
            alone = not any(symbols[other].mirrored for other in nx.all_neighbors(graph, item))
            if aside and alone and (source, item) not in feedback and (item, source) not in onward:
                symbol.mirrored = True
                yield source, item


def _subtracts(symbol: Symbol) -> bool:
    return isinstance(symbol, Circle) and "-" in symbol.signs.values()
