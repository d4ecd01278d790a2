"""Heading autopilots, after doi:10.1177/1687814018795523."""

from typing import Any

import numpy as np

from blocks import (
    Block,
    BoundaryLayer,
    BoundedWeightLaw,
    FadingLearningErrors,
    HeadingFold,
    LearningErrors,
    NorrbinModel,
    RbfNetwork,
    RudderLimiter,
    SampledSign,
    SlidingModeLaw,
    SlidingSurface,
    WeightAdaptiveLaw,
)
from blocks.errors import unknown_name

from ..diagram import Diagram, Port
from .wiring import add_inputs, add_outputs, add_parameters, pick, place, promoted

_CENTRES = np.outer(np.linspace(-1, 1, 5), [1, 1])
_SWITCHES: dict[str, tuple[type[Block], str]] = {"sat": (BoundaryLayer, "b"), "sgn": (SampledSign, "period")}


def smc(switch: str = "sat", **parameters: Any) -> Diagram:
    """Sliding mode heading control from a fixed model of the ship. `switch` is "sat" or "sgn"."""
    pilot = _Autopilot("smc", "Sliding mode heading autopilot with a fixed ship model", switch, step=0.01)
    model = promoted(pilot.diagram, NorrbinModel(), "K T alpha beta")
    placed = place(pilot.diagram, "ship_model", model, r=pilot.inputs["r"])
    return pilot.finish(placed.f, placed.g, parameters)


def nsmc(switch: str = "sat", **parameters: Any) -> Diagram:
    """The paper's neural sliding mode control, which learns the ship. It holds only near its reference."""
    pilot = _Autopilot("nsmc", "Neural sliding mode heading autopilot", switch, step=0.001)
    estimates = pilot.learn(pilot.inputs["psi"], LearningErrors(), WeightAdaptiveLaw(), tau1=10.0)
    return pilot.finish(*estimates, parameters)


def rnsmc(switch: str = "sat", **parameters: Any) -> Diagram:
    """NSMC made robust: it learns faster, stops learning at the rudder's limit, and keeps Gamma positive."""
    pilot = _Autopilot("rnsmc", "Robust neural sliding mode heading autopilot", switch, step=0.001)
    d = pilot.diagram
    folded = place(d, "fold", HeadingFold(), psi=pilot.inputs["psi"])
    errors = promoted(d, FadingLearningErrors(), "band").replace(limit=pilot.limit)
    bounded = promoted(d, BoundedWeightLaw(floor=0.04), "floor")
    return pilot.finish(*pilot.learn(folded.y, errors, bounded, tau1=40.0), parameters)


class _Autopilot:
    """The surface, switch, law and limiter that all three share, waiting for f_hat and Gamma."""

    def __init__(self, name: str, description: str, switch: str, step: float) -> None:
        if switch not in _SWITCHES:
            raise unknown_name("There is no switching function", switch, _SWITCHES)
        self.diagram = d = Diagram(name, description)
        d.communication_step = step
        surface, law = SlidingSurface(), SlidingModeLaw()
        self.inputs = add_inputs(
            d, {**surface.variables, **law.variables}, "psi_d psi_d_dot psi_d_ddot psi r"
        )
        gamma = add_parameters(d, surface, "gamma")
        self.limit = d.parameter("delta_max", 0.61, unit="rad", above=0, description="Greatest rudder angle")
        function, setting = _SWITCHES[switch]

        measured = pick(self.inputs, "psi_d psi_d_dot psi r")
        self.surface = place(d, "sliding_surface", surface.replace(**gamma), **measured)
        switching = place(d, switch, promoted(d, function(), setting), s=self.surface.s)
        self.law = place(
            d,
            "control_law",
            promoted(d, law, "lambda_").replace(**gamma),
            psi_d_ddot=self.inputs["psi_d_ddot"],
            e_dot=self.surface.e_dot,
            switch=switching.y,
        )
        self.delta = place(d, "rudder_limiter", RudderLimiter(self.limit), command=self.law.command).delta

    def learn(self, heading: Port, errors: Block, gain_law: Block, tau1: float) -> tuple[Port, Port]:
        """f_hat and Gamma, from two sets of weights on one network."""
        d = self.diagram
        sigma = d.parameter("sigma", 5.0, above=0, description="Width of the basis functions")
        f_rate = d.parameter("tau1", tau1, at_least=0, description="Learning rate of f_hat")
        g_rate = d.parameter("tau2", 10.0, at_least=0, description="Learning rate of Gamma")
        w1 = d.parameter("w1_0", 0.12, fixed=True, description="Each weight of f_hat at the start")
        w2 = d.parameter("w2_0", 0.1, above=0, fixed=True, description="Each weight of Gamma at the start")
        network = RbfNetwork(_CENTRES, sigma / np.sqrt(2), inputs=("psi", "r"))
        h = place(d, "rbf_network", network, psi=heading, r=self.inputs["r"]).h
        learning = place(d, "learning_errors", errors, s=self.surface.s, delta=self.delta)
        f_hat = place(d, "f_estimate", WeightAdaptiveLaw(f_rate, w0=w1), h=h, e=learning.e_f)
        gain = place(d, "gain_estimate", gain_law.replace(eta=g_rate, w0=w2), h=h, e=learning.e_g)
        return f_hat.y, gain.y

    def finish(self, f_hat: Port, gain: Port, parameters: dict[str, Any]) -> Diagram:
        d = self.diagram
        add_outputs(d, delta=self.delta, **pick(self.surface, "e s"))
        for name, source in (("f_hat", f_hat), ("Gamma", gain)):
            d.connect(source, self.law[name])
            taken = d.blocks["control_law"].variables[name]
            d.output(name, source, unit=taken.unit, description=taken.description)
        return d.replace(**parameters)
