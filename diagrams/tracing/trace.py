"""One block's equations as CasADi functions, made once and shared by all its placements."""

import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import casadi as ca
import numpy as np
from numpy.typing import NDArray

from blocks import Block, BlockError, BlocktackleError, Input, Offset, Output, Parameter, Period, State, units
from blocks.foreign import ForeignBlock
from blocks.signals import assigned, run_equations
from blocks.variables import DTYPES, Shape, describe_shape

from .arrays import elementwise, objects, traced
from .ledger import Ledger, Region, Role, Tables, current
from .namespace import with_tracing_numpy
from .signals import Event, TracingSignals
from .terms import SX, Term, boolean, expression, is_boolean, select
from .timers import timer

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class PortType:
    """A variable's settled type. `unit` is the one that it is declared in, else that of its wires."""

    shape: Shape
    kind: str
    unit: str | None

    @property
    def size(self) -> int:
        """The number of scalars."""
        return int(np.prod(self.shape)) if self.shape else 1


@dataclass(frozen=True)
class Piece:
    """A function of some of a trace's symbols, with the positions of those among them all."""

    function: Any
    reads: Indices


@dataclass(frozen=True)
class Trace:
    """A traced block. Its symbols are numbered region by region, in the order of `sizes`."""

    sizes: dict[Region, int]
    places: dict[tuple[str, Region], int]  # where each variable begins in a region
    outputs: dict[str, Piece]  # in SI
    feedthrough: dict[str, list[str]]
    results: Piece  # all the others, role by role
    counts: dict[Role, int]
    recorded: list[str]  # the variables in the role SIGNAL
    computed_starts: frozenset[str]  # the states that the equations initialise
    sampled: bool  # if so, its first timer is its period
    events: list[Event]
    messages: list[str]
    switches: bool


def trace_block(block: Block, types: Mapping[str, PortType], tables: Tables, label: str) -> Trace:
    """Trace a block. An error from its equations is raised again with the label and the line."""
    token = current.set(Ledger(tables))
    try:
        return _Tracer(block, types).trace()
    except Exception as error:
        cause = str(error) if isinstance(error, BlocktackleError) else f"{type(error).__name__}: {error}"
        raise BlockError(f"{label}{_users_line(error)}: {cause}") from error
    finally:
        current.reset(token)


def _users_line(error: Exception) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "equations"]
    return f", {Path(frames[-1].filename).name} line {frames[-1].lineno}" if frames else ""


