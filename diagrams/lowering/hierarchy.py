"""A hierarchy of diagrams as flat lists of blocks and wires, with every variable named by its path."""

from dataclasses import dataclass, field

from blocks import Block, Input, Output, WiringError
from blocks.errors import listed
from blocks.variables import Variable

from ..diagram import Diagram
from ..digital import Sampled
from ..limits import check_size


@dataclass(frozen=True, eq=False)
class Node:
    """One placement of a block or diagram. The root's path is empty."""

    path: str
    block: Block
    parent: "Node | None"

    def key(self, name: str) -> str:
        """The path of one of its variables or blocks."""
        return f"{self.path}.{name}" if self.path else name

    @property
    def is_enclosed(self) -> bool:
        """Whether it is inside a block that `sampled` made."""
        return self.parent is not None and (isinstance(self.parent.block, Sampled) or self.parent.is_enclosed)

    @property
    def label(self) -> str:
        """What messages call it."""
        return f"{self.path!r} ({self.block.title})" if self.path else self.block.title


@dataclass
class Hierarchy:
    """Every node, parents first, and every wire, from its target to its source."""

    nodes: list[Node] = field(default_factory=list)
    variables: dict[str, tuple[Node, Variable]] = field(default_factory=dict)
    wires: dict[str, str] = field(default_factory=dict)
    drivers: set[Node] = field(default_factory=set)  # sources on the root's inputs; they are not recorded

    @property
    def leaves(self) -> list[Node]:
        """The blocks that are not diagrams. One that `sampled` made stands for all that is inside it."""
        return [node for node in self.nodes if not isinstance(node.block, Diagram) and not node.is_enclosed]

    def driver(self, port: str) -> str:
        """The block's output, or the root's input, that feeds a port through any diagram boundaries."""
        passed: dict[str, None] = {}
        while port in self.wires:
            node, variable = self.variables[port]
            if isinstance(node.block, Sampled) and isinstance(variable, Output):
                break
            if port in passed:
                raise WiringError(f"The ports {listed(passed)} are wired in a ring that no block drives.")
            passed[port] = None
            port = self.wires[port]
        return port


def flatten(root: Block) -> Hierarchy:
    """List a hierarchy in an order that does not depend on the order in which it was built."""
    hierarchy = Hierarchy()
    drivers = {name: Node(f"inputs[{name}]", source, None) for name, source in root._drivers.items()}
    hierarchy.drivers = set(drivers.values())
    hierarchy.wires = {name: node.key(*node.block.variables_of(Output)) for name, node in drivers.items()}
    pending = [*drivers.values(), Node("", root, None)]
    unconnected: list[str] = []
    while pending:
        node = pending.pop()
        hierarchy.nodes.append(node)
        check_size("blocks", len(hierarchy.nodes))
        for name, variable in node.block.variables.items():
            if node.key(name) in hierarchy.variables:
                raise WiringError(f"Two variables have the path {node.key(name)!r}. Rename one of them.")
            hierarchy.variables[node.key(name)] = node, variable
        diagram = node.block.continuous if isinstance(node.block, Sampled) else node.block
        if not isinstance(diagram, Diagram):
            continue
        children = {name: Node(node.key(name), block, node) for name, block in sorted(diagram.blocks.items())}
        owners: dict[str | None, Node] = {None: node}
        owners.update(children.items())
        for child, owner in owners.items():
            for port in owner.block.variables_of(Output if child is None else Input):
                if source := diagram.source_of(child, port):
                    hierarchy.wires[owner.key(port)] = owners[source[0]].key(source[1])
                else:
                    unconnected.append(owner.key(port))
        pending.extend(reversed(children.values()))
    if unconnected:
        raise WiringError(
            f"Nothing is wired to {listed(unconnected)}. Connect an output to each input: a Constant(0) "
            "if it is unused, or one of the diagram's own inputs to drive it from outside."
        )
    return hierarchy
