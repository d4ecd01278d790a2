"""A sweep in one call, and the prepared form of it that the design tools run again and again."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from blocks import Block, ParameterError
from blocks.errors import listed, unknown_name
from blocks.foreign import ForeignBlock
from blocks.variables import Array

from ..lowering.system import System
from ..simulation.inputs import attach_inputs, input_values
from ..simulation.kernel import kernel_of
from ..simulation.options import Options
from ..simulation.progress import ProgressBar
from ..simulation.recording import plan_recording
from .cases import Cases, as_cases, whole_count
from .columns import lay_out, slot_of
from .job import Job
from .metrics import Reducer, name_metrics
from .runs import Runs
from .spread import cores, on_cluster, on_threads


def sweep(
    diagram: Block,
    cases: Any,
    stop: float | str,
    *,
    metrics: Any = None,
    record: str | Iterable[str] | None = None,
    threads: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Runs:
    """Run a block or diagram once for each of `cases`, with `simulate`'s options.

    `cases` has a list of values for each path of a parameter or initial state, and for "seed". The lists
    are zipped: `grid` crosses them, and `random_samples` draws them. `metrics`, such as
    `{"error": rms("error.y")}`, are worked out as the runs go, and with them only the signals named in
    `record` are kept. The runs use all cores, or `threads` of them, or the cluster of a Dask `client`.

    A run that fails is marked in the result, and the others finish.
    """
    table = as_cases(cases)
    if not table:
        raise ParameterError("There is nothing to sweep. Give values by path, such as {'lag.T': [1, 2]}.")
    study = Study(
        diagram, stop, table, metrics=metrics, record=record, threads=threads, client=client, **options
    )
    return study.run(table, progress)


class Study:
    """A diagram, compiled and checked with all that its runs share. `cases` are those to expect."""

    def __init__(
        self,
        diagram: Block,
        stop: float | str,
        cases: Cases,
        *,
        metrics: Any = None,
        record: str | Iterable[str] | None = None,
        interval: float | str | None = None,
        parameters: Mapping[str, Any] | None = None,
        inputs: Any = None,
        threads: int | None = None,
        client: Any = None,
        **options: Any,
    ) -> None:
        for name in options.keys() - Options.__annotations__.keys():
            known = [*Options.__annotations__, *(Study.__init__.__kwdefaults__ or ())]
            raise unknown_name("There is no option", name, known)
        if client is not None and not hasattr(client, "nthreads"):
            raise ParameterError(f"client must be a dask.distributed.Client, not {client!r}.")
        settings = Options(**options)
        end = settings.check_stop(stop)
        model, constants = attach_inputs(diagram, inputs, settings.start, end)
        self.system = system = kernel_of(model).system
        base = system.parameters.values(parameters)
        _check_swept(system, cases, parameters or (), options)
        self._client = client
        safe = all(
            isinstance(node.block, ForeignBlock) and node.block.is_thread_safe()
            for node, *_ in system.foreigners
        )
        self._threads = (cores() if safe else 1) if threads is None else whole_count(threads, "threads")

        named = {} if metrics is None else name_metrics(metrics)
        kept = plan_recording(
            system, settings.start, end, interval, () if named and record is None else record, cases.count
        )
        if clashes := named.keys() & kept.columns.keys():
            raise ParameterError(
                f"{listed(clashes)} names both a metric and a recorded signal. Rename the metric."
            )
        self._columns = kept.columns
        needed = [
            *kept.columns,
            *(path for metric in named.values() for path in metric.paths(system.signals)),
        ]
        recording = (
            plan_recording(system, settings.start, end, interval, needed, self._threads) if named else kept
        )
        self.job = Job(
            model=system.hierarchy.nodes[0].block,
            options=settings,
            recording=recording,
            kept=len(kept.elements),
            inputs=input_values(system, constants),
            base=base,
            is_thread_safe=safe,
            reducers={
                name: Reducer.of(metric, recording.columns, recording.times) for name, metric in named.items()
            },
        )

    def record_at(self, times: Array) -> None:
        """Take the samples at these rising times, which end at the stop."""
        self.job = replace(self.job, recording=replace(self.job.recording, times=times))

    def run(self, cases: Cases, progress: bool | None = False) -> Runs:
        """Run every case."""
        job = self.job
        numbers, rows = lay_out(self.system, cases, job.base, job.options.seed)
        with ProgressBar(self.system.name, len(rows), progress) as bar:
            if self._client is None:
                outcome = on_threads(job, rows, self._threads, bar, singly=bool(self.system.foreigners))
            else:
                outcome = on_cluster(job, rows, self._client, bar)
        return Runs(job.recording.times, self._columns, job.reducers, numbers, outcome)


def _check_swept(system: System, cases: Cases, parameters: Iterable[str], options: Iterable[str]) -> None:
    """Refuse paths that cannot vary, or that also have a value for every run."""
    if "seed" in cases and "seed" in options:
        raise ParameterError("The seed is both swept and given as seed=. Give one of them.")
    shared = {slot_of(system, path).start for path in parameters}
    for path in cases.keys() - {"seed"}:
        if slot_of(system, path).start in shared:
            raise ParameterError(f"{path!r} is both swept and given in parameters=. Give one of them.")
