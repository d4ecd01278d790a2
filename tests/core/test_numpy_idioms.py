"""Everyday NumPy inside `equations` gives NumPy's own answer, or an error that says what to write."""

import functools
import math
import re

import numpy as np
import pytest
import scipy.linalg
import scipy.special

from blocks import Block, BlockError, Input, Output
from diagrams import Simulation
from diagrams.lowering.assembly import lower

NAMES = {
    "np": np,
    "math": math,
    "functools": functools,
    "scipy": scipy,
    "M": np.array([[1.0, 2, 0.5], [-1, 1, 3], [4, 0.25, 1]]),
    "TABLE": np.array([3.0, 1, 4, 1, 5]),
}

# a and b are reals, v a vector, m a matrix, k an integer and f a boolean. `=>` follows statements.
IDIOMS = """
np.array([a, b]) | np.array([[a, -b], [b, a]]) @ v[:2] | np.array([a, 1], dtype=float) | np.asarray(a)
np.stack([a, b]) | np.hstack([a, v]) | np.vstack([v, v]) | np.concatenate(([1.0], v)) | np.append(v, a)
np.r_[a, v, 1] | np.c_[v, v] | np.column_stack([v, v]) | np.block([[m, m]]) | np.insert(v, 1, a)
np.block([[a, b], [1, a]]) | np.delete(v, 1) | np.tile(v, 2) | np.repeat(v, 2) | np.roll(v, 1) | np.flip(v) | np.pad(v, 1)
np.split(v, 3)[1] | np.atleast_1d(a) | np.squeeze(v[None]) | np.triu(m) | m.flatten("F") | m.T | np.diag(v)
np.full(3, a) | np.full_like(v, a) | np.ones(3) * a | np.zeros_like(v) + a | np.meshgrid(v, v)[0]
out = np.zeros(2); out[0] = a => out | out = np.eye(2); out[0, 1] = a => out | out = v.copy(); out[1:] *= 2 => out
out = np.zeros(3); out += v => out | out = v.copy(); out[v < 0] = 0 => out | x = a; x += b => [x, a]
out = np.zeros(2); out[0], out[1] = a > 0, b > 0 => out + out | out = np.empty(3); out[:] = a => out
x, y, z = v => x * y - z | out = np.zeros((3, 3)); np.fill_diagonal(out, v) => out | v[[0, 2]] | v[::-1]
v.sum() | v.mean() | v.max() | v.min() | v.prod() | v.std() | np.var(v, ddof=1) | v.cumsum() | np.cumprod(v)
v.argmax() | np.argmin(v) | np.max(m, axis=1) | np.sum(m, axis=0, keepdims=True) | np.max([a, b]) | np.ptp(v)
np.median(v) | np.sort(v) | np.diff(v) | np.gradient(v) | np.trapezoid(v) | np.average(v, weights=[1, 2, 3])
np.maximum.reduce([a, b, 0]) | np.subtract.reduce(m.ravel()) | np.add.outer(v, v) | sum(x * x for x in v)
functools.reduce(np.maximum, v) | np.convolve(v, [1, 2]) | np.polyval([1, 2, 3], a) | np.trace(m)
M @ v | v @ M | m @ m | M.dot(v) | v.dot(v) | np.cross(v, v[::-1]) | np.outer(v, v) | np.kron(v, v)
np.einsum("ij,j->i", m, v) | np.vecdot(v, v) | np.linalg.norm(v) | np.linalg.norm([a, b]) | np.linalg.norm(v, 1)
np.linalg.norm(m, axis=1) | np.linalg.norm(v, np.inf) | np.linalg.solve(m, v) | np.linalg.solve(M, v)
np.linalg.inv(m) | np.linalg.det(m) | np.linalg.matrix_power(m, 3) | scipy.linalg.block_diag(a, b)
a % 2 | a % -2 | a // 0.3 | divmod(a, 2) | np.fmod(a, b) | a**2 | a**3 | a**-1 | a**0.5 | 2**a | a**b | abs(a)
round(a, 1) | np.round(v) | np.fix(a) | np.ceil(a) | np.floor(a) | np.sign(v) | np.cbrt(a) | np.sinc(a)
np.heaviside(a, 0.5) | np.copysign(a, b) | np.logaddexp(a, b) | np.hypot(a, b) | np.arctan2(a, b) | np.sqrt(v)
np.exp(v) | np.log(v) | np.log10(a) | np.tanh(v) | np.sin([a, b]) | np.cos(v) | np.tan(a) | np.arcsin(v)
np.deg2rad(v) | (a + np.pi) % (2 * np.pi) - np.pi | math.pi * a | np.float64(2) * a | np.array([1, 2]) > a
np.clip(np.array([a, b]), -1, 1) | np.clip(a, b, 1) | np.clip(v, None, 1) | v.clip(min=0) | np.clip(a, 0, np.inf)
np.minimum(a, b) | np.maximum(v, 0) | np.fmin(a, b) | np.fmax(a, 1) | np.nan_to_num(a) | np.isnan(v)
np.isfinite(a) | a != a | np.isclose(a, b) | np.isclose(v, np.inf) | np.allclose(a, b) | np.isscalar(a)
(a > 0) & (b < 1) | np.logical_or(a > 0, f) | ~(a > 0) | (a > 0) ^ (b > 0) | (a > 0) == (b > 0) | ~f & (k == 1)
(v > 0).any() | np.all(v > 0) | (v > 0).sum() | np.mean(v > 0) | np.cumsum(v > 0) | np.diff(v > 0) | (v > 0) @ v
(a > 0) + (b > 0) | sum([a > 0, b > 0]) | 2 * (a > 0) - 1 | np.count_nonzero(v) | (v > 0).astype(int) + (v > 0)
np.array([a > 0, 1.0]) + np.array([b > 0, 1.0]) | f * a | 1 - f | k // 2 | k % 2 | k / 2 | k**2
np.where(v > 0, v, 0) | np.where(f, v, -v) | np.where(a > 0, np.sqrt(a), 0) | np.where(a > 0, [1, 2], [3, 4])
np.select([a > 1, a > 0], [1, b], -1) | np.divide(v, b, out=np.zeros(3), where=b != 0) | np.choose(k % 3, [a, b, 1])
np.interp(a, [-1, 0, 2], [1, 5, 2]) | np.interp(v, [-1, 0, 2], [1, 5, 2], left=7, right=8) | np.interp(a, [0, 1], v[::2])
np.searchsorted([-1, 0, 1], v) | np.searchsorted([-1, 0, 1], a, "right") | np.digitize(a, [-1, 0, 1])
np.take(TABLE, k) | np.take(TABLE, 3 * k, mode="wrap") | np.take(TABLE, 2 * k, mode="clip") | np.take(M, k % 3, axis=0)
v[k % 3] | m[k % 3] | m[:, k % 3] | m[k % 3, 1] | v[np.argmax(v)] | isinstance(a, float) | len(v) * np.ndim(m)
"""
IDIOMS = re.split(r" \| |\n", IDIOMS.strip())

