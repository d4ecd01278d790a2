"""Blocks wired in a networkx graph."""

import copy
import dataclasses
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import networkx as nx

from blocks import Block, BlocktackleError, Input, Output, Parameter, ParameterError, WiringError
from blocks.errors import unknown_name
from blocks.formulas import Formula, Reference
from blocks.variables import Variable, describe_shape

if TYPE_CHECKING:
    from .views.drawing import Drawing


@dataclass(frozen=True)
class Port:
    """An end of a wire: a port of the placed block named `block`, or of the diagram itself if None."""

    diagram: "Diagram" = dataclasses.field(repr=False)
    block: str | None
    name: str
    is_source: bool

    @property
    def node(self) -> str | tuple[str, str]:
        """Where this port is in the diagram's graph."""
        return self.block or ("input" if self.is_source else "output", self.name)

    def __str__(self) -> str:
        return repr(f"{self.block or self.diagram.name}.{self.name}")


class Placed:
    """A block in a diagram. Its ports are attributes, and `placed["any.name[1]"]` reaches any name."""

    def __init__(self, diagram: "Diagram", name: str, block: Block) -> None:
        self.__diagram, self.__name, self.__block = diagram, name, block

    def __getitem__(self, name: str) -> Port:
        variable = self.__block.variables.get(name)
        if not isinstance(variable, Input | Output):
            raise unknown_name(f"{self!r} has no port", name, dir(self))
        return Port(self.__diagram, self.__name, name, is_source=isinstance(variable, Output))

    def __getattr__(self, name: str) -> Port:
        if name.startswith(("__", "_Placed__")):
            raise AttributeError(name)
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self.__block.variables_of(Input), *self.__block.variables_of(Output)]

    def __repr__(self) -> str:
        return f"{self.__name!r} ({self.__block.title})"


