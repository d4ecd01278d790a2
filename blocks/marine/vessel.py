"""What every vessel shares: its ports, and its motion over the ground."""

from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError
from ..signals import Signals
from ..variables import Input, Output, Parameter, State

GRAVITY = 9.81  # m/s²
WATER_DENSITY = 1025.0  # kg/m³


def rotate(forward: Any, starboard: Any, psi: Any) -> tuple[Any, Any]:
    """A vector's north and east parts, from its parts along a body with heading `psi`. Undone by −`psi`."""
    cos, sin = np.cos(psi), np.sin(psi)
    return forward * cos - starboard * sin, forward * sin + starboard * cos


class Vessel(Block):
    """The base of the vessels. With `current=True` a vessel has the inputs of a `Current`, and drifts with it.

    ẋ = u·cos ψ − v·sin ψ,  ẏ = u·sin ψ + v·cos ψ,  ψ̇ = r,  (u, v) = velocity through the water + current
    """

    x = Output(unit="m", description="Position, north")
    y = Output(unit="m", description="Position, east")
    psi = Output(unit="rad", description="Heading, clockwise from north, not wrapped")
    u = Output(unit="m/s", description="Surge velocity over the ground")
    v = Output(unit="m/s", description="Sway velocity over the ground, to starboard")
    r = Output(unit="rad/s", description="Yaw rate, to starboard")
    north = State("x0", unit="m", description="x")
    east = State("y0", unit="m", description="y")
    heading = State("psi0", unit="rad", description="ψ")
    yaw_rate = State("r0", unit="rad/s", description="r")

    def __init__(self, *positional: Any, current: bool = False, **named: Any) -> None:
        self.declare(  # here, so that a subclass's own parameters come first
            x0=Parameter(0.0, unit="m", fixed=True, description="Position north at the start"),
            y0=Parameter(0.0, unit="m", fixed=True, description="Position east at the start"),
            psi0=Parameter(0.0, unit="rad", fixed=True, description="Heading at the start"),
            r0=Parameter(0.0, unit="rad/s", fixed=True, description="Yaw rate at the start"),
        )
        if switched_on(self, "current", current, "Current"):
            self.declare(
                current_x=Input(unit="m/s", description="The water's velocity, north"),
                current_y=Input(unit="m/s", description="The water's velocity, east"),
            )
        super().__init__(*positional, **named)

    def move(self, s: Signals, surge: Any, sway: Any) -> None:
        """Set the outputs and the motion over the ground, from the velocity through the water."""
        north, east = rotate(surge, sway, s.heading)
        if "current_x" in self.variables:
            along, across = rotate(s.current_x, s.current_y, -s.heading)
            north, east, surge, sway = north + s.current_x, east + s.current_y, surge + along, sway + across
        s.x, s.y, s.psi, s.u, s.v, s.r = s.north, s.east, s.heading, surge, sway, s.yaw_rate
        s.der.north, s.der.east, s.der.heading = north, east, s.yaw_rate


def switched_on(block: Block, name: str, value: Any, source: str) -> bool:
    """The value of an argument that adds inputs. A number there would otherwise be read as True."""
    if not isinstance(value, bool):
        raise ParameterError(
            f"{block.title} takes {name}=True, which adds the inputs for a {source} block, not {value!r}."
        )
    return value
