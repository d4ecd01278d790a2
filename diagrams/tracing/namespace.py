"""The `np` that equations see while they are traced.

NumPy does not hand `np.array([a, b])` or `np.zeros(2)` to the types of their arguments. So a copy of
`equations` runs with its module's `np` replaced by one whose new arrays can hold signals. The real
module and the real NumPy are left alone.
"""

from collections.abc import Callable
from functools import cache, partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import functions  # noqa: F401  (fills the table of replacements)
from .arrays import Traced, has_terms, objects, traced

_BLANK_ARRAYS = (np.zeros, np.ones, np.empty, np.full, np.eye, np.identity)
_CONVERSIONS = (np.array, np.asarray, np.asanyarray)
_DISPATCHED = type(np.concatenate)


class _TracingModule:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return _for_tracing(getattr(self._module, name))


class _Lifted:
    """A NumPy function that also finds signals inside lists and plain object arrays."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return traced(self._function(*map(_lift, args), **kwargs))

    def __getattr__(self, name: str) -> Any:
        return _Lifted(getattr(self._function, name))


def _lift(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return traced(value)
    if not isinstance(value, list | tuple) or not has_terms(value):
        return value
    is_array = len({np.shape(item) for item in value}) == 1
    return traced(objects(value)) if is_array else [_lift(item) for item in value]


def _blank(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if has_terms(args):
        return traced(np.broadcast_to(objects(args[1]), args[0]).copy())
    array = function(*args, **kwargs)
    return array.astype(object).view(Traced) if array.dtype == float else array


def _convert(function: Callable[..., Any], value: Any, *args: Any, **kwargs: Any) -> Any:
    if not has_terms(value) and not isinstance(value, Traced):
        return function(value, *args, **kwargs)
    array = traced(np.array(value, dtype=object, ndmin=kwargs.get("ndmin", 0)))
    dtype = args[0] if args else kwargs.get("dtype")
    return array if dtype is None else array.astype(dtype)


def _for_tracing(value: Any) -> Any:
    if value is np or value is np.linalg:
        return _TracingModule(value)
    if any(value is function for function in _BLANK_ARRAYS):
        return partial(_blank, value)
    if any(value is function for function in _CONVERSIONS):
        return partial(_convert, value)
    return _Lifted(value) if isinstance(value, np.ufunc | _DISPATCHED) else value


class _Globals(dict[str, Any]):
    """A module's names as traced code sees them, found as they are needed."""

    def __init__(self, real: dict[str, Any]) -> None:
        super().__init__({name: value for name, value in real.items() if name.startswith("__")})
        self._real = real

    def __missing__(self, name: str) -> Any:
        return with_tracing_numpy(self._real[name])


def with_tracing_numpy(value: Any) -> Any:
    """NumPy as tracing needs it, or a copy of a function that sees it so. Helpers follow in turn."""
    if isinstance(value, MethodType):
        return MethodType(with_tracing_numpy(value.__func__), value.__self__)
    if not isinstance(value, FunctionType) or _is_library(value.__module__):
        return _for_tracing(value)
    twin = FunctionType(
        value.__code__, _Globals(value.__globals__), value.__name__, value.__defaults__, value.__closure__
    )
    twin.__kwdefaults__ = value.__kwdefaults__
    vars(twin).update(vars(value))
    return twin


@cache
def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in ("numpy", "scipy", "casadi", "diagrams", "functools")
