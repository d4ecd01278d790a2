"""Turns comparisons with time into timers, so that solver steps end exactly on each jump.

A timer counts its firings, and says when it is next due as a function of that count. Equations read
the count in place of the time, so every stage of a step sees the same side of a jump.
"""

from collections.abc import Callable
from typing import Any

import casadi as ca
import numpy as np

from blocks.variables import Array

from .events import locate
from .ledger import Region, Role, current
from .terms import RULES, SX, Term, boolean, compare, expression, select
from .variation import Variation

_ORIGIN = 2.0**44  # a count starts at zero, but floors and tick numbers may be negative
_FASTEST_STAIRS = 1e6  # jumps a second; finer ones are only rounding


def timer(due: Callable[[SX], SX]) -> tuple[SX, SX]:
    """The count and the tick of a new timer. `due` must not fall as the count rises."""
    ledger = current.get()
    count, tick = ledger.new(Region.COUNT), ledger.new(Region.TICK)
    ledger.add(Role.DUE, due(count))
    return count, tick


def clock(period: SX, offset: SX) -> tuple[SX, SX]:
    """How many ticks there have been since t = 0, and the tick. A run that starts before then ticks there too."""

    def due(count: SX) -> SX:
        number = count - _ORIGIN
        first = offset if offset.is_zero() else ca.if_else(number < 0, ca.fmod(offset, period), offset)
        return first + number * period

    count, tick = timer(due)
    return count - _ORIGIN, tick


def knots_passed(knots: Array, x: Any) -> Term | None:
    """How many of the sorted knots are at or below `x`, if `x` is time at a constant, positive rate."""
    line = _line_in_time(expression(x))
    if line is None or not (line[1].is_constant() and float(line[1]) > 0):
        return None
    ledger, (at_zero, slope) = current.get(), line
    padded = np.append(knots, np.inf)
    key = ledger.tables.offset(padded), x.sx.element_hash()
    if key not in ledger.timers:
        count, _ = timer(lambda count: (ledger.look_up(padded, Term(count)).sx - at_zero) / slope)
        ledger.timers[key] = count, x  # holding x keeps its hash from being reused
    return Term(ledger.timers[key][0])


def _line_in_time(sx: SX) -> tuple[SX, SX] | None:
    """The value at t = 0 and the slope, if the expression is a straight line in time."""
    ledger = current.get()
    if not ledger.reads_time or ledger.variation(sx) is not Variation.LINE:
        return None
    slope = ca.jacobian(sx, ledger.time)
    return None if slope.is_zero() else (ca.substitute(sx, ledger.time, ca.SX(0)), slope)


def _scheduled(operation: int, a: Any, b: Any) -> Any:
    """`a < b` or `a <= b` as a timer, or None if it is no comparison with time."""
    ledger = current.get()
    if not ledger.reads_time:
        return None
    left, right = expression(a), expression(b)
    for side, other, flip in ((left, b, False), (right, a, True)):
        if side.is_op(ca.OP_FABS):  # |t - a| < b is a window with two jumps
            inner = Term(side.dep(0))
            pairs = [(other, x) if flip else (x, other) for x in (inner, np.negative(inner))]  # type: ignore[call-overload]
            first, second = (_scheduled(operation, *pair) for pair in pairs)
            if first is not None and second is not None:
                return first | second if flip else first & second
    line = _line_in_time(left - right)
    if line is None:
        return None
    at_zero, slope = line
    jump = ca.if_else(slope == 0, np.inf, -at_zero / slope)
    count, _ = timer(lambda count: ca.if_else(count < 1, jump, np.inf))
    scheduled = boolean(ca.eq(count > 0, slope < 0))
    return select(boolean(slope == 0), compare(operation, Term(at_zero), 0.0), scheduled)


def _comparison(operation: int) -> Callable[[Any, Any], Any]:
    def rule(a: Any, b: Any) -> Any:
        if (scheduled := _scheduled(operation, a, b)) is not None:
            return scheduled
        ledger, literal = current.get(), compare(operation, a, b)
        if ledger.reads_time and ledger.variation(literal.sx) is Variation.CURVE:
            return locate(literal)
        ledger.switches = ledger.switches or ledger.variation(literal.sx) is Variation.SIGNAL
        return literal

    return rule


def _stairs(sx: SX) -> Term | None:
    """The floor of a straight line in time, as a timer that fires at each of its jumps."""
    line = _line_in_time(sx)
    if line is None or (line[1].is_constant() and abs(float(line[1])) > _FASTEST_STAIRS):
        return None
    at_zero, slope = line
    moves, rises = slope != 0, slope > 0
    rising_start = ca.if_else(rises, at_zero, -at_zero)
    count, _ = timer(
        lambda count: ca.if_else(moves, (count - (_ORIGIN - 1) - rising_start) / ca.fabs(slope), np.inf)
    )
    level = count - _ORIGIN
    return Term(ca.if_else(moves, ca.if_else(rises, level, -1 - level), ca.floor(at_zero)))


def _floor(a: Any) -> Any:
    stairs = _stairs(a.sx)
    current.get().switches |= stairs is None
    return RULES[np.floor](a) if stairs is None else stairs


def _remainder(a: Any, b: Any) -> Any:
    stairs = _stairs(expression(a) / expression(b))
    return RULES[np.remainder](a, b) if stairs is None else a - b * stairs


def _floor_divide(a: Any, b: Any) -> Any:
    stairs = _stairs(expression(a) / expression(b))
    return RULES[np.floor_divide](a, b) if stairs is None else stairs


def _fmod(a: Any, b: Any) -> Any:
    if _line_in_time(expression(a) / expression(b)) is None:
        return RULES[np.fmod](a, b)
    return a - b * np.trunc(a / b)


def _rint(a: Any) -> Any:
    stairs = _stairs(a.sx + 0.5)
    return RULES[np.rint](a) if stairs is None else stairs


def _trunc(a: Any) -> Any:
    return RULES[np.trunc](a) if _line_in_time(a.sx) is None else np.floor(a) + (a < 0)


def _with_corner(extreme: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def rule(a: Any, b: Any) -> Any:
        _scheduled(ca.OP_LT, a, b)  # only for its timer
        return extreme(a, b)

    return rule


_less, _less_equal = _comparison(ca.OP_LT), _comparison(ca.OP_LE)

TIMED_RULES = RULES | {
    np.floor: _floor,
    np.ceil: lambda a: -_floor(-a),
    np.trunc: _trunc,
    np.rint: _rint,
    np.remainder: _remainder,
    np.floor_divide: _floor_divide,
    np.fmod: _fmod,
    np.less: _less,
    np.less_equal: _less_equal,
    np.greater: lambda a, b: _less(b, a),
    np.greater_equal: lambda a, b: _less_equal(b, a),
    np.minimum: _with_corner(RULES[np.minimum]),
    np.maximum: _with_corner(RULES[np.maximum]),
}