POINTS = [
    (0.7, -1.3, [0.5, -2, 1.5], 1, True),
    (-2.5, 0.4, [3, 0.2, -1], 4, False),
    (1, 1, [1, 1, 0], -1, True),
    (0, 0, [0, 0, 0.5], 0, False),
    (0.5, 2, [-1, 2, 2], 2, True),
    (np.nan, 1, [1, np.nan, -1], 3, True),
    (1, np.nan, [np.nan, 1, np.nan], 3, False),
]
NAN = 99.0  # a run stops at a NaN on a port, so this stands for one there


def function_of(idiom):
    statements, _, answer = idiom.rpartition(" => ")
    names = dict(NAMES)
    matrix = "m = np.array([[a, 1, b], [0.5, b + 4, 2], [v[0] + 2, v[1], 1]])"
    exec(f"def idiom(a, b, v, k, f):\n {matrix}\n {statements}\n return np.ravel(np.array({answer}))", names)
    return names["idiom"]


class Idioms(Block):
    reals = Input(shape=5)
    k = Input(kind="integer")
    f = Input(kind="boolean")

    def __init__(self, functions, sizes):
        self.count = len(functions)
        for i, (function, size) in enumerate(zip(functions, sizes, strict=True)):
            setattr(self, f"idiom{i}", function)
            setattr(self, f"y{i}", Output(shape=size))

    def equations(self, s):
        reals = np.where(s.reals == NAN, np.nan, s.reals)
        for i in range(self.count):
            y = getattr(self, f"idiom{i}")(*reals[:2], reals[2:], s.k, s.f)
            s[f"y{i}"] = as_finite(y)


