"""A hand-written JAX loop: jitted scans in double precision, with vmap over a shard for each core."""

import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .equations import CENTRES, SAMPLES, STEPS_A_SAMPLE, Problem

CORES = os.cpu_count() or 1
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_num_cpu_devices", CORES)


def _squared_bumps(u: Any, v: Any, r: Any) -> Any:
    return jnp.sum(jnp.exp(-0.125 * ((u - 2 * CENTRES) ** 2 + (v - CENTRES) ** 2 + (r - CENTRES) ** 2)) ** 2)


MATHS = SimpleNamespace(**vars(jnp), squared_bumps=_squared_bumps)
MATHS.clip = lambda x, top: jnp.clip(x, -top, top)


def _loop(problem: Problem) -> Callable[..., Any]:
    equations, h, jump = problem.equations(MATHS), problem.step, round(problem.jump / problem.step)

    def run(start: Any, gain: Any) -> Any:
        def step(n: Any, x: Any) -> Any:
            def rates(fraction: float, y: Any) -> Any:
                return jnp.stack(equations((n + fraction) * h, y, 1.0 * (n >= jump), gain))

            k1 = rates(0, x)
            k2 = rates(0.5, x + h / 2 * k1)
            k3 = rates(0.5, x + h / 2 * k2)
            return x + h / 6 * (k1 + 2 * k2 + 2 * k3 + rates(1, x + h * k3))

        def sample(x: Any, first: Any) -> Any:
            x = jax.lax.fori_loop(0, STEPS_A_SAMPLE, lambda i, y: step(first + i, y), x)
            return x, x[0]

        return jnp.append(start[0], jax.lax.scan(sample, start, STEPS_A_SAMPLE * jnp.arange(SAMPLES))[1])

    return run


def single(problem: Problem) -> Callable[[], Any]:
    """One run."""
    loop, start = jax.jit(_loop(problem)), jnp.array(problem.start(problem.gain))
    return lambda: np.asarray(loop(start, problem.gain))


def many(problem: Problem, gains: Any) -> Callable[[], Any]:
    """A run for each gain, on all cores."""
    loop, starts = jax.pmap(jax.vmap(_loop(problem))), np.array([problem.start(gain) for gain in gains])
    shards = starts.reshape(CORES, -1, starts.shape[1]), gains.reshape(CORES, -1)
    return lambda: np.asarray(loop(*shards)).reshape(len(gains), -1)
