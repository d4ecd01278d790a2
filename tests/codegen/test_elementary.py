"""The vector kernels against mpmath, as built for this processor and for the baseline one of an FMU."""

import ctypes
from itertools import product
from pathlib import Path

import mpmath
import numpy as np
import pytest

from diagrams.codegen.compiler import NATIVE_FLAGS, RUNTIME, run_zig

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 5e-324, 1e-200, 1e200, -1.7e308, 1.7e308]
NAMES = ["exp", "tanh", "sin", "cos", "atan2", "hypot"]


@pytest.fixture(scope="module", params=["-march=native", "-mcpu=baseline"])
def kernel(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elementary")
    flags = [request.param if flag == "-march=native" else flag for flag in NATIVE_FLAGS]
    run_zig(
        ["cc", *flags, f"-I{RUNTIME}", str(Path(__file__).with_name("elementary.c")), "-o", "k.so"], folder
    )
    library = ctypes.CDLL(str(folder / "k.so"))

    def call(name, a, b=None):
        arrays = [np.resize(x, len(a) + -len(a) % 4) for x in (a, a if b is None else b, a)]
        library[f"over_{name}"](
            ctypes.c_long(len(arrays[0])), *(ctypes.c_void_p(x.ctypes.data) for x in arrays)
        )
        return arrays[2][: len(a)]

    return call


def arguments(name, rng, n):
    """Ordinary values, values of every size, and those near each kernel's weak points."""
    every_size = rng.choice([-1, 1], n) * 10 ** rng.uniform(-320, 308, n)
    if name in ("atan2", "hypot"):
        a = np.concatenate([rng.normal(size=2 * n), every_size])
        return a, np.concatenate([rng.normal(size=2 * n), every_size * rng.uniform(-1, 1, n)])
    weak = {"exp": rng.uniform(-745, 709.7, n), "tanh": rng.uniform(-0.8, 0.8, n)}
    near_zeros = np.arange(1, 700_000) * (np.pi / 2)
    every_size = np.clip(every_size, -800, 709.7) if name == "exp" else every_size
    return (np.concatenate([rng.uniform(-20, 20, n), every_size, weak.get(name, near_zeros)]),)


@pytest.mark.parametrize("name", NAMES)
def test_kernels_are_within_two_ulp(kernel, name):
    inputs = arguments(name, np.random.default_rng(0), 300_000)
    got = kernel(name, *inputs)
    # mpmath is slow, so it judges the points where NumPy disagrees most, and a random few.
    rough = getattr(np, name)(*(x.astype(np.longdouble) for x in inputs))
    gap = abs(got - rough) / np.spacing(abs(got))
    chosen = np.concatenate([np.argsort(gap)[-200:], np.arange(0, len(got), 3000)])
    with mpmath.workprec(120):
        for i in chosen:
            exact = getattr(mpmath, name)(*(mpmath.mpf(x[i]) for x in inputs))
            assert abs(mpmath.mpf(got[i]) - exact) <= 2 * mpmath.mpf(np.spacing(abs(float(exact))))


@pytest.mark.parametrize("name", NAMES)
def test_special_values_are_as_in_numpy(kernel, name):
    inputs = np.array(list(product(SPECIAL, repeat=2 if name in ("atan2", "hypot") else 1))).T.copy()
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(*inputs)
    got = kernel(name, *inputs)
    np.testing.assert_allclose(got, expected, rtol=4.5e-16, atol=0)
    assert np.array_equal(np.signbit(got)[got == got], np.signbit(expected)[got == got])


@pytest.mark.parametrize("name", NAMES)
def test_a_lane_is_not_changed_by_an_extreme_neighbour(kernel, name):
    ordinary = np.random.default_rng(1).uniform(-1, 1, (2, 4000))
    mixed = ordinary.copy()
    mixed[:, ::4] = -1e300
    kept = np.arange(4000) % 4 != 0
    assert np.array_equal(kernel(name, *ordinary)[kept], kernel(name, *mixed)[kept])


def test_exp_of_an_array_is_exp_of_each(kernel):
    (x,) = arguments("exp", np.random.default_rng(2), 1000)
    assert np.array_equal(kernel("each_exp", x), kernel("exp", x))
