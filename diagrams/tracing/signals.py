"""The `s` of a trace: it writes events, delays, noise and requirements into the ledger."""

from typing import Any

import casadi as ca
import numpy as np

from blocks import Block, BlockError, Signals, State
from blocks.errors import unknown_name
from blocks.variables import Shape

from .arrays import elementwise, objects, traced
from .events import event, locate
from .ledger import OP_NOISE, Event, Region, Role, current
from .terms import Term, expression


class TracingSignals(Signals):
    """Signals whose values are terms."""

    _resets: list[tuple[Any, dict[str, Any]]]

    def __init__(self, block: Block, given: dict[str, Any]) -> None:
        super().__init__(block, Term(current.get().time), given)
        vars(self).update(_resets=[])

    @property
    def t(self) -> Any:
        """Time. Reading it turns on the search for comparisons with it."""
        current.get().reads_time = True
        return super().t

    def require(self, condition: Any, message: str) -> None:
        met = expression(np.all(traced(objects(condition))))
        current.get().require(met, message)

    def when(self, condition: Any, /, **states: Any) -> None:
        self._refuse_if_sampled("s.when", "Test the condition with np.where at each tick.")
        for name in states.keys() - self._block.variables_of(State).keys():
            raise unknown_name("s.when has no state", name, self._block.variables_of(State))
        self._resets.append((elementwise(lambda c: event(c, Event.RESET), condition), states))

    def finish(self, condition: Any) -> None:
        self._refuse_if_sampled("s.finish", "Wire the condition to a Stop block.")
        elementwise(lambda c: event(c, Event.FINISH), condition)

    def located(self, condition: Any) -> Any:
        return elementwise(locate, condition)

    def delayed(self, value: Any, time: Any, initial: Any = 0.0) -> Any:
        self._refuse_if_sampled("s.delayed", "Keep past samples in a State.")
        return elementwise(self._delay, value, time, initial)

    def at_least_step(self, time: Any) -> Any:
        step: Any = Term(current.get().step)
        return np.maximum(time, step)

    def noise(self, shape: int | Shape = ()) -> Any:
        if (clock := current.get().clock) is None:
            raise BlockError(
                "s.noise needs a Period, so that the noise does not depend on the solver's step."
            )
        count, draw = ca.floor(clock[0]), current.get().draw
        return elementwise(lambda _: Term(ca.SX.binary(OP_NOISE, count, draw(as_key=True))), np.zeros(shape))

    def random(self, shape: int | Shape = ()) -> Any:
        return elementwise(lambda _: Term(current.get().draw()), np.zeros(shape))

    def _delay(self, value: Any, time: Any, initial: Any) -> Term:
        ledger = current.get()
        if not (ledger.is_constant(expression(time)) and ledger.is_constant(expression(initial))):
            raise BlockError("A delay's time and initial value may depend on parameters only.")
        for role, result in ((Role.DELAY_INPUT, value), (Role.DELAY_TIME, time), (Role.DELAY_START, initial)):
            ledger.add(role, result)
        return Term(ledger.new(Region.DELAYED))

    def _refuse_if_sampled(self, what: str, fix: str) -> None:
        if current.get().clock:
            raise BlockError(f"A block with a Period cannot use {what}. {fix}")