class Diagram(Block):
    """Blocks and the wires between them. A diagram with ports is itself a block."""

    def __init__(self, name: str = "diagram", description: str = "") -> None:
        _check_name(name)
        self.name = name
        self.description = description
        self._graph = nx.MultiDiGraph()
        self._sources: dict[tuple[str | None, str], tuple[str | None, str]] = {}
        self._references: dict[str, Reference] = {}
        self._snapshot: Self | None = None

    @property
    def title(self) -> str:
        return self.name

    @property
    def graph(self) -> Any:
        """A read-only networkx MultiDiGraph.

        A block is the node of its name, with the attribute `block`. The diagram's own ports are the
        nodes `("input", name)` and `("output", name)`. An edge has its ports' names as `source` and `target`.
        """
        return nx.freeze(self._graph.copy())

    @property
    def blocks(self) -> dict[str, Block]:
        """The placed blocks, by name."""
        return {name: block for name, block in self._graph.nodes(data="block") if block is not None}

    def source_of(self, block: str | None, port: str) -> tuple[str | None, str] | None:
        """The block and port that drive an input of a block, or an output of the diagram (block None)."""
        return self._sources.get((block, port))

    def add(self, name: str, block: Block) -> Placed:
        """Place a block, or a snapshot of a diagram, and return it with its ports."""
        _check_name(name)
        if not isinstance(block, Block):
            fix = f"Write {block.__name__}(...)." if callable(block) else ""
            raise WiringError(f"add({name!r}, ...) takes a block or a diagram, not {block!r}. {fix}".strip())
        if name in self._graph:
            raise WiringError(f"{self.name!r} already has a block named {name!r}. Choose another name.")
        for value in block.settings.values():
            for reference in value.references() if isinstance(value, Formula) else ():
                if self._references.get(reference.name) is not reference:
                    raise WiringError(
                        f"{name!r} uses the parameter {reference.name!r} of another diagram. Declare one on "
                        f"{self.name!r}, and pass the outer one in with replace({reference.name}=...)."
                    )
        placed = block.snapshot() if isinstance(block, Diagram) else block
        self._change()
        self._graph.add_node(name, block=placed)
        return self[name]

    def connect(self, source: Port, *targets: Port) -> None:
        """Wire an output to one or more inputs."""
        self._check_port(source, is_source=True)
        if not targets:
            raise WiringError(f"connect({source}) needs an input to wire it to.")
        for target in targets:
            self._check_port(target, is_source=False)
            if first := self.source_of(target.block, target.name):
                raise WiringError(
                    f"{target} is already driven by {Port(self, *first, is_source=True)}, so {source} "
                    "cannot drive it too. Add the two with a Sum."
                )
        self._change()
        for target in dict.fromkeys(targets):
            self._sources[target.block, target.name] = source.block, source.name
            self._graph.add_edge(source.node, target.node, source=source.name, target=target.name)

    def input(self, name: str, **declaration: Any) -> Port:
        """Give the diagram an input, with `Input`'s arguments, and return it for wiring."""
        self._declare(name, Input(**{"kind": "any", **declaration}))
        port = Port(self, None, name, is_source=True)
        self._graph.add_node(port.node)
        return port

    def output(self, name: str, source: Port, **declaration: Any) -> None:
        """Give the diagram an output, with `Output`'s arguments, driven by `source`."""
        self._check_port(source, is_source=True)
        self._declare(name, Output(**{"kind": "any", **declaration}))
        self.connect(source, Port(self, None, name, is_source=False))

    def parameter(self, name: str, default: Any, **declaration: Any) -> Reference:
        """Give the diagram a parameter, with `Parameter`'s arguments, to hand to its blocks."""
        variable = Parameter(default, **declaration)
        if variable.structural:
            raise ParameterError(f"{self.name}.{name} cannot be structural. Give the blocks a plain value.")
        value, unit = variable.convert(default, f"{self.name}.{name}")
        self._declare(name, variable)
        self._set(name, default)
        self._references[name] = Reference(name, value, unit)
        return self._references[name]

    def evaluate(self, /, t: float = 0.0, **values: Any) -> Any:
        """The outputs at one moment, as attributes, with the states' derivatives by path under `der`.

        Give every input, and any state or parameter to override by its path. This compiles the diagram.
        """
        from .simulation.stepping import evaluate_diagram

        return evaluate_diagram(self, t, values)

    def draw(self, path: str | os.PathLike[str] | None = None, **options: Any) -> "Drawing":
        """A picture of the diagram, written to `path` (SVG, PNG or PDF) if given."""
        from .views.drawing import draw

        return draw(self, path, **options)

    def _repr_svg_(self) -> str | None:
        try:
            return self.draw().svg()
        except BlocktackleError:  # too large to draw; Jupyter then shows the text
            return None

    def snapshot(self) -> Self:
        """An unchangeable copy, which stays the same object for as long as this diagram is unchanged."""
        if self._frozen:
            return self
        if self._snapshot is None:
            frozen = copy.copy(self)
            vars(frozen)["_frozen"] = True
            self._snapshot = frozen
        return self._snapshot

    def __getitem__(self, name: str) -> Placed:
        """The placed block of that name."""
        if name not in self._graph:
            raise unknown_name(f"{self.name!r} has no block", name, self.blocks)
        return Placed(self, name, self._graph.nodes[name]["block"])

    def __contains__(self, name: object) -> bool:
        return name in self.blocks

    __iter__ = None

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        state = self.__getstate__() | {"_snapshot": None, "_graph": None}
        vars(twin).update({name: copy.copy(value) for name, value in state.items()})
        vars(twin).update(_graph=self._graph.copy(), _frozen=False)
        return twin

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._variables and not hasattr(type(self), name) and name not in vars(self):
            self._set(name, value)
        elif (
            self._variables and not name.startswith("_") and name not in vars(self) and type(self) is Diagram
        ):
            raise unknown_name(f"{self.name!r} has no parameter", name, self.variables_of(Parameter))
        else:  # a port may share the name of an attribute, such as "name"
            vars(self)[name] = value
            if name in ("name", "description"):
                self._snapshot = None

    def __repr__(self) -> str:
        return f"<Diagram {self.name!r} of {len(self.blocks)} blocks>"

    def _finish(self) -> None:
        """A diagram stays open to change. Its snapshots are frozen."""

    def _change(self) -> None:
        self._refuse_if_frozen()
        self._snapshot = None

    def _set(self, name: str, value: Any) -> None:
        self._change()
        before = self._settings.get(name)
        super()._set(name, value)
        if name in self._references and self.shape_of(name) != (
            shape := self._references[name].declared_value.shape
        ):
            self._settings[name] = before  # type: ignore[assignment]
            raise ParameterError(f"{self.name}.{name} must be {describe_shape(shape)}, as it was declared.")

    def _declare(self, name: str, variable: Variable) -> None:
        _check_name(name)
        if name in self._variables:
            raise WiringError(f"{self.name!r} already has a port or parameter {name!r}. Choose another name.")
        self._check_declaration(name, variable)
        self._change()
        self._variables[name] = variable

    def _check_port(self, port: Port, is_source: bool) -> None:
        if isinstance(port, Placed):
            raise WiringError(f"{port!r} is a block. Name one of its ports: {', '.join(dir(port))}.")
        if not isinstance(port, Port):
            raise WiringError(
                f"A wire joins ports, not {port!r}. Take ports from what add() and input() return, "
                "and use a Constant block for a number."
            )
        if port.diagram is not self:
            raise WiringError(f"{port} is in the diagram {port.diagram.name!r}, not in this {self.name!r}.")
        if port.is_source != is_source:
            role = "takes a signal" if is_source else "gives a signal"
            raise WiringError(f"{port} {role}. A wire runs from an output to inputs: connect(a.y, b.u).")


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not name:
        raise WiringError(f"A name is a string that is not empty, not {name!r}.")
