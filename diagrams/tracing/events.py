"""State events: conditions whose changes the solver must find."""

from typing import Any

import casadi as ca

from blocks import BlockError

from .ledger import Event, Region, Role, current
from .terms import Term, boolean, expression, is_boolean, margin, truth
from .variation import Variation

_TINY = 1e-300


def event(condition: Any, kind: Event) -> Term:
    """Whether a new event fires now. Its margin is never zero, so the sign alone is the condition."""
    if isinstance(condition, Term) and not is_boolean(condition):
        raise BlockError("An event takes a comparison, such as s.h < 0, and not a number.")
    ledger, distance = current.get(), margin(condition)
    holds = expression(truth(condition))
    ledger.add(Role.MARGIN, ca.if_else(holds, ca.fmax(distance, _TINY), ca.fmin(distance, -_TINY)))
    ledger.events.append(kind)
    return boolean(ledger.new(Region.FIRED))


def locate(condition: Any) -> Any:
    """A condition that keeps its value inside each step, and changes at an event."""
    ledger, condition = current.get(), truth(condition)
    if not isinstance(condition, Term) or ledger.clock:
        return condition
    if ledger.variation(condition.sx) <= Variation.STEPS:  # it changes only where steps end anyway
        return condition
    held = ledger.new(Region.MEMORY)
    changed = Term(ca.ne(held, condition.sx), lambda: (1 - 2 * held) * margin(condition))
    flips = event(changed, Event.SWITCH)
    value = ca.if_else(ledger.instant, condition.sx, ca.if_else(flips.sx, 1 - held, held))
    ledger.remember(held, held, value)
    return boolean(value)
