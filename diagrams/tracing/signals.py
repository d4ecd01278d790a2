"""The `s` of a trace: it writes events, delays, noise and requirements into the ledger."""

from enum import IntEnum
from typing import Any

import casadi as ca
import numpy as np

from blocks import Block, BlockError, Signals, State
from blocks.errors import unknown_name
from blocks.variables import Shape

from .arrays import elementwise, objects, traced
from .ledger import OP_NOISE, Region, Role, current
from .terms import SX, Term, boolean, expression, margin, truth

_TINY = 1e-300


class Event(IntEnum):
    """The kinds of state event. The runtime has the same numbers."""

    RESET = 0
    SWITCH = 1
    FINISH = 2


class TracingSignals(Signals):
    """Signals whose values are terms. `clock` is a sampled block's count and tick."""

    _events: list[Event]
    _messages: list[str]
    _resets: list[tuple[Any, dict[str, Any]]]
    _clock: tuple[SX, SX] | None
    _draws: list[Term]

    def __init__(self, block: Block, given: dict[str, Any], clock: tuple[SX, SX] | None) -> None:
        super().__init__(block, None, given)
        vars(self).update(_events=[], _messages=[], _resets=[], _clock=clock, _draws=[])

    @property
    def t(self) -> Term:
        """Time. Reading it turns on the search for comparisons with it."""
        current.get().reads_time = True
        return Term(current.get().time)

    def require(self, condition: Any, message: str) -> None:
        met = expression(np.all(traced(objects(condition))))
        current.get().add(Role.CHECK, met if self._clock is None else ca.if_else(self._clock[1], met, 1))
        self._messages.append(message)

    def when(self, condition: Any, /, **states: Any) -> None:
        self._refuse_if_sampled("s.when", "Test the condition with np.where at each tick.")
        for name in states.keys() - self._block.variables_of(State).keys():
            raise unknown_name("s.when has no state", name, self._block.variables_of(State))
        self._resets.append((elementwise(lambda c: self._event(c, Event.RESET), condition), states))

    def finish(self, condition: Any) -> None:
        self._refuse_if_sampled("s.finish", "Wire the condition to a Stop block.")
        elementwise(lambda c: self._event(c, Event.FINISH), condition)

    def located(self, condition: Any) -> Any:
        return condition if self._clock else elementwise(self._locate, condition)

    def delayed(self, value: Any, time: Any, initial: Any = 0.0) -> Any:
        self._refuse_if_sampled("s.delayed", "Keep past samples in a State.")
        return elementwise(self._delay, value, time, initial)

    def noise(self, shape: int | Shape = ()) -> Any:
        if self._clock is None:
            raise BlockError(
                "s.noise needs a Period, so that the noise does not depend on the solver's step."
            )
        ledger, count = current.get(), self._clock[0]
        stream = (ledger.symbols[Region.STREAM] or [ledger.new(Region.STREAM)])[0]

        def draw(_: Any) -> Term:
            key = ca.SX.binary(OP_NOISE, ca.floor(stream + len(self._draws)), ledger.seed)
            self._draws.append(Term(ca.SX.binary(OP_NOISE, ca.floor(count), key)))
            return self._draws[-1]

        return elementwise(draw, np.zeros(shape))

    def _event(self, condition: Any, kind: Event) -> Term:
        """Whether the event fires now. Its margin is never zero, so the sign alone is the condition."""
        ledger, distance = current.get(), margin(condition)
        holds = expression(truth(condition))
        ledger.add(Role.MARGIN, ca.if_else(holds, ca.fmax(distance, _TINY), ca.fmin(distance, -_TINY)))
        self._events.append(kind)
        return boolean(ledger.new(Region.FIRED))

    def _locate(self, condition: Any) -> Any:
        condition = truth(condition)
        ledger = current.get()
        if not isinstance(condition, Term) or ledger.is_constant(condition.sx):
            return condition
        held = ledger.new(Region.MEMORY)
        changed = Term(ca.ne(held, condition.sx), lambda: (1 - 2 * held) * margin(condition))
        flips = self._event(changed, Event.SWITCH)
        value = ca.if_else(ledger.instant, condition.sx, ca.if_else(flips.sx, 1 - held, held))
        ledger.add(Role.MEMORY_START, held)
        ledger.add(Role.MEMORY_AFTER, value)
        return boolean(value)

    def _delay(self, value: Any, time: Any, initial: Any) -> Term:
        ledger = current.get()
        if not ledger.is_constant(ca.vertcat(expression(time), expression(initial))):
            raise BlockError("A delay's time and initial value may depend on parameters only.")
        for role, result in ((Role.DELAY_INPUT, value), (Role.DELAY_TIME, time), (Role.DELAY_START, initial)):
            ledger.add(role, result)
        return Term(ledger.new(Region.DELAYED))

    def _refuse_if_sampled(self, what: str, fix: str) -> None:
        if self._clock is not None:
            raise BlockError(f"A block with a Period cannot use {what}. {fix}")
