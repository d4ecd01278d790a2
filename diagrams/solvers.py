"""The Runge-Kutta methods, as data for the scheduler."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blocks.variables import Array

_STAGES = 7


@dataclass(frozen=True)
class Tableau:
    """A method whose last row of `a` is its weights, so its last stage is the slope at the step's end.

    `lower` has the weights of the embedded method that estimates the error. A method without one runs in
    stride.h, so its inner stages may use only the slope before, at the middle or end of the step. Dense output is the cubic
    Hermite polynomial plus θ²(1 − θ)² times the stages weighted by `bump`.
    """

    order: int
    a: Sequence[Sequence[float]]
    lower: Sequence[float] | None = None
    diagonal: float = 0.0
    bump: Sequence[float] = ()

    @cached_property
    def packed(self) -> Array:
        """The struct `Tableau` of run.h."""
        stages = len(self.a) + 1
        a = np.array([_padded([]), *(_padded([*row, self.diagonal]) for row in self.a)])
        weights, first, last = a[-1], _padded([1]), _padded([0] * (stages - 1) + [1])
        dense = (
            np.outer(weights, [0, 3, -2, 0]) + np.outer(first, [1, -2, 1, 0]) + np.outer(last, [0, -1, 1, 0])
        )
        dense = np.outer(weights, [1, 0, 0, 0]) if self.order == 1 else dense
        dense += np.outer(_padded(self.bump), [0, 1, -2, 1])
        error = _padded([]) if self.lower is None else weights - _padded(self.lower)
        head = [stages, 0 if self.lower is None else self.order - 1, self.diagonal]
        return np.concatenate(
            [head, _padded(a.sum(axis=1)), _padded(a.ravel(), _STAGES**2), error, dense.ravel()]
        )


def _padded(values: Sequence[float] | Array, size: int = _STAGES) -> Array:
    return np.concatenate([values, np.zeros(size - len(values))])


EULER = Tableau(order=1, a=[[1]])

RK4 = Tableau(order=4, a=[[1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]])

# Dormand and Prince (1980), with the dense output in Hairer, Nørsett and Wanner, section II.6.
DOPRI5 = Tableau(
    order=5,
    a=[
        [1 / 5],
        [3 / 40, 9 / 40],
        [44 / 45, -56 / 15, 32 / 9],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ],
    lower=[5179 / 57600, 0, 7571 / 16695, 393 / 640, -92097 / 339200, 187 / 2100, 1 / 40],
    bump=[
        -12715105075 / 11282082432,
        0,
        87487479700 / 32700410799,
        -10690763975 / 1880347072,
        701980252875 / 199316789632,
        -1453857185 / 822651844,
        69997945 / 29380423,
    ],
)

# The implicit half of Kennedy and Carpenter's ARK4(3)6L[2]SA (2003): L-stable and stiffly accurate.
ESDIRK4 = Tableau(
    order=4,
    diagonal=1 / 4,
    a=[
        [1 / 4],
        [8611 / 62500, -1743 / 31250],
        [5012029 / 34652500, -654441 / 2922500, 174375 / 388108],
        [15267082809 / 155376265600, -71443401 / 120774400, 730878875 / 902184768, 2285395 / 8070912],
        [82889 / 524892, 0, 15625 / 83664, 69875 / 102672, -2260 / 8211],
    ],
    lower=[
        4586570599 / 29645900160,
        0,
        178811875 / 945068544,
        814220225 / 1159782912,
        -3700637 / 11593932,
        61727 / 225920,
    ],
)

SOLVERS: dict[str, tuple[Tableau | None, Tableau | None]] = {
    "auto": (DOPRI5, ESDIRK4),
    "dopri5": (DOPRI5, None),
    "esdirk4": (None, ESDIRK4),
    "rk4": (RK4, None),
    "euler": (EULER, None),
}
"""Each solver's explicit and implicit method. With both, the scheduler switches between them."""
