"""The peers that call Python for each derivative. Each gets the whole loop as one block, its fastest form."""

import contextlib
import io
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from .equations import SAMPLES, STEPS_A_SAMPLE, Problem, squared_bumps

MATHS = SimpleNamespace(
    **vars(math), squared_bumps=squared_bumps(math.exp), clip=lambda x, top: min(max(x, -top), top)
)


def _halves(problem: Problem, solve: Callable[..., Any]) -> Callable[[], Any]:
    """A run in two parts, so that a step ends on the jump. `solve` returns the states at the sample times."""
    equations, times = problem.equations(MATHS), np.linspace(0, problem.stop, SAMPLES + 1)
    split = round(problem.jump / problem.stop * SAMPLES)

    def run() -> Any:
        before = solve(
            lambda t, x: equations(t, x.tolist(), 0.0, problem.gain),
            problem.start(problem.gain),
            times[: split + 1],
        )
        after = solve(lambda t, x: equations(t, x.tolist(), 1.0, problem.gain), before[-1], times[split:])
        return np.concatenate([before[:, 0], after[1:, 0]])

    return run


def scipy(problem: Problem, method: str, tolerance: float) -> Callable[[], Any]:
    """`solve_ivp`."""
    from scipy.integrate import solve_ivp

    def solve(rates: Any, start: Any, times: Any) -> Any:
        return solve_ivp(
            rates, times[[0, -1]], start, method, times, rtol=tolerance, atol=tolerance / 100
        ).y.T

    return _halves(problem, solve)


def pathsim(problem: Problem) -> Callable[[], Any]:
    """PathSim's RK4."""
    from pathsim import Connection, Simulation
    from pathsim.blocks import ODE, Scope
    from pathsim.solvers import RK4

    def solve(rates: Any, start: Any, times: Any) -> Any:
        loop, scope = ODE(lambda x, _, t: np.array(rates(times[0] + t, x)), np.array(start)), Scope()
        wires = [Connection(loop[: len(start)], scope[: len(start)])]
        Simulation([loop, scope], wires, dt=problem.step, Solver=RK4, log=False).run(times[-1] - times[0])
        return scope.read()[1].T[::STEPS_A_SAMPLE][: len(times)]

    return _halves(problem, solve)


def bdsim(problem: Problem) -> Callable[[], Any]:
    """bdsim has no fixed-step solver, so its RK45 is held to the same step."""
    import bdsim

    def solve(rates: Any, start: Any, times: Any) -> Any:
        with contextlib.redirect_stdout(io.StringIO()):
            simulator = bdsim.BDSim(
                sysargs=False, graphics=False, progress=False, quiet=True, banner=False, toolboxes=False
            )
            diagram = simulator.blockdiagram()
            clock, states = diagram.TIME(), diagram.INTEGRATOR(x0=np.array(start))
            loop = diagram.FUNCTION(lambda t, x: np.array(rates(times[0] + t, np.atleast_1d(x))), nin=2)
            diagram.connect(clock, loop[0])
            diagram.connect(states, loop[1])
            diagram.connect(loop, states)
            diagram.compile()
            out = simulator.run(
                diagram, T=times[-1] - times[0], dt=times[1] - times[0], max_step=problem.step
            )
        return np.column_stack([np.interp(times - times[0], out.t, column) for column in out.x.T])

    return _halves(problem, solve)
