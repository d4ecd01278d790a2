"""The settings of a run, checked."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from blocks import Parameter, ParameterError
from blocks.errors import unknown_name
from blocks.variables import Array

from ..solvers import SOLVERS

_MOST_FIXED_STEPS = 1e11
_SHORTEST_RUN = 1e-100
# So that a model at rest does not stride over a brief input. A round number would keep in time with a sine.
_FEWEST_STEPS = 325 * math.pi
_TIME = Parameter(unit="s", shape=(), above=-math.inf, below=math.inf)
_DURATION = Parameter(unit="s", shape=(), above=0)
_RTOL = Parameter(shape=(), at_least=1e-14, below=1)
_ATOL = Parameter(shape=(), above=0, below=math.inf)
_SEED = Parameter(shape=(), kind="integer", at_least=0, below=2**53)


def _number(rule: Parameter, value: Any, name: str) -> float:
    if rule.plainly_holds(value):
        return float(value)
    return (_remembered if isinstance(value, int | float | str) else _checked)(rule, value, name)


def _checked(rule: Parameter, value: Any, name: str) -> float:
    return float(rule.convert(value, name)[0])


_remembered = lru_cache(256)(_checked)  # checking would take longer than a short run does


def time_value(value: Any, name: str) -> float:
    """A moment in seconds, from a number or text such as '2 min'."""
    return _number(_TIME, value, name)


def duration(value: Any, name: str) -> float:
    """A positive length of time in seconds."""
    return _number(_DURATION, value, name)


@dataclass(frozen=True)
class Options:
    """How to integrate. With a `step` the solver takes fixed steps, and without one it controls its error."""

    solver: str = "auto"
    step: float | None = None
    rtol: float = 1e-8
    atol: float = 1e-10
    max_step: float | None = None
    start: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.solver not in list(SOLVERS):
            raise unknown_name("There is no solver", self.solver, SOLVERS)
        vars(self).update(
            step=None if self.step is None else duration(time_value(self.step, "step"), "step"),
            max_step=None if self.max_step is None else duration(self.max_step, "max_step"),
            rtol=_number(_RTOL, self.rtol, "rtol"),
            atol=_number(_ATOL, self.atol, "atol"),
            start=time_value(self.start, "start"),
            seed=int(_number(_SEED, self.seed, "seed")),
        )
        methods = [method for method in SOLVERS[self.solver] if method]
        if self.step is None and methods[0].lower is None:
            raise ParameterError(
                f"The solver {self.solver!r} takes fixed steps. Give it one, such as step=0.01."
            )
        if self.step is not None and len(methods) > 1:
            raise ParameterError(
                "The default solver chooses its own steps. For fixed ones add solver='rk4'. To cap its steps "
                "give max_step, and to space the recorded samples give interval."
            )

    def longest_step(self, stop: float) -> float:
        """The cap on the steps of a run to `stop`."""
        return self.max_step or (stop - self.start) / _FEWEST_STEPS

    def check_stop(self, stop: Any, name: str = "stop") -> float:
        """A time to run to, in seconds."""
        seconds = time_value(stop, name)
        if seconds < self.start:
            raise ParameterError(
                f"{name} must not be before the start at {self.start:g} s, but is {seconds:g} s."
            )
        if 0 < seconds - self.start < _SHORTEST_RUN:
            raise ParameterError(f"{name} must be at the start, or at least {_SHORTEST_RUN:g} s after it.")
        step = self.step or self.max_step
        if step and max(abs(seconds), abs(self.start)) > step * _MOST_FIXED_STEPS:
            raise ParameterError(
                f"A step of {step:g} s is too short for times up to {seconds:g} s: the limit is "
                f"{_MOST_FIXED_STEPS:g} steps from zero. Use a longer step."
            )
        return seconds


def sample_count(start: float, stop: float, interval: float) -> int:
    """How many rows `sample_times` gives."""
    if stop <= start:
        return 1
    span = (stop - start) * (1 - 1e-12) - 4 * math.ulp(
        max(abs(start), abs(stop))
    )  # less what rounding may add
    return max(math.ceil(min(span / interval, 1e18)), 1) + 1


def sample_times(start: float, stop: float, interval: float) -> Array:
    """`start`, each whole interval after it, and `stop`. Three intervals of 0.3 give 0.9, to the last bit."""
    count = sample_count(start, stop, interval)
    numerator, denominator = _as_written(interval)
    times = np.arange(count, dtype=float)
    if max(numerator * count, denominator) < 2**53:
        times *= numerator
        times /= denominator
    else:
        times *= interval
    times += start
    times[-1] = stop
    return times


@lru_cache(256)
def _as_written(number: float) -> tuple[int, int]:
    return Fraction(repr(number) if math.isfinite(number) else 0).as_integer_ratio()
