"""Short ways to wire blocks whose ports share their names."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from blocks import Block, Input, Output, Parameter
from blocks.formulas import Reference
from blocks.variables import Variable

from ..diagram import Diagram, Placed, Port


def place(diagram: Diagram, name: str, block: Block, /, **sources: Port) -> Placed:
    """Add a block, and wire each named input to its source."""
    placed = diagram.add(name, block)
    for port, source in sources.items():
        diagram.connect(source, placed[port])
    return placed


def pick(placed: Placed | Mapping[str, Port], names: str) -> dict[str, Port]:
    """The ports of those space-separated names."""
    return {name: placed[name] for name in names.split()}


def add_inputs(diagram: Diagram, declarations: Mapping[str, Variable], names: str) -> dict[str, Port]:
    """Give the diagram inputs that are declared as a block's are."""
    return {name: diagram.input(name, **_fields(declarations[name], Input)) for name in names.split()}


def add_outputs(diagram: Diagram, **sources: Port) -> None:
    """Give the diagram outputs, each with the unit and description of the port that drives it."""
    for name, source in sources.items():
        driver = diagram.blocks[str(source.block)].variables[source.name]
        diagram.output(name, source, **_fields(driver, Output))


def add_parameters(diagram: Diagram, block: Block, names: str) -> dict[str, Reference]:
    """Give the diagram parameters with the declarations and values of a block's."""
    declared = {name: _fields(block.variables[name], Parameter) for name in names.split()}
    return {
        name: diagram.parameter(name, **fields | {"default": block.settings[name]})
        for name, fields in declared.items()
    }


def promoted(diagram: Diagram, block: Block, names: str) -> Block:
    """The block, with the named parameters set by the diagram's own of those names."""
    return block.replace(**add_parameters(diagram, block, names))


def _fields(variable: Variable, role: type[Variable]) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(role) if field.name not in ("like", "shape", "kind")]
    return {name: getattr(variable, name) for name in names} | {"kind": "real"}
