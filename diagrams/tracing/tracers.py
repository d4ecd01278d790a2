"""The tracers of a block's own equations, and of foreign blocks."""

from typing import Any

import numpy as np

from blocks import BlockError, Input, Output, State
from blocks.signals import assigned, run_equations
from blocks.variables import describe_shape

from .arrays import elementwise, objects, traced
from .ledger import Region, Role
from .namespace import with_tracing_numpy
from .signals import TracingSignals
from .terms import Term, expression, is_boolean, select
from .trace import Tracer


class ForeignTracer(Tracer):
    """Outputs that the block's session writes into memory."""

    def outputs(self) -> dict[str, Any]:
        for name in self.block.variables_of(Input):
            self.add(Role.FOREIGN_INPUT, self.given[name])
        outputs = {name: self.symbols(name, Region.MEMORY) for name in self.block.variables_of(Output)}
        for symbol in self.ledger.symbols[Region.MEMORY]:
            self.ledger.remember(symbol, symbol, symbol)
        return outputs


class EquationsTracer(Tracer):
    """Runs `equations`, and checks what they set against the block's types."""

    def outputs(self) -> dict[str, Any]:
        block, given = self.block, self.given
        starts = {name: given[block.initial_parameter(name) or name] for name in block.variables_of(State)}
        flowing = [name for name in starts if self.ledger.clock is None and self.types[name].kind == "real"]
        for name in starts:
            region = Region.STATE if name in flowing else Region.MEMORY
            given[name] = self.recorded[name] = self.symbols(name, region)
        s = TracingSignals(block, given)
        run_equations(s, with_tracing_numpy(block.equations))

        self.computed_starts = frozenset(assigned(s.initial))
        for name, value in (starts | assigned(s.initial)).items():
            start, after = self._fit(value, name, "s.initial"), self._after(s, name)
            if name in flowing:
                self.add(Role.STATE_START, start)
                self.add(Role.STATE_AFTER, after)
                self.add(Role.RATE, self._fit(assigned(s.der)[name], name, "s.der"))
            else:
                elementwise(
                    lambda *items: self.ledger.remember(*map(expression, items)), given[name], start, after
                )

        outputs = {name: self._fit(assigned(s)[name], name, "s") for name in block.variables_of(Output)}
        if self.ledger.clock is None:
            return outputs
        self.recorded = {name: self.held(given[name]) for name in starts}
        return {name: self.held(value) for name, value in outputs.items()}

    def _after(self, s: TracingSignals, name: str) -> Any:
        value = self.given[name]
        if self.ledger.clock is not None:
            new = self._fit(assigned(s.next)[name], name, "s.next")
            return elementwise(lambda *items: Term(self.ledger.at_ticks(*map(expression, items))), new, value)
        for fired, resets in s._resets:
            if name in resets:
                where = fired if np.shape(fired) == np.shape(value) else np.any(fired)
                value = elementwise(select, where, self._fit(resets[name], name, "s.when(...)"), value)
        return value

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
