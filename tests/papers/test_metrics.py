"""Combinations that have no golden trajectory, against the same independent solution's metrics."""

import csv
from pathlib import Path

import numpy as np
import pytest

from diagrams import controllers, rms, scenarios, simulate, sweep

THREE_FIGURES = 0.006


def each_row(name):
    rows = list(csv.DictReader(Path(__file__).with_name(name).read_text().splitlines()))
    return pytest.mark.parametrize("row", rows, ids=lambda row: "-".join(list(row.values())[:3]))


def sizes(result, start, *names):
    late = {name: result[name][result.time >= start - 1e-9] for name in names}
    return {f"{name}_rms": np.sqrt(np.mean(values**2)) for name, values in late.items()} | {
        f"{name}_max": np.abs(values).max() for name, values in late.items()
    }


def last_beyond(result, name, tolerance):
    return result.time[np.abs(result[name]) > tolerance][-1]


def assert_matches(measured, row, rel=THREE_FIGURES):
    expected = {name: float(row[name]) for name in list(row)[3:]}
    assert {name: measured[name] for name in expected} == pytest.approx(expected, rel=rel)


@each_row("path_metrics.csv")
def test_path_following_metrics(row):
    loop = scenarios.path_following(row["scenario"], row["disturbance"], row["controller"])
    names = ["e_z", "cross_track", "psi_e", "tau_u", "tau_r"]
    result = simulate(loop, 300, interval=0.1, record=names, solver="rk4", step=0.01)
    assert_matches(sizes(result, 50, *names) | {"settle": last_beyond(result, "e_z", 0.1)}, row)


@each_row("steering_metrics.csv")
def test_steering_metrics(row):
    loop = scenarios.steering(row["scenario"], controllers.STEERING[row["controller"]](row["switch"]))
    interval = 0.01 if row["switch"] == "sat" else 0.001
    result = simulate(loop, 30, interval=interval, record=["e", "delta", "Gamma"], solver="rk4", step=0.001)
    measured = sizes(result, 5, "e", "delta") | {
        "settle": last_beyond(result, "e", 0.002),
        "travel": np.abs(np.diff(result["delta"])).sum(),
        "least_Gamma": result["Gamma"].min(),
    }
    assert_matches(measured, row)


@pytest.mark.parametrize(
    ("controller", "mean_of_ten"), [("bdsc", 0.0157), ("ndsc", 0.0228), ("cndsc", 0.0246), ("eso", 0.0016)]
)
def test_mean_error_under_markov_noise(controller, mean_of_ten):
    loop = scenarios.path_following("case1", "markov", controller)
    metrics = {"e_z": rms("e_z", start=50)}
    runs = sweep(loop, {"seed": range(24)}, 300, metrics=metrics, interval=0.1, solver="rk4", step=0.025)
    standard_error = runs["e_z"].std(ddof=1) * np.sqrt(1 / 10 + 1 / 24)
    assert 0 < standard_error < 0.1 * mean_of_ten
    assert runs["e_z"].mean() == pytest.approx(mean_of_ten, abs=3 * standard_error)
