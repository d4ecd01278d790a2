"""Everything that blocktackle refuses on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class BlocktackleError(Exception):
    """The base of every deliberate refusal."""


class BlockError(BlocktackleError):
    """A block's declarations or equations cannot be used."""


class ParameterError(BlocktackleError, ValueError):
    """A parameter, option or input has an unusable value."""


class WiringError(BlocktackleError):
    """A diagram's connections do not make a model."""


class FileError(BlocktackleError):
    """A file cannot be read or written."""


class CompileError(BlocktackleError):
    """The C compiler could not build a model."""


class SimulationError(BlocktackleError):
    """A run stopped at `time`. `result` holds what was recorded until then."""

    time: float
    result: Any = None

    def __init__(self, message: str, time: float = float("nan")) -> None:
        super().__init__(message)
        self.time = time


class UnknownNameError(BlocktackleError, AttributeError, KeyError):
    """A name matches no port, parameter, state or choice."""

    __str__ = Exception.__str__  # KeyError would quote the message


def unknown_name(problem: str, name: object, known: Iterable[str]) -> UnknownNameError:
    """The error that reads `problem 'name'`, followed by the nearest of the known names."""
    wanted, names = str(name), list(known)
    nearest = [n for n in names if n.lower() == wanted.lower() or n.endswith(f".{wanted}")]
    nearest = nearest or get_close_matches(wanted, names, n=1, cutoff=0.5)
    if nearest:
        advice = f"Did you mean {nearest[0]!r}?"
    else:
        advice = f"Choose from {listed(names)}." if names else "There are none."
    return UnknownNameError(f"{problem} {name!r}. {advice}")


def listed(names: Iterable[str], most: int = 12) -> str:
    """Quoted names for a message, cut short when there are many."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")