class _Tracer:
    def __init__(self, block: Block, types: Mapping[str, PortType]) -> None:
        self.block, self.types, self.ledger = block, types, current.get()
        self.places: dict[tuple[str, Region], int] = {}
        self.given: dict[str, Any] = {}
        self.recorded: dict[str, Any] = {}
        self.settings: dict[str, Any] = {}
        for name, variable in block.variables.items():
            if isinstance(variable, Input):
                self.given[name] = self._symbols(name, Region.INPUT, self._scale(name))
            elif isinstance(variable, Parameter) and variable.structural:
                self.given[name] = _typed(block.settings[name], self.types[name].kind)
            elif name in block.settings:
                self.settings[name] = self._symbols(name, Region.PARAMETER)
        self.given |= {
            name: self.settings[name] for name in block.variables_of(Parameter) if name in self.settings
        }
        self.clock = self._clock()

    def trace(self) -> Trace:
        block, ledger = self.block, self.ledger
        s = TracingSignals(block, self.given, self.clock)
        outputs = self._foreign() if isinstance(block, ForeignBlock) else self._run(s)
        self.recorded |= {name: self.given[name] for name in block.variables_of(Input)} | outputs
        for value in self.recorded.values():
            self._add(Role.SIGNAL, value)

        symbols = [symbol for region in Region for symbol in ledger.symbols[region]]
        position = {symbol.element_hash(): i for i, symbol in enumerate(symbols)}

        def piece(results: list[SX]) -> Piece:
            column = ca.vertcat(ca.SX(0, 1), *results)
            reads = sorted(position[symbol.element_hash()] for symbol in ca.symvar(column))
            arguments = ca.vertcat(ca.SX(0, 1), *(symbols[i] for i in reads))
            return Piece(
                ca.Function("piece", [arguments], [ca.densify(column)]), np.array(reads, dtype=np.intp)
            )

        pieces = {
            name: piece([expression(item) * self._scale(name) for item in objects(value).flat])
            for name, value in outputs.items()
        }
        sizes = {region: len(ledger.symbols[region]) for region in Region}
        return Trace(
            sizes=sizes,
            places=self.places,
            outputs=pieces,
            feedthrough={name: self._feedthrough(name, pieces[name], sizes) for name in pieces},
            results=piece([result for role in Role for result in ledger.results[role]]),
            counts={role: len(ledger.results[role]) for role in Role},
            recorded=list(self.recorded),
            computed_starts=frozenset(assigned(s.initial)),
            sampled=self.clock is not None,
            events=s._events,
            messages=s._messages,
            switches=ledger.switches,
        )

    def _run(self, s: TracingSignals) -> dict[str, Any]:
        """Run the equations, write what they say about each state into the ledger, and return the outputs."""
        states = self.block.variables_of(State)
        regions = {
            name: Region.STATE if self.clock is None and self.types[name].kind == "real" else Region.MEMORY
            for name in states
        }
        for name in states:
            self.given[name] = self.recorded[name] = self._symbols(name, regions[name])
        # The equations may add memory of their own, whose results must come after those of the states.
        run_equations(s, with_tracing_numpy(self.block.equations))
        later = {role: self.ledger.results.pop(role, []) for role in (Role.MEMORY_START, Role.MEMORY_AFTER)}
        for name, region in regions.items():
            continuous = region is Region.STATE
            holder = self.block.initial_parameter(name)
            start = assigned(s.initial).get(name, self.given[holder] if holder else self.settings[name])
            self._add(
                Role.STATE_START if continuous else Role.MEMORY_START, self._fit(start, name, "s.initial")
            )
            self._add(Role.STATE_AFTER if continuous else Role.MEMORY_AFTER, self._after(s, name))
            if continuous:
                self._add(Role.RATE, self._fit(assigned(s.der)[name], name, "s.der"))
        for role, results in later.items():
            self.ledger.results[role] += results

        outputs = {name: self._fit(assigned(s)[name], name, "s") for name in self.block.variables_of(Output)}
        if self.clock is None:
            return outputs
        self.recorded = {name: self._held(self.given[name]) for name in states}
        return {name: self._held(value) for name, value in outputs.items()}

    def _after(self, s: TracingSignals, name: str) -> Any:
        value = self.given[name]
        if self.clock is not None:
            return elementwise(
                select, boolean(self.clock[1]), self._fit(assigned(s.next)[name], name, "s.next"), value
            )
        for fired, resets in s._resets:
            if name in resets:
                where = fired if np.shape(fired) == np.shape(value) else np.any(fired)
                value = elementwise(select, where, self._fit(resets[name], name, "s.when(...)"), value)
        return value

    def _held(self, value: Any) -> Any:
        """`value` as of the last tick, or as of the start until the first one."""
        assert self.clock is not None
        tick = boolean(self.clock[1])

        def hold(item: Any) -> Any:
            held = select(tick, Term(expression(item)), Term(self.ledger.new(Region.MEMORY)))
            self.ledger.add(Role.MEMORY_START, held)
            self.ledger.add(Role.MEMORY_AFTER, held)
            return held

        return elementwise(hold, value)

    def _foreign(self) -> dict[str, Any]:
        """Outputs that the block's session writes into memory."""
        for name in self.block.variables_of(Input):
            self._add(Role.FOREIGN_INPUT, self.given[name])
        outputs = {name: self._symbols(name, Region.MEMORY) for name in self.block.variables_of(Output)}
        for value in outputs.values():
            self._add(Role.MEMORY_START, value)
            self._add(Role.MEMORY_AFTER, value)
        return outputs

    def _clock(self) -> tuple[SX, SX] | None:
        periods, offsets = (self.block.variables_of(role) for role in (Period, Offset))
        if not periods:
            return None
        period = expression(self.given[next(iter(periods))])
        offset = expression(self.given[next(iter(offsets))] if offsets else 0.0)
        return timer(lambda count: offset + count * period)

    def _feedthrough(self, output: str, piece: Piece, sizes: dict[Region, int]) -> list[str]:
        if isinstance(self.block, ForeignBlock):
            return list(self.block.feedthrough(output))
        first = sum(sizes[region] for region in Region if region.value < Region.INPUT.value)
        starts = {name: first + self.places[name, Region.INPUT] for name in self.block.variables_of(Input)}
        return [
            name
            for name, start in starts.items()
            if np.any((piece.reads >= start) & (piece.reads < start + self.types[name].size))
        ]

    def _symbols(self, name: str, region: Region, scale: float = 1.0) -> Any:
        """New symbols in a variable's shape and kind."""
        self.places[name, region] = len(self.ledger.symbols[region])
        make = boolean if self.types[name].kind == "boolean" else Term
        symbols = [self.ledger.new(region) for _ in range(self.types[name].size)]
        terms = objects([make(symbol if scale == 1 else symbol / scale) for symbol in symbols])
        terms.flags.writeable = False
        return traced(terms.reshape(self.types[name].shape))

    def _scale(self, name: str) -> float:
        return units.scale(self.types[name].unit)

    def _add(self, role: Role, value: Any) -> None:
        for item in objects(value).flat:
            self.ledger.add(role, item)

    def _fit(self, value: Any, name: str, prefix: str) -> Any:
        """What the equations gave a variable, checked against its type."""
        wanted, variable, items = self.types[name], self.block.variables[name], objects(value)
        if not all(isinstance(item, Term | int | float | np.number | np.bool_) for item in items.flat):
            raise BlockError(f"{prefix}.{name} must be a number or an array of numbers, not {value!r}.")
        declared = isinstance(variable, State) or variable.shape is not None or variable.like is not None
        if items.shape != wanted.shape and (items.ndim or not declared):
            raise BlockError(
                f"{prefix}.{name} is {describe_shape(items.shape)}, but {name!r} is "
                f"{describe_shape(wanted.shape)}. Declare its shape with shape= or like=."
            )
        items = np.broadcast_to(items, wanted.shape)
        if wanted.kind == "boolean" and not all(is_boolean(i) or _is_bit(i) for i in items.flat):
            raise BlockError(f"{name!r} is boolean, so {prefix}.{name} must be a comparison, True or False.")
        return (
            elementwise(lambda item: np.trunc(item * 1.0), items)
            if wanted.kind == "integer"
            else traced(items)
        )


def _is_bit(item: Any) -> bool:
    return not isinstance(item, Term) and item in (0, 1)


def _typed(value: Any, kind: str) -> Any:
    return value.astype(DTYPES[kind])[()]
