"""Finds how often each operation's value changes, so that it is worked out no more often than that."""

from collections.abc import Sequence
from enum import IntEnum

from ..tracing.ledger import Region
from .expressions import KERNELS
from .program import Program

_STEADY = (Region.PARAMETER, Region.SEED, Region.STEP)


class Pace(IntEnum):
    """What a value depends on."""

    STEADY = 0  # parameters and scheduled jumps
    TIMED = 1  # and time
    FREE = 2


class Hoisting:
    """The steady values that other functions read from v, which the function `prepare` writes there."""

    def __init__(self, program: Program, clocks: Sequence[bool]) -> None:
        self.program = program
        self.prepared: list[int] = []
        self._clocks = clocks
        self._paces: list[Pace] = []
        self._places: dict[tuple[int, ...], int] = {}

    def pace(self, number: int) -> Pace:
        """How often an operation's value changes."""
        paces = self._paces
        if number >= len(paces):
            for operation in self.program.operations[len(paces) :]:
                if operation.name == "input":
                    paces.append(self._pace_of_input(*operation.value))
                else:
                    paces.append(max([paces[i] for i in operation.operands], default=Pace.STEADY))
        return paces[number]

    def is_steady(self, number: int) -> bool:
        """Whether an operation can be left to `prepare`."""
        return self.pace(number) is Pace.STEADY

    def place(self, *numbers: int) -> int:
        """Where, among the prepared values, these lie side by side."""
        if numbers not in self._places:
            self._places[numbers] = len(self.prepared)
            self.prepared += numbers
        return self._places[numbers]

    def timed_terms(self, results: Sequence[int]) -> list[int]:
        """The largest parts of some results that depend on time alone and call a kernel."""
        operations, terms = self.program.operations, set(results)
        costly: set[int] = set()
        for number in self.program.needed(results, self.is_steady):
            name, operands, _ = operations[number]
            if self.pace(number) is Pace.FREE:
                terms.update(operands)
            elif name in KERNELS or costly.intersection(operands):
                costly.add(number)
        return sorted(terms & costly)

    def _pace_of_input(self, region: Region, index: int) -> Pace:
        if region in _STEADY or (region is Region.COUNT and not self._clocks[index]):
            return Pace.STEADY
        return Pace.TIMED if region is Region.TIME else Pace.FREE
