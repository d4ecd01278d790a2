"""NumPy functions written again without branches, because their own code tests values."""

from typing import Any

import casadi as ca
import numpy as np

from blocks import BlockError
from blocks.variables import Array

from .arrays import FUNCTIONS, Traced, elementwise, has_terms, objects, traced
from .ledger import current
from .terms import Term, compare, expression, is_boolean, select
from .timers import knots_passed


def _array(value: Any) -> Any:
    return objects(value).view(Traced)


def _numbers(value: Any) -> Any:
    """An array of terms if there are any, and otherwise of floats, which long tables need to be quick."""
    return traced(objects(value)) if has_terms(value) else np.asarray(value, dtype=float)


def _where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise BlockError(
            "np.where needs all three arguments here: an array's size cannot depend on a signal."
        )
    return elementwise(select, condition, *choices)


def _select(conditions: Any, choices: Any, default: Any = 0.0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = _where(condition, choice, default)
    return default


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    lower, upper = a_min if min is None else min, a_max if max is None else max
    a = traced(objects(a))
    a = a if lower is None else np.maximum(a, traced(objects(lower)))
    return a if upper is None else np.minimum(a, traced(objects(upper)))


def _take(a: Any, indices: Any, axis: int | None = None, mode: str = "raise") -> Any:
    if not has_terms(indices):
        return traced(objects(np.take(objects(a), indices, axis, mode=mode)))  # type: ignore[call-overload]
    rows = np.ravel(_numbers(a)) if axis is None else np.moveaxis(_numbers(a), axis, 0)
    indices, size = traced(objects(indices)), len(rows)
    if mode == "wrap":
        indices = np.mod(indices, size)
    elif mode != "clip":
        message = f"An index is outside its array of {size}. Give np.take mode='clip' to hold it within."
        current.get().require(expression(np.all((indices >= -size) & (indices < size))), message)
        indices = _where(indices < 0, indices + size, indices)
    if rows.ndim == 1:
        return _element(rows, indices)
    if np.ndim(indices):
        raise BlockError("np.take of whole rows needs a scalar index here. Take one row at a time.")
    return _array([_element(column, indices) for column in rows.reshape(size, -1).T]).reshape(rows.shape[1:])


def _element(row: Any, indices: Any) -> Any:
    """`row[indices]`, with each index held within the row."""
    if has_terms(row):
        return _select([indices <= i for i in range(len(row) - 1)], list(row[:-1]), row[-1])
    return _look_up(np.asarray(row, dtype=float), indices)


def _look_up(table: Array, indices: Any) -> Any:
    return elementwise(lambda index: current.get().look_up(table, Term(expression(index))), indices)


def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    count = _knots_below(a, v, side)
    return count if _is_timer(count) else _where(np.isnan(traced(objects(v))), len(a), count)


def _is_timer(count: Any) -> bool:
    return isinstance(count, Term) and bool(count.sx.is_symbolic())


def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    if not has_terms(bins) and np.any(np.diff(bins) < 0):
        raise BlockError("np.digitize needs its bins in increasing order here. Sort them.")
    return _searchsorted(bins, x, "left" if right else "right")


def _knots_below(a: Any, v: Any, side: str) -> Any:
    if has_terms(a):
        return elementwise(lambda x: np.sum(_array(a) < x if side == "left" else _array(a) <= x), v)
    knots = np.asarray(a, dtype=float)
    padded = np.append(knots, np.nan)  # nothing is beyond a NaN

    def bisect(x: Any) -> Any:
        if (count := knots_passed(knots, x)) is not None:
            return count
        count = Term(ca.SX(0))
        for power in reversed(range(len(knots).bit_length())):
            knot = _look_up(padded, count + (2**power - 1))
            count = count + 2**power * compare(ca.OP_LT if side == "left" else ca.OP_LE, knot, x)
        return count

    return elementwise(bisect, v)


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> Any:
    if period is not None:
        raise BlockError("np.interp takes no period here. Wrap x with np.mod, and repeat the end points.")
    if len(xp) != len(fp):
        raise BlockError(f"np.interp got {len(xp)} points and {len(fp)} values. Give one value a point.")
    x, xp, fp = traced(objects(x)), _numbers(xp), _numbers(fp)
    if not has_terms(xp) and np.any(np.diff(xp) < 0):
        raise BlockError("np.interp needs its points in increasing order. Sort them.")
    # Piece i starts at the ith point. The first and the last are flat.
    widths = np.diff(xp)
    slopes = np.where(widths > 0, np.diff(fp) / np.where(widths > 0, widths, 1.0), 0.0)
    slopes = np.concatenate([[0.0], slopes, [0.0]])
    starts = np.concatenate([xp[:1], xp])
    values = np.concatenate([[fp[0] if left is None else left], fp])
    piece = _knots_below(xp, x, "right")
    finite = x if _is_timer(piece) else _clip(x, xp[0], xp[-1])  # an infinity times a flat piece would be NaN
    line = _element(values, piece) + _element(slopes, piece) * (finite - _element(starts, piece))
    line = _where(np.isnan(x), x, line) if has_terms(slopes) else line
    return line if right is None else _where(x > xp[-1], right, line)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = _array(x)
    if ord in (None, "fro") or (ord == 2 and (x.ndim == 1 or isinstance(axis, int))):
        return np.sqrt(np.sum(x * x, axis=axis, keepdims=keepdims))
    if x.ndim > 1 and not isinstance(axis, int):
        raise BlockError("Of the matrix norms, only the Frobenius norm can be used on signals.")
    if ord == 0:
        return np.sum(x != 0, axis=axis, keepdims=keepdims)
    if ord in (np.inf, -np.inf):
        return (np.max if ord > 0 else np.min)(abs(x), axis=axis, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axis=axis, keepdims=keepdims) ** (1 / ord)


def _eliminate(a: Any, b: Any) -> tuple[Any, Any]:
    """The solution of a·x = b and the determinant of a, by Gauss's method with row pivoting."""
    size = len(a)
    if np.shape(a) != (size, size) or len(b) != size:
        raise BlockError(f"A matrix of shape {np.shape(a)} is not square, or does not fit {np.shape(b)}.")
    rows = list(_array(np.column_stack([objects(a), objects(b)])))
    determinant = 1.0
    for k in range(size):
        for i in range(k + 1, size):
            swap = abs(rows[i][k]) > abs(rows[k][k])
            rows[k], rows[i] = _where(swap, rows[i], rows[k]), _where(swap, rows[k], rows[i])
            determinant = _where(swap, -determinant, determinant)
        pivot = rows[k][k]
        determinant = determinant * pivot
        for i in range(k + 1, size):
            rows[i] = rows[i] - _where(pivot == 0, 0.0, np.divide(rows[i][k], pivot)) * rows[k]
    for k in reversed(range(size)):
        rows[k] = rows[k] / rows[k][k]
        for i in range(k):
            rows[i] = rows[i] - rows[i][k] * rows[k]
    return _array([row[size:] for row in rows]).reshape(np.shape(b)), determinant


def _solve(a: Any, b: Any) -> Any:
    return _eliminate(a, b)[0] if has_terms(a) else np.linalg.inv(np.asarray(a, dtype=float)) @ _array(b)


def _sort(a: Any) -> Any:
    if np.ndim(a) != 1:
        raise BlockError("np.sort works on one row of signals at a time.")
    items = list(a)
    for sweep in range(len(items)):
        for i in range(sweep % 2, len(items) - 1, 2):
            low, high = items[i : i + 2]
            items[i : i + 2] = np.fmin(low, high), np.maximum(low, high)  # a NaN goes last
    return _array(items)


def _median(a: Any) -> Any:
    ordered = _sort(_array(a).ravel())
    middle = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    return _where(np.isnan(ordered[-1]), np.nan, middle)


def _argmax(a: Any) -> Any:
    items = _array(a).ravel()
    return _select((items == np.max(items)) | np.isnan(items), range(len(items)))


def _variance(a: Any, axis: Any = None, ddof: int = 0) -> Any:
    deviations = _array(a) - np.mean(_array(a), axis=axis, keepdims=True)
    return np.sum(deviations**2, axis=axis) / (np.size(a, axis) - ddof)


def _dot(a: Any, b: Any) -> Any:
    return np.matmul(_array(a), _array(b)) if np.ndim(a) and np.ndim(b) else np.multiply(a, b)


def _full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Any:
    filled = np.broadcast_to(objects(fill_value), np.shape(a) if shape is None else shape).view(Traced)
    is_mask = np.size(a) and all(map(is_boolean, objects(a).flat))
    return filled.astype(dtype or (bool if is_mask else float))


def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    a, b = _array(a), _array(b)
    return (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)


def _diff(a: Any, *args: Any, **kwargs: Any) -> Any:
    steps = traced(np.diff(objects(a), *args, **kwargs))
    return steps != 0 if all(map(is_boolean, objects(a).flat)) else steps


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    return start + np.multiply.outer(np.linspace(0, 1, num, endpoint), stop - start)


def _nan_to_num(x: Any, nan: Any = 0.0) -> Any:
    return _where(np.isnan(x), nan, _clip(x, np.finfo(float).min, np.finfo(float).max))


FUNCTIONS.update(
    {
        np.where: _where,
        np.select: _select,
        np.clip: _clip,
        np.take: _take,
        np.searchsorted: _searchsorted,
        np.digitize: _digitize,
        np.choose: lambda a, choices, mode="raise": _take(_array(list(choices)), a, 0, mode),
        np.diff: _diff,
        np.linspace: _linspace,
        np.allclose: lambda *args, **kwargs: np.all(_isclose(*args, **kwargs)),
        np.interp: _interp,
        np.linalg.norm: _norm,
        np.linalg.solve: _solve,
        np.linalg.inv: lambda a: _solve(a, np.eye(len(a))),
        np.linalg.det: lambda a: _eliminate(a, np.zeros((len(a), 0)))[1],
        np.sort: _sort,
        np.median: _median,
        np.argmax: _argmax,
        np.argmin: lambda a: _argmax(-_array(a)),
        np.var: _variance,
        np.std: lambda *args, **kwargs: np.sqrt(_variance(*args, **kwargs)),
        np.dot: _dot,
        np.outer: lambda a, b: np.multiply.outer(_array(a).ravel(), _array(b).ravel()),
        np.round: lambda a, decimals=0: np.rint(a * 10.0**decimals) / 10.0**decimals,
        np.around: lambda a, decimals=0: np.round(a, decimals),
        np.sinc: lambda x: _where(x == 0, 1.0, np.sin(np.pi * x) / (np.pi * x)),
        np.isclose: _isclose,
        np.nan_to_num: _nan_to_num,
        np.count_nonzero: lambda a, axis=None: np.sum(_array(a) != 0, axis=axis),
        np.copy: lambda a: traced(objects(a).copy()),
        np.full_like: _full_like,
        np.zeros_like: lambda a, **options: _full_like(a, 0.0, **options),
        np.empty_like: lambda a, **options: _full_like(a, np.nan, **options),
        np.ones_like: lambda a, **options: _full_like(a, 1.0, **options),
    }
)
