"""Path-following controllers, after doi:10.1177/1729881418786646.

Each has one kinematic law, and under it a velocity loop for surge and another for yaw. They differ in
where those loops get the acceleration that they cancel.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from blocks import (
    CourseKinematicLaw,
    Input,
    KinematicLaw,
    Output,
    Parameter,
    RbfNetwork,
    SurfaceVesselModel,
    TrackingErrors,
)

from ..diagram import Diagram, Placed, Port
from .velocity_loops import SURGE, YAW, Axis, composite_loop, model_loop, neural_loop, observer_loop
from .wiring import add_inputs, add_outputs, add_parameters, pick, place, promoted

_CENTRES = np.outer(np.linspace(-1, 1, 21), [2, 1, 1])


def bdsc(**parameters: Any) -> Diagram:
    """Backstepping dynamic surface control, which cancels a fixed model of the vessel."""
    follower = _Follower("bdsc", "Backstepping dynamic surface path following", KinematicLaw())
    d = follower.diagram
    model = promoted(d, SurfaceVesselModel(), "m11 m22 m23 m33 d11 d22 d23 d32 d33")
    placed = place(d, "vessel_model", model, **pick(follower.inputs, "u v r"))
    follower.add_loops(model_loop)
    d.connect(placed.f_u, d["surge_loop"].f)
    d.connect(placed.f_r, d["yaw_loop"].f)
    return d.replace(**parameters)


def ndsc(**parameters: Any) -> Diagram:
    """Neural dynamic surface control, which learns 21 weights for each of surge and yaw."""
    follower = _Follower("ndsc", "Neural dynamic surface path following", KinematicLaw())
    follower.add_loops(neural_loop, "eta kappa", h=follower.network().h)
    return follower.diagram.replace(**parameters)


def cndsc(**parameters: Any) -> Diagram:
    """The paper's composite neural dynamic surface control, which learns one number for each."""
    follower = _Follower("cndsc", "Composite neural dynamic surface path following", KinematicLaw())
    follower.add_loops(composite_loop, "eta mu kappa", hh=follower.network().hh)
    return follower.diagram.replace(**parameters)


def eso(**parameters: Any) -> Diagram:
    """Path following that observes and cancels whatever acts on the vessel, and allows for sideslip."""
    follower = _Follower(
        "eso", "Path following with extended state observers", CourseKinematicLaw(), "slip_max u_d cone"
    )
    follower.add_loops(observer_loop, "w")
    return follower.diagram.replace(**parameters)


class _Follower:
    """The tracking errors and kinematic law that all four share, waiting for their velocity loops."""

    def __init__(self, name: str, description: str, law: KinematicLaw, settings: str = "") -> None:
        self.diagram = d = Diagram(name, description)
        d.communication_step = 0.002
        errors = TrackingErrors()
        declared = {**errors.variables, **SurfaceVesselModel().variables}
        self.inputs = add_inputs(d, declared, "x y psi u v r x_d y_d x_d_dot y_d_dot")
        self.errors = place(
            d, "tracking_errors", errors, **{n: self.inputs[n] for n in errors.variables_of(Input)}
        )
        sources = {n: self.inputs.get(n) or self.errors[n] for n in law.variables_of(Input)}
        self.law = place(d, "kinematic_law", promoted(d, law, f"k1 k2 U_a {settings}"), **sources)

    def network(self) -> Placed:
        """One network on (u, v, r), for both loops."""
        b = self.diagram.parameter("b", 2.0, above=0, description="Width of the basis functions")
        network = RbfNetwork(_CENTRES, b, 1 / (np.sqrt(2 * np.pi) * b), inputs=("u", "v", "r"))
        return place(self.diagram, "rbf_network", network, **pick(self.inputs, "u v r"))

    def add_loops(self, build: Callable[[Axis], Diagram], shared: str = "", **sources: Port) -> None:
        """Place both loops. Their parameters become the controller's: those in `shared` once, for both."""
        d, loops = self.diagram, {axis: build(axis) for axis in (SURGE, YAW)}
        common = add_parameters(d, loops[SURGE], f"T {shared}")
        diagnostics = pick(self.errors, "z_e e_z psi_e")
        for axis, loop in loops.items():
            own = " ".join(name for name in loop.variables_of(Parameter) if name not in common)
            ports = {
                axis.symbol: self.inputs[axis.symbol],
                f"alpha_{axis.symbol}": self.law[f"alpha_{axis.symbol}"],
            }
            placed = place(d, loop.name, promoted(d, loop, own).replace(**common), **ports, **sources)
            tau, *others = loop.variables_of(Output)
            add_outputs(d, **{tau: placed[tau]})
            diagnostics |= {name: placed[name] for name in others}
        add_outputs(d, **diagnostics)
