"""`blocktackle run`, and the preparation that it shares with `sweep`."""

from pathlib import Path
from typing import Any

from blocks import Block, Fmu, Input, Output, ParameterError, read_series
from blocks.errors import listed, unknown_name
from blocks.external.fmu.archive import Archive
from diagrams import Result, simulate
from diagrams.simulation.inputs import input_types
from diagrams.simulation.options import time_value
from diagrams.views.tables import columns_of

from .messages import say, show_table
from .models import Model, is_fmu, load_model, read_value, split_pairs
from .outputs import PICTURES, check_outputs

_MOST_ROWS = 40
_DEFAULT_STEPS = 1000  # for an FMU that suggests no step


def run_model(
    text: str,
    settings: list[str],
    inputs: list[str],
    outputs: list[Path],
    record: list[str],
    options: dict[str, Any],
) -> None:
    """Simulate, print a summary and write the outputs."""
    check_outputs(outputs, [".csv", *PICTURES], input_files(inputs))
    model, options = prepare(text, settings, inputs, options)
    result = simulate(model.block, record=record or list(model.block.variables_of(Output)) or None, **options)
    say(f"{model.name}: {len(result.time):,} samples from {result.time[0]:g} s to {result.time[-1]:g} s\n")
    summarise(result)
    for path in outputs:
        if path.suffix.lower() == ".csv":
            result.to_csv(path)
        else:
            result.plot(title=model.name, path=path)
        say(f"Wrote {path}")


def summarise(result: Result) -> None:
    """Print the last value and the extremes of the main signals."""
    columns = list(columns_of(result, *result.outputs))
    show_table(
        ["Signal", "Unit", "Final", "Least", "Greatest"],
        [(c.name, c.unit or "", c.values[-1], c.values.min(), c.values.max()) for c in columns[:_MOST_ROWS]],
    )
    say(f" and {len(columns) - _MOST_ROWS:,} more\n" if len(columns) > _MOST_ROWS else "")


def prepare(
    text: str, settings: list[str], inputs: list[str], given: dict[str, Any]
) -> tuple[Model, dict[str, Any]]:
    """The model, and all the options of its runs. An FMU supplies its own times, and its inputs' start values."""
    options = dict(given)
    if is_fmu(text):
        archive = Archive(text, None)
        options = {"start": archive.start or 0, "stop": archive.stop} | options
        span = _span(options, text)
        for name in options.keys() & {"solver", "atol", "max_step"}:
            raise ParameterError(f"An FMU takes --step and --rtol, but not --{name.replace('_', '-')}.")
        step = options.pop("step", archive.step or (span or 1) / _DEFAULT_STEPS)
        model = load_model(text, settings, step=step, tolerance=options.pop("rtol", None))
    else:
        model = load_model(text, settings)
        options.setdefault("stop", vars(model.block).get("stop_time"))
        _span(options, model.name)
    return model, options | {"parameters": model.parameters, "inputs": _inputs(model.block, inputs)}


def input_files(inputs: list[str]) -> list[Path]:
    """The files that --input may name."""
    return [Path(item.partition("=")[2].strip() or item) for item in inputs]


def _span(options: dict[str, Any], name: str) -> float:
    if options["stop"] is None:
        raise ParameterError(f"{name} has no end time of its own. Give one, such as --stop 10.")
    return abs(time_value(options["stop"], "stop") - time_value(options.get("start", 0), "start"))


def _inputs(block: Block, items: list[str]) -> dict[str, Any]:
    """A value or a series for each input. A file without a name drives all those that are not named."""
    ports = block.variables_of(Input)
    files = [item for item in items if "=" not in item and _is_table(item)]
    named = split_pairs([item for item in items if item not in files], "--input")
    if len(files) > 1 or (files and named.keys() >= ports.keys()):
        raise ParameterError(f"No input is left for {files[-1]!r} to drive. Write --input NAME=FILE.")
    for name in named.keys() - ports.keys():
        raise unknown_name(f"{block.title!r} has no input", name, ports)
    texts = dict.fromkeys(ports if files else (), "".join(files)) | named
    if (missing := [name for name in ports if name not in texts]) and not isinstance(block, Fmu):
        raise ParameterError(
            f"Nothing drives {listed(missing)} of {block.title!r}. Give --input {missing[0]}=VALUE, or "
            "--input FILE.csv with a column for each."
        )
    tables = {text: read_series(text) for text in set(texts.values()) if _is_table(text)}
    values = {name: ports[name].start for name in missing}
    for name, text in texts.items():
        if series := tables.get(text):
            column = series.names[0] if name in named and len(series.names) == 1 else name
            values[name] = series.times, series.column(column, input_types(block)[name].unit)
        else:
            values[name] = read_value(text)
    return values


def _is_table(text: str) -> bool:
    return text.lower().endswith((".csv", ".tsv", ".txt"))
