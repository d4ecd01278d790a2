"""Arrays of terms, and the protocols through which NumPy hands its functions to them."""

import math
from collections.abc import Callable
from functools import cache, partialmethod
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from blocks import BlockError

from .ledger import current
from .terms import Term, is_boolean, select, truth
from .timers import TIMED_RULES

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""Replacements for the NumPy functions whose own code would test a signal's value."""


class Traced(np.ndarray[Any, Any]):
    """An object array of terms and plain numbers. Indexing, reshaping and the like are NumPy's own."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _apply_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return apply_function(function, *args, **kwargs)

    def __getitem__(self, index: Any) -> Any:
        if not has_terms(index):
            return super().__getitem__(index)
        if isinstance(index, tuple) and all(isinstance(part, Term | int | slice) for part in index):
            picked = self
            for axis, part in reversed(list(enumerate(index))):
                picked = (
                    _pick(picked, part, axis) if has_terms(part) else picked[(slice(None),) * axis + (part,)]
                )
            return picked
        return _pick(self, index, 0)

    def __setitem__(self, index: Any, value: Any) -> None:
        if self.size and not is_boolean(self.flat[0]) and any(map(is_boolean, objects(value).flat)):
            value = elementwise(_as_number, value)
        if not has_terms(index):
            super().__setitem__(index, value)
        elif np.shape(index) == self.shape and all(map(is_boolean, objects(index).flat)):
            super().__setitem__(..., np.where(index, value, self))
        else:
            raise BlockError("A signal cannot choose the element to set. Write np.where(mask, new, old).")

    def astype(self, dtype: Any, *args: Any, **kwargs: Any) -> Any:
        """The values as reals, whole numbers or booleans."""
        return _as_type(self, dtype)


def _pick(array: Any, index: Any, axis: int) -> Any:
    if isinstance(index, tuple) or any(map(is_boolean, objects(index).flat)):
        raise BlockError("A signal cannot select a varying part of an array. Write np.where(mask, a, 0).")
    return apply_function(np.take, array, index, axis=axis)


def objects(value: Any) -> Any:
    """Any number, term or nested list as a plain object array."""
    return np.asarray(value, dtype=object)


def traced(value: Any) -> Any:
    """What NumPy returned, with each object array made `Traced` or, if it has no axes, a scalar."""
    if isinstance(value, list | tuple):
        return type(value)(map(traced, value)) if type(value) in (list, tuple) else value
    if isinstance(value, np.ndarray) and value.dtype == object:
        if len(set(map(is_boolean, value.flat))) > 1:  # as in NumPy, truth values among numbers are numbers
            value = np.frompyfunc(_as_number, 1, 1)(value.view(np.ndarray))
        return value.view(Traced) if value.ndim else value.item()
    return value


def has_terms(value: Any) -> bool:
    """Whether a value, array or nested list holds any term."""
    if isinstance(value, list | tuple):
        return any(map(has_terms, value))
    if isinstance(value, np.ndarray):
        return value.dtype == object and any(isinstance(item, Term) for item in value.flat)
    return isinstance(value, Term)


def elementwise(rule: Callable[..., Any], *operands: Any) -> Any:
    """A rule for scalars, broadcast over arrays."""
    with np.errstate(all="ignore"):  # CasADi's folding of constants sets floating-point flags
        return traced(np.frompyfunc(rule, len(operands), 1)(*map(objects, operands)))


def apply_function(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A NumPy function of arguments that may hold terms."""
    if not has_terms([*args, *kwargs.values()]) and function not in _KEEP_TRACED:
        return function(*_plain(args), **{name: _plain(value) for name, value in kwargs.items()})
    try:
        if function in FUNCTIONS:
            return FUNCTIONS[function](*args, **kwargs)
        # NumPy's own code, past the dispatch. Whatever it calls on the arrays comes back here.
        return traced(function._implementation(*map(_as_traced, args), **kwargs))
    except (TypeError, AttributeError, BlockError) as error:
        if function in FUNCTIONS and isinstance(error, BlockError):
            raise
        raise BlockError(
            f"np.{function.__name__} cannot be used on signals in this way. Write it with arithmetic, "
            "np.where and elementwise functions, or call it in a PythonBlock."
        ) from error


# Arrays made by these are filled in afterwards, so they must be able to hold terms.
_KEEP_TRACED = (np.zeros_like, np.ones_like, np.empty_like, np.full_like, np.copy, np.fill_diagonal)


def _plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return np.array(value.tolist()).reshape(value.shape) if isinstance(value, Traced) else value


def _as_traced(value: Any) -> Any:
    return objects(value).view(Traced) if isinstance(value, Term) else value


@cache
def _scalar_rule(ufunc: np.ufunc) -> Callable[..., Any]:
    if ufunc.__name__ == "clip":
        return lambda x, lower, upper: np.minimum(np.maximum(x, lower), upper)
    if ufunc not in TIMED_RULES:
        raise BlockError(
            f"{ufunc.__name__} cannot be used on signals. Write it with NumPy's elementary functions, "
            "tabulate it with np.interp, or call it in a PythonBlock."
        )
    rule: Any = TIMED_RULES[ufunc]
    return lambda *items: rule(*items) if Term in map(type, items) else ufunc(*items)


