"""The commands and their options. Each imports what it needs when it runs, so that help appears at once."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .messages import explain, say

app = typer.Typer(
    help="Simulate, sweep, draw and export block diagrams.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_MODEL_HELP = "A name from `blocktackle list`, file.py:name, or an .fmu file."


def _option(*names: str, help: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def _time(help: str, panel: str | None = None) -> Any:
    return _option(help=help, metavar="TIME", panel=panel)


ModelName = Annotated[str, Argument(metavar="MODEL", help=_MODEL_HELP, show_default=False)]
Settings = Annotated[
    list[str] | None,
    _option("--set", "-s", metavar="PATH=VALUE", help="Set a parameter, or an argument of the model."),
]
Inputs = Annotated[
    list[str] | None,
    _option("--input", "-i", metavar="NAME=VALUE", help="Drive an input with a value or a CSV file."),
]
Stop = Annotated[str | None, _time("End of the run, such as 30 or '5 min'. By default the model's own.")]
Start = Annotated[str | None, _time("Start of the run.")]
Interval = Annotated[str | None, _time("Time between samples. By default a thousandth of the run.")]
Seed = Annotated[int | None, _option(help="Seed of the noise.", metavar="N")]
Solver = Annotated[
    str | None, _option(help="auto, dopri5, esdirk4, rk4 or euler.", metavar="NAME", panel="Solver")
]
Step = Annotated[str | None, _time("Fixed step. For an .fmu file, its communication step.", "Solver")]
Rtol = Annotated[float | None, _option(help="Relative tolerance.", metavar="NUMBER", panel="Solver")]
Atol = Annotated[float | None, _option(help="Absolute tolerance.", metavar="NUMBER", panel="Solver")]
MaxStep = Annotated[str | None, _time("Longest step that the solver may choose.", "Solver")]


@app.command("list")
def list_(
    model: Annotated[str | None, Argument(metavar="[MODEL]", help=_MODEL_HELP, show_default=False)] = None,
    settings: Settings = None,
) -> None:
    """List the built-in models, or one model's ports and parameters."""
    from . import listing

    if model is None:
        listing.list_models()
    else:
        listing.describe_model(model, settings or [])


@app.command()
def run(
    model: ModelName,
    settings: Settings = None,
    inputs: Inputs = None,
    output: Annotated[
        list[Path] | None,
        _option("--output", "-o", metavar="FILE", help="Write a .csv table, or a .png, .svg or .pdf plot."),
    ] = None,
    record: Annotated[
        list[str] | None,
        _option("--record", "-r", metavar="PATH", help="A signal or pattern. By default the outputs."),
    ] = None,
    stop: Stop = None,
    start: Start = None,
    interval: Interval = None,
    seed: Seed = None,
    solver: Solver = None,
    step: Step = None,
    rtol: Rtol = None,
    atol: Atol = None,
    max_step: MaxStep = None,
) -> None:
    """Simulate a model, and print a summary of its signals."""
    from .running import run_model

    times = _given(stop=stop, start=start, interval=interval, step=step, max_step=max_step)
    options = times | _given(seed=seed, solver=solver, rtol=rtol, atol=atol)
    run_model(model, settings or [], inputs or [], output or [], record or [], options)


@app.command()
def sweep(
    model: ModelName,
    vary: Annotated[
        list[str],
        _option(
            "--vary",
            "-v",
            metavar="PATH=VALUES",
            help="Values as 1,2,5 or low:high:count. Several are crossed.",
        ),
    ],
    metrics: Annotated[
        list[str] | None,
        _option(
            "--metric",
            "-m",
            metavar="KIND:PATH",
            help="rms, peak, final_value, settling_time or total_variation of a signal. By default each output's rms.",
        ),
    ] = None,
    samples: Annotated[
        int | None, _option(help="Draw this many random runs from the ranges written low:high.")
    ] = None,
    settings: Settings = None,
    inputs: Inputs = None,
    output: Annotated[
        Path | None, _option("--output", "-o", metavar="FILE", help="Write a .csv table, a row a run.")
    ] = None,
    threads: Annotated[int | None, _option(help="Threads to use. By default one for each core.")] = None,
    stop: Stop = None,
    start: Start = None,
    interval: Interval = None,
    seed: Seed = None,
    solver: Solver = None,
    step: Step = None,
    rtol: Rtol = None,
    atol: Atol = None,
    max_step: MaxStep = None,
) -> None:
    """Run a model for many values of its parameters, and print metrics."""
    from .sweeping import sweep_model

    times = _given(stop=stop, start=start, interval=interval, step=step, max_step=max_step)
    options = times | _given(seed=seed, solver=solver, rtol=rtol, atol=atol, threads=threads)
    sweep_model(model, settings or [], inputs or [], vary, samples, metrics or [], output, options)


