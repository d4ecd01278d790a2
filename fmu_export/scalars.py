"""A system's variables as the flat list of scalars that the XML, the C and the documentation all describe."""

import math
import sys
from dataclasses import dataclass, replace
from enum import Enum, auto

import casadi as ca
import numpy as np

from blocks import Input, Parameter, ParameterError, State
from blocks.variables import Array, Variable
from diagrams.codegen.model import ModelSource
from diagrams.lowering.parameters import Slot
from diagrams.lowering.system import System
from diagrams.tracing.ledger import OP_NOISE, Region
from diagrams.tracing.trace import PortType

from .names import Names, one_line

INFINITY = 1e300
"""Stands for infinity in a parameter, since many hosts cannot read INF."""

_LARGEST = {"real": sys.float_info.max, "integer": 2**31 - 1, "boolean": 1}
_SEED = Slot(0, PortType((), "integer", None), Parameter(at_least=0, description="Picks the noise"))


class Use(Enum):
    """What a scalar is to the host. fmi.h has the same names."""

    INPUT = auto()
    TUNABLE = auto()
    FIXED = auto()
    STATE = auto()
    LOCAL = auto()
    OUTPUT = auto()
    RATE = auto()


@dataclass(frozen=True)
class Scalar:
    """One FMI variable. Its position in the list is its value reference."""

    name: str
    use: Use
    kind: str
    unit: str | None
    description: str
    region: Region | None  # where the host's value goes, or None for one that the model works out
    element: int  # in that region, or else in the role SIGNAL or, for a rate, RATE
    partial: int = -1  # its place in a direction, or among the derivatives along one
    start: float | None = None
    low: float = -math.inf
    high: float = math.inf
    stated_range: tuple[float | None, float | None] = None, None  # the declared bounds, open or closed

    def index(self, source: ModelSource) -> int:
        """Where the compiled model keeps it."""
        if self.region:
            return source.offsets[self.region] + self.element
        return self.element if self.use is Use.RATE else int(source.signal_index[self.element])


def list_scalars(system: System, parameters: Array, seed: int) -> list[Scalar]:
    """Inputs and parameters, then all else in the order in which it is computed, then the rates."""
    names, states = Names(system.hierarchy.variables), system.size(Region.STATE)

    def elements(
        path: str, slot: Slot, use: Use, region: Region | None = None, partial: int = -1
    ) -> list[Scalar]:
        is_start = region is Region.PARAMETER and isinstance(slot.variable, State)
        words = one_line(slot.variable.description)
        scalars = []
        for i, subscript in enumerate(np.ndindex(slot.type.shape)):
            suffix = "_start" * is_start + "".join(f"_{k + 1}" for k in subscript)
            name = names.claim(path, suffix, dotted=use not in (Use.INPUT, Use.OUTPUT))
            notes = [words, "(initial value)" * is_start, f"({one_line(path)})" * (name != path + suffix)]
            description, place = " ".join(filter(None, notes)), partial + i if partial >= 0 else -1
            scalars.append(
                Scalar(name, use, slot.type.kind, slot.type.unit, description, region, slot.start + i, place)
            )
        return scalars

    # Names are claimed in order of importance, so that a port keeps its own.
    settable: list[Scalar] = []
    for path, slot in system.inputs.items():
        assert isinstance(slot.variable, Input)
        starts = slot.convert(slot.variable.start, f"The start value of {path!r}")
        found = elements(path, slot, Use.INPUT, Region.INPUT, states + slot.start)
        settable += _started(found, starts, slot.variable)
    outputs: list[Scalar] = []
    for path, slot in system.outputs.items():
        outputs += elements(path, slot, Use.OUTPUT, partial=states + len(outputs))
    for path, slot in system.parameters.slots.items():
        is_fixed = path in system.fixed_parameters or isinstance(slot.variable, State)
        found = elements(path, slot, Use.FIXED if is_fixed else Use.TUNABLE, Region.PARAMETER)
        settable += _started(found, parameters[slot.span], slot.variable)
    if _has_noise(system):
        settable += _started(
            elements("seed", _SEED, Use.FIXED, Region.SEED), np.array([seed]), _SEED.variable
        )

    continuous = [
        scalar
        for path, slot in sorted(system.states.items(), key=lambda item: item[1].start)
        for scalar in elements(path, system.signals[path], Use.STATE, partial=slot.start)
    ]
    inner = [
        p
        for p in (*system.memories, *system.output_order)
        if p not in system.inputs and p not in system.outputs
    ]
    others = [scalar for path in inner for scalar in elements(path, system.signals[path], Use.LOCAL)]
    rates = [
        Scalar(f"der({s.name})", Use.RATE, "real", s.unit and f"{s.unit}/s", "", None, s.partial, s.partial)
        for s in continuous
    ]
    return [*settable, *continuous, *others, *outputs, *rates]


def _started(scalars: list[Scalar], starts: Array, variable: Variable) -> list[Scalar]:
    """The scalars with their start values, and with the closed range that the host may set them in."""
    started = []
    for scalar, start in zip(scalars, starts.tolist(), strict=True):
        low, high = value_range(variable, scalar.kind)
        if not low <= start <= high:
            raise ParameterError(
                f"In an FMU, {scalar.name!r} must be from {low:.12g} to {high:.12g}, not {start:.12g}."
            )
        stated = _stated(low, scalar.kind, variable, "above"), _stated(high, scalar.kind, variable, "below")
        started.append(replace(scalar, start=start, low=low, high=high, stated_range=stated))
    return started


def value_range(variable: Variable, kind: str) -> tuple[float, float]:
    """The least and the greatest value of a variable."""
    is_parameter = isinstance(variable, Parameter)
    largest = math.inf if is_parameter and kind == "real" else _LARGEST[kind]
    low, high = -largest * (kind != "boolean"), largest
    if isinstance(variable, Parameter):
        above = None if variable.above is None else math.nextafter(variable.above, math.inf)
        below = None if variable.below is None else math.nextafter(variable.below, -math.inf)
        low = max(bound for bound in (low, above, variable.at_least) if bound is not None)
        high = min(bound for bound in (high, below, variable.at_most) if bound is not None)
    return (low, high) if kind == "real" else (math.ceil(low), math.floor(high))


def _stated(limit: float, kind: str, variable: Variable, side: str) -> float | None:
    """A limit as people write it: 0 for "above 0", where the least value is 5e-324."""
    if kind == "boolean" or abs(limit) >= _LARGEST[kind]:
        return None
    bound = getattr(variable, side)
    return (
        float(bound)
        if kind == "real" and bound is not None and math.nextafter(limit, bound) == bound
        else limit
    )


def _has_noise(system: System) -> bool:
    results = ca.vertcat(*system.results.values())
    if not ca.depends_on(results, system.symbols[Region.SEED]):
        return False
    function = ca.Function("results", list(system.symbols.values()), [results])  # tables read the seed too
    return any(function.instruction_id(k) == OP_NOISE for k in range(function.n_instructions()))
