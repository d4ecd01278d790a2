"""Rewrites the rates so that they are ready sooner. Each change costs at most a rounding or two.

Nothing is changed that feeds a step or the edge of a domain, which could magnify a rounding: 49 · (1/49)
is below 1, and with a fused multiply-add a² − a² may be below 0.
"""

from collections import Counter
from collections.abc import Sequence

from ..tracing.ledger import Region
from .expressions import ARITHMETIC, KERNELS
from .hoisting import Hoisting
from .program import Program

_STEPS = {"floor", "ceil", "fmod", "lt", "le", "eq", "ne", "not", "sign", "copysign", "table"}
_EDGES = {"sqrt", "pow", "log", "log1p", "asin", "acos", "acosh", "atanh"}
_DELICATE = _STEPS | _EDGES
_PASSES_ON = {*ARITHMETIC, "fabs", "fmin", "fmax", "at_most", "at_least", "select", "if_else_zero"}
_CYCLES = {"div": 13, "inv": 13, "sqrt": 20, "neg": 0, **dict.fromkeys(KERNELS, 40)}
_USUAL_CYCLES = 3
_LONG_AGO = -1000


def keep_exact(program: Program) -> None:
    """Round products and quotients as NumPy does, wherever an operation is delicate about it.

    So too in all that an event's condition reads, since every function must agree on its last bit.
    """
    operations = program.operations
    exact = program.exact
    exact.update(program.needed(program.results["margins"]))
    summed: set[int] = set()
    for number in reversed(range(len(operations))):
        name, operands, _ = operations[number]
        if name in _DELICATE or (number in exact and name in _PASSES_ON):
            exact.update(operands)
            if name in ("add", "sub") or (name in ("neg", "twice") and number in summed):
                summed.update(operands)
        if name in ("mul", "sq") and number in summed:
            operations[number] = operations[number]._replace(name=f"rounded_{name}")


def quicker(hoisting: Hoisting, results: Sequence[int], reorder: bool) -> list[int]:
    """The results, with division by a steady value made multiplication.

    With `reorder`, products also take their latest factor last. That helps where the processor waits on one
    long chain, as in a single run of a small model.
    """
    return _Rewriter(hoisting, results, reorder).results


class _Rewriter:
    def __init__(self, hoisting: Hoisting, results: Sequence[int], reorder: bool) -> None:
        self.program, self.is_steady = hoisting.program, hoisting.is_steady
        operations, numbers = self.program.operations, self.program.needed(results, self.is_steady)
        exact = self.program.exact
        self._state_delays: list[int] = []
        self._ready: dict[int, int] = {}
        uses: Counter[int] = Counter(results)
        if reorder:  # a state is late in one stage if its rate was late in the one before
            for number in numbers:
                self._time(number)
                uses.update(operations[number].operands)
            self._state_delays, self._ready = [max(self._time(number), 0) for number in results], {}

        renamed: dict[int, int] = {}
        for number in numbers:
            name, old, _ = operations[number]
            new = [renamed.get(i, i) for i in old]
            if name == "div" and number not in exact and self.is_steady(new[1]):
                name, new[1] = "mul", self._reciprocal(new[1])
            if reorder and name in ("add", "mul"):  # the compiler fuses the first of two products
                if self._time(new[1]) > self._time(new[0]):
                    new, old = new[::-1], old[::-1]
                if name == "mul" and number not in exact:
                    new = self._latest_last(new[0], new[1], is_shared=uses[old[0]] > 1)
            if old:
                renamed[number] = self.program.apply(name, *new)
            if reorder:
                self._time(renamed.get(number, number))
        self.results = [renamed.get(number, number) for number in results]

    def _latest_last(self, late: int, early: int, is_shared: bool) -> list[int]:
        """The factors of late·early. If late is p·q and p is later still, they are p and q·early."""
        name, operands, _ = self.program.operations[late]
        if name == "mul" and not self.is_steady(late):
            p, q = sorted(operands, key=self._time, reverse=True)
            if (self.is_steady(q) or not is_shared) and max(self._time(q), self._time(early)) < self._time(p):
                return [p, self.program.apply("mul", q, early)]
        return [late, early]

    def _reciprocal(self, number: int) -> int:
        name, _, value = self.program.operations[number]
        if name == "const" and float(value):
            return self.program.constant(1 / float(value))
        return self.program.apply("inv", number)

    def _time(self, number: int) -> int:
        """Roughly the processor cycle at which a value is ready."""
        if number not in self._ready:
            name, operands, value = self.program.operations[number]
            if self.is_steady(number) or (name == "input" and value[0] is not Region.STATE):
                self._ready[number] = _LONG_AGO
            elif name == "input":
                self._ready[number] = self._state_delays[value[1]] if self._state_delays else 0
            else:
                self._ready[number] = max(map(self._time, operands)) + _CYCLES.get(name, _USUAL_CYCLES)
        return self._ready[number]
