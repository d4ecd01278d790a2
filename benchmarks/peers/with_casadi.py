"""CasADi: an RK4 step in SX, folded over the run, and compiled by the system's C compiler with fast-math."""

import contextlib
import tempfile
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import casadi as ca
import numpy as np

from .equations import SAMPLES, STEPS_A_SAMPLE, Problem, squared_bumps

MATHS = SimpleNamespace(
    **vars(ca), squared_bumps=squared_bumps(ca.exp), clip=lambda x, top: ca.fmin(ca.fmax(x, -top), top)
)


def single(problem: Problem) -> Callable[[], Any]:
    """One run."""
    equations, h, start = problem.equations(MATHS), problem.step, np.array([*problem.start(problem.gain), 0])
    x, n = ca.SX.sym("x", len(start) - 1), ca.SX.sym("n")

    def rates(fraction: float, y: Any) -> Any:
        return ca.vertcat(
            *equations((n + fraction) * h, ca.vertsplit(y), n >= round(problem.jump / h), problem.gain)
        )

    k1 = rates(0, x)
    k2 = rates(0.5, x + h / 2 * k1)
    k3 = rates(0.5, x + h / 2 * k2)
    after = ca.vertcat(x + h / 6 * (k1 + 2 * k2 + 2 * k3 + rates(1, x + h * k3)), n + 1)
    step = ca.Function("step", [ca.vertcat(x, n)], [after], {"cse": True})
    first = ca.MX.sym("first", len(start))
    samples = step.fold(STEPS_A_SAMPLE).mapaccum(SAMPLES)(first)
    options = {"flags": ["-O3", "-march=native", "-ffast-math"], "cleanup": False}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        jit = {"jit": True, "compiler": "shell", "jit_cleanup": False, "jit_options": options}
        loop = ca.Function("run", [first], [ca.horzcat(first[0], samples[0, :])], jit)
    return lambda: loop(start).full().ravel()
