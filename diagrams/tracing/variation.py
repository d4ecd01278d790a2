"""How an expression can change during a run."""

from collections.abc import Mapping
from enum import IntEnum

import casadi as ca

from .terms import SX


class Variation(IntEnum):
    """From the most predictable to the least."""

    CONSTANT = 0
    STEPS = 1  # changes only when a timer fires
    LINE = 2  # a straight line in time
    CURVE = 3  # any other function of time
    ROUNDED = 4  # one that may jump any number of times
    SIGNAL = 5


_SUMS = (ca.OP_ADD, ca.OP_SUB, ca.OP_NEG, ca.OP_TWICE)
_ROUNDINGS = (ca.OP_FLOOR, ca.OP_FMOD)


class Variations:
    """Each node is looked at once, so asking about every operation of a trace takes linear time."""

    def __init__(self, symbols: Mapping[int, Variation]) -> None:
        self._symbols = symbols
        self._known: dict[int, Variation] = {}
        self._kept: list[SX] = []  # a node's hash is its address, which must not be reused

    def __call__(self, sx: SX) -> Variation:
        """The variation of a scalar expression."""
        pending = [sx]
        while pending:
            node = pending[-1]
            operands = [node.dep(i) for i in range(node.n_dep())] if not node.is_leaf() else []
            found = [self._known.get(operand.element_hash()) for operand in operands]
            if None in found and Variation.SIGNAL not in found:
                pending.append(operands[found.index(None)])
                continue
            key = node.element_hash()
            known = [variation for variation in found if variation is not None]
            self._known[key] = _of(node.op(), known) if known else self._symbols.get(key, Variation.CONSTANT)
            self._kept.append(pending.pop())
        return self._known[sx.element_hash()]


def _of(operation: int, operands: list[Variation]) -> Variation:
    most = max(operands)
    if most < Variation.LINE or most is Variation.SIGNAL:
        return most
    if operation in _ROUNDINGS:
        return Variation.ROUNDED
    scales = (operation == ca.OP_MUL and Variation.CONSTANT in operands) or (
        operation == ca.OP_DIV and operands[1] is Variation.CONSTANT
    )
    keeps_lines = scales or (operation in _SUMS and Variation.STEPS not in operands)
    return most if keeps_lines else max(most, Variation.CURVE)
