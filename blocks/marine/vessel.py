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


class _Afloat(Block):
    """A position that moves with a velocity through the water, and with `current=True` drifts too."""

    x = Output(unit="m", description="Position north")
    y = Output(unit="m", description="Position east")
    u = Output(unit="m/s", description="Surge velocity over the ground")
    v = Output(unit="m/s", description="Sway velocity over the ground, to starboard")
    north = State("x0", unit="m", description="x")
    east = State("y0", unit="m", description="y")

    def __init__(self, *positional: Any, current: bool = False, **named: Any) -> None:
        self.declare(  # here, so that a subclass's own parameters come first
            x0=Parameter(0.0, unit="m", fixed=True, description="Position north at the start"),
            y0=Parameter(0.0, unit="m", fixed=True, description="Position east at the start"),
        )
        if _switched_on(self, "current", current, "Current"):
            self.declare(
                current_x=Input(unit="m/s", description="The water's velocity north"),
                current_y=Input(unit="m/s", description="The water's velocity east"),
            )
        super().__init__(*positional, **named)

    def _travel(self, s: Signals, surge: Any, sway: Any, psi: Any) -> None:
        north, east = rotate(surge, sway, psi)
        if "current_x" in self.variables:
            along, across = rotate(s.current_x, s.current_y, -psi)
            north, east, surge, sway = north + s.current_x, east + s.current_y, surge + along, sway + across
        s.x, s.y, s.u, s.v, s.der.north, s.der.east = s.north, s.east, surge, sway, north, east


class DeadReckoning(_Afloat):
    """The position of a ship whose model has only a heading: ẋ = U·cos ψ, ẏ = U·sin ψ.

    It starts from `x0` and `y0`. `current=True` adds the inputs of a `Current`.
    """

    U = Parameter(unit="m/s", at_least=0, description="Speed through the water")
    psi = Input(unit="rad", description="Heading")

    def equations(self, s: Signals) -> None:
        self._travel(s, s.U, 0.0, s.psi)


class Vessel(_Afloat):
    """The base of the vessels. With `current=True` one has the inputs of a `Current`, and drifts with it.

    ẋ = u·cos ψ − v·sin ψ,  ẏ = u·sin ψ + v·cos ψ,  ψ̇ = r,  (u, v) = velocity through the water + current

    A subclass's equations call `move` and set `s.der.yaw_rate`.
    """

    psi = Output(unit="rad", description="Heading, clockwise from north, not wrapped")
    r = Output(unit="rad/s", description="Yaw rate, to starboard")
    heading = State("psi0", unit="rad", description="ψ")
    yaw_rate = State("r0", unit="rad/s", description="r")

    def __init__(self, *positional: Any, **named: Any) -> None:
        self.declare(
            psi0=Parameter(0.0, unit="rad", fixed=True, description="Heading at the start"),
            r0=Parameter(0.0, unit="rad/s", fixed=True, description="Yaw rate at the start"),
        )
        super().__init__(*positional, **named)

    def move(self, s: Signals, surge: Any, sway: Any) -> None:
        """Set the outputs and the motion over the ground, from the velocity through the water."""
        self._travel(s, surge, sway, s.heading)
        s.psi = s.heading
        s.r = s.der.heading = s.yaw_rate


class LoadedVessel(Vessel):
    """The base of the vessels that forces move. With `loads=True` one has the inputs of a `WindLoad`."""

    sway = State("v0", unit="m/s", description="Sway velocity through the water")

    def __init__(self, *positional: Any, loads: bool = False, **named: Any) -> None:
        self.declare(
            v0=Parameter(0.0, unit="m/s", fixed=True, description="Sway through the water at the start")
        )
        if _switched_on(self, "loads", loads, "WindLoad"):
            self.declare(
                load_X=Input(unit="N", description="Outside force, ahead"),
                load_Y=Input(unit="N", description="Outside force, to starboard"),
                load_N=Input(unit="N*m", description="Outside moment, to starboard"),
            )
        super().__init__(*positional, **named)

    def accelerations(self, s: Signals, M: Any, X: Any, Y: Any, N: Any) -> tuple[Any, Any, Any]:
        """M⁻¹·((X, Y, N) + the outside loads), for a hull that is symmetric about its centre line."""
        if "load_X" in self.variables:
            X, Y, N = X + s.load_X, Y + s.load_Y, N + s.load_N
        (m11, _, _), (_, m22, m23), (_, m32, m33) = M
        determinant = m22 * m33 - m23 * m32
        s.require((m11 > 0) & (m22 > 0) & (determinant > 0), "The mass matrix must be positive definite.")
        return X / m11, (m33 * Y - m23 * N) / determinant, (m22 * N - m32 * Y) / determinant


def _switched_on(block: Block, name: str, value: Any, source: str) -> bool:
    """The value of an argument that adds inputs. A number there would otherwise be read as True."""
    if not isinstance(value, bool):
        raise ParameterError(
            f"{block.title} takes {name}=True, which adds the inputs for a {source} block, not {value!r}."
        )
    return value
