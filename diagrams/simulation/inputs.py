"""Driving a diagram's own inputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from blocks import Block, WiringError
from blocks.errors import listed, unknown_name
from blocks.variables import Array

from ..lowering.system import System
from ..tracing.ledger import Region


def attach_inputs(diagram: Block, inputs: Any, start: float, stop: float) -> tuple[Block, Mapping[str, Any]]:
    """The model to run, and the constant values of the inputs that it still has."""
    return diagram, inputs or {}


def input_values(system: System, constants: Mapping[str, Any]) -> Array:
    """The region INPUT, from a value for every input."""
    for name in constants:
        if name not in system.inputs:
            raise unknown_name(f"{system.name!r} has no input", name, system.inputs)
    if missing := [name for name in system.inputs if name not in constants]:
        raise WiringError(
            f"Nothing drives {listed(missing)} of {system.name!r}. Give inputs={{{missing[0]!r}: value}}, "
            "or place it in a diagram and wire a source to it."
        )
    values = np.zeros(system.size(Region.INPUT))
    for name, slot in system.inputs.items():
        values[slot.span] = slot.convert(constants[name], name)
    return values
