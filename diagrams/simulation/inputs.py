"""Driving a diagram's own inputs.

A constant is a value of the run. Anything that varies becomes a source block on a copy of the model, so the
scheduler treats it as it treats any other source.
"""

import copy
import threading
from collections.abc import Mapping
from os import PathLike
from typing import Any, cast

import numpy as np

from blocks import Block, Input, Output, ParameterError, Table, WiringError, read_series
from blocks.errors import listed, unknown_name
from blocks.variables import Array, Kind, describe_shape

from ..diagram import Diagram
from ..lowering.hierarchy import flatten
from ..lowering.port_types import settle_types
from ..lowering.system import System
from ..tracing.ledger import Region
from ..tracing.trace import PortType

_KEPT_MODELS = 8  # enough for a loop over a few logs; each holds its tables and its kernel
_keeping = threading.Lock()


def attach_inputs(diagram: Block, inputs: Any, start: float, stop: float) -> tuple[Block, Mapping[str, Any]]:
    """The model to run, and the constant values of the inputs that it still has."""
    if inputs is None or not isinstance(diagram, Block):
        return diagram, {}
    root = _unchanging(diagram)
    types = input_types(root)
    if not isinstance(inputs, Mapping):
        inputs = _columns(inputs, types, root.title)
    sources, constants = {}, {}
    for name, value in inputs.items():
        if name not in types:
            raise unknown_name(f"{root.title!r} has no input", name, types)
        try:
            source = _source(value, types[name], start, stop)
            if isinstance(source, Table):
                _check_covers(source, start, stop)
        except ParameterError as error:
            raise ParameterError(f"The input {name!r}: {error}") from None
        if source is None:
            constants[name] = value
        else:
            sources[name] = source
    return _driven(root, sources) if sources else diagram, constants


def input_values(system: System, constants: Mapping[str, Any]) -> Array:
    """The region INPUT, from a value for every input."""
    if missing := [name for name in system.inputs if name not in constants]:
        raise WiringError(
            f"Nothing drives {listed(missing)} of {system.name!r}. Give inputs={{{missing[0]!r}: value}}, "
            "or place it in a diagram and wire a source to it."
        )
    values = np.zeros(system.size(Region.INPUT))
    for name, slot in system.inputs.items():
        values[slot.span] = slot.convert(constants[name], name)
    return values


def _unchanging(block: Block) -> Block:
    return block.snapshot() if isinstance(block, Diagram) else block


def input_types(block: Block) -> dict[str, PortType]:
    """The shape, kind and unit of each of a model's inputs, found without compiling it."""
    root = _unchanging(block)
    if "input_types" not in root.derived:
        types = settle_types(flatten(root))
        root.derived["input_types"] = {name: types[name] for name in root.variables_of(Input)}
    found: dict[str, PortType] = root.derived["input_types"]
    return found


def _columns(table: Any, types: Mapping[str, PortType], title: str) -> dict[str, tuple[Array, Array]]:
    """Each input's times and values, from the column of its name."""
    if not isinstance(table, str | PathLike) and not hasattr(table, "columns"):
        raise ParameterError(
            "inputs takes a dict of values by input, a pandas DataFrame or the path of a CSV file, "
            f"not {type(table).__name__}."
        )
    if not types:
        raise WiringError(f"{title!r} has no inputs to drive. Give it some with input(name).")
    series = read_series(table)
    return {name: (series.times, series.column(name, port.unit)) for name, port in types.items()}


def _source(value: Any, port: PortType, start: float, stop: float) -> Block | None:
    """The block that gives a value over time, or None for a constant."""
    if isinstance(value, Block):
        if value.variables_of(Input) or len(value.variables_of(Output)) != 1:
            raise ParameterError(f"{value.title} is no source. A source has one output and no inputs.")
        return _unchanging(value)
    if callable(value):
        raise ParameterError("A function of time goes in a block: Function(lambda t: np.sin(t)).")
    if hasattr(value, "to_frame"):
        series = read_series(value.to_frame("value"))
        value = series.times, series.column("value")
    if not _is_pair(value, port):
        shape = _shape(value)
        if shape in ((), port.shape):
            return None
        if shape[1:] != port.shape or shape[0] < 2 or stop == start:
            raise ParameterError(
                f"It is {describe_shape(port.shape)}, so a value of shape {shape} is neither a constant nor "
                "samples over the run, with time first. For samples at given times, give (times, values)."
            )
        value = np.linspace(start, stop, shape[0]), value
    times, values = value
    table = Table(times, values, unit=port.unit, kind=cast(Kind, port.kind))
    if (entry := table.shape_of("values")[1:]) != port.shape:
        raise ParameterError(
            f"It is {describe_shape(port.shape)}, but each sample is {describe_shape(entry)}."
        )
    return table


def _is_pair(value: Any, port: PortType) -> bool:
    """Whether a value is (times, values). A matrix's two rows, or a list of two vectors, are not."""
    if not isinstance(value, list | tuple) or len(value) != 2:
        return False
    first, second = map(_shape, value)
    may_be_rows = first == second and len(port.shape) > (1 if isinstance(value, tuple) else 0)
    return len(first) == 1 and not may_be_rows


def _shape(value: Any) -> tuple[int, ...]:
    try:
        return tuple(np.shape(getattr(value, "magnitude", value)))
    except ValueError:
        raise ParameterError("Its rows differ in length. Give an array, or (times, values).") from None


def _check_covers(table: Table, start: float, stop: float) -> None:
    (first, last), times = table.span, table.settings["times"]
    if start < first or stop > last:
        raise ParameterError(
            f"Its data cover {times[0]:.12g} s to {times[-1]:.12g} s, but the run is from {start:.12g} s "
            f"to {stop:.12g} s. Change start or stop, or hold the end values with Table(times, values, extend=True)."
        )


def _driven(root: Block, sources: dict[str, Block]) -> Block:
    """A copy of the model with sources on its inputs. The same data give the same copy, and so its kernel."""
    with _keeping:
        kept: list[Block] = root.derived.setdefault("driven", [])
        for model in kept:
            if model._drivers.keys() == sources.keys() and all(
                _is_same(source, model._drivers[name]) for name, source in sources.items()
            ):
                return model
        model = copy.copy(root)
        vars(model).update(_drivers=sources, _frozen=True)
        kept[:] = [model, *kept[: _KEPT_MODELS - 1]]
        return model


def _is_same(first: Any, second: Any) -> bool:
    if type(first) is not Table or type(second) is not Table:
        return first is second
    contents = [
        (t.hold, t.extend, t.unit_of("y"), t.variables["values"].kind, t.times, t.values)
        for t in (first, second)
    ]
    return all(map(np.array_equal, *contents))
