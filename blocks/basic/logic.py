"""Blocks that make or use boolean signals."""

from functools import reduce
from typing import Any

import numpy as np

from ..block import Block
from ..errors import ParameterError, unknown_name
from ..signals import Signals
from ..variables import Input, Output, Parameter

_ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS = _ORDERINGS | {"==": np.equal, "!=": np.not_equal}
_GATES = {"and": np.logical_and, "or": np.logical_or, "xor": np.logical_xor}
_NEGATED_GATES = {"nand": np.logical_and, "nor": np.logical_or, "not": np.logical_or}


class Compare(Block):
    """The boolean y = u1 > u2, or another comparison. With a threshold, y = u > threshold: `Compare(">", "10 deg")`.

    Each change of `<`, `<=`, `>` and `>=` is located. `==` and `!=` are for signals that take distinct values.
    """

    def __init__(self, operator: str = ">", threshold: Any = None) -> None:
        if operator not in _COMPARISONS:
            raise unknown_name("Compare has no operator", operator, _COMPARISONS)
        self.operator = operator
        if threshold is None:
            self.declare(u1=Input(kind="any"), u2=Input(like="u1", kind="any"))
        else:
            self.declare(u=Input(kind="any"))
            self.declare(threshold=Parameter(threshold, like="u", description="What u is compared with"))
        self._sides = list(self.variables)
        self.declare(y=Output(kind="boolean", shape=self._sides[0]))

    def equations(self, s: Signals) -> None:
        holds = _COMPARISONS[self.operator](*(s[name] for name in self._sides))
        s.y = s.located(holds) if self.operator in _ORDERINGS else holds


class Logic(Block):
    """y = u1 and u2 ..., on booleans. Others are "or", "xor", "nand", "nor" and, with one input u, "not"."""

    def __init__(self, operator: str = "and", inputs: int = 2) -> None:
        if operator not in _GATES | _NEGATED_GATES:
            raise unknown_name("Logic has no operator", operator, _GATES | _NEGATED_GATES)
        if not isinstance(inputs, int) or inputs < 1:
            raise ParameterError(f"Logic takes a number of inputs of at least 1, not {inputs!r}.")
        self.operator = operator
        names = ["u"] if operator == "not" else [f"u{i + 1}" for i in range(inputs)]
        self.declare(**{name: Input(like="y") for name in names}, y=Output(kind="boolean"))

    def equations(self, s: Signals) -> None:
        gate = (_GATES | _NEGATED_GATES)[self.operator]
        holds = reduce(gate, (s[name] for name in self.variables_of(Input)))
        s.y = holds if self.operator in _GATES else np.logical_not(holds)


class Switch(Block):
    """y = u1 while `condition` is true, and u2 while it is false."""

    condition = Input(kind="boolean")
    u1 = Input(like="y")
    u2 = Input(like="y")
    y = Output(kind="any")

    def equations(self, s: Signals) -> None:
        s.y = np.where(s.condition, s.u1, s.u2)


class Stop(Block):
    """Ends the run, without an error, at the moment that u turns true."""

    u = Input(kind="boolean")

    def equations(self, s: Signals) -> None:
        s.finish(s.u)
