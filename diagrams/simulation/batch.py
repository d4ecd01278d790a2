"""Several runs of one kernel on one thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from blocks import SimulationError
from blocks.variables import Array

from ..tracing.ledger import Region
from .kernel import Kernel
from .options import Options
from .recording import Recording
from .run import Run
from .simulate import record_run

LANES = 8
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
) -> dict[int, SimulationError]:
    """Run once for each row of `parameters`, into `out[run, time, column]`, and return the failures.

    Samples after a failure, or after a block has ended the run, are NaN. An exception from `on_pause`
    abandons the batch. The scheduler runs without the GIL, so threads may call this side by side.
    """
    failures = {}
    for i, (values, seed) in enumerate(zip(parameters, seeds, strict=True)):
        with Run(kernel, replace(options, seed=seed), values) as run:
            run.region(Region.INPUT)[:] = inputs
            try:
                record_run(run, recording, out[i], on_pause)
            except SimulationError as error:
                error.result = None
                failures[i] = error
            out[i, run.c.recorded :] = np.nan
    return failures