def _apply_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if method == "__call__" and not options and all(isinstance(x, Term | float | int) for x in inputs):
        current.get().spend(1)
        return _scalar_rule(ufunc)(*inputs)
    (out,) = options.pop("out", (None,))
    options.pop("dtype", None)
    options.pop("casting", None)
    where = options.pop("where", True) if method == "__call__" else True
    if method in ("reduce", "accumulate") and ufunc in (np.add, np.multiply) and has_terms(inputs):
        inputs = (elementwise(_as_number, inputs[0]),)
    if not has_terms(inputs):
        result = getattr(ufunc, method)(*_plain(inputs), **options)
        result = objects(result).view(Traced) if np.ndim(result) and result.dtype == float else result
    elif ufunc is np.matmul:
        result = _matrix_product(*map(np.asarray, inputs))
    elif ufunc.__name__ in ("vecdot", "matvec"):
        result = np.sum(np.multiply(*inputs), axis=-1)
    elif method == "reduce" and ufunc in _ASSOCIATIVE:
        result = _reduce(ufunc, objects(inputs[0]), **options)
    else:
        shapes = [np.shape(operand) for operand in inputs]
        current.get().spend(math.prod(sum(shapes, ()) if method == "outer" else np.broadcast_shapes(*shapes)))
        with np.errstate(all="ignore"):
            each = np.frompyfunc(_scalar_rule(ufunc), ufunc.nin, 1)
            result = traced(getattr(each, method)(*map(objects, inputs), **options))
    if where is not True:
        result = elementwise(select, where, result, np.nan if out is None else out)
    if not isinstance(out, np.ndarray):
        return result
    if out.dtype != object:
        raise BlockError("A plain array cannot hold signals. Write a = a + b in place of a += b.")
    out[...] = result
    return out


_ASSOCIATIVE = (np.add, np.multiply, np.minimum, np.maximum, np.logical_and, np.logical_or)


def _reduce(
    ufunc: np.ufunc, array: Any, axis: Any = 0, keepdims: bool = False, where: Any = True, initial: Any = None
) -> Any:
    """A reduction by halves, which is more accurate than a chain and lets the processor overlap it."""
    if where is not True:
        raise BlockError("where= cannot be used on signals. Reduce np.where(mask, a, 0).")
    axes = tuple(range(array.ndim)) if axis is None else tuple(np.atleast_1d(axis) % max(array.ndim, 1))
    kept = [size for i, size in enumerate(array.shape) if i not in axes]
    rows = np.moveaxis(array, axes, range(len(axes))).reshape(-1, *kept)
    if ufunc in (np.logical_and, np.logical_or):
        rows = objects(elementwise(truth, rows))
    while len(rows) > 1:
        half = len(rows) // 2
        merged = elementwise(_scalar_rule(ufunc), rows[:half], rows[half : 2 * half])
        rows = np.concatenate([objects(merged), rows[2 * half :]])
    result = rows[0] if initial is None else ufunc(traced(rows[0]), initial)
    return traced(np.expand_dims(objects(result), axes) if keepdims else objects(result))


def _matrix_product(a: Any, b: Any) -> Any:
    inner = b.shape[-2 if b.ndim > 1 else 0] if b.ndim else None
    if not a.ndim or a.shape[-1] != inner:
        raise BlockError(
            f"The shapes {a.shape} and {b.shape} do not fit a matrix product. Use * for scalars."
        )
    if a.ndim == 2 and b.ndim == 1 and a.dtype == float and 2 * np.count_nonzero(a) < a.size:
        return traced(
            objects([_matrix_product(row[row != 0], b[row != 0]) if row.any() else 0.0 for row in a])
        )
    current.get().spend(2 * a.size * (b.shape[-1] if b.ndim > 1 else 1))
    left = a[..., None] if b.ndim > 1 else a
    right = b[..., None, :, :] if b.ndim > 1 and a.ndim > 1 else b
    products = objects(elementwise(_scalar_rule(np.multiply), left, right))
    return _reduce(np.add, products, axis=-2 if b.ndim > 1 else -1)


def _as_number(item: Any) -> Any:
    return Term(item.sx) if isinstance(item, Term) else float(item)


def _as_type(value: Any, dtype: Any) -> Any:
    rules: dict[str, Callable[[Any], Any]] = {"b": truth, "i": lambda item: np.trunc(_as_number(item))}
    return elementwise(rules.get(np.dtype(dtype).kind, _as_number), value)


def _as_array_method(term: Term, name: str, *args: Any, **kwargs: Any) -> Any:
    return traced(getattr(_as_traced(term), name)(*args, **kwargs))


def _give_terms_numpy_manners() -> None:
    """Make a term act as a NumPy scalar does. It is done here because that needs arrays."""
    members: dict[str, Any] = {
        name: method
        for name, method in vars(NDArrayOperatorsMixin).items()
        if callable(method) and (name == "__invert__" or not name.startswith("__i"))  # a += b rebinds
    }
    for name in ("all", "any", "clip", "copy", "flatten", "item", "max", "mean", "min", "ravel", "reshape"):
        members[name] = partialmethod(_as_array_method, name)
    # On a plain object array, np.sin calls each element's method `sin`.
    members |= {ufunc.__name__: partialmethod(_call, ufunc) for ufunc in TIMED_RULES}
    members |= {
        "__array_ufunc__": Traced.__array_ufunc__,
        "__array_function__": Traced.__array_function__,
        "__round__": lambda term, decimals=0: np.round(term, decimals),
        "__divmod__": lambda a, b: (a // b, a % b),
        "astype": _as_type,
        "sum": _as_number,
        "T": property(lambda term: term),
        "real": property(lambda term: term),
    }
    for name, member in members.items():
        setattr(Term, name, member)
    # NumPy's own code for these methods would test values.
    for function in (np.argmax, np.argmin, np.dot, np.round, np.searchsorted, np.std, np.take, np.var):
        setattr(Traced, function.__name__, partialmethod(_call, function))


def _call(value: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
    return function(value, *args, **kwargs)


_give_terms_numpy_manners()
