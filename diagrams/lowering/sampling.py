"""The trace of a block that `sampled` made, worked out from the system of the continuous block inside it."""

from collections.abc import Mapping
from typing import Any

import casadi as ca
import numpy as np

from blocks import BlockError

from ..digital import METHODS, Sampled
from ..tracing.arrays import objects
from ..tracing.ledger import Event, Region, Role
from ..tracing.terms import SX, Term, expression
from ..tracing.trace import PortType, Tracer
from .discretisation import Newton, step
from .parameters import Slot
from .system import System


class SampledTracer(Tracer):
    """Its variables include those of the blocks inside, under their paths."""

    block: Sampled

    def __init__(self, block: Sampled, types: Mapping[str, PortType], system: System) -> None:
        super().__init__(block, types)
        self.system = system
        _refuse_what_has_no_ticks(system)
        self.functions = {
            role: ca.Function("role", list(system.symbols.values()), [ca.densify(results)])
            for role, results in system.results.items()
        }
        self.values = {region: ca.SX.zeros(system.size(region)) for region in system.symbols}

    def outputs(self) -> dict[str, Any]:
        system, values = self.system, self.values
        self._bind()
        before = {region: values[region] for region in (Region.STATE, Region.MEMORY)}
        starts = {Region.STATE: self._at(Role.STATE_START), Region.MEMORY: self._at(Role.MEMORY_START)}

        after = self._tustin() if self.block.method == "tustin" else self._advance()
        for region, slots in ((Region.STATE, system.states), (Region.MEMORY, system.memories)):
            kept = [i for slot in slots.values() for i in range(slot.start, slot.span.stop)]
            final = after if region is Region.STATE else values[region]
            for i in kept:
                symbol = before[region][i]
                self.ledger.remember(symbol, starts[region][i], self.ledger.at_ticks(final[i], symbol))

        for (node, message), met in zip(system.checks, self._at(Role.CHECK).nonzeros(), strict=True):
            self.ledger.require(met, f"In {node.label}: {message}" if node.path else message)
        self.computed_starts = frozenset(system.parameters.withdrawn)
        signals = objects([Term(sx) for sx in self._at(Role.SIGNAL).nonzeros()])
        self.recorded = {
            name: self.held(slot.read(signals))
            for name, slot in system.signals.items()
            if name not in system.inputs
        }
        return {name: self.recorded[name] for name in system.outputs}

    def _bind(self) -> None:
        """Give each symbol of the inner system its value in this trace."""
        system, values, ledger = self.system, self.values, self.ledger
        # As at an instant, a located comparison is taken literally. Each placement has a seed of its own.
        values |= {Region.TIME: ledger.time, Region.SEED: ledger.draw(as_key=True), Region.INSTANT: ca.SX(1)}
        if self.block.method != "esdirk4":
            values[Region.STEP] = self.period / self.block.substeps

        def fill(region: Region, slots: Mapping[str, Slot], outer: Region) -> None:
            for name, slot in slots.items():
                known = outer is not Region.MEMORY and name in self.given
                terms = self.given[name] if known else self.symbols(name, outer)
                values[region][slot.span] = ca.vertcat(*map(expression, np.ravel(objects(terms))))

        fill(Region.INPUT, system.inputs, Region.INPUT)
        fill(Region.PARAMETER, system.parameters.slots, Region.PARAMETER)
        fill(Region.STATE, system.states, Region.MEMORY)
        fill(Region.MEMORY, system.memories, Region.MEMORY)
        for i in range(system.size(Region.COUNT)):
            values[Region.COUNT][i] = ledger.new(Region.COUNT)
            ledger.new(Region.TICK)
        ledger.results[Role.DUE] += self._at(Role.DUE).nonzeros()

    def _at(self, role: Role, changes: Mapping[Region, SX] | None = None) -> SX:
        return self.functions[role](*(self.values | dict(changes or {})).values())

    def _rates(self, t: SX, x: SX) -> SX:
        return self._at(Role.RATE, {Region.TIME: t, Region.STATE: x})

    def _advance(self) -> SX:
        """The states at the next tick, with the inputs held until then."""
        self._reset()
        tableau, x, h = (
            METHODS[self.block.method],
            self.values[Region.STATE],
            self.period / self.block.substeps,
        )
        assert tableau is not None
        for i in range(0 if x.is_empty() else self.block.substeps):
            x = step(tableau, self._rates, self.ledger.time + i * h, x, h)
        return x

    def _tustin(self) -> SX:
        """The states at this tick, by the trapezium between its rates and those of the last one."""
        t, x = self.ledger.time, self.values[Region.STATE]
        started, last = self._memory(1), self._memory(x.numel())
        gain = started * self.period / 2
        if not x.is_empty():
            newton = Newton(self._rates, t, x, gain)
            self.values[Region.STATE] = newton.solve(t, x + gain * last, x, self._rates(t, x))
        self._reset()
        self._keep(started, ca.SX(1))
        self._keep(last, self._at(Role.RATE))
        return self.values[Region.STATE]

    def _reset(self) -> None:
        """Apply each `s.when` whose condition has turned true since the last tick."""
        events, values = self.system.events, self.values
        resets = [i for i, (_, kind) in enumerate(events) if kind is Event.RESET]
        if not resets:
            return
        was = before = self._memory(len(resets))
        for _ in {events[i][0] for i in resets}:  # one block's reset may set off another's
            holds = self._at(Role.MARGIN)[resets] > 0
            fired = {Region.FIRED: ca.SX.zeros(len(events))}
            fired[Region.FIRED][resets] = ca.logic_and(holds, ca.logic_not(was))
            values |= {
                Region.STATE: self._at(Role.STATE_AFTER, fired),
                Region.MEMORY: self._at(Role.MEMORY_AFTER, fired),
            }
            was = holds
        self._keep(before, ca.logic_and(was, self._at(Role.MARGIN)[resets] > 0))

    def _memory(self, size: int) -> SX:
        return ca.vertcat(ca.SX(0, 1), *(self.ledger.new(Region.MEMORY) for _ in range(size)))

    def _keep(self, memory: SX, values: SX) -> None:
        """Start some memory at zero, and give it new values at each tick."""
        for symbol, value in zip(memory.nonzeros(), values.nonzeros(), strict=True):
            self.ledger.remember(symbol, ca.SX(0), self.ledger.at_ticks(value, symbol))


def _refuse_what_has_no_ticks(system: System) -> None:
    finishing = [node for node, kind in system.events if kind is Event.FINISH]
    for found, problem, fix in (
        (system.delays, "has a transport delay", "Wire a Delay or a UnitDelay outside the sampled part."),
        (finishing, "can end the run", "Wire it outside the sampled part."),
    ):
        if found:
            raise BlockError(f"It cannot be sampled, because {found[0].label} {problem}. {fix}")
    if system.loops:
        raise BlockError(
            f"It cannot be sampled, because of the algebraic loop {system.loops[0]}. "
            "Break the loop with a FirstOrderFilter."
        )
