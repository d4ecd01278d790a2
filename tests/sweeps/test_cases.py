"""Lists, grids and random samples."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from blocks import ParameterError
from diagrams import grid, random_samples


def test_a_grid_crosses_its_axes_with_the_last_changing_fastest():
    cases = grid({"a": [1, 2], "b": ["1 deg", "2 deg"]}, seed=range(2))
    assert list(cases["a"]) == [1, 1, 1, 1, 2, 2, 2, 2]
    assert list(cases["b"]) == ["1 deg", "1 deg", "2 deg", "2 deg"] * 2
    assert list(cases["seed"]) == [0, 1] * 4


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_a_grid_keeps_rows_whole(form):
    cases = grid(form([{"a": 1, "b": 10}, {"a": 2, "b": 20}]), c=[5, 6])
    assert list(zip(*cases.values(), strict=True)) == [(1, 10, 5), (1, 10, 6), (2, 20, 5), (2, 20, 6)]


def test_random_samples_follow_their_distributions():
    cases = random_samples(
        5000, {"a": (2, 6), "b": stats.norm(3, 2), "c": ([0, 10], [1, 20]), "d": (0, "90 deg")}
    )
    assert stats.kstest(cases["a"], stats.uniform(2, 4).cdf).pvalue > 0.001
    assert stats.kstest(cases["b"], stats.norm(3, 2).cdf).pvalue > 0.001
    assert stats.kstest(cases["c"][:, 1], stats.uniform(10, 10).cdf).pvalue > 0.001
    assert stats.kstest(cases["d"].m_as("deg"), stats.uniform(0, 90).cdf).pvalue > 0.001
    assert abs(np.corrcoef(cases["a"], cases["d"].magnitude)[0, 1]) < 0.05


def test_a_paths_draws_depend_only_on_its_name_and_the_seed():
    alone = random_samples(5, {"a": (0, 1)})["a"]
    assert np.array_equal(alone, random_samples(9, {"z": (0, 1), "a": (0, 1)})["a"][:5])
    assert not np.array_equal(alone, random_samples(5, {"a": (0, 1)}, seed=1)["a"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: grid({"a": [1]}, a=[2]), "two axes"),
        (lambda: grid(a=[]), "no values"),
        (lambda: grid(a="10 deg"), "a value for each run"),
        (lambda: grid(a=range(10**5), b=range(10**5)), "at most 1e\\+08"),
        (lambda: grid([{"a": 1}, {"b": 1}]), "only some set 'a', 'b'"),
        (lambda: random_samples(0, {"a": (0, 1)}), "count must be at least 1"),
        (lambda: random_samples(2, {"a": (1, 0)}), r"must be \(low, high\)"),
        (lambda: random_samples(2, {"a": [1, 2, 3]}), "must be a pair"),
        (lambda: random_samples(2, {"a": ("1 m", "2 s")}), "does not convert"),
    ],
)
def test_bad_cases_are_refused(make, message):
    with pytest.raises(ParameterError, match=message):
        make()
