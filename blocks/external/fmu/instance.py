"""What a session asks of an FMU instance, whichever library loaded it and whichever FMI it follows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from ...variables import Array


class EventInfo(NamedTuple):
    """What one pass of an event iteration reports."""

    again: bool
    finished: bool
    next_time: float  # infinite if no time event is scheduled


class Instance(Protocol):
    """Each method is the FMI function of the like name, and raises if the FMU reports an error."""

    def get(self, type: str, references: Sequence[int], count: int) -> Any: ...
    def set(self, type: str, references: Sequence[int], values: Sequence[Any]) -> None: ...
    def enter_initialisation(self, start: float, tolerance: float | None) -> None: ...
    def exit_initialisation(self) -> None: ...
    def reset(self) -> None: ...
    def save(self) -> Any: ...
    def restore(self, state: Any) -> None: ...

    def do_step(self, t: float, step: float) -> bool:
        """Returns whether the FMU ends the run."""

    def move_to(self, t: float, states: Array) -> None:
        """Set the time and the continuous states."""

    def states(self) -> Array: ...
    def nominals(self) -> Array: ...
    def derivatives(self) -> Array: ...
    def indicators(self) -> Array: ...
    def enter_event_mode(self) -> None: ...
    def update_discrete_states(self) -> EventInfo: ...
    def enter_continuous_mode(self) -> None: ...

    def complete_step(self) -> tuple[bool, bool]:
        """Returns whether the FMU needs an event, and whether it ends the run."""

    def close(self, is_running: bool) -> None:
        """Terminate it if it is running, then free it and its library."""


class Stalled(Exception):
    """An FMU that reports no error, but cannot be moved on."""
