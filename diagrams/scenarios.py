"""The two papers' closed loops, ready to run with any controller."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from blocks import (
    Block,
    Constant,
    GaussMarkov,
    Input,
    LineThenCircle,
    NorrbinShip,
    Output,
    SCurve,
    Sine,
    SineHeading,
    SlidingSurface,
    SumOfSines,
    SurfaceVessel,
    TrackingErrors,
    VirtualVessel,
    WiringError,
)
from blocks.errors import listed, unknown_name

from .controllers import PATH_FOLLOWING, STEERING
from .controllers.wiring import add_outputs, pick, place
from .diagram import Diagram, Placed, Port

T = TypeVar("T")

STEERING_SCENARIOS: dict[str, tuple[Block, float]] = {
    "calm": (NorrbinShip(), 0.0),
    "disturbed": (NorrbinShip(change_time=10), 0.2),
    "offset": (NorrbinShip(change_time=10, psi0=0.5), 0.2),
}
"""Each one's ship, and the amplitude of its disturbance."""

PATH_SCENARIOS: dict[str, tuple[Block, Block]] = {
    "case1": (LineThenCircle(), SurfaceVessel(x0=-15, y0=10)),
    "case1p": (LineThenCircle(), SurfaceVessel(x0=-15, y0=10, damping_factor=1.3)),
    "case2": (SCurve(), SurfaceVessel(x0=-15, y0=10)),
    "near": (LineThenCircle(), SurfaceVessel(x0=-1, y0=0.5)),
}
"""Each one's path and vessel."""

DISTURBANCES: dict[str, Block] = {
    "none": Constant(np.zeros(3)),
    "sines": SumOfSines(
        amplitude=[[0.10, 0.05], [0.04, 0.02], [0.10, 0.05]],
        frequency=[[0.2, 0.7], [0.1, 0.5], [0.3, 0.9]],
        phase=[[0.0, 1.0], [0.5, 2.0], [1.5, 0.3]],
    ),
    "markov": GaussMarkov([0.08, 0.03, 0.08]),
}
"""Accelerations in surge, sway and yaw."""


def steering(scenario: str = "disturbed", controller: str | Block = "nsmc") -> Diagram:
    """A small boat that follows a weaving heading. The paper runs it for 30 s.

    `scenario` is "calm", "disturbed" or "offset". `controller` is "smc", "nsmc", "rnsmc", or any block
    with their ports. The other blocks are `reference`, `disturbance` and `ship`, so a start is `ship.psi0`.
    """
    plant, amplitude = _choose("steering scenario", scenario, STEERING_SCENARIOS)
    d = Diagram("steering", "A small boat that follows a weaving heading")
    d.stop_time = 30.0
    reference = d.add("reference", SineHeading())
    ship = place(d, "ship", plant, d=d.add("disturbance", Sine(amplitude)).y)
    signals = pick(reference, "psi_d psi_d_dot psi_d_ddot") | pick(ship, "psi r")
    pilot = _close_loop(d, _controller(controller, STEERING), signals, pick(ship, "delta"))
    errors = place(d, "errors", SlidingSurface(), **pick(signals, "psi_d psi_d_dot psi r"))
    add_outputs(d, **pick(signals, "psi_d psi r"), e=errors.e)
    add_outputs(d, **_offered(pilot, "s delta f_hat Gamma"))
    return d


def path_following(
    scenario: str = "case1", disturbance: str | Block = "sines", controller: str | Block = "cndsc"
) -> Diagram:
    """A vessel that chases a virtual one along a path. The paper runs it for 300 s.

    `scenario` is "case1", "case1p", "case2" or "near". `disturbance` is "none", "sines", "markov", or a
    block whose `y` has three accelerations. `controller` is "bdsc", "ndsc", "cndsc", "eso", or any block
    with their ports. In "near" a named controller has the kinematic law as printed (`controller.U_a` is inf).
    The other blocks are `path`, `virtual_vessel`, `disturbance` and `vessel`, so a start is `vessel.x0`.
    """
    path, plant = _choose("path-following scenario", scenario, PATH_SCENARIOS)
    if not isinstance(disturbance, Block):
        disturbance = _choose("disturbance", disturbance, DISTURBANCES)
    law = {"U_a": np.inf} if scenario == "near" else {}
    d = Diagram("path_following", "A vessel that chases a virtual one along a path")
    d.stop_time = 300.0
    target = place(d, "virtual_vessel", VirtualVessel(), **pick(d.add("path", path), "u_d r_d"))
    vessel = place(d, "vessel", plant, d=d.add("disturbance", disturbance).y)
    signals = pick(vessel, "x y psi u v r") | pick(target, "x_d y_d x_d_dot y_d_dot")
    pilot = _close_loop(
        d, _controller(controller, PATH_FOLLOWING, **law), signals, pick(vessel, "tau_u tau_r")
    )
    errors = place(d, "errors", TrackingErrors(), **pick(signals, "x y psi u v x_d y_d x_d_dot y_d_dot"))
    add_outputs(d, **pick(signals, "x y psi u v r x_d y_d"), **pick(errors, "z_e psi_e"))
    add_outputs(d, **_offered(pilot, "tau_u tau_r theta_u theta_r sigma_u sigma_r"))
    add_outputs(d, **pick(errors, "e_z cross_track"))
    return d


SCENARIOS: dict[str, Callable[..., Diagram]] = {"steering": steering, "path_following": path_following}
"""The closed loops by name. Each diagram's `stop_time` is how long its paper runs it."""


def _choose(what: str, name: object, choices: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in choices:
        raise unknown_name(f"There is no {what}", name, choices)
    return choices[name]


def _controller(given: str | Block, named: Mapping[str, Callable[..., Diagram]], **parameters: Any) -> Block:
    if isinstance(given, Block):
        return given
    if callable(given):
        raise WiringError("The controller must be a name or a block. Call the function or class first.")
    return _choose("controller for this loop named", given, named)(**parameters)


def _close_loop(d: Diagram, controller: Block, signals: dict[str, Port], controls: dict[str, Port]) -> Placed:
    """Place the controller, with those of the signals that it takes."""
    takes, gives = controller.variables_of(Input), controller.variables_of(Output)
    if takes.keys() - signals.keys() or controls.keys() - gives.keys():
        raise WiringError(
            f"A controller for {d.name!r} takes any of {listed(signals)} and gives {listed(controls)}. "
            f"{controller.title} takes {listed(takes) or 'nothing'} and gives {listed(gives) or 'nothing'}."
        )
    placed = place(d, "controller", controller, **{name: signals[name] for name in takes})
    for name, target in controls.items():
        d.connect(placed[name], target)
    return placed


def _offered(placed: Placed, names: str) -> dict[str, Port]:
    return {name: placed[name] for name in names.split() if name in dir(placed)}
