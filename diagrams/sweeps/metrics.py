"""Numbers that sum up a run, worked out from its recorded samples."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from blocks import Parameter, ParameterError, units
from blocks.errors import unknown_name
from blocks.variables import Array, Variable, fit_shape

from ..lowering.parameters import Slot
from ..simulation.options import time_value

_FRACTION = Parameter(shape=(), above=0, below=1)


class Metric:
    """`function(time, *signals, **levels)` of a run's samples from `start` to `stop`.

    The function gets one run, with time as each signal's first axis, and returns a number or an array.
    With `batched=True` it gets many runs along a new first axis, and returns a row for each. A level is a
    number, text such as '2 deg', or another signal's path, and arrives in the unit of the first signal.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *signals: str,
        start: float | str | None = None,
        stop: float | str | None = None,
        batched: bool = False,
        **levels: Any,
    ) -> None:
        if not callable(function) or not signals or not all(isinstance(path, str) for path in signals):
            raise ParameterError(
                "A metric takes a function and the paths of the signals that it reads, such as "
                "Metric(lambda time, y: y.max(), 'lag.y') or rms('lag.y')."
            )
        self.function, self.signals, self.batched = function, signals, batched
        self.levels = {name: level for name, level in levels.items() if level is not None}
        self.start = -math.inf if start is None else time_value(start, "A metric's start")
        self.stop = math.inf if stop is None else time_value(stop, "A metric's stop")

    def __repr__(self) -> str:
        function = getattr(self.function, "func", self.function)
        return f"{getattr(function, '__name__', 'metric').strip('_<>')}({', '.join(self.signals)})"

    def paths(self, signals: Mapping[str, Slot]) -> list[str]:
        """The signals that must be recorded for it."""
        named = (level for level in self.levels.values() if isinstance(level, str))
        paths = [*self.signals, *(level for level in named if level in signals or level[:1].isalpha())]
        for path in paths:
            if path not in signals:
                raise unknown_name("There is no port or state", path, signals)
        return paths

    def window(self, time: Array) -> slice:
        """The samples from `start` to `stop`."""
        slack = 1e-12 * np.abs(time[[0, -1]]).max()
        return slice(
            np.searchsorted(time, self.start - slack), np.searchsorted(time, self.stop + slack, "right")
        )


def rms(signal: str, target: Any = None, *, start: Any = None, stop: Any = None) -> Metric:
    """The root of the time average of (signal − target)², by the trapezoidal rule."""
    return Metric(_rms, signal, start=start, stop=stop, batched=True, target=target)


def peak(signal: str, target: Any = None, *, start: Any = None, stop: Any = None) -> Metric:
    """The largest |signal − target|."""
    return Metric(_peak, signal, start=start, stop=stop, batched=True, target=target)


def final_value(signal: str, *, stop: Any = None) -> Metric:
    """The signal at `stop`, or where the run ended."""
    return Metric(_final_value, signal, stop=stop, batched=True)


def total_variation(signal: str, *, start: Any = None, stop: Any = None) -> Metric:
    """The sum of |change| from each sample to the next: how far the signal travelled."""
    return Metric(_total_variation, signal, start=start, stop=stop, batched=True)


def settling_time(
    signal: str,
    target: Any = None,
    *,
    fraction: float = 0.02,
    tolerance: Any = None,
    start: Any = None,
    stop: Any = None,
) -> Metric:
    """The time from `start` until |signal − target| stays within `tolerance`, or infinity if it never does.

    `target` is by default the final value, and `tolerance` is `fraction` of the largest distance from it.
    """
    function = partial(_settling_time, fraction=float(_FRACTION.convert(fraction, "fraction")[0]))
    return Metric(function, signal, start=start, stop=stop, batched=True, target=target, tolerance=tolerance)


def name_metrics(metrics: Any) -> dict[str, Metric]:
    """Metrics by name, from a mapping, a list or one alone."""
    if not isinstance(metrics, Mapping):
        given = list(metrics) if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [metrics]
        metrics = {repr(metric): metric for metric in given}
        if len(metrics) < len(given):
            raise ParameterError(
                "Two metrics have the same name. Name them in a dict: {'early': rms(...), ...}."
            )
    for metric in metrics.values():
        if not isinstance(metric, Metric):
            raise ParameterError(
                f"{metric!r} is not a metric. Write rms('lag.y'), or for your own function "
                "Metric(lambda time, y: y.max(), 'lag.y')."
            )
    return dict(metrics)


