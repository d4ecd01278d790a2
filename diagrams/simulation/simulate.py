"""A whole run in one call."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from blocks import Block, SimulationError
from blocks.variables import Array

from ..tracing.ledger import Region
from .inputs import attach_inputs, input_values
from .kernel import kernel_of
from .options import Options
from .progress import ProgressBar
from .recording import Recording, plan_recording
from .result import Result, Statistics
from .run import Run


def simulate(
    diagram: Block,
    stop: float | str,
    *,
    start: float | str = 0.0,
    solver: str = "auto",
    step: float | str | None = None,
    rtol: float = 1e-8,
    atol: float = 1e-10,
    max_step: float | str | None = None,
    interval: float | str | None = None,
    record: str | Iterable[str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    inputs: Any = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Result:
    """Run a block or diagram from `start` to `stop`.

    `solver` is "auto", "dopri5" or "esdirk4", which keep each step's error within `rtol` and `atol`, or
    "rk4" or "euler", which need a fixed `step`. Samples of the paths or patterns in `record` (by default
    every port and state) are taken each `interval` (by default a thousandth of the run). `parameters`
    sets parameters and initial states by path, and `inputs` drives the diagram's own inputs.

    A run that fails raises `SimulationError`, whose `result` has the samples until then.
    """
    given: Any = (solver, step, rtol, atol, max_step, start, seed)  # Options turns text into seconds
    options = Options(*given)
    end = options.check_stop(stop)
    model, constants = attach_inputs(diagram, inputs, options.start, end)
    kernel = kernel_of(model)
    recording = plan_recording(kernel.system, options.start, end, interval, record)
    with (
        Run(kernel, options, kernel.system.parameters.values(parameters)) as run,
        ProgressBar(kernel.system.name, end - options.start, progress) as bar,
    ):
        run.region(Region.INPUT)[:] = input_values(kernel.system, constants)
        return record_run(run, recording, on_pause=lambda t: bar(t - options.start))


def record_run(
    run: Run, recording: Recording, into: Array | None = None, on_pause: Callable[[float], None] | None = None
) -> Result:
    """Run to the recording's last time. If a block ends the run early, the last row is at that moment."""
    times, stop = recording.times, float(recording.times[-1])
    values = np.empty((len(times), len(recording.elements))) if into is None else into
    run.record(times, recording.elements, values)
    run.now.max_step = run.options.longest_step(stop)

    def recorded(rows: int) -> Result:
        statistics = Statistics(run.now.steps, run.now.rejected, run.now.stiff_steps)
        return Result(times[:rows], values[:rows], recording.columns, statistics, run.system)

    try:
        run.advance(stop, on_pause)
    except SimulationError as error:
        error.result = recorded(run.c.recorded)
        raise
    rows = run.c.recorded
    if rows < len(times) and not np.isclose(times[rows - 1], run.now.t, rtol=1e-13, atol=0):
        times = np.append(times[:rows], run.now.t)
        values[rows] = run.signals()[recording.elements]
        rows += 1
    return recorded(rows)
