"""`blocktackle sweep`."""

from pathlib import Path
from typing import Any

import numpy as np

import diagrams
from blocks import Block, Output, ParameterError, SimulationError
from blocks.errors import unknown_name
from blocks.files import replacing
from diagrams import Metric, Runs, grid, random_samples, sweep
from diagrams.lowering.assembly import lower
from diagrams.sweeps.cases import read_range, whole_count
from diagrams.sweeps.columns import slot_of
from diagrams.sweeps.runs import element_names
from diagrams.views.tables import labelled, spreadsheet_text

from .messages import say, show_table
from .models import read_value, split_pairs
from .outputs import check_outputs
from .running import input_files, prepare

_METRICS = ("rms", "peak", "final_value", "settling_time", "total_variation")
_MOST_ROWS = 20


def sweep_model(
    text: str,
    settings: list[str],
    inputs: list[str],
    vary: list[str],
    samples: int | None,
    metrics: list[str],
    output: Path | None,
    options: dict[str, Any],
) -> None:
    """Sweep, print the first runs and write them all."""
    check_outputs([output] if output else [], [".csv"], input_files(inputs))
    cases = _cases(split_pairs(vary, "--vary"), samples, options.get("seed", 0))
    model, options = prepare(text, settings, inputs, options)
    metrics = metrics or [f"rms:{name}" for name in model.block.variables_of(Output)]
    if not metrics:
        raise ParameterError(f"{model.name} has no outputs. Say what to measure, such as --metric rms:lag.y.")
    measures = [_metric(metric) for metric in metrics]
    runs = sweep(model.block, cases, metrics=measures, **options)
    table = _table(runs, model.block, measures)
    _summarise(model.name, runs, table)
    if runs.failed.all():
        raise SimulationError("Every run failed.")
    if output:
        table["reason"] = table["reason"].map(spreadsheet_text)
        with replacing(output) as scratch:
            table.rename(columns=spreadsheet_text).to_csv(scratch)
        say(f"Wrote {output}")


def _cases(texts: dict[str, str], samples: int | None, seed: int) -> Any:
    axes, ranges = {}, {}
    for path, text in texts.items():
        parts = [read_value(part.strip()) for part in text.split(":")]
        if len(parts) == 1:
            listed = read_value(f"[{text}]")
            axes[path] = listed if isinstance(listed, list) else [part.strip() for part in text.split(",")]
        elif len(parts) == 2 and samples is not None:
            ranges[path] = tuple(parts)
        elif len(parts) == 3:
            low, high, unit = read_range(parts[:2], path)
            values = np.linspace(low, high, whole_count(parts[2], f"The count of {path}"))
            axes[path] = _with_unit(values, unit)
        else:
            raise ParameterError(
                f"Write --vary {path}= as 1,2,5 or low:high:count, or as low:high with --samples, not {text!r}."
            )
    if samples is None:
        return grid(axes)
    if not ranges:
        raise ParameterError("--samples draws from ranges. Give one, such as --vary ship.K=0.4:0.6.")
    return grid(random_samples(samples, ranges, seed), *[axes] * bool(axes))


def _with_unit(values: Any, unit: str | None) -> Any:
    if unit is None:
        return values
    import pint

    return pint.Quantity(values, unit)


def _metric(text: str) -> Metric:
    kind, _, signal = text.partition(":")
    if not signal:
        raise ParameterError(f"--metric takes kind:signal, such as rms:ship.psi, not {text!r}.")
    if kind not in _METRICS:
        raise unknown_name("There is no metric", kind, _METRICS)
    metric: Metric = getattr(diagrams, kind)(signal)
    return metric


def _table(runs: Runs, block: Block, metrics: list[Metric]) -> Any:
    """A row for each run, with the units in the headers."""
    system = lower(block)
    units = {path: slot_of(system, path).type.unit for path in runs.cases if path != "seed"}
    for name, metric in zip(runs.metrics, metrics, strict=True):
        units[name] = "s" if name.startswith("settling_time") else system.signals[metric.signals[0]].type.unit
    labels = {
        element: labelled(element, units.get(name))
        for name, values in (runs.cases | runs.metrics).items()
        for element in element_names(name, values.shape[1:])
    }
    return runs.to_pandas().rename(columns=labels | {"end_time": "end_time [s]"})


def _summarise(name: str, runs: Runs, table: Any) -> None:
    say(f"{name}: {runs.count:,} runs, {len(runs.failures):,} failed\n")
    shown = table.head(_MOST_ROWS).drop(columns=["end_time [s]", "failed", "reason"])
    show_table(["run", *shown.columns], shown.itertuples(name=None))
    say(f" and {runs.count - _MOST_ROWS:,} more\n" if runs.count > _MOST_ROWS else "")
    for run, failure in list(runs.failures.items())[:3]:
        say(f"Run {run}: {failure.reason}")
