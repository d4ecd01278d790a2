"""The ready-made diagrams, through the calls that users make."""

from collections.abc import Callable
from typing import Any

from blocks import Output
from diagrams import scenarios, simulate, sweep

from .equations import PATH, STEPS_A_SAMPLE, Problem


def single(problem: Problem, **options: Any) -> Callable[[], Any]:
    """One run that records every output, with RK4 unless other options are given."""
    is_path = problem is PATH
    diagram = (
        scenarios.path_following("case1", "sines", "cndsc")
        if is_path
        else scenarios.steering("disturbed", "nsmc")
    )
    options = {
        "interval": STEPS_A_SAMPLE * problem.step,
        **(options or {"solver": "rk4", "step": problem.step}),
    }
    outputs = list(diagram.variables_of(Output))
    return lambda: simulate(diagram, problem.stop, record=outputs, **options)["x" if is_path else "psi"]


def many(problem: Problem, gains: Any) -> Callable[[], Any]:
    """A path-following run for each gain."""
    diagram = scenarios.path_following("case1", "sines", "cndsc")
    options = {
        "solver": "rk4",
        "step": problem.step,
        "interval": STEPS_A_SAMPLE * problem.step,
        "record": "x",
    }
    return lambda: sweep(diagram, {"controller.k1": gains}, problem.stop, progress=False, **options)["x"]
