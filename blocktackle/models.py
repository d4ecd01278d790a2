"""From the words of a command to a model and its parameters."""

import ast
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import blocks
from blocks import Block, FileError, Fmu, ParameterError
from blocks.errors import listed, unknown_name
from diagrams.controllers import CONTROLLERS
from diagrams.lowering.assembly import lower
from diagrams.scenarios import SCENARIOS

LIBRARY: dict[str, type[Block]] = {
    name: value
    for name, value in sorted(vars(blocks).items())
    if isinstance(value, type) and issubclass(value, Block) and value not in (Block, Fmu)
}
_FMU_ARGUMENTS = ("interface", "engine", "outputs")


@dataclass(frozen=True)
class Model:
    """A block, with the settings that its constructor did not take."""

    name: str
    block: Block
    parameters: dict[str, Any]


def load_model(text: str, settings: Iterable[str], **fmu_defaults: Any) -> Model:
    """The model that a command names. `fmu_defaults` are arguments for `Fmu`, if it is an FMU."""
    values = {path: read_value(value) for path, value in split_pairs(settings, "--set").items()}
    if is_fmu(text):
        arguments = fmu_defaults | {name: values.pop(name) for name in _FMU_ARGUMENTS if name in values}
        return Model(Path(text).stem, Fmu(text, parameters=values, **arguments), {})
    name, found = _from_file(text) if _is_python(text) else (text, _built_in(text))
    if callable(found) and not isinstance(found, Block):
        found = _call(name, found, values)
    if not isinstance(found, Block):
        raise ParameterError(
            f"{text!r} gives {type(found).__name__}. Name a diagram, a block, or a function that returns one."
        )
    return Model(name, found, values)


def is_fmu(text: str) -> bool:
    """Whether a model's name is that of an FMU."""
    return text.lower().endswith(".fmu")


def split_pairs(items: Iterable[str], option: str) -> dict[str, str]:
    """The values of an option written name=value, by name."""
    pairs = {}
    for item in items:
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise ParameterError(f"{option} takes name=value, such as {option} ship.K=0.5, not {item!r}.")
        if name in pairs:
            raise ParameterError(f"{option} gives {name!r} twice. Give it once.")
        pairs[name] = value
    return pairs


def read_value(text: str) -> Any:
    """A number, a truth value or a list as Python writes it. Anything else, such as '35 deg', stays text."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError, TypeError):
        return text


def arguments_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The arguments that can be given by name."""
    found = inspect.signature(function.__init__ if isinstance(function, type) else function).parameters  # type: ignore[misc]
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {name: argument for name, argument in found.items() if argument.kind in named and name != "self"}


def _is_python(text: str) -> bool:
    return text.endswith(".py") or ".py:" in text


def _built_in(name: str) -> Any:
    known: dict[str, Any] = {**SCENARIOS, **CONTROLLERS, **LIBRARY}
    if name not in known:
        error = unknown_name("There is no built-in model", name, known)
        raise type(error)(f"{error} For one of your own, write file.py:name or file.fmu.")
    return known[name]


def _from_file(text: str) -> tuple[str, Any]:
    file, _, name = text.rpartition(":") if ".py:" in text else (text, "", "")
    path = Path(file).absolute()
    spec = importlib.util.spec_from_file_location(f"_blocktackle_model_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise FileError(f"There is no file {file!r}.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # as when Python runs it, it may import its neighbours
    spec.loader.exec_module(module)
    models = [
        key
        for key, value in vars(module).items()
        if isinstance(value, Block) or (callable(value) and getattr(value, "__module__", "") == spec.name)
    ]
    if not name and len(models) != 1:
        raise ParameterError(f"Say which model to use, as {file}:name. It has {listed(models) or 'none'}.")
    name = name or models[0]
    if name not in vars(module):
        raise unknown_name(f"{file} has no model", name, models)
    return name, vars(module)[name]


def _call(name: str, function: Callable[..., Any], values: dict[str, Any]) -> Any:
    """Call with the values that are its arguments, which leave `values`. An argument may be another model."""
    arguments = arguments_of(function)
    if isinstance(function, type) and issubclass(function, Block):
        wanted = {*arguments, *function._class_variables}
    else:
        wanted = set(arguments)
    given = {key: values.pop(key) for key in list(values) if key in wanted}
    if missing := [key for key, a in arguments.items() if a.default is a.empty and key not in given]:
        raise ParameterError(f"{name} needs {listed(missing)}. Give --set {missing[0]}=VALUE.")
    for key, value in given.items():
        takes_text = key in arguments and arguments[key].annotation in (str, "str")
        if isinstance(value, str) and (is_fmu(value) or _is_python(value)) and not takes_text:
            given[key] = load_model(value, [], step=values.get(f"{key}.step")).block
    block = function(**given)
    if isinstance(block, Block):  # a name with no dot is an argument, or one of the block's own
        for key in values.keys() - block.variables.keys():
            if "." not in key:
                settable = [*arguments, *lower(block).parameters.slots]
                raise unknown_name(f"{name} has no argument or parameter", key, settable)
    return block
