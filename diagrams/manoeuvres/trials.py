"""The steering trials of IMO resolution MSC.137(76), for any vessel."""

import math
from typing import Any

import numpy as np

from blocks import (
    Block,
    Input,
    Output,
    Parameter,
    ParameterError,
    RudderServo,
    SimulationError,
    WiringError,
    ZigZagHelm,
)
from blocks.errors import listed
from blocks.marine.rudder import HARD_OVER
from blocks.marine.vessel import rotate
from blocks.variables import Array

from ..diagram import Diagram
from ..simulation.result import Result
from ..simulation.simulate import simulate
from ..sweeps.cases import whole_count
from .reports import Index, Trial, TurningCircle, ZigZag
from .wiring import control_loop

_LONGEST = 4 * 3600.0  # s
_SAMPLES = 10_000
_ANGLE = Parameter(unit="rad", shape=())
_LENGTH = Parameter(unit="m", shape=(), above=0, below=math.inf)


def turning_circle(
    vessel: Block,
    rudder: Any = "35 deg",
    *,
    servo: Block | None = None,
    length: Any = None,
    approach: Any = 0.0,
    **options: Any,
) -> TurningCircle:
    """Hold the rudder over, to port if below zero, for two full turns.

    `vessel` is any block with the input `delta` or `delta_c` and the outputs `x`, `y`, `psi`, `u`, `v` and `r`.
    The order comes after `approach` seconds, through `servo` if there is one. The IMO limits hold at 35°, or the
    servo's limit if less, and need the vessel's `length`, by default its parameter `L`. `options` are `simulate`'s,
    other than those that choose what to record.
    """
    order = _angle(rudder, "rudder")
    run = _Run(vessel, servo, ZigZagHelm(order, 4 * np.pi, approach, reversals=1), length, options)
    north, east = (run.result[name] - run.at_start(name) for name in "xy")
    ahead, aside = rotate(north, east, -run.at_start("psi"))
    quarter, half = run.time_at(np.pi / 2), run.time_at(np.pi)
    most = _value(servo, "limit") if isinstance(servo, RudderServo) else math.inf
    is_standard = math.isclose(min(abs(order), most), min(HARD_OVER, most), rel_tol=1e-2)
    limits: list[float | None] = (
        [4.5 * run.length, 5 * run.length] if run.length and is_standard else [None, None]
    )
    indices = [
        Index("advance", run.at(quarter, ahead), "m", limits[0]),
        Index("transfer", run.side * run.at(quarter, aside), "m"),
        Index("tactical_diameter", run.side * run.at(half, aside), "m", limits[1]),
        Index("steady_radius", run.speed[-1] / abs(run.result["r"][-1]), "m"),
        Index("steady_speed", run.speed[-1], "m/s"),
    ]
    title = f"Turning circle, {abs(np.degrees(order)):g}° to {run.side_name}"
    return TurningCircle(title, indices, run.result, (run.start, quarter, half))


def zigzag(
    vessel: Block,
    rudder: Any = "10 deg",
    change: Any = None,
    *,
    servo: Block | None = None,
    length: Any = None,
    approach: Any = 0.0,
    reversals: int = 4,
    **options: Any,
) -> ZigZag:
    """Reverse the rudder each time that the heading has changed by `change`, by default the rudder angle.

    The other arguments are those of `turning_circle`. IMO sets limits for the 10°/10° and 20°/20° trials only.
    """
    order = _angle(rudder, "rudder")
    if whole_count(reversals, "reversals") < 3:
        raise ParameterError(f"Two overshoots need at least 3 reversals, not {reversals}.")
    change = abs(order if change is None else _angle(change, "change"))
    run = _Run(vessel, servo, ZigZagHelm(order, change, approach, reversals), length, options)
    time, count, first = run.result.time, run.result["helm.count"], run.time_at(change)
    peaks = [
        int(np.argmax(np.where(count == k, sign * run.turned, -np.inf))) for k, sign in ((1, 1), (2, -1))
    ]
    overshoots = np.degrees(abs(run.turned[peaks]) - change)
    distance = np.append(0, np.cumsum(np.hypot(np.diff(run.result["x"]), np.diff(run.result["y"]))))
    angles = round(abs(np.degrees(order)), 3), round(np.degrees(change), 3)
    limits: list[float | None] = [25.0 if angles == (20, 20) else None, None, None]
    if angles == (10, 10) and run.length:
        ratio = min(max(run.length / run.at(run.start, run.speed), 10), 30)
        limits = [5 + 0.5 * ratio, 17.5 + 0.75 * ratio, 2.5 * run.length]
    indices = [
        Index("first_overshoot", overshoots[0], "deg", limits[0]),
        Index("second_overshoot", overshoots[1], "deg", limits[1]),
        Index("initial_turning", run.at(first, distance) - run.at(run.start, distance), "m", limits[2]),
        Index("first_reversal", first - run.start, "s"),
    ]
    title = f"Zig-zag {angles[0]:g}°/{angles[1]:g}°, first to {run.side_name}"
    return ZigZag(title, indices, run.result, tuple(time[peaks]))


