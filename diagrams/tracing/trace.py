"""One block's equations as CasADi functions, made once and shared by all its placements."""

import math
import re
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import casadi as ca
import numpy as np
from numpy.typing import NDArray

from blocks import Block, BlockError, BlocktackleError, Input, Offset, Parameter, Period, units
from blocks.foreign import ForeignBlock
from blocks.variables import DTYPES, Shape

from .arrays import elementwise, objects, traced
from .ledger import Event, Ledger, Region, Role, Tables, current
from .terms import SX, Term, boolean, expression
from .timers import clock

Indices = NDArray[np.intp]

# What to write, by the words of the error.
_ADVICE = {
    r"'Assignments'|not s\.\w+\(|'method'|bound method": "For a variable with a name that s uses itself, write s['name'].",
    "valid indices|used as indices": "To index a table by a signal, write np.take(table, k).",
    "read-only": "Inputs, parameters and states cannot be changed in place. Write a = a + b, or copy() first.",
    r"object arrays|dtype\('O'\)|'Term'": "Use NumPy's elementary functions on signals, or a PythonBlock.",
}


@dataclass(frozen=True)
class PortType:
    """A variable's settled type. `unit` is the one that it is declared in, else that of its wires."""

    shape: Shape
    kind: str
    unit: str | None

    @property
    def size(self) -> int:
        """The number of scalars."""
        return math.prod(self.shape)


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


def trace_block(make_tracer: Callable[[], "Tracer"], tables: Tables, label: str) -> Trace:
    """Trace a block. An error from its equations is raised again with the label and the line."""
    token = current.set(Ledger(tables))
    try:
        return make_tracer().trace()
    except Exception as error:
        raise BlockError(f"{label}{_users_line(error)}: {_cause(error)}") from error
    finally:
        current.reset(token)


def _cause(error: Exception) -> str:
    text = (
        str(error)
        if isinstance(error, BlocktackleError)
        else f"{type(error).__name__}: {str(error).rstrip('.')}."
    )
    advice = [fix for words, fix in _ADVICE.items() if re.search(words, str(error))]
    return " ".join([text, *advice[:1]])


def _users_line(error: Exception) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "equations"]
    return f", {Path(frames[-1].filename).name} line {frames[-1].lineno}" if frames else ""


class Tracer:
    """Gives a block its symbols, and turns what `outputs` writes in the ledger into a trace."""

    def __init__(self, block: Block, types: Mapping[str, PortType]) -> None:
        self.block, self.types, self.ledger = block, types, current.get()
        self.places: dict[tuple[str, Region], int] = {}
        self.given: dict[str, Any] = {}
        self.recorded: dict[str, Any] = {}
        self.computed_starts: frozenset[str] = frozenset()
        self._holds: dict[int, Term] = {}
        for name, variable in block.variables.items():
            if isinstance(variable, Input):
                self.given[name] = self.symbols(name, Region.INPUT, self._scale(name))
            elif isinstance(variable, Parameter) and variable.structural:
                self.given[name] = np.array(block.settings[name], DTYPES[types[name].kind])[()]
            elif name in block.settings:  # a state's entry is its initial value, for now
                self.given[name] = self.symbols(name, Region.PARAMETER)

        periods, offsets = ([self.given[name] for name in block.variables_of(r)] for r in (Period, Offset))
        if periods:
            self.period, offset = expression(periods[0]), expression(offsets[0] if offsets else 0.0)
            self.ledger.clock = clock(self.period, offset)

    def outputs(self) -> dict[str, Any]:
        """Write all the block's other results into the ledger, and return its outputs."""
        raise NotImplementedError

    def trace(self) -> Trace:
        """The finished trace."""
        ledger, outputs = self.ledger, self.outputs()
        self.recorded |= {name: self.given[name] for name in self.block.variables_of(Input)} | outputs
        for value in self.recorded.values():
            self.add(Role.SIGNAL, value)
        ledger.close()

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
            computed_starts=self.computed_starts,
            sampled=ledger.clock is not None,
            events=ledger.events,
            messages=ledger.messages,
            switches=ledger.switches,
        )

    def held(self, value: Any) -> Any:
        """`value` as of the last tick, or as of the start until the first one."""

        def hold(item: Any) -> Term:
            sx = expression(item)
            if sx.is_constant():
                return Term(sx)
            if sx.element_hash() not in self._holds:
                memory = self.ledger.new(Region.MEMORY)
                self._holds[sx.element_hash()] = Term(held := self.ledger.at_ticks(sx, memory))
                self.ledger.remember(memory, held, held)
            return self._holds[sx.element_hash()]

        return elementwise(hold, value)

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

    def symbols(self, name: str, region: Region, scale: float = 1.0) -> Any:
        """New symbols in a variable's shape and kind."""
        self.places[name, region] = len(self.ledger.symbols[region])
        make = boolean if self.types[name].kind == "boolean" else Term
        symbols = [self.ledger.new(region) for _ in range(self.types[name].size)]
        terms = objects([make(symbol if scale == 1 else symbol / scale) for symbol in symbols])
        terms.flags.writeable = False
        return traced(terms.reshape(self.types[name].shape))

    def _scale(self, name: str) -> float:
        return units.scale(self.types[name].unit)

    def add(self, role: Role, value: Any) -> None:
        """Give the next results of a role."""
        for item in objects(value).flat:
            self.ledger.add(role, item)