@dataclass(frozen=True)
class Reducer:
    """A metric, tied to the columns of a recording. Each level is a constant, or a column and its scale."""

    metric: Metric
    signals: list[Slot]
    constants: dict[str, Array]
    columns: dict[str, tuple[Slot, float]]

    @classmethod
    def of(cls, metric: Metric, columns: Mapping[str, Slot], time: Array) -> "Reducer":
        """Check a metric's window and levels."""
        if not len(time[metric.window(time)]):
            raise ParameterError(
                f"No sample lies between the start and stop of {metric!r}. The run is recorded from "
                f"{time[0]:g} s to {time[-1]:g} s: move the window, or give a shorter interval."
            )
        reducer = cls(metric, [columns[path] for path in metric.signals], {}, {})
        first = reducer.signals[0].type
        for name, level in metric.levels.items():
            label = f"The {name} of {metric!r}"
            if isinstance(level, str) and level in columns:
                other = columns[level].type
                if other.shape != first.shape or not units.compatible(other.unit, first.unit):
                    raise ParameterError(f"{label}, {level!r}, differs from it in shape or unit.")
                reducer.columns[name] = columns[level], units.scale(other.unit) / units.scale(first.unit)
            else:
                reducer.constants[name] = fit_shape(
                    Variable().convert(level, label, first.unit)[0], first.shape, label
                )
        return reducer

    def __call__(self, time: Array, samples: Array) -> Array | None:
        """A row for each run in `samples[run, time, column]`, or None if the window is empty."""
        window = self.metric.window(time)
        time, samples = time[window], samples[:, window]
        time.flags.writeable = samples.flags.writeable = False  # other metrics read them too
        if not len(time):
            return None

        def apply(values: Array) -> Any:
            levels = {name: slot.read(values) * scale for name, (slot, scale) in self.columns.items()}
            signals = (slot.read(values) for slot in self.signals)
            return self.metric.function(time, *signals, **self.constants, **levels)

        answer = apply(samples) if self.metric.batched else [apply(run) for run in samples]
        rows = np.asarray(answer)
        if rows.dtype.kind not in "biuf" or rows.shape[:1] != (len(samples),):
            each = "a row of numbers for each run" if self.metric.batched else "a number or an array"
            raise ParameterError(f"The function of the metric {self.metric!r} must return {each}.")
        return rows.astype(float)


def _rms(time: Array, y: Array, target: Array | None = None) -> Any:
    error = y if target is None else y - target
    if len(time) == 1:
        return np.abs(error[:, 0])
    weights = np.convolve(np.diff(time), [0.5, 0.5]) / (time[-1] - time[0])
    return np.sqrt(np.einsum("rt...,rt...,t->r...", error, error, weights))


def _peak(time: Array, y: Array, target: Array | None = None) -> Any:
    return np.abs(y if target is None else y - target).max(axis=1)


def _final_value(time: Array, y: Array) -> Any:
    return y[:, -1]


def _total_variation(time: Array, y: Array) -> Any:
    return np.abs(np.diff(y, axis=1)).sum(axis=1)


def _settling_time(
    time: Array, y: Array, fraction: float, target: Array | None = None, tolerance: Array | None = None
) -> Any:
    distance = np.abs(y - (y[:, -1:] if target is None else target))
    excess = distance - (fraction * distance.max(axis=1, keepdims=True) if tolerance is None else tolerance)
    outside = excess > 0
    last = len(time) - 1 - outside[:, ::-1].argmax(axis=1, keepdims=True)
    following = np.minimum(last + 1, len(time) - 1)
    before, after = (np.take_along_axis(excess, at, axis=1) for at in (last, following))
    with np.errstate(all="ignore"):
        crossing = time[last] + (time[following] - time[last]) * before / (before - after)
    return np.select([outside[:, -1], outside.any(axis=1)], [np.inf, crossing[:, 0] - time[0]], 0.0)
