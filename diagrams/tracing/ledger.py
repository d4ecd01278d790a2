"""What a trace needs from the scheduler: symbols that it supplies, and results that it asks for."""

from collections import defaultdict
from contextvars import ContextVar
from enum import Enum, IntEnum, auto
from typing import Any

import casadi as ca
import numpy as np

from blocks.variables import Array

from ..limits import check_size
from .terms import SX, Term, expression
from .variation import Variation, Variations


class Region(Enum):
    """The kinds of symbol. Each is a stretch of memory in the compiled model."""

    TIME = auto()
    STATE = auto()  # continuous states
    PARAMETER = auto()
    INPUT = auto()
    SEED = auto()
    STEP = auto()  # that of an explicit solver with fixed steps, or else 0
    INSTANT = auto()  # 1 in the first pass of an instant
    COUNT = auto()  # how often each timer has fired
    TICK = auto()  # 1 for a timer that fires now
    FIRED = auto()  # 1 for an event that fires now
    MEMORY = auto()  # discrete states and held values
    DELAYED = auto()  # values read from history
    UNKNOWN = auto()  # torn signals of algebraic loops
    DIRECTION = auto()  # along which derivatives are taken: states, then inputs, then unknowns
    STREAM = auto()  # a number made from a block's path, which picks its noise


_VARIATIONS = {
    **dict.fromkeys((Region.PARAMETER, Region.SEED, Region.STEP, Region.STREAM), Variation.CONSTANT),
    Region.COUNT: Variation.STEPS,
    Region.TIME: Variation.LINE,
}


class Role(Enum):
    """The kinds of result. Those that name a region have one for each of its symbols."""

    RATE = auto()  # STATE
    STATE_START = auto()
    STATE_AFTER = auto()
    MEMORY_START = auto()  # MEMORY
    MEMORY_AFTER = auto()
    DUE = auto()  # COUNT: when the timer next fires
    MARGIN = auto()  # FIRED: positive while the event's condition is true
    DELAY_INPUT = auto()  # DELAYED
    DELAY_TIME = auto()
    DELAY_START = auto()
    CHECK = auto()  # 1 while a requirement is met
    FOREIGN_INPUT = auto()
    SIGNAL = auto()  # ports and states, as they are recorded
    RESIDUAL = auto()  # UNKNOWN: zero where the loops are solved


class Event(IntEnum):
    """The kinds of state event. The runtime has the same numbers."""

    RESET = 0
    SWITCH = 1
    FINISH = 2


# CasADi has no table look-up and no noise. Two operations that tracing never otherwise uses stand for
# them. Their first operand is a floor, so the derivative is zero and the dependency is kept. Their
# second is a symbol, so CasADi never evaluates them.
OP_TABLE = ca.OP_REMAINDER
OP_NOISE = ca.OP_PRINTME


class Tables:
    """Every table of a system in one array, which the compiled model indexes."""

    def __init__(self) -> None:
        self._offsets: dict[bytes, int] = {}
        self._size = 0
        self.offset(np.array([np.nan]))  # CasADi would fold a look-up at a constant zero, so none is there

    def offset(self, table: Array) -> int:
        """Where a table starts. It is added if it is new."""
        key = np.ascontiguousarray(table, dtype=float).tobytes()
        if key not in self._offsets:
            self._offsets[key] = self._size
            self._size += table.size
        return self._offsets[key]

    def array(self) -> Array:
        """All the tables, end to end."""
        return np.frombuffer(b"".join(self._offsets), dtype=float)


class Ledger:
    """The symbols and results of the block that is being traced."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.symbols: dict[Region, list[SX]] = defaultdict(list)
        self.results: dict[Role, list[SX]] = defaultdict(list)
        self._variations: dict[int, Variation] = {}
        self.variation = Variations(self._variations)
        self.time, self.seed, self.instant = (self.new(r) for r in (Region.TIME, Region.SEED, Region.INSTANT))
        self.step = self.new(Region.STEP)
        self.clock: tuple[SX, SX] | None = None  # a sampled block's tick number and tick
        self.reads_time = False
        self.switches = False  # whether it compares or rounds a signal, and so may cause chatter
        self._draws = self._operations = 0
        self.timers: dict[Any, SX] = {}
        self.events: list[Event] = []
        self.messages: list[str] = []
        self._memory: dict[int, tuple[SX, SX]] = {}

    def new(self, region: Region) -> SX:
        """A fresh symbol."""
        symbol = ca.SX.sym(region.name)
        self.symbols[region].append(symbol)
        self._variations[symbol.element_hash()] = _VARIATIONS.get(region, Variation.SIGNAL)
        return symbol

    def spend(self, operations: int) -> None:
        """Count operations before they are traced, so that too many are refused at once."""
        self._operations += operations
        check_size("operations", self._operations)

    def add(self, role: Role, value: Any) -> None:
        """Give the next result of a role."""
        self.results[role].append(value if isinstance(value, ca.SX) else expression(value))

    def require(self, met: SX, message: str) -> None:
        """Give the next requirement. A sampled block's count only at its ticks."""
        self.add(Role.CHECK, self.at_ticks(met, ca.SX(1)))
        self.messages.append(message)

    def at_ticks(self, new: SX, old: SX) -> SX:
        """`new` whenever the block runs, and `old` between the ticks of a sampled one."""
        return new if self.clock is None else ca.if_else(self.clock[1], new, old)

    def remember(self, symbol: SX, start: SX, after: SX) -> None:
        """Give a symbol of MEMORY its initial value, and its value after an instant."""
        self._memory[symbol.element_hash()] = start, after

    def close(self) -> None:
        """Write what was remembered, in the order of its symbols."""
        for symbol in self.symbols[Region.MEMORY]:
            start, after = self._memory[symbol.element_hash()]
            self.add(Role.MEMORY_START, start)
            self.add(Role.MEMORY_AFTER, after)

    def is_constant(self, sx: SX) -> bool:
        """Whether a scalar depends on nothing but parameters and the seed."""
        return self.variation(sx) is Variation.CONSTANT

    def draw(self, *, as_key: bool = False) -> SX:
        """A new standard normal number, or key, which depends only on the seed and the block's path."""
        stream = (self.symbols[Region.STREAM] or [self.new(Region.STREAM)])[0]
        self._draws += 1
        count = stream + (self._draws - 1)
        return ca.SX.binary(OP_NOISE, ca.floor(-(2**52) - count if as_key else count), self.seed)

    def look_up(self, table: Array, index: Any) -> Term:
        """`table[index]` for a whole number, held within the table so that C never reads outside it."""
        at = ca.if_else(index.sx > 0, ca.fmin(index.sx, table.size - 1), 0)
        return Term(ca.SX.binary(OP_TABLE, ca.floor(at + self.tables.offset(table)), self.seed))


current: ContextVar[Ledger] = ContextVar("ledger")