@app.command()
def export(
    model: ModelName,
    settings: Settings = None,
    output: Annotated[
        Path | None, _option("--output", "-o", metavar="FILE", help="The file. By default NAME.fmu.")
    ] = None,
    platforms: Annotated[
        list[str] | None,
        _option("--platform", metavar="NAME", help="native, or one such as win64. By default all."),
    ] = None,
    communication_step: Annotated[str | None, _time("The step that the FMU suggests to its host.")] = None,
    stop: Annotated[str | None, _time("The end time that the FMU suggests to its host.")] = None,
    seed: Seed = None,
    solver: Solver = None,
    step: Annotated[str | None, _time("Fixed step inside the FMU.", "Solver")] = None,
    rtol: Rtol = None,
    atol: Atol = None,
    max_step: MaxStep = None,
) -> None:
    """Export a model as an FMI 2.0 FMU."""
    from fmu_export import export_fmu

    from .models import load_model
    from .outputs import check_outputs

    found = load_model(model, settings or [])
    path = output or Path(f"{found.name}.fmu")
    check_outputs([path], [".fmu"])
    times = _given(stop=stop, communication_step=communication_step, step=step, max_step=max_step)
    options = times | _given(seed=seed, solver=solver, rtol=rtol, atol=atol)
    if platforms:
        options["platforms"] = platforms[0] if len(platforms) == 1 else platforms
    export_fmu(found.block, path, parameters=found.parameters, **options)
    say(f"Wrote {path}")


@app.command()
def draw(
    model: ModelName,
    settings: Settings = None,
    output: Annotated[
        Path | None,
        _option("--output", "-o", metavar="FILE", help="An .svg, .png or .pdf file. By default NAME.svg."),
    ] = None,
    expand: Annotated[
        list[str] | None, _option(metavar="PATH", help="Open a subsystem, a number of levels, or all.")
    ] = None,
    symbols: Annotated[bool, Option(help="Set names such as psi_d as symbols.")] = True,
    dpi: Annotated[float, Option(help="Resolution of a PNG.")] = 200,
) -> None:
    """Draw a model's block diagram."""
    from blocks import ParameterError
    from diagrams.views.drawing import draw as draw_diagram

    from .models import load_model
    from .outputs import PICTURES, check_outputs

    found = load_model(model, settings or [])
    path = output or Path(f"{found.name}.svg")
    check_outputs([path], PICTURES)
    opened: Any = expand or False
    match expand:
        case ["all"]:
            opened = True
        case [levels] if levels.isdecimal():
            opened = int(levels)
    for name in found.parameters.keys() - found.block.variables.keys():
        raise ParameterError(f"draw can set only the model's own arguments and parameters, not {name!r}.")
    draw_diagram(found.block.replace(**found.parameters), path, expand=opened, symbols=symbols, dpi=dpi)
    say(f"Wrote {path}")


@app.command()
def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="The folder for the plots and the FMU.")
    ] = Path("blocktackle-demo"),
) -> None:
    """Run both papers' loops, export a controller, and close its loop through the FMU."""
    from .demo import run_demo

    run_demo(output)


def main() -> None:
    """Run the command line. Only a fault of this program itself shows a traceback."""
    try:
        app(prog_name="blocktackle")
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(1)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
