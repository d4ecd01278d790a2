"""`blocktackle list`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from blocks import Input, Output
from blocks.external.fmu.archive import Archive
from diagrams import scenarios
from diagrams.controllers import PATH_FOLLOWING, STEERING
from diagrams.lowering.assembly import lower

from .messages import say, show_table
from .models import LIBRARY, arguments_of, is_fmu, load_model

_CHOICES: dict[str, dict[str, Any]] = {
    "steering": {"scenario": scenarios.STEERING_SCENARIOS, "controller": STEERING},
    "path_following": {
        "scenario": scenarios.PATH_SCENARIOS,
        "disturbance": scenarios.DISTURBANCES,
        "controller": PATH_FOLLOWING,
    },
}


def list_models() -> None:
    """Print the built-in models."""
    loops = [(name, f"{_summary(f)}\n{_choices(name, f)}".strip()) for name, f in scenarios.SCENARIOS.items()]
    show_table(["Closed loop", "With the choices for --set, default first"], loops)
    say()
    show_table(["Controller", ""], [(name, _summary(f)) for name, f in (STEERING | PATH_FOLLOWING).items()])
    say()
    say(textwrap.fill(f"Blocks: {', '.join(LIBRARY)}", 79, initial_indent=" ", subsequent_indent=" "))
    say("\n `blocktackle list MODEL` shows a model's ports and parameters.")


def describe_model(text: str, settings: list[str]) -> None:
    """Print a model's ports, and all that --set can change."""
    model = load_model(text, settings, step=(Archive(text, None).step or 1.0) if is_fmu(text) else None)
    system = lower(model.block)
    for role in (Input, Output):
        if ports := model.block.variables_of(role):
            types = {name: system.signals[name].type for name in ports}
            rows = [
                (name, f"{t.kind}{list(t.shape) or ''}", t.unit or "", ports[name].description)
                for name, t in types.items()
            ]
            show_table([role.__name__, "Type", "Unit", "Description"], rows)
            say()
    values = system.parameters.values(model.parameters)
    show_table(
        ["Parameter or initial state", "Value", "Unit", "Description"],
        [
            (path, _brief(slot.read(values)), slot.type.unit or "", slot.variable.description)
            for path, slot in system.parameters.slots.items()
        ],
    )


def _summary(function: Callable[..., Any]) -> str:
    return (inspect.getdoc(function) or "").partition("\n\n")[0].replace("\n", " ")


def _choices(name: str, function: Callable[..., Any]) -> str:
    defaults = {key: argument.default for key, argument in arguments_of(function).items()}
    return "\n".join(
        f"  {key}={'|'.join(dict.fromkeys([defaults[key], *options]))}"
        for key, options in _CHOICES.get(name, {}).items()
    )


def _brief(value: Any) -> str:
    return np.array2string(
        value, separator=", ", threshold=6, edgeitems=2, formatter={"all": lambda x: f"{x:.6g}"}
    )
