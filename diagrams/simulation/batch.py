"""Several runs of one kernel on one thread, side by side in SIMD lanes where the model allows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from blocks import SimulationError
from blocks.variables import Array

from ..codegen.expressions import WIDTH
from ..solvers import SOLVERS
from ..tracing.ledger import Region
from .kernel import Kernel
from .options import Options
from .recording import Recording
from .run import Run
from .simulate import record_run

LANES = WIDTH
"""Batches whose size is a multiple of this waste no SIMD lanes."""


def run_batch(
    kernel: Kernel,
    options: Options,
    recording: Recording,
    inputs: Array,
    parameters: Array,
    seeds: Sequence[int],
    out: Array,
    on_pause: Callable[[float], None] | None = None,
    ended: Array | None = None,
) -> dict[int, SimulationError]:
    """Run once for each row of `parameters`, into `out[run, time, column]`, and return the failures.

    Samples after a failure, or after a block has ended the run, are NaN, and `ended` gets that run's last
    time. No run's numbers depend on its neighbours. An exception from `on_pause` abandons the batch. The
    scheduler runs without the GIL, so threads may call this side by side.
    """
    failures: dict[int, SimulationError] = {}

    def run_alone(i: int) -> None:
        with Run(kernel, replace(options, seed=int(seeds[i])), parameters[i]) as run:
            run.region(Region.INPUT)[:] = inputs
            try:
                rows = len(record_run(run, recording, out[i], on_pause).time)
            except SimulationError as error:
                rows, error.result = run.c.recorded, None
                failures[i] = error.with_traceback(None)
            out[i, rows:] = np.nan
            if ended is not None:
                ended[i] = run.now.t

    method = SOLVERS[options.solver][0]
    if not (kernel.source.allows_lanes and method and method.lower is None):
        for i in range(len(parameters)):
            run_alone(i)
        return failures

    lanes = _Lanes(kernel.in_lanes, options, recording, inputs, on_pause)
    seed_array = np.asarray(seeds, dtype=float)
    for group in _same_schedule(np.column_stack([parameters, seed_array])[:, kernel.source.schedule]):
        if not lanes.run(group, parameters, seed_array, out):
            # Alone, each says why it fails. The others then run in lanes again, to the same last bit as ever.
            for i in group:
                run_alone(i)
            if 0 < len(sound := [i for i in group if i not in failures]) < len(group):
                lanes.run(sound, parameters, seed_array, out)
    return failures


class _Lanes:
    """One block of memory that takes a group of runs after another."""

    def __init__(
        self,
        kernel: Kernel,
        options: Options,
        recording: Recording,
        inputs: Array,
        on_pause: Callable[[float], None] | None,
    ) -> None:
        self._run = Run(kernel, options, np.zeros(kernel.sizes[Region.PARAMETER] * LANES))
        self._run.region(Region.INPUT)[:] = inputs
        self._rows = np.empty((len(recording.times), LANES, len(recording.elements)))
        self._run.record(recording.times, recording.elements, self._rows)
        self._parameters = self._run.region(Region.PARAMETER).reshape(-1, LANES).T
        self._seeds = self._run.region(Region.SEED)
        self._rewind = self._run.bookmark()
        self._stop, self._on_pause = float(recording.times[-1]), on_pause

    def run(self, group: list[int], parameters: Array, seeds: Array, out: Array) -> bool:
        """Run a group, repeated to fill the lanes. Returns whether all of it reached the end."""
        filled = (group * LANES)[:LANES]
        self._rewind()
        self._parameters[:], self._seeds[:] = parameters[filled], seeds[filled]
        if not self._run.try_advance(self._stop, self._on_pause):
            return False
        out[group] = self._rows.transpose(1, 0, 2)[: len(group)]
        return True


def _same_schedule(schedules: Array) -> Iterator[list[int]]:
    """Groups of runs whose ticks and jumps fall at the same times, since lanes share the clock."""
    alike: dict[bytes, list[int]] = defaultdict(list)
    for i, schedule in enumerate(schedules):
        alike[schedule.tobytes()].append(i)
    for runs in alike.values():
        yield from (runs[start : start + LANES] for start in range(0, len(runs), LANES))
