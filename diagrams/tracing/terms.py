"""One symbolic number, and what each of NumPy's elementwise functions does to it."""

import math
import numbers
from collections.abc import Callable
from typing import Any, NoReturn

import casadi as ca
import numpy as np

from blocks import BlockError

SX = Any
"""A CasADi expression."""


class Term:
    """A signal's scalar while equations are traced.

    A boolean has a `margin`, which is positive where it is true and lets solvers find its changes.
    The module `arrays` gives it its operators and NumPy's protocols.
    """

    __slots__ = ("margin", "sx")
    shape, ndim, size = (), 0, 1

    def __init__(self, sx: SX, margin: Callable[[], SX] | None = None) -> None:
        self.sx = sx
        self.margin = margin

    def __bool__(self) -> NoReturn:
        raise BlockError(
            "A signal has no single value here, so Python cannot branch on it. Write np.where(condition, a, b) "
            "for `if`; &, | and ~ for `and`, `or` and `not`; and np.minimum or np.maximum for min or max. "
            "In a method of an object that is no block, build arrays of signals with np.stack([a, b])."
        )

    def __float__(self) -> NoReturn:
        raise BlockError(
            "A signal cannot become a Python float. Write np.sin(x) for math.sin(x) and the like, drop "
            "float(), and build an array with np.array([a, b]) in place of filling a plain one."
        )

    def __index__(self) -> NoReturn:
        raise BlockError(
            "A signal cannot become a Python int. Write np.take(table, k) for table[k] and np.trunc(x) for "
            "int(x). A parameter that sets a size or a count must be structural=True."
        )

    __int__ = __index__

    def __hash__(self) -> NoReturn:
        raise BlockError("A signal cannot be the key of a dict or a cache. Write np.where or np.take.")

    def __repr__(self) -> str:
        return "<signal>"

    def __format__(self, _: str) -> str:
        return repr(self)


numbers.Real.register(Term)  # for np.isscalar


def expression(value: Any) -> SX:
    """A term or a plain number as a CasADi scalar."""
    if isinstance(value, Term):
        return value.sx
    if isinstance(value, complex):
        raise BlockError("Signals are real. Write the real and imaginary parts as two of them.")
    return ca.SX(float(value))


def is_boolean(value: Any) -> bool:
    """Whether a term or plain number is a truth value."""
    return value.margin is not None if isinstance(value, Term) else isinstance(value, bool | np.bool_)


def boolean(sx: SX) -> Term:
    """A truth value that has no measure of how near it is to changing."""
    return Term(sx, lambda: 2 * sx - 1)


def margin(value: Any) -> SX:
    """Positive where `value` is true and negative elsewhere."""
    value = truth(value)
    return value.margin() if isinstance(value, Term) and value.margin else ca.SX(1 if value else -1)


def truth(value: Any) -> Any:
    """`value` as a boolean."""
    if is_boolean(value):
        return value
    return boolean(ca.ne(value.sx, 0)) if isinstance(value, Term) else bool(value)


def unary(operation: int) -> Callable[[Any], Term]:
    """The rule for one of CasADi's operations of one operand."""
    return lambda a: Term(ca.SX.unary(operation, expression(a)))


def binary(operation: int) -> Callable[[Any, Any], Term]:
    """The rule for one of CasADi's operations of two operands."""
    return lambda a, b: Term(ca.SX.binary(operation, expression(a), expression(b)))


