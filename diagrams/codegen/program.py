"""CasADi expressions as a flat list of scalar operations, each computed once."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import casadi as ca

from ..tracing.ledger import OP_NOISE, OP_TABLE, Region
from ..tracing.terms import SX

_NAMES = {getattr(ca, name): name[3:].lower() for name in dir(ca) if name.startswith("OP_")}
_NAMES |= {OP_TABLE: "table", OP_NOISE: "noise", ca.OP_CONSTPOW: "pow"}
_LIMITS = {"fmin": "at_most", "fmax": "at_least"}


class Operation(NamedTuple):
    """`operands` are the numbers of earlier operations. A "const" or an "input" has a `value` instead."""

    name: str
    operands: tuple[int, ...] = ()
    value: Any = None


class Program:
    """Operations in an order in which they can run, and named lists of those that are results."""

    def __init__(self, symbols: Mapping[Region, SX], results: Mapping[str, SX]) -> None:
        self.operations: list[Operation] = []
        self.exact: set[int] = set()  # operations that must not be rewritten
        self._numbers: dict[Operation, int] = {}
        regions, names = list(symbols), list(results)
        function = ca.Function("program", list(symbols.values()), [ca.densify(r) for r in results.values()])
        self.results = {name: [0] * result.numel() for name, result in results.items()}
        registers: dict[int, int] = {}
        for k in range(function.n_instructions()):
            code, out = function.instruction_id(k), function.instruction_output(k)
            if code == ca.OP_CONST:
                registers[out[0]] = self.constant(function.instruction_constant(k))
                continue
            operands = function.instruction_input(k)
            if code == ca.OP_INPUT:
                registers[out[0]] = self.add(Operation("input", (), (regions[operands[0]], operands[1])))
            elif code == ca.OP_OUTPUT:
                self.results[names[out[0]]][out[1]] = registers[operands[0]]
            else:
                registers[out[0]] = self.apply(_NAMES[code], *[registers[i] for i in operands])

    def add(self, operation: Operation) -> int:
        """The number of an operation, which is added if it is new."""
        number = self._numbers.setdefault(operation, len(self.operations))
        if number == len(self.operations):
            self.operations.append(operation)
        return number

    def constant(self, value: float) -> int:
        """The number of a constant. As text, 0 and -0 differ and NaN equals itself."""
        return self.add(Operation("const", (), repr(value)))

    def apply(self, name: str, *operands: int) -> int:
        """The number of an operation on earlier ones."""
        if name == "table":
            operands = operands[:1]
        elif name == "atan":
            name, operands = "atan2", (*operands, self.constant(1.0))
        elif name == "add" and (choice := self._as_choice(*operands) or self._as_choice(*operands[::-1])):
            name, operands = "select", choice
        elif name in _LIMITS and any(map(self._is_never_nan, operands)):
            name, operands = _LIMITS[name], tuple(sorted(operands, key=self._is_never_nan))
        return self.add(Operation(name, operands))

    def _is_never_nan(self, number: int) -> bool:
        name, operands, value = self.operations[number]
        if name == "neg":
            return self._is_never_nan(operands[0])
        return (name == "const" and value != "nan") or (name == "input" and value[0] is Region.PARAMETER)

    def _as_choice(self, first: int, second: int) -> tuple[int, ...] | None:
        """CasADi writes `c ? a : b` as `(c ? a : 0) + (!c ? b : 0)`."""
        a, b = self.operations[first], self.operations[second]
        if a.name == b.name == "if_else_zero" and self.operations[b.operands[0]] == (
            "not",
            a.operands[:1],
            None,
        ):
            return *a.operands, b.operands[1]
        return None

    def needed(self, results: Iterable[int], is_known: Callable[[int], bool] = lambda _: False) -> list[int]:
        """The operations that some results need, in order, short of those that are already known."""
        seen: set[int] = set()
        pending = list(results)
        while pending:
            number = pending.pop()
            if number not in seen and not is_known(number):
                seen.add(number)
                pending += self.operations[number].operands
        return sorted(seen)
