"""Finds how often each operation's value changes, so that it is worked out no more often than that."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from ..tracing.ledger import Region
from .expressions import ARITHMETIC, KERNELS
from .program import Program

_STEPWISE = {"floor", "ceil", "fmod", "lt", "le", "eq", "ne", "table"}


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

    def with_reciprocals(self, results: Iterable[int]) -> list[int]:
        """The results, with division by a steady value made multiplication.

        That adds a rounding, so it is not done where a floor or a comparison could magnify it:
        49 · (1/49) is below 1.
        """
        program, results = self.program, list(results)
        numbers = program.needed(results, self.is_steady)
        exact: set[int] = set()
        for number in reversed(numbers):
            name, operands, _ = program.operations[number]
            passes_on = name in ARITHMETIC or name in (
                "fabs",
                "fmin",
                "fmax",
                "at_most",
                "at_least",
                "select",
                "if_else_zero",
            )
            if name in _STEPWISE or (number in exact and passes_on):
                exact.update(operands)
        renamed: dict[int, int] = {}
        for number in numbers:
            name, operands, _ = program.operations[number]
            new = [renamed.get(i, i) for i in operands]
            if name == "div" and number not in exact and self.is_steady(new[1]):
                renamed[number] = program.apply("mul", new[0], self._reciprocal(new[1]))
            elif new != list(operands):
                renamed[number] = program.apply(name, *new)
        return [renamed.get(number, number) for number in results]

    def _reciprocal(self, number: int) -> int:
        name, _, value = self.program.operations[number]
        if name == "const" and float(value):
            return self.program.constant(1 / float(value))
        return self.program.apply("inv", number)

    def _pace_of_input(self, region: Region, index: int) -> Pace:
        if region in (Region.PARAMETER, Region.SEED) or (region is Region.COUNT and not self._clocks[index]):
            return Pace.STEADY
        return Pace.TIMED if region is Region.TIME else Pace.FREE
