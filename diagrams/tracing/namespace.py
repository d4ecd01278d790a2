"""The `np` that equations see while they are traced.

NumPy does not hand `np.array([a, b])` or `np.zeros(2)` to the types of their arguments. So a copy of
`equations` runs with NumPy replaced by a stand-in whose new arrays can hold signals, and so do the
helpers that it reaches. The real modules and the real NumPy are left alone.
"""

import builtins
import copy
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from blocks import Block, BlockError

from . import functions  # noqa: F401  (fills the table of replacements)
from .arrays import FUNCTIONS, Traced, apply_function, has_terms, objects, traced
from .assumptions import assumptions
from .terms import Term

_BLANK_ARRAYS = (np.zeros, np.ones, np.empty, np.full, np.eye, np.identity)
_CONVERSIONS = (np.array, np.asarray, np.asanyarray)
_DISPATCHED = type(np.concatenate)
_LIBRARIES = {"numpy", "scipy", "casadi", "pandas", "pint", "diagrams", *sys.stdlib_module_names}


def with_tracing_numpy(value: Any) -> Any:
    """NumPy as tracing needs it, or a stand-in for a function, module or block that sees it so."""
    if isinstance(value, ModuleType):
        if value.__name__ in ("random", "numpy.random"):
            return _Random(value)
        is_followed = value in (np, np.linalg) or not _is_library(value.__name__)
        return _Module(value) if is_followed else value
    if isinstance(value, FunctionType) and not _is_library(value.__globals__.get("__name__")):
        return _function(value)
    if isinstance(value, MethodType):
        return MethodType(with_tracing_numpy(value.__func__), with_tracing_numpy(value.__self__))
    if isinstance(value, Block):
        return _block(value)
    if type(value) in (list, tuple) and value and all(map(callable, value)):
        return type(value)(map(with_tracing_numpy, value))
    if type(value) is dict and value and all(map(callable, value.values())):
        return {key: with_tracing_numpy(item) for key, item in value.items()}
    if type(value) is partial:
        return partial(with_tracing_numpy(value.func), *value.args, **value.keywords)
    if type(value).__module__.startswith("numpy.random"):
        return _Random(value)
    if any(value is function for function in _BLANK_ARRAYS):
        return partial(_blank, value)
    if any(value is function for function in _CONVERSIONS):
        return partial(_convert, value)
    return _Lifted(value) if isinstance(value, np.ufunc | _DISPATCHED) else value


@cache
def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


class _StandIn:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return with_tracing_numpy(getattr(self._real, name))


class _Module(_StandIn):
    def __getattr__(self, name: str) -> Any:
        return _read(self._real.__name__, self._real, name, partial(getattr, self._real, name))


def _read(module: str, owner: Any, name: str, get: Callable[[], Any]) -> Any:
    """A value from outside the block's declarations. The user may change it between two runs."""
    return with_tracing_numpy(assumptions.get().read((id(owner), name), get) if _is_users(module) else get())


def _is_users(module: str) -> bool:
    return not _is_library(module) and not module.startswith("blocks.")


def note_attributes(block: Block) -> None:
    """Note what a user may change in place: their own block's attributes, and any that can be called."""
    is_users, attributes = _is_users(type(block).__module__), _attributes(block)
    for base in type(block).__mro__[: -len(Block.__mro__)] if is_users else ():
        assumptions.get().read(base, partial(_attributes, base))
    if (is_users and attributes) or any(map(callable, attributes.values())):
        assumptions.get().read(id(block), partial(_attributes, block))


def _attributes(owner: Any) -> dict[str, Any]:
    ours = ("__", "_class_variables", "_variables", "_settings", "_derived", "_frozen", "_drivers")
    return {name: value for name, value in vars(owner).items() if not name.startswith(ours)}


class _Random(_StandIn):
    def __getattr__(self, name: str) -> Any:
        raise BlockError(
            "Equations run only once, to be compiled, so a random number drawn there would never change. "
            "Write s.noise() for new numbers at each tick, or s.random() for those of one run. Draw "
            "constants in the constructor."
        )


class _Lifted(_StandIn):
    """A NumPy function that also finds signals inside lists and plain object arrays."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._real is np.block:  # its lists are a layout, not an array
            return traced(np.block(*args))
        args, kwargs = tuple(map(_lift, args)), {name: _lift(value) for name, value in kwargs.items()}
        if self._real in FUNCTIONS and has_terms(
            [*args, *kwargs.values()]
        ):  # NumPy looks at only some of them
            return apply_function(self._real, *args, **kwargs)
        return traced(self._real(*args, **kwargs))

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._real, name)
        return _Lifted(member) if callable(member) else member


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


def _import(*args: Any, **kwargs: Any) -> Any:
    return with_tracing_numpy(__import__(*args, **kwargs))


def _super(*args: Any) -> Any:
    caller = sys._getframe(1)
    names = caller.f_locals
    return _StandIn(super(*(args or (names["__class__"], names[caller.f_code.co_varnames[0]]))))


def _isinstance(value: Any, classes: Any) -> bool:
    return isinstance(np.float64(0) if type(value) is Term else value, classes)


_BUILTINS = vars(builtins) | {"__import__": _import, "isinstance": _isinstance, "super": _super}


class _Globals(dict[str, Any]):
    """A module's names as traced code sees them, found as they are needed."""

    def __init__(self, real: dict[str, Any]) -> None:
        dunders: dict[str, Any] = {
            name: real[name] for name in ("__name__", "__package__", "__spec__") if name in real
        }
        super().__init__(dunders, __builtins__=_BUILTINS)
        self._real = real

    def __missing__(self, name: str) -> Any:
        return _read(self.get("__name__", ""), self._real, name, partial(self._real.__getitem__, name))


def _function(real: FunctionType) -> Any:
    """A function that is copied only when it is called, because it may be in its own closure."""

    def call(*args: Any, **kwargs: Any) -> Any:
        closure = tuple(_cell(real.__module__ or "", cell) for cell in real.__closure__ or ())
        twin = FunctionType(real.__code__, _Globals(real.__globals__), None, real.__defaults__, closure)
        twin.__kwdefaults__ = real.__kwdefaults__
        return twin(*args, **kwargs)

    vars(call).update(vars(real))
    return call


def _cell(module: str, real: CellType) -> CellType:
    with suppress(ValueError):  # the cell is empty
        if (value := _read(module, real, "", lambda: real.cell_contents)) is not real.cell_contents:
            return CellType(value)
    return real


def _block(real: Block) -> Block:
    """A copy whose methods and attributes are stand-ins."""
    if vars(real).get("_is_stand_in"):
        return real
    twin = copy.copy(real)
    own = [base for base in reversed(type(real).__mro__) if base not in Block.__mro__]
    for name, member in {name: member for base in own for name, member in vars(base).items()}.items():
        if isinstance(member, FunctionType):
            vars(twin)[name] = MethodType(with_tracing_numpy(member), twin)
        elif isinstance(member, staticmethod | classmethod):
            vars(twin)[name] = with_tracing_numpy(getattr(real, name))
    attributes = {name: with_tracing_numpy(value) for name, value in real.__getstate__().items()}
    vars(twin).update(attributes, _is_stand_in=True)
    return twin
