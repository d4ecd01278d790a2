"""Basis functions for adaptive laws to weight."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError
from ..signals import Signals
from ..variables import Input, Output, Parameter


class RbfNetwork(Block):
    """Gaussian radial basis functions: h_j = height·exp(−|z − c_j|² / (2·width_j²)), and hh = Σ h_j².

    `centres` has a row for each node, or is flat for a scalar z. `inputs` names a scalar port for each
    element of z, in place of the vector port.
    """

    centres = Parameter(structural=True, description="The centre c_j of each node")
    width = Parameter(1.0, above=0, description="Standard deviation: one for all nodes, or one for each")
    height = Parameter(1.0, shape=(), description="A node's output at its centre")
    h = Output(unit="1", description="Each node's output")
    hh = Output(unit="1", shape=(), description="The sum of the squares of h")

    def __init__(self, centres: Any, width: Any = 1.0, height: Any = 1.0, inputs: Sequence[str] = ()) -> None:
        super().__init__(centres, width, height)
        shape = self.shape_of("centres")
        if len(shape) not in (1, 2) or 0 in shape:
            raise ParameterError(f"RbfNetwork.centres needs a row for each node, not the shape {shape}.")
        nodes, size = shape[0], int(np.prod(shape[1:]))
        if self.shape_of("width") not in ((), (nodes,)):
            raise ParameterError(f"RbfNetwork.width must be one number, or one for each of {nodes} nodes.")
        if inputs and not len(inputs) == len(set(inputs) - set(self.variables)) == size:
            raise ParameterError(
                f"RbfNetwork.inputs needs {size} new names, one for each column of centres, not {inputs!r}."
            )
        self.inputs = tuple(inputs) or ("z",)
        port = Input(shape=() if inputs else shape[1:], description="Where the nodes are evaluated")
        self.declare(**dict.fromkeys(self.inputs, port))
        self.declare(h=Output(unit="1", shape=nodes, description="Each node's output"))

    def equations(self, s: Signals) -> None:
        offsets = np.hstack([s[name] for name in self.inputs]) - np.reshape(s.centres, (len(s.centres), -1))
        bumps = np.exp(np.sum(offsets * offsets, axis=1) * (-0.5 / s.width**2))
        s.h = s.height * bumps
        s.hh = s.height**2 * np.sum(bumps * bumps)