def as_finite(values):
    return np.where(np.isnan(values), NAN, np.clip(values * 1.0, -1e300, 1e300))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_idioms_give_numpys_answers():
    functions = [function_of(idiom) for idiom in IDIOMS]
    expected = [
        [
            as_finite(g(np.float64(a), np.float64(b), np.array(v, float), np.int64(k), np.bool_(f)))
            for g in functions
        ]
        for a, b, v, k, f in POINTS
    ]
    simulation = Simulation(Idioms(functions, map(len, expected[0])))
    wrong = {}
    for (a, b, v, k, f), answers in zip(POINTS, expected, strict=True):
        simulation["reals"] = np.nan_to_num([a, b, *v], nan=NAN)
        simulation["k"], simulation["f"] = k, f
        for i, answer in enumerate(answers):
            if not np.allclose(simulation[f"y{i}"], answer, rtol=1e-12, atol=1e-13):
                wrong[IDIOMS[i]] = (a, b, v), simulation[f"y{i}"], answer
    assert not wrong
    assert len(IDIOMS) >= 180


@pytest.mark.parametrize(
    ("idiom", "advice"),
    [
        ("a if b > 0 else 1", "np.where(condition, a, b)"),
        ("(a > 0) and f", "&, | and ~"),
        ("0 < a < 1", "&, | and ~"),
        ("max(a, b)", "np.maximum"),
        ("a > 0 & b < 1", "each in brackets"),
        ("math.sin(a)", "np.sin(x) for math.sin(x)"),
        ("float(a)", "drop float()"),
        ("int(a)", "np.trunc(x)"),
        ("range(k)", "structural=True"),
        ("[3, 1, 4][k]", "np.take(table, k)"),
        ("TABLE[k]", "np.take(table, k)"),
        ("{1: 2}.get(k, 0)", "np.where or np.take"),
        ("v[v > 0]", "np.where(mask, a, 0)"),
        ("np.where(v > 0)", "all three arguments"),
        ("out = v.copy(); out[k] = 0 => out", "np.where(mask, new, old)"),
        ("out = np.array([1.0, 2.0]); out[0] = a => out", "np.array([a, b])"),
        ("out = M[0].copy(); out += v => out", "a = a + b"),
        ("np.exp(1j * a)", "real and imaginary parts"),
        ("np.linalg.eigvals(m)", "PythonBlock"),
        ("np.argsort(v)", "PythonBlock"),
        ("np.argmax(m, axis=0)", "PythonBlock"),
        ("scipy.special.erf(a)", "np.interp"),
        ("scipy.linalg.solve(M, v)", "PythonBlock"),
        ("np.interp(a, [2, 1], [0, 1])", "Sort them"),
        ("m @ v[:2]", "(3, 3) and (2,)"),
        ("a + np.random.randn()", "s.noise()"),
        ("a + np.random.default_rng(0).normal()", "s.noise()"),
    ],
)
def test_unsupported_idiom_says_what_to_write(idiom, advice):
    with pytest.raises(BlockError, match=rf"Idioms, test_numpy_idioms.py line \d+: .*{re.escape(advice)}"):
        lower(Idioms([function_of(idiom)], [1]))
