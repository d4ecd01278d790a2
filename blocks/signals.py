"""The `s` that a block's equations read and write."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from reprlib import recursive_repr
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import BlockError, unknown_name
from .variables import Output, Period, Shape, State

if TYPE_CHECKING:
    from .block import Block

equations_are_running = ContextVar("equations_are_running", default=False)


class Assignments:
    """Values that the equations give to some of a block's variables, as `s.der` holds derivatives."""

    _prefix: str
    _allowed: Collection[str]
    _values: dict[str, Any]

    def __init__(self, prefix: str, allowed: Collection[str]) -> None:
        vars(self).update(_prefix=prefix, _allowed=allowed, _values={})

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            self._check(name)
            raise BlockError(f"{self._prefix}.{name} is read before it is set. Assign the whole value first.")
        return self._values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._check(name)
        self._values[name] = np.array(value) if isinstance(value, list | tuple) else value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{self._prefix}({', '.join(f'{name}={value}' for name, value in self._values.items())})"

    def _check(self, name: str) -> None:
        if name not in self._allowed:
            raise unknown_name(f"{self._prefix} has no", name, self._allowed)


class Signals(Assignments):
    """A block's ports, parameters and state by name, and the time `t`.

    `s["name"]` also reaches a name that is no identifier, or that this class uses itself.
    """

    _time: Any
    der: Assignments
    next: Assignments
    initial: Assignments
    _block: "Block"
    _given: dict[str, Any]

    def __init__(self, block: "Block", t: Any, given: dict[str, Any]) -> None:
        super().__init__("s", block.variables_of(Output))
        states = block.variables_of(State)
        vars(self).update({role: Assignments(f"s.{role}", states) for role in ("der", "next", "initial")})
        vars(self).update(_time=t, _block=block, _given=given)

    @property
    def t(self) -> Any:
        """The time, in seconds."""
        if "t" in self._block.variables:
            raise BlockError(
                "s.t is the time, but the block also declares a 't'. Rename it, or write s['t']."
            )
        return self._time

    def __getitem__(self, name: str) -> Any:
        if name in self._given:
            return self._given[name]
        if name not in self._allowed:
            raise unknown_name("There is no port, parameter or state", name, self._block.variables)
        return super().__getitem__(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(self._block.variables.get(name), State):
            raise BlockError(f"The state s.{name} cannot be assigned. Set s.der.{name} or s.next.{name}.")
        if name in ("der", "next", "initial") and name not in self._block.variables:
            raise BlockError(f"Name the state: write s.{name}.x = ... for a state x.")
        if name in self._given or (name == "t" and name not in self._allowed):
            raise BlockError(f"s.{name} is not an output, so it cannot be assigned. Use a local variable.")
        super().__setitem__(name, value)

    def require(self, condition: Any, message: str) -> None:
        """Stop the run with `message` as soon as `condition` is false."""
        if not np.all(condition):
            raise BlockError(message)

    def when(self, condition: Any, /, **states: Any) -> None:
        """Locate each time that `condition` turns true, and give the named states new values there."""

    def finish(self, condition: Any) -> None:
        """End the run, without an error, where `condition` turns true."""

    def located(self, condition: Any) -> Any:
        """`condition`, with its changes located so that no solver step straddles one."""
        return condition

    def delayed(self, value: Any, time: Any, initial: Any = 0.0) -> Any:
        """`value` as it was `time` ago, or `initial` until that long has passed."""
        return np.broadcast_to(initial, np.shape(value))[()]

    def at_least_step(self, time: Any) -> Any:
        """A time constant, lengthened if need be to the step of an explicit solver with fixed steps."""
        return time

    def noise(self, shape: int | Shape = ()) -> Any:
        """Standard normal numbers, new at each tick of a sampled block. Zeros in `evaluate`."""
        return np.zeros(shape)[()]

    def random(self, shape: int | Shape = ()) -> Any:
        """Standard normal numbers that the seed fixes for a whole run. Zeros in `evaluate`."""
        return np.zeros(shape)[()]


def assigned(assignments: Assignments) -> dict[str, Any]:
    """What the equations have set."""
    return assignments._values


def run_equations(s: Signals, equations: Callable[[Signals], None]) -> None:
    """Call a block's equations, and check that they set all that they must."""
    with _running():
        equations(s)
    block = s._block
    sampled = bool(block.variables_of(Period))
    if sampled and assigned(s.der):
        raise BlockError("A block with a Period sets s.next, not s.der.")
    if not sampled and assigned(s.next):
        raise BlockError("s.next needs a sampled block. Declare `period = Period(0.1)`, or set s.der.")
    change = s.next if sampled else s.der
    for name, variable in block.variables.items():
        if isinstance(variable, Output) and name not in assigned(s):
            raise BlockError(f"The output s.{name} is never set.")
        if isinstance(variable, State):
            moves = sampled or variable.kind not in ("integer", "boolean")
            if moves and name not in assigned(change):
                raise BlockError(f"{change._prefix}.{name} is never set.")
            if not moves and name in assigned(change):
                raise BlockError(f"The {variable.kind} state {name} has no derivative. Change it in s.when.")


@contextmanager
def _running() -> Iterator[None]:
    token = equations_are_running.set(True)
    try:
        yield
    finally:
        equations_are_running.reset(token)
