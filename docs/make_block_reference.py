"""Writes blocks.md from the docstrings and declarations of the public blocks.

Run `python docs/make_block_reference.py` after adding or changing a block.
"""

import inspect
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

import blocks
from blocks.files import replacing
from blocks.variables import Variable

PAGE = Path(__file__).with_name("blocks.md")
INTRODUCTION = """# Block reference

<!-- Made by docs/make_block_reference.py. Edit the blocks' docstrings, not this page. -->

Import each of these from `blocks`. A bare number is in the unit shown, or else in SI, and any parameter
also takes text such as `"35 deg"`. Parameters are tunable unless they are marked *fixed* (set before a run)
or *structural* (given only to the constructor). Ports that depend on a block's arguments are in its text.
"""


def public_blocks() -> list[type[blocks.Block]]:
    """The library's blocks, package by package."""
    found = [value for value in vars(blocks).values() if inspect.isclass(value)]
    library = [kind for kind in found if issubclass(kind, blocks.Block) and kind is not blocks.Block]
    return sorted(library, key=lambda kind: (topic(kind) != "basic", topic(kind), kind.__name__))


def topic(kind: type) -> str:
    """The package that a block belongs to, such as 'marine.steering'."""
    package = str(sys.modules[kind.__module__].__package__).removeprefix("blocks.")
    return "external" if package.startswith("external") else package


def reference() -> str:
    """The whole page."""
    contents, sections = ["| Topic | Blocks |", "|---|---|"], []
    for name, members in groupby(public_blocks(), topic):
        title, kinds = name.replace(".", ": ").replace("_", " ").capitalize(), list(members)
        links = ", ".join(f"[{kind.__name__}](#{kind.__name__.lower()})" for kind in kinds)
        contents.append(f"| {title} | {links} |")
        sections += [f"## {title}", *(part for kind in kinds for part in entry(kind))]
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(contents), *sections]) + "\n"


def entry(kind: type[blocks.Block]) -> Iterator[str]:
    """One block's paragraphs."""
    yield f"### {kind.__name__}"
    listed = list(arguments(kind))
    named = {argument.partition("=")[0] for argument in listed}
    yield f"`{kind.__name__}({', '.join(listed)})`"
    yield inspect.cleandoc(kind.__doc__ or "")
    roles = {
        "Inputs": blocks.Input,
        "Outputs": blocks.Output,
        "Parameters": blocks.Parameter,
        "States": blocks.State,
    }
    lines = [
        f"- {title}: {'; '.join(describe(name, declared[name], name in named) for name in declared)}"
        for title, role in roles.items()
        if (declared := declared_as(kind, role))
    ]
    if lines:
        yield "\n".join(lines)


def declared_as(kind: type[blocks.Block], role: type[Variable]) -> dict[str, Variable]:
    """The variables of one role that the class itself declares."""
    return {name: variable for name, variable in kind._class_variables.items() if isinstance(variable, role)}


def arguments(kind: type[blocks.Block]) -> Iterator[str]:
    """The constructor's arguments, with their defaults."""
    own = list(inspect.signature(kind.__init__).parameters.values())[1:]
    if own and own[0].kind is own[0].VAR_POSITIONAL:  # it takes the parameters in order
        for name, parameter in declared_as(kind, blocks.Parameter).items():
            yield name if parameter.default is None else f"{name}={shown(parameter.default)}"
        own = [argument for argument in own if argument.kind is argument.KEYWORD_ONLY]
    is_marked = False
    for argument in own:
        if argument.kind is argument.KEYWORD_ONLY and not is_marked:
            is_marked = True
            yield "*"
        if argument.kind is argument.VAR_KEYWORD:
            yield "..."
        else:
            yield argument.name + (
                "" if argument.default is argument.empty else f"={shown(argument.default)}"
            )


def shown(value: object) -> str:
    """A default value, in a form that is the same on every machine."""
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(shown, value))}]" if len(value) <= 9 else "[...]"
    return f"{value:g}" if isinstance(value, float) else getattr(value, "__name__", None) or repr(value)


def describe(name: str, variable: Variable, is_argument: bool) -> str:
    """A variable's unit, type, bounds and meaning, and its default if the constructor does not show that."""
    notes = [variable.unit] if variable.unit not in (None, "1") else []
    notes += [variable.kind] if variable.kind in ("integer", "boolean") else []
    notes += [f"shape {variable.literal_shape}"] if variable.literal_shape else []
    for bound, sign in (("above", ">"), ("at_least", "≥"), ("below", "<"), ("at_most", "≤")):
        if (limit := getattr(variable, bound, None)) is not None and np.isfinite(limit):
            notes.append(f"{sign} {limit:g}")
    notes += [mark for mark in ("fixed", "structural") if getattr(variable, mark, False)]
    if isinstance(variable, blocks.Parameter) and variable.default is not None and not is_argument:
        notes.append(f"default {shown(variable.default)}")
    bracket = f" ({', '.join(notes)})".replace("*", "·") if notes else ""
    return f"`{name}`{bracket} {variable.description}".strip()


if __name__ == "__main__":
    with replacing(PAGE) as scratch:
        scratch.write_text(reference(), encoding="utf-8")