def select(condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition holds, else `b`. A NaN in the other one does no harm."""
    if not isinstance(condition, Term):
        return a if condition else b
    test = truth(condition).sx
    sx = ca.if_else(test, expression(a), expression(b))
    if is_boolean(a) and is_boolean(b):
        return Term(sx, lambda: ca.if_else(test, margin(a), margin(b)))
    return Term(sx)


def compare(operation: int, a: Any, b: Any) -> Term:
    """`a < b` or `a <= b`, taken literally."""
    left, right = expression(a), expression(b)
    return Term(ca.SX.binary(operation, left, right), lambda: right - left)


def _both(a: Any, b: Any) -> Any:
    a, b = truth(a), truth(b)
    return Term(ca.logic_and(expression(a), expression(b)), lambda: ca.fmin(margin(a), margin(b)))


def _either(a: Any, b: Any) -> Any:
    a, b = truth(a), truth(b)
    return Term(ca.logic_or(expression(a), expression(b)), lambda: ca.fmax(margin(a), margin(b)))


def _negation(a: Any) -> Any:
    a = truth(a)
    return Term(ca.logic_not(expression(a)), lambda: -margin(a))


def _differ(a: Any, b: Any) -> Any:
    return _either(_both(a, _negation(b)), _both(_negation(a), b))


def _for_booleans(
    logic: Callable[..., Any], otherwise: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    def rule(*operands: Any) -> Any:
        if all(map(is_boolean, operands)):
            return logic(*operands)
        if otherwise is None:
            raise BlockError("&, |, ^ and ~ take comparisons, each in brackets: (a > 0) & (b < 1).")
        return otherwise(*operands)

    return rule


def _is_nan(a: Any) -> Any:
    return boolean(ca.logic_not(ca.le(a.sx, math.inf)))


def _equal(a: Any, b: Any) -> Any:
    return _negation(_is_nan(a)) if a is b else boolean(ca.eq(*_pair(a, b)))


def _modulo(a: Any, b: Any) -> Any:
    rest: Any = RULES[np.fmod](a, b)
    return select((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


def _round_to_even(a: Any) -> Any:
    below = np.floor(a)
    excess = a - below
    return below + ((excess > 0.5) | ((excess == 0.5) & (np.fmod(below, 2) != 0)))


def _sign(a: Any) -> Any:
    return select(a > 0, 1.0, select(a < 0, -1.0, select(_is_nan(a), a, 0.0)))


RULES: dict[Any, Callable[..., Any]] = {
    np.add: _for_booleans(_either, binary(ca.OP_ADD)),
    np.subtract: binary(ca.OP_SUB),
    np.multiply: _for_booleans(_both, binary(ca.OP_MUL)),
    np.divide: binary(ca.OP_DIV),
    np.power: binary(ca.OP_POW),
    np.float_power: binary(ca.OP_POW),
    np.negative: unary(ca.OP_NEG),
    np.positive: lambda a: a,
    np.conjugate: lambda a: a,
    np.reciprocal: unary(ca.OP_INV),
    np.square: unary(ca.OP_SQ),
    np.sqrt: unary(ca.OP_SQRT),
    np.cbrt: lambda a: np.copysign(abs(a) ** (1 / 3), a),
    np.exp: unary(ca.OP_EXP),
    np.exp2: lambda a: 2.0**a,
    np.expm1: unary(ca.OP_EXPM1),
    np.log: unary(ca.OP_LOG),
    np.log2: lambda a: np.log(a) / math.log(2),
    np.log10: lambda a: np.log(a) / math.log(10),
    np.log1p: unary(ca.OP_LOG1P),
    np.logaddexp: lambda a, b: np.maximum(a, b) + np.log1p(np.exp(select(a == b, 0.0, -abs(a - b)))),
    np.sin: unary(ca.OP_SIN),
    np.cos: unary(ca.OP_COS),
    np.tan: unary(ca.OP_TAN),
    np.arcsin: unary(ca.OP_ASIN),
    np.arccos: unary(ca.OP_ACOS),
    np.arctan: unary(ca.OP_ATAN),
    np.arctan2: binary(ca.OP_ATAN2),
    np.sinh: unary(ca.OP_SINH),
    np.cosh: unary(ca.OP_COSH),
    np.tanh: unary(ca.OP_TANH),
    np.arcsinh: unary(ca.OP_ASINH),
    np.arccosh: unary(ca.OP_ACOSH),
    np.arctanh: unary(ca.OP_ATANH),
    np.hypot: binary(ca.OP_HYPOT),
    np.deg2rad: lambda a: a * (math.pi / 180),
    np.radians: lambda a: a * (math.pi / 180),
    np.rad2deg: lambda a: a * (180 / math.pi),
    np.degrees: lambda a: a * (180 / math.pi),
    np.absolute: unary(ca.OP_FABS),
    np.fabs: unary(ca.OP_FABS),
    np.sign: _sign,
    np.copysign: binary(ca.OP_COPYSIGN),
    np.heaviside: lambda a, at_zero: select(a > 0, 1.0, select(a < 0, 0.0, select(_is_nan(a), a, at_zero))),
    np.floor: unary(ca.OP_FLOOR),
    np.trunc: lambda a: np.copysign(np.floor(abs(a)), a),
    np.rint: _round_to_even,
    np.fmod: binary(ca.OP_FMOD),
    np.remainder: _modulo,
    np.floor_divide: lambda a, b: np.floor((a - _modulo(a, b)) / b + 0.5),
    # The generated C passes a NaN through these two, as NumPy does.
    np.minimum: _for_booleans(_both, binary(ca.OP_FMIN)),
    np.maximum: _for_booleans(_either, binary(ca.OP_FMAX)),
    np.fmin: lambda a, b: select(np.isnan(b) | (a < b), a, b),
    np.fmax: lambda a, b: select(np.isnan(b) | (a > b), a, b),
    np.equal: _for_booleans(lambda a, b: _negation(_differ(a, b)), _equal),
    np.not_equal: _for_booleans(_differ, lambda a, b: _negation(_equal(a, b))),
    np.isnan: _is_nan,
    np.isinf: lambda a: abs(a) == math.inf,
    np.isfinite: lambda a: boolean(ca.lt(ca.fabs(a.sx), math.inf)),
    np.logical_and: _both,
    np.logical_or: _either,
    np.logical_xor: _differ,
    np.logical_not: _negation,
    np.bitwise_and: _for_booleans(_both),
    np.bitwise_or: _for_booleans(_either),
    np.bitwise_xor: _for_booleans(_differ),
    np.invert: _for_booleans(_negation),
}


def _pair(a: Any, b: Any) -> tuple[SX, SX]:
    return expression(a), expression(b)
