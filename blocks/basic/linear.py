"""Linear systems, continuous and discrete."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError
from ..formulas import as_formula
from ..signals import Signals
from ..variables import Input, Offset, Output, Parameter, Period, State

_MOST_TUNABLE = 400  # entries of a matrix; each costs a symbol, and a variable of an FMU


class _Linear(Block):
    def _change(self, s: Signals, value: Any) -> None:
        (s.next if self.variables_of(Period) else s.der).x = value


class StateSpace(_Linear):
    """ẋ = A·x + B·u, y = C·x + D·u. A single input or output is a scalar, and several are a vector.

    Entries that are zero here stay zero, so with D = 0 there is no feedthrough. The others are tunable,
    in a matrix of up to 400 entries.
    """

    A = Parameter(description="State matrix, n by n")
    B = Parameter(description="Input matrix, n by inputs")
    C = Parameter(description="Output matrix, outputs by n")
    D = Parameter(0.0, description="Feedthrough matrix, outputs by inputs")
    initial = Parameter(0.0, fixed=True, description="The state at the start")
    u = Input()
    y = Output()
    x = State("initial")

    def __init__(self, A: Any, B: Any, C: Any, D: Any = 0.0, initial: Any = 0.0, **named: Any) -> None:
        given = {"A": A, "B": B, "C": C, "D": D}
        for name, matrix in given.items():
            if as_formula(matrix) is None and np.asarray(matrix, dtype=object).size > _MOST_TUNABLE:
                self.declare(**{name: replace(self.variables[name], structural=True)})  # type: ignore[call-arg]
        super().__init__(**{**given, "initial": initial, **named})
        n = max((1, *self.shape_of("A")[:1]))
        inputs, outputs = (max(1, np.size(getattr(self, name)) // n) for name in "BC")
        shapes = {"A": (n, n), "B": (n, inputs), "C": (outputs, n), "D": (outputs, inputs)}
        self._is_used = {name: self._nonzeros(name, shape) for name, shape in shapes.items()}
        self.declare(
            u=Input(shape=inputs if inputs > 1 else ()),
            y=Output(shape=outputs if outputs > 1 else ()),
            x=State("initial", shape=n),
        )

    def equations(self, s: Signals) -> None:
        u = np.ravel(s.u)
        self._change(s, self._times(s, "A", s.x) + self._times(s, "B", u))
        y = self._times(s, "C", s.x) + self._times(s, "D", u)
        s.y = y if len(y) > 1 else y[0]

    def _nonzeros(self, name: str, shape: tuple[int, int]) -> Any:
        matrix = np.asarray(getattr(self, name))
        if not np.isfinite(matrix).all():
            raise ParameterError(f"{self.title}.{name} must be finite.")
        if name == "D" and not matrix.ndim and not matrix:
            return np.zeros(shape, dtype=bool)
        is_flat = matrix.ndim < 2 and 1 in shape and matrix.size == max(shape)
        if matrix.shape != shape and not is_flat:
            raise ParameterError(
                f"{self.title}.{name} must have the shape {shape}, not {matrix.shape}. A is n by n, B is n by "
                "inputs, C is outputs by n, and D is outputs by inputs."
            )
        return matrix.reshape(shape) != 0

    def _times(self, s: Signals, name: str, vector: Any) -> Any:
        """A matrix times a vector, without the terms that are zero."""
        is_used = self._is_used[name]
        matrix = np.reshape(s[name], is_used.shape) if np.ndim(s[name]) else np.full(is_used.shape, s[name])
        if not is_used.all() and np.size(s[name]) <= _MOST_TUNABLE:
            s.require(
                matrix[~is_used] == 0,
                f"An entry of {name} that was zero when the block was made cannot change. Make it with a value there.",
            )
        return np.array(
            [
                row[used] @ vector[used] if used.any() else 0.0
                for row, used in zip(matrix, is_used, strict=True)
            ]
        )


class DiscreteStateSpace(StateSpace):
    """x[k+1] = A·x[k] + B·u[k], y[k] = C·x[k] + D·u[k]. In all else it is as `StateSpace`."""

    period = Period()
    offset = Offset()

    def __init__(self, A: Any, B: Any, C: Any, D: Any, period: Any, initial: Any = 0.0, **named: Any) -> None:
        super().__init__(A, B, C, D, initial, period=period, **named)


class TransferFunction(_Linear):
    """y = numerator(s) / denominator(s)·u, from rest. The coefficients are tunable, highest power first.

    With a shorter numerator than denominator there is no feedthrough.
    """

    numerator = Parameter(description="Coefficients, highest power first")
    denominator = Parameter(description="Coefficients, highest power first")
    u = Input(shape=())
    y = Output()

    def __init__(self, numerator: Any, denominator: Any, **named: Any) -> None:
        super().__init__(_without_leading_zeros(numerator), _without_leading_zeros(denominator))
        above, below = (np.atleast_1d(getattr(self, name)) for name in ("numerator", "denominator"))
        if not all(part.ndim == 1 and part.size and np.isfinite(part).all() for part in (above, below)):
            raise ParameterError(
                f"{self.title} takes one list of finite coefficients above, and one below. For several inputs "
                "or outputs, use from_system or StateSpace."
            )
        if not below.any():
            raise ParameterError(f"{self.title}.denominator must not be zero.")
        order = len(below) - 1
        if len(above) > len(below):
            raise ParameterError(
                f"{self.title} is improper: its numerator has a higher degree than its denominator. Add a fast "
                "pole to the denominator, as a filter."
            )
        if order:
            self.declare(x=State(0.0, shape=order, description="The state, in observer form"))
        super().__init__(**named)

    def equations(self, s: Signals) -> None:
        # In observer form the first state has the size of the output, so the solver's tolerances suit it.
        a, b = np.ravel(s.denominator), np.ravel(s.numerator)
        a, b = a / a[0], b / a[0]
        driven = np.concatenate([np.zeros(len(a) - len(b)), b * s.u])
        if len(a) == 1:
            s.y = driven[0]
            return
        s.y = s.x[0] + driven[0]
        self._change(s, np.append(s.x[1:], 0.0) + driven[1:] - a[1:] * s.y)


class DiscreteTransferFunction(TransferFunction):
    """y = numerator(z) / denominator(z)·u, from rest, with the highest power of z first.

    `[1], [1, -0.5]` is 1/(z − 0.5). Pad coefficients of z⁻¹ with zeros on the right to one length.
    """

    period = Period()
    offset = Offset()

    def __init__(self, numerator: Any, denominator: Any, period: Any, **named: Any) -> None:
        super().__init__(numerator, denominator, period=period, **named)


def _without_leading_zeros(coefficients: Any) -> Any:
    if not isinstance(coefficients, list | tuple | np.ndarray) or getattr(coefficients, "ndim", 1) != 1:
        return coefficients
    items = list(coefficients)
    while len(items) > 1 and isinstance(items[0], Real) and items[0] == 0:
        items.pop(0)
    return items
