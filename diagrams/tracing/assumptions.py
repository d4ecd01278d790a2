"""The Python values that a trace baked in, so that a change to one of them is noticed."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from blocks import Block

_DEEPEST = 4  # objects inside objects; it also ends any ring of references


class Assumptions:
    """Globals, closures and attributes, each with what it held when equations read it."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, tuple[Callable[[], Any], Any, Hashable]] = {}

    def read(self, key: Hashable, get: Callable[[], Any]) -> Any:
        """What `get` returns, which is noted the first time."""
        value = get()
        if key not in self._seen:
            self._seen[key] = get, value, fingerprint(value)  # holding the value keeps its id from reuse
        return value

    def still_hold(self) -> bool:
        """Whether tracing again would read the same values."""
        try:
            return all(fingerprint(get()) == mark for get, _, mark in self._seen.values())
        except (KeyError, AttributeError, ValueError):  # one has been deleted
            return False


assumptions: ContextVar[Assumptions] = ContextVar("assumptions")


def fingerprint(value: Any, depth: int = _DEEPEST) -> Any:
    """Equal for two values only if equations cannot tell them apart."""
    if isinstance(value, str | int | float):
        return type(value), repr(value)
    is_block = isinstance(value, Block) or (isinstance(value, type) and issubclass(value, Block))
    if not depth or is_block or isinstance(value, ModuleType | FunctionType):
        return id(value)
    if isinstance(value, MethodType):
        return fingerprint((value.__func__, value.__self__), depth)
    if isinstance(value, partial):
        return fingerprint((value.func, value.args, value.keywords), depth)
    if isinstance(value, dict):
        return tuple((key, fingerprint(item, depth - 1)) for key, item in value.items())
    if isinstance(value, list | tuple | set):
        return type(value), *(fingerprint(item, depth - 1) for item in value)
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.shape, value.dtype.str, value.tobytes()
    if hasattr(value, "to_numpy") and not isinstance(value, type):
        return id(value), fingerprint(value.to_numpy())
    return id(value), fingerprint(dict(getattr(value, "__dict__", {})), depth)
