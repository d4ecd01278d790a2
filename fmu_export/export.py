"""A block or diagram as an FMU file."""

import inspect
import os
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from blocks import Block, BlockError, Parameter, Period
from blocks.files import replacing
from diagrams import Diagram
from diagrams.digital import Sampled
from diagrams.lowering.assembly import lower
from diagrams.simulation.options import Options, duration

from .description import model_description
from .documentation import documentation_page
from .guards import with_parameter_checks
from .interface import Interface
from .platforms import build_binaries, choose_platforms
from .scalars import list_scalars
from .sources import SOURCE, fmu_source

_HISTORY_ROWS = Parameter(shape=(), kind="integer", at_least=1024, at_most=2**28)


def export_fmu(
    block: Block,
    path: str | os.PathLike[str],
    *,
    parameters: Mapping[str, Any] | None = None,
    platforms: str | Iterable[str] = "all",
    solver: str = "auto",
    step: float | str | None = None,
    rtol: float = 1e-8,
    atol: float = 1e-10,
    max_step: float | str | None = None,
    seed: int = 0,
    communication_step: float | str | None = None,
    stop: float | str | None = None,
    history_rows: int | None = None,
) -> Path:
    """Write an FMI 2.0 FMU, for Model Exchange and Co-Simulation, and return its path.

    `parameters` and `seed` give start values, which a host can change. `platforms` is "all", "native" for
    this machine, or names from `PLATFORMS`. The solver's options are those of `simulate`, and apply inside
    each Co-Simulation step. `communication_step` and `stop` are the defaults that hosts offer.
    `history_rows` is the room for delays, in solver steps.
    """
    folders = choose_platforms(platforms)
    given: Any = {"step": step, "max_step": max_step}  # Options turns text into seconds
    options = Options(solver, rtol=rtol, atol=atol, seed=seed, **given)
    system = with_parameter_checks(lower(block.snapshot() if isinstance(block, Diagram) else block))
    if system.foreigners:
        raise BlockError(
            f"{system.foreigners[0].node.label} cannot be exported: it runs Python or another FMU, and an FMU "
            "holds only equations. Write it as equations, or leave it out and make its wires ports."
        )
    if not system.hierarchy.variables:
        raise BlockError(
            f"{system.name!r} has no ports, parameters or states, and an FMU needs at least one."
        )
    values = system.parameters.values(parameters)
    original = block.continuous if isinstance(block, Sampled) else block
    if communication_step is None:
        periods = [float(system.parameters.slots[name].read(values)) for name in block.variables_of(Period)]
        communication_step = min(periods, default=getattr(block, "communication_step", None) or options.step)
    if stop is None:
        stop = getattr(original, "stop_time", None)
    interface = Interface(
        system,
        list_scalars(system, values, options.seed),
        options,
        _description_of(original),
        None if communication_step is None else duration(communication_step, "communication_step"),
        None if stop is None else options.check_stop(stop),
        None if history_rows is None else int(_HISTORY_ROWS.convert(history_rows, "history_rows")[0]),
    )
    with replacing(path) as scratch:
        _write_archive(scratch, _contents(interface, folders))
    return Path(path)


def _description_of(block: Block) -> str:
    given = vars(block).get("description", type(block).__doc__)
    return inspect.cleandoc(given) if isinstance(given, str) else ""


def _contents(interface: Interface, folders: list[str]) -> dict[str, bytes]:
    source, guid = fmu_source(interface)
    return {
        "modelDescription.xml": model_description(interface, guid),
        "documentation/index.html": documentation_page(interface),
        f"sources/{SOURCE}": source.encode(),
        **build_binaries(source, interface.identifier, folders),
    }


def _write_archive(path: Path, contents: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)  # with no date, and the same on every system
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