def imo_trials(vessel: Block, **options: Any) -> list[Trial]:
    """The turning circle and both zig-zags, each to starboard and to port."""
    if _length_of(vessel, options.get("length")) is None:
        raise ParameterError(
            f"The IMO limits need a length, and {vessel.title} has no parameter L. Give length=."
        )
    standard: list[tuple[Any, float]] = [
        (turning_circle, HARD_OVER),
        (zigzag, np.radians(10)),
        (zigzag, np.radians(20)),
    ]
    return [trial(vessel, side * angle, **options) for trial, angle in standard for side in (1, -1)]


class _Run:
    """A vessel's answer to a helm, finely sampled."""

    def __init__(
        self, vessel: Block, servo: Block | None, helm: ZigZagHelm, length: Any, options: dict[str, Any]
    ) -> None:
        self.length, self.start = _length_of(vessel, length), _value(helm, "start")
        self.side, self.side_name = (1, "starboard") if _value(helm, "rudder") > 0 else (-1, "port")
        self.result = _steer(vessel, servo, helm, options)
        self.turned = self.side * self.result["helm.turned"]
        self.speed = np.hypot(self.result["u"], self.result["v"])
        if self.at(self.start, self.speed) == 0:
            raise ParameterError(
                f"{vessel.title} is at rest when the trial begins. Give it time to gather way, such as approach=30."
            )

    def at(self, time: float, values: Array) -> float:
        return float(np.interp(time, self.result.time, values))

    def at_start(self, name: str) -> float:
        return self.at(self.start, self.result[name])

    def time_at(self, turned: float) -> float:
        """When the heading has first changed by that much."""
        row = int(np.argmax(self.turned >= turned))
        return float(np.interp(turned, self.turned[row - 1 : row + 1], self.result.time[row - 1 : row + 1]))


def _steer(vessel: Block, servo: Block | None, helm: ZigZagHelm, options: dict[str, Any]) -> Result:
    loop = control_loop("trial", helm=helm, **({} if servo is None else {"servo": servo}), vessel=vessel)
    missing = [name for name in ("x", "y", "psi", "u", "v", "r") if name not in vessel.variables_of(Output)]
    if missing or not {"delta", "delta_c"} & vessel.variables_of(Input).keys():
        raise WiringError(
            f"A trial needs the input 'delta' and the outputs x, y, psi, u, v and r, but {vessel.title} lacks "
            f"{listed(missing or ['delta'])}. Join it in a control_loop to a VirtualRudder for 'delta', or to a "
            "DeadReckoning for the position."
        )
    if options.keys() & {"start", "stop", "record", "interval"}:
        raise ParameterError(
            "A trial records everything from 0 s until it ends. Leave out start, stop, record and interval."
        )
    for path in options.get("parameters") or ():
        if path.startswith("helm.") or path.endswith(".L") or path == "servo.limit":
            raise ParameterError(
                f"The trial's indices depend on {path!r}, so parameters= cannot change it. Give it to its block, "
                "or use the trial's own arguments."
            )
    # The first run finds how long the trial lasts, and the second samples just that long.
    scout = simulate(loop, _LONGEST, record=["helm.count", "helm.turned"], interval=_LONGEST, **options)
    if scout["helm.count"][-1] < _value(helm, "reversals"):
        count, turned = scout["helm.count"][-1], np.degrees(scout["helm.turned"][-1])
        raise SimulationError(
            f"{vessel.title} did not finish the trial: after {scout.time[-1]:g} s and {count} reversals its heading has "
            f"changed by {turned:.0f}°. Give it more rudder.",
            scout.time[-1],
        )
    return simulate(loop, 1.01 * scout.time[-1], interval=scout.time[-1] / _SAMPLES, **options)


def _angle(value: Any, name: str) -> float:
    angle = float(_ANGLE.convert(value, name)[0])
    if not 0 < abs(angle) <= np.pi / 2:
        raise ParameterError(
            f"{name} must be within ±90° and not zero, but is {angle:g} rad. Write degrees like '10 deg'."
        )
    return angle


def _value(block: Block, parameter: str) -> float:
    return float(getattr(block, parameter))


def _length_of(vessel: Block, length: Any) -> float | None:
    """The length given, or the parameter L of the vessel or of a block in it."""
    if not isinstance(vessel, Block):
        raise ParameterError(f"A trial needs a block or a diagram, such as Mariner(), not {vessel!r}.")
    if length is not None:
        return float(_LENGTH.convert(length, "length")[0])
    parts = [vessel, *(vessel.blocks.values() if isinstance(vessel, Diagram) else ())]
    return next(
        (_value(part, "L") for part in parts if "L" in part.settings and part.unit_of("L") == "m"), None
    )
