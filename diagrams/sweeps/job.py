"""What every run of a sweep shares, and the work of one batch."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from blocks import Block
from blocks.variables import Array

from ..simulation.batch import run_batch
from ..simulation.kernel import kernel_of
from ..simulation.options import Options
from ..simulation.recording import Recording
from .columns import Rows
from .metrics import Reducer

_building = threading.Lock()  # a cluster's worker has several threads, and tracing is not thread-safe


class Failure(NamedTuple):
    """When a run stopped, and why."""

    time: float
    reason: str


@dataclass
class Outcome:
    """What is kept of some runs. A metric that none of them could give is left out."""

    samples: Array
    end_time: Array
    metrics: dict[str, Array] = field(default_factory=dict)
    failures: dict[int, Failure] = field(default_factory=dict)

    def set_metric(self, name: str, runs: Any, rows: Array | None) -> None:
        """Give some of the runs their values of a metric. The others' stay NaN."""
        if rows is not None:
            if name not in self.metrics:
                self.metrics[name] = np.full((len(self.end_time), *rows.shape[1:]), np.nan)
            self.metrics[name][runs] = rows

    def place(self, span: slice, part: "Outcome") -> None:
        """Take in the outcome of a stretch of the runs."""
        self.samples[span], self.end_time[span] = part.samples, part.end_time
        for name, rows in part.metrics.items():
            self.set_metric(name, span, rows)
        self.failures |= {span.start + i: failure for i, failure in part.failures.items()}


@dataclass(frozen=True)
class Job:
    """A model with its settings. The first `kept` columns of the recording outlive the metrics."""

    model: Block
    options: Options
    recording: Recording
    kept: int
    inputs: Array
    base: Array
    is_thread_safe: bool
    reducers: dict[str, Reducer]

    def blank(self, runs: int) -> Outcome:
        """Room for the outcome of some runs."""
        return Outcome(np.empty((runs, len(self.recording.times), self.kept)), np.empty(runs))

    def run(self, rows: Rows, on_pause: Callable[[float], None] | None = None) -> Outcome:
        """Run a batch on this thread, and reduce it."""
        with _building:
            kernel = kernel_of(self.model)
        times = self.recording.times
        samples = np.empty((len(rows), len(times), len(self.recording.elements)))
        ended = np.full(len(rows), times[-1])
        parameters, seeds = rows.parameters(self.base), rows.seeds.tolist()
        errors = run_batch(
            kernel, self.options, self.recording, self.inputs, parameters, seeds, samples, on_pause, ended
        )
        outcome = Outcome(samples[:, :, : self.kept], ended)
        for i, error in errors.items():
            outcome.failures[i] = Failure(error.time, str(error))
            ended[i] = error.time
        whole = ended >= times[-1] - 1e-13 * abs(times[-1])
        whole[list(errors)] = False
        if whole.all():
            self._reduce(outcome, slice(None), times, samples)
        elif whole.any():
            self._reduce(outcome, whole, times, samples[whole])
        for i in np.flatnonzero(~whole).tolist():
            if i not in errors:  # a block ended it, and its last row is at that moment
                own = np.append(times[times < ended[i] - 1e-13 * abs(ended[i])], ended[i])
                self._reduce(outcome, slice(i, i + 1), own, samples[i : i + 1, : len(own)])
                samples[i, times > ended[i] + 1e-13 * abs(ended[i])] = np.nan
        return outcome

    def _reduce(self, outcome: Outcome, runs: Any, times: Array, samples: Array) -> None:
        for name, reducer in self.reducers.items():
            outcome.set_metric(name, runs, reducer(times, samples))
