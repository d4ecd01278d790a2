"""SciPy's and python-control's linear systems as blocks."""

from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError
from ..variables import Array
from .linear import DiscreteStateSpace, DiscreteTransferFunction, StateSpace, TransferFunction
from .maths import Gain


def from_system(system: Any, period: Any = None) -> Block:
    """A block for a SciPy `lti` or `dlti`, or a python-control `TransferFunction` or `StateSpace`.

    A discrete system gives a sampled block. `period` is for one that does not state its own.
    """
    period = _period(system, period)
    if hasattr(system, "to_tf") and hasattr(system, "gain"):  # zeros, poles and gain
        system = system.to_tf()
    if hasattr(system, "A"):
        return _state_space(system.A, system.B, system.C, system.D, period)
    if hasattr(system, "num_list"):
        numerators, denominators = system.num_list, system.den_list
    elif hasattr(system, "num"):
        numerators = [[row] for row in np.atleast_2d(system.num)]
        denominators = [[system.den]] * len(numerators)
    else:
        raise ParameterError(
            "from_system takes a transfer function or a state-space system of SciPy or python-control, "
            f"not {type(system).__name__}."
        )
    if len(numerators) > 1 or len(numerators[0]) > 1:
        return _state_space(*_realise(numerators, denominators), period)
    fraction = numerators[0][0], denominators[0][0]
    return TransferFunction(*fraction) if period is None else DiscreteTransferFunction(*fraction, period)


def _period(system: Any, period: Any) -> Any:
    stated = getattr(system, "dt", None)
    if stated is True:
        if period is None:
            raise ParameterError("This discrete system has no sample time. Give from_system a period.")
        return period
    if period is not None:
        fix = "It states its own." if stated else "To make it digital, use sampled(block, period)."
        raise ParameterError(f"period is only for a discrete system with no sample time. {fix}")
    return stated or None


def _state_space(a: Array, b: Array, c: Array, d: Array, period: Any) -> Block:
    if not a.size:
        if period is None:
            return Gain(d.item() if d.size == 1 else d)
        a, b, c = np.zeros((1, 1)), np.zeros((1, d.shape[1])), np.zeros((len(d), 1))
    return StateSpace(a, b, c, d) if period is None else DiscreteStateSpace(a, b, c, d, period)


def _realise(numerators: Any, denominators: Any) -> tuple[Array, Array, Array, Array]:
    """A minimal realisation. A pole that two entries share is kept once, or feedback could not move it."""
    from scipy.linalg import block_diag, matrix_balance

    direct = np.zeros((len(numerators), len(numerators[0])))
    parts_a, parts_b, parts_c = [], [], []
    for i, j in np.ndindex(direct.shape):
        entry: Any = TransferFunction(numerators[i][j], denominators[i][j])
        below = entry.denominator / entry.denominator[0]
        above = np.pad(entry.numerator, (len(below) - len(entry.numerator), 0)) / entry.denominator[0]
        direct[i, j], order = above[0], len(below) - 1
        first = np.eye(1, order)[0]
        parts_a.append(np.eye(order, k=1) - np.outer(below[1:], first))
        parts_b.append(np.outer(above[1:] - above[0] * below[1:], np.eye(direct.shape[1])[j]))
        parts_c.append(np.outer(np.eye(len(direct))[i], first))
    a, b, c = block_diag(*parts_a), np.vstack(parts_b), np.hstack(parts_c)
    if a.size:
        a, (scale, _) = matrix_balance(a, permute=False, separate=True)
        a, b, c = _controllable_part(a, b / scale[:, None], c * scale)
        a, c, b = (matrix.T for matrix in _controllable_part(a.T, c.T, b.T))
    return a, b, c, direct


def _controllable_part(a: Array, b: Array, c: Array) -> tuple[Array, Array, Array]:
    """The system on the span of b, a·b, a²·b, ..., which is built one orthogonal vector at a time."""
    basis = np.zeros((len(a), 0))
    candidates = [(column, np.linalg.norm(column)) for column in b.T]
    while candidates:
        vector, size = candidates.pop(0)
        for _ in range(2):  # once leaves rounding errors along the basis
            vector = vector - basis @ (basis.T @ vector)
        if (length := np.linalg.norm(vector)) > 1e-11 * size:
            basis = np.column_stack([basis, vector / length])
            candidates.append((a @ basis[:, -1], np.linalg.norm(abs(a) @ abs(basis[:, -1]))))
    return (a, b, c) if basis.shape[1] == len(a) else (basis.T @ a @ basis, basis.T @ b, c @ basis)
