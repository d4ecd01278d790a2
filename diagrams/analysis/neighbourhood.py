"""What a linear model would hide about the neighbourhood of its point: corners, and limits that stop a signal."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from blocks import Input, Output, ParameterError, SimulationError
from blocks.errors import listed
from blocks.variables import Array

from ..lowering.hierarchy import Node
from ..lowering.system import System
from ..tracing.trace import Indices
from .rewiring import Rewired, join, wires_from

_NEAR, _FAR = 1e-10, 1e-7  # relative distances at which to look for a corner
_BEYOND = (1, -1, 100, -100)  # and for the other side of a limit


@dataclass(frozen=True)
class Neighbourhood:
    """Some blocks about the model's point. `slopes` has a column for each of `directions`: their states, then inputs."""

    model: Rewired
    system: System
    nodes: list[Node]
    directions: Array
    slopes: Array
    sources: list[str]
    held: list[str]

    def refuse_corners(self, used: list[str], side: str) -> None:
        """Refuse a point at which the results have no derivative.

        Beside a corner or a jump, a value or a slope differs from that at the point however near one looks.
        """
        model, system, direction = self.model, self.system, self._mix(self.directions)
        rough: Any = ~np.isfinite(self.slopes).all(axis=1)

        def look(distance: float) -> Array:
            point = model.point + distance * direction
            return np.stack([model.results(point), model.derivatives(point, direction[None])[:, 0]])

        here = look(0)
        for sign in (1, -1):
            with suppress(SimulationError), np.errstate(invalid="ignore"):  # the model may end at this point
                near, far = (np.abs(look(sign * distance) - here) for distance in (_NEAR, _FAR))
                rough |= (near > np.maximum(far / 2, 1e-9 * (1 + np.abs(here)))).any(axis=0)
        if spoilt := [path for path in used if rough[model.row(path, side)].any()]:
            first = next(
                (port for port in wires_from(system, self.nodes) if rough[model.row(port)].any()), spoilt[0]
            )
            raise ParameterError(
                f"{system.hierarchy.variables[first][0].label} has no derivative at this point: {first!r} is on a "
                "limit, a corner or a jump, or has an infinite slope. Move the point with at=, or smooth the block."
            )

    def no_response(self) -> ParameterError:
        """The error for a model that is zero, naming the blocks that a small change reaches but does not pass."""
        stops = self._stops(self.slopes, self._moving(self.slopes, from_states=False))
        where = f": it stops in {', '.join(node.label for node in stops)}" if stops else ""
        return ParameterError(
            f"At this point a small change at {listed(self.sources)} has no effect{where}. A limit may be saturated, "
            "a gain zero, or the signal in a dead zone. Use trim() or at= to choose a point inside the limits."
        )

    def refuse_saturation(self, from_states: bool) -> None:
        """Refuse a block that passes no small change, here or nearby, but answers a large one.

        That leaves out a turning point, as of u·|u|, and a zero gain.
        """
        model, moving = self.model, self._moving(self.slopes, from_states)
        if not (stops := self._stops(self.slopes, moving)):
            return
        with suppress(SimulationError):  # the model may end at this point
            slopes = model.derivatives(model.point + _FAR * self._mix(self.directions), self.directions)
            nearby = self._stops(slopes, self._moving(slopes, from_states))
            stops = [node for node in stops if node in nearby]
        here, direction = model.results(model.point), self._mix(self.directions[moving])
        answers = np.zeros(len(here), dtype=bool)
        for distance in _BEYOND:
            with suppress(SimulationError), np.errstate(invalid="ignore"):
                answers |= np.abs(model.results(model.point + distance * direction) - here) > 0
        for node in stops:
            ports = wires_from(self.system, [node])
            if ports and answers[join([self._rates([node]), *(model.row(p, "before") for p in ports)])].any():
                raise ParameterError(
                    f"{node.label} passes no small change at this point, so the model would lack the path "
                    "through it. A limit may be saturated, or the signal in a dead zone. Use trim() or at= to "
                    f"choose a point inside the limits, or give held={ports[0]!r} to leave the path out."
                )

    def _mix(self, directions: Array) -> Array:
        """An arbitrary blend of directions, on the scale of the point."""
        blend: Array = np.random.default_rng(0).uniform(0.5, 1.5, len(directions)) @ directions
        blend *= np.maximum(1, np.abs(self.model.point))
        return blend

    def _rates(self, nodes: list[Node]) -> Indices:
        owners = self.system.hierarchy.variables
        return join(self.model.row(path) for path in self.system.states if owners[path][0] in nodes)

    def _moving(self, slopes: Array, from_states: bool) -> Any:
        """Which columns change with the inputs, and if asked with any state whose rate has a slope."""
        rates = slopes[self._rates(self.nodes)]
        count = len(rates)
        moving = np.arange(slopes.shape[1]) >= count
        moving[:count] = from_states & rates.any(axis=1)
        while (moved := rates[:, moving].any(axis=1) & ~moving[:count]).any():
            moving[:count] |= moved
        return moving

    def _stops(self, slopes: Array, moving: Any) -> list[Node]:
        """The blocks, other than those held, that a change in some columns reaches but does not pass."""
        hierarchy, wires = self.system.hierarchy, wires_from(self.system, self.nodes)
        reached, passed = (
            {port for port in wires if slopes[self.model.row(port, side)][:, moving].any()}
            for side in ("after", "before")
        )
        reached |= set(map(hierarchy.driver, self.sources))
        held = {hierarchy.variables[path][0] for path in self.held}
        return [
            node
            for node in self.nodes
            if node not in held
            and any(hierarchy.driver(node.key(name)) in reached for name in node.block.variables_of(Input))
            and not any(node.key(name) in passed for name in node.block.variables_of(Output))
        ]
