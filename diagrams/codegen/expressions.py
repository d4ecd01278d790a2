"""The C for each operation, on doubles and on vectors of four. Truth is 1 or 0 in both."""

from collections.abc import Sequence

WIDTH = 4

KERNELS = {
    "exp": "exp",
    "tanh": "tanh",
    "atan2": "atan2",
    "hypot": "hypot",
    "sin": "circular",
    "cos": "circular",
}
"""The operations that elementary.h does on whole vectors, and the kernel for each."""

ARITHMETIC = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "neg": "-{0}",
    "sq": "{0} * {0}",
    "twice": "2 * {0}",
    "inv": "1 / {0}",
    "rounded_mul": "{0} * {1} + bt_nothing",
    "rounded_sq": "{0} * {0} + bt_nothing",
}
_CONDITIONS = {
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "not": "{0} == 0",
    "and": "({0} != 0) & ({1} != 0)",
    "or": "({0} != 0) | ({1} != 0)",
}
_SCALAR = {
    **ARITHMETIC,
    **_CONDITIONS,
    "select": "{0} != 0 ? {1} : {2}",
    "if_else_zero": "{0} != 0 ? {1} : 0",
    "fmin": "bt_min({0}, {1})",
    "fmax": "bt_max({0}, {1})",
    "at_most": "bt_at_most({0}, {1})",
    "at_least": "bt_at_least({0}, {1})",
    "fmod": "bt_fmod({0}, {1})",
    "sign": "({0} > 0) - ({0} < 0)",
    "table": "tables[(int64_t){0}]",
    "noise": "bt_noise({0}, {1})",
}
VECTOR = {
    **ARITHMETIC,
    **{name: f"BT_TRUTH({condition})" for name, condition in _CONDITIONS.items()},
    "select": "BT_BLEND({0} != 0, {1}, {2})",
    "if_else_zero": "BT_BLEND({0} != 0, {1}, BT_ALL(0))",
    "fmin": "bt_min4({0}, {1})",
    "fmax": "bt_max4({0}, {1})",
    "at_most": "BT_BLEND({1} < {0}, {1}, {0})",
    "at_least": "BT_BLEND({1} > {0}, {1}, {0})",
    "fabs": "BT_ABS({0})",
    "sqrt": "bt_sqrt4({0})",
    "floor": "bt_floor4({0})",
}
_LITERALS = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}


def literal(value: str) -> str:
    """A constant, from its Python repr."""
    text = _LITERALS.get(value, value)
    return f"({text})" if text.startswith("-") else text


def scalar(name: str, operands: Sequence[str]) -> str:
    """An operation on doubles. Those not listed have the name of a function in math.h."""
    return _SCALAR[name].format(*operands) if name in _SCALAR else f"{name}({', '.join(operands)})"


def vector(name: str, operands: Sequence[str]) -> str:
    """An operation on vectors, lane by lane if there is no better way."""
    if name in VECTOR:
        return VECTOR[name].format(*operands)
    return gathered([scalar(name, [f"{operand}[{i}]" for operand in operands]) for i in range(WIDTH)])


def kernel_call(name: str, operands: Sequence[str], inline: bool) -> str:
    """The call of an operation's kernel. That of sin and cos gives a struct with both."""
    return f"bt_{KERNELS[name]}4{'' if inline else '_apart'}({', '.join(operands)})"


def gathered(lanes: Sequence[str]) -> str:
    """A vector of four doubles."""
    return f"((v4){{{', '.join(lanes)}}})"


def function(head: str, statements: Sequence[str]) -> str:
    """The definition of a function."""
    return head + " {\n" + "".join(f"    {statement}\n" for statement in statements) + "}\n"
