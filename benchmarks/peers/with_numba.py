"""A hand-written numba loop: fast-math, everything inlined, and the state in a tuple so that it stays in registers."""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numba.np.unsafe.ndarray import to_fixed_tuple

from .equations import SAMPLES, STEPS_A_SAMPLE, Problem, squared_bumps

inlined = numba.njit(fastmath=True, inline="always", error_model="numpy")
MATHS = SimpleNamespace(
    **vars(math),
    squared_bumps=inlined(squared_bumps(math.exp)),
    clip=inlined(lambda x, top: min(max(x, -top), top)),
)


@intrinsic
def moved(_: Any, state: Any, by: Any, slope: Any) -> Any:
    """state + by·slope, for tuples."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result, factor, rates = arguments
        for i in range(len(state)):
            change = builder.fmul(factor, builder.extract_value(rates, i), flags=["fast"])
            value = builder.fadd(builder.extract_value(result, i), change, flags=["fast"])
            result = builder.insert_value(result, value, i)
        return result

    return state(state, by, slope), generate


def _loop(problem: Problem) -> Any:
    rates, h, jump = inlined(problem.equations(MATHS)), problem.step, round(problem.jump / problem.step)

    @numba.njit(fastmath=True, error_model="numpy")
    def run(x: Any, gain: float, out: Any) -> None:
        for sample in range(SAMPLES + 1):
            for i in range(out.shape[1]):
                out[sample, i] = x[i]
            for n in range(sample * STEPS_A_SAMPLE, min(sample + 1, SAMPLES) * STEPS_A_SAMPLE):
                t, late = n * h, 1.0 * (n >= jump)
                k1 = rates(t, x, late, gain)
                k2 = rates(t + h / 2, moved(x, h / 2, k1), late, gain)
                k3 = rates(t + h / 2, moved(x, h / 2, k2), late, gain)
                k4 = rates(t + h, moved(x, h, k3), late, gain)
                x = moved(moved(moved(moved(x, h / 6, k1), h / 3, k2), h / 3, k3), h / 6, k4)

    return run


def single(problem: Problem) -> Callable[[], Any]:
    """One run."""
    loop, start = _loop(problem), problem.start(problem.gain)

    def run() -> Any:
        out = np.empty((SAMPLES + 1, len(start)))
        loop(start, problem.gain, out)
        return out[:, 0]

    return run


def many(problem: Problem, gains: Any) -> Callable[[], Any]:
    """A run for each gain, on all cores."""
    loop, starts = _loop(problem), np.array([problem.start(gain) for gain in gains])
    size = starts.shape[1]

    @numba.njit(parallel=True)
    def run() -> Any:
        out = np.empty((len(gains), SAMPLES + 1, 1))
        for i in numba.prange(len(gains)):
            loop(to_fixed_tuple(starts[i], size), gains[i], out[i])
        return out[:, :, 0]

    return run
