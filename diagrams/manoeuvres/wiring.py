"""Diagrams that wire themselves, by the names of their blocks' ports."""

import re
from typing import Any

from blocks import Block, Constant, Input, Output, WindLoad, WiringError
from blocks.errors import listed

from ..diagram import Diagram, Port

_VERSION = re.compile(r"_(c|total|m|hat)$")  # commanded, with waves, measured, estimated


def control_loop(name: str = "loop", /, **parts: Any) -> Diagram:
    """A diagram of blocks, listed in the order that signals flow, and wired by their ports' names.

    An input takes its signal from the nearest block before it that gives one, going round from the last block
    for feedback. The endings `_c`, `_total`, `_m` and `_hat` are ignored, so a servo, sensor or filter takes its
    place by being listed. A number, or a source whose only port is `y`, gives the signal that its keyword names.

    A signal that no block originates becomes an input of the diagram. The blocks' outputs become its outputs,
    the last block's first: of two with one name, the later.
    """
    diagram = Diagram(name)
    takes: dict[str, list[str]] = {}
    gives: dict[str, dict[str, Port]] = {}
    for label, part in parts.items():
        block = part if isinstance(part, Block) or callable(part) else Constant(part)
        placed = diagram.add(label, block)
        takes[label] = list(block.variables_of(Input))
        gives[label] = {port: placed[port] for port in block.variables_of(Output)}
        if dir(placed) == ["y"]:
            gives[label] = {label: placed.y}

    outputs = {port: source for given in gives.values() for port, source in given.items()}
    originated = _originated(takes, gives)
    latest = {
        _signal(port): source
        for given in gives.values()
        for port, source in given.items()
        if _signal(port) in originated
    }
    for label, block in diagram.blocks.items():
        for port in takes[label]:
            if _signal(port) not in latest:
                unit, description = block.unit_of(port), block.variables[port].description
                latest[_signal(port)] = diagram.input(port, unit=unit, description=description)
            is_physical = isinstance(block, WindLoad) and port in outputs  # the wind reads no compass
            diagram.connect(outputs[port] if is_physical else latest[_signal(port)], diagram[label][port])
        latest |= {_signal(port): source for port, source in gives[label].items()}

    for label, wires in diagram.graph.out_degree(list(parts)):
        if not wires and not takes[label]:
            raise WiringError(
                f"{label!r} would have no effect: no block takes {listed(gives[label])}. A current needs a "
                "vessel made with current=True, wind needs a WindLoad, and waves need a WaveYaw."
            )
    for given in reversed(gives.values()):  # a drawing ends at the block that gives the first output
        for port, source in given.items():
            if port not in diagram.variables:
                diagram.output(port, source)
    return diagram


def _signal(port: str) -> str:
    return _VERSION.sub("", port)


def _originated(takes: dict[str, list[str]], gives: dict[str, dict[str, Port]]) -> set[str]:
    """The signals that some block takes, and that a block gives without taking. Two that give one are refused."""
    taken = {_signal(port) for ports in takes.values() for port in ports}
    origins: dict[str, str] = {}
    for label, given in gives.items():
        new = taken - set(map(_signal, takes[label]))
        for port in given:
            if _signal(port) in new and origins.setdefault(port, label) != label:
                raise WiringError(
                    f"Both {origins[port]!r} and {label!r} give {port!r}, so it cannot be wired by name. "
                    "Leave one out, or wire them with Diagram.connect."
                )
    return set(map(_signal, origins))
