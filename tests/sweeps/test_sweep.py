"""Sweeps and their metrics, against closed forms and single runs."""

import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_models import Lag, Map, chain

from blocks import Block, BlocktackleError, Constant, Output, Parameter, PythonBlock, State, WhiteNoise
from diagrams import (
    Diagram,
    Metric,
    final_value,
    grid,
    peak,
    rms,
    settling_time,
    simulate,
    sweep,
    total_variation,
)
from diagrams.simulation import progress

STEP = chain(order=Constant(1.0), lag=Lag())
T = np.array([0.2, 0.5, 1.0])


class Tank(Block):
    """Drains at a steady rate. The run ends when it is empty, and fails if it overflows."""

    rate = Parameter(1.0)
    level = State(1.0)
    low = Output(kind="boolean")

    def equations(self, s):
        s.der.level, s.low = -s.rate, s.level < 0.5
        s.finish(s.level < 0)
        s.require(s.level < 2, "It overflowed.")


class Decays(Block):
    rate = Parameter([1.0, 2.0], at_least=0)
    x = State([1.0, 1.0], unit="m")
    y = Output(unit="mm", shape=2)

    def equations(self, s):
        s.der.x, s.y = -s.rate * s.x, 1000 * s.x


def test_lists_are_zipped_and_take_units():
    runs = sweep(STEP, {"lag.T": ["200 ms", 0.5, 1], "lag.x": [0, "90 deg", 2]}, stop=2)
    start = np.array([[0], [np.pi / 2], [2]])
    assert_allclose(runs["lag.y"], 1 + (start - 1) * np.exp(-runs.time / T[:, None]), atol=1e-7)
    assert runs.units["lag.y"] == "rad"
    assert_array_equal(runs.cases["lag.T"], T)


@pytest.mark.parametrize("options", [{}, {"solver": "rk4", "step": 0.01}])
def test_each_run_is_the_one_that_simulate_gives_on_any_number_of_threads(options):
    noisy = chain(noise=WhiteNoise(), lag=Lag())
    cases = grid({"lag.T": T}, seed=range(7))
    runs = sweep(noisy, cases, stop=1, threads=3, **options)
    assert_array_equal(runs["lag.y"], sweep(noisy, cases, stop=1, threads=1, **options)["lag.y"])
    assert len(np.unique(runs["lag.y"][:, -1])) == 21
    for i in (0, 9, 20):
        assert_allclose(runs["lag.y"][i], simulate(noisy, 1, **options, **runs.case(i))["lag.y"], atol=1e-12)


def test_metrics_meet_their_closed_forms_and_keep_no_trajectories():
    metrics = {
        "rms": rms("lag.y", "order.y"),
        "late rms": rms("lag.y", 1, start=1, stop="2000 ms"),
        "peak": peak("lag.y", 1, start=1),
        "final": final_value("lag.y", stop=1),
        "travel": total_variation("lag.y"),
        "settling": settling_time("lag.y", 1),
        "within": settling_time("lag.y", 1, tolerance="1 deg", start=0.5),
        "never": settling_time("lag.y", 2),
        "always": settling_time("order.y"),
        "own": Metric(lambda time, y, level: np.interp(level, y, time), "lag.y", level=0.5),
        "batched": Metric(lambda time, y, u: (y * u)[:, -1], "lag.y", "lag.u", batched=True),
    }
    runs = sweep(STEP, {"lag.T": T}, stop=5, interval=0.001, metrics=metrics)
    expected = {
        "rms": np.sqrt(T / 2 * (1 - np.exp(-10 / T)) / 5),
        "late rms": np.sqrt(T / 2 * (np.exp(-2 / T) - np.exp(-4 / T))),
        "peak": np.exp(-1 / T),
        "final": 1 - np.exp(-1 / T),
        "travel": 1 - np.exp(-5 / T),
        "settling": T * np.log(50),
        "within": T * np.log(180 / np.pi) - 0.5,
        "never": np.inf,
        "always": 0,
        "own": T * np.log(2),
        "batched": 1 - np.exp(-5 / T),
    }
    assert list(runs) == list(expected)
    for name, value in expected.items():
        assert_allclose(runs[name], value, rtol=1e-5, err_msg=name)


def test_vectors_are_swept_and_reduced_element_by_element():
    metrics = {
        "final": final_value("x"),
        "settling": settling_time("x", 0, fraction=0.5),
        "gap": peak("x", "y"),
    }
    runs = sweep(
        Decays(), {"rate": [[1, 2], [3, 4]], "x": np.array([1, 2])}, stop=1, metrics=metrics, record="y"
    )
    rates = np.array([[1, 2], [3, 4]])
    assert_allclose(runs["final"], [[1], [2]] * np.exp(-rates), rtol=1e-6)
    assert_allclose(runs["settling"], np.log(2) / rates, rtol=1e-5)
    assert_allclose(runs["gap"], 0, atol=1e-15)
    assert runs["y"].shape == (2, 1001, 2)
    assert runs.to_pandas().loc[1, "rate[0]"] == 3
    assert runs.to_pandas("y").loc[(1, 1.0), "y[1]"] == pytest.approx(2000 * np.exp(-4))


def test_failed_and_early_runs_are_marked_while_the_others_finish():
    metrics = [final_value("level"), rms("level"), peak("level", start=1.95)]
    rates = [0.25, 0.8, -1, 1 / 1.9995]
    runs = sweep(Tank(), {"rate": rates}, stop=2, interval=0.004, metrics=metrics, record="*", threads=1)
    assert list(runs.failed) == [False, False, True, False]
    assert_allclose(runs.end_time, [2, 1.25, 1, 1.9995], atol=3e-3)
    assert_allclose(runs.end_time[[1, 3]], [1.25, 1.9995], rtol=1e-9)
    assert runs.failures[2].time == runs.end_time[2]
    assert_allclose(runs["final_value(level)"], [0.5, 0, np.nan, 0], atol=1e-9)
    assert_allclose(runs["rms(level)"][1], 3**-0.5, rtol=1e-5)
    assert list(np.isnan(runs["peak(level)"])) == [False, True, True, False]
    assert_array_equal(np.isnan(runs["level"][1]), runs.time > 1.25)
    assert_array_equal(np.isnan(runs["low"][1]), runs.time > 1.25)
    table = runs.to_pandas()
    assert list(table.columns) == ["rate", *runs.metrics, "end_time", "failed", "reason"]
    assert "It overflowed" in table["reason"][2]
    assert sweep(Tank(), {"rate": [0.1]}, stop=1)["low"].dtype == bool


def test_when_every_run_fails_each_metric_is_nan():
    runs = sweep(Tank(), {"rate": [-1, -2]}, stop=2, metrics=rms("level"))
    assert_array_equal(runs["rms(level)"], [np.nan, np.nan])


def test_a_failure_in_one_lane_spares_its_neighbours():
    roots = chain(source=Constant(1.0), root=Map(np.sqrt))
    values = np.where(np.arange(40) % 7 == 3, -1.0, np.arange(40))
    runs = sweep(
        roots, {"source.value": values}, stop=1, solver="rk4", step=0.1, metrics={"y": peak("root.y")}
    )
    assert_array_equal(runs.failed, values < 0)
    assert_allclose(runs["y"] ** 2, np.where(values < 0, np.nan, values))
    assert "'root.y' became nan" in runs.failures[3].reason


def test_values_that_follow_a_swept_one_are_checked():
    diagram = Diagram()
    k = diagram.parameter("k", 2.0)
    diagram.connect(diagram.add("order", Constant(1.0)).y, diagram.add("lag", Lag(T=k - 1)).u)
    diagram.add("decays", Decays(rate=[1, 5 - k]))
    assert_allclose(sweep(diagram, {"k": [2, 3]}, stop=1)["lag.y"][:, -1], 1 - np.exp([-1, -0.5]), rtol=1e-7)
    with pytest.raises(BlocktackleError, match=r"lag\.T, which follows k, must be above 0, not -0\.5"):
        sweep(diagram, {"k": [2, 0.5]}, stop=1)
    with pytest.raises(BlocktackleError, match=r"decays\.rate, which follows k, must be at least 0, not -1"):
        sweep(diagram, {"k": [2, 6]}, stop=1)


def test_python_code_runs_on_one_thread_with_a_state_for_each_run():
    threads = set()

    def add_up(state, step):
        threads.add(threading.get_ident())
        state["total"] += step
        return state["total"]

    adder = PythonBlock(add_up, 0.25, state={"total": 0.0}, step=1.0)
    assert_array_equal(sweep(adder, {"step": range(20)}, stop=1)["y"][:, -1], 5 * np.arange(20))
    assert len(threads) == 1


def test_an_input_cannot_be_swept():
    with pytest.raises(BlocktackleError, match="wire a Constant"):
        sweep(Lag(), {"u": [1, 2]}, stop=1)


def test_ctrl_c_abandons_runs_that_would_take_hours():
    threads = threading.active_count()
    sweep(STEP, {"lag.T": T}, stop=1, solver="rk4", step=0.1)
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        sweep(STEP, {"lag.T": np.linspace(1, 2, 64)}, stop=1e7, solver="rk4", step=1e-3)
    timer.join()
    assert threading.active_count() <= threads


def test_the_progress_bar_counts_runs(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    sweep(STEP, {"lag.T": T}, stop=1, progress=True)
    assert "100%" in capsys.readouterr().err


def test_an_exception_in_a_metric_reaches_the_user():
    with pytest.raises(ZeroDivisionError):
        sweep(STEP, {"lag.T": T}, stop=1, metrics=Metric(lambda time, y: 1 / 0, "lag.y"))


@pytest.mark.parametrize(
    ("cases", "options", "message"),
    [
        ({}, {}, "nothing to sweep"),
        ([1, 2], {}, "by path"),
        ({"lag.t": T}, {}, "Did you mean 'lag.T'"),
        ({"lag.T": [1, -1]}, {}, "lag.T must be above 0, not -1"),
        ({"lag.T": [1, np.nan]}, {}, "must be a number"),
        ({"lag.T": ["1 m"]}, {}, "does not convert"),
        ({"lag.T": np.ones((2, 2))}, {}, "must be a scalar"),
        ({"lag.T": T, "lag.x": [1]}, {}, r"equally long.*grid\(\)"),
        ({"seed": [0.5]}, {}, "whole number"),
        ({"seed": [1]}, {"seed": 2}, "both swept"),
        ({"lag.T": T}, {"parameters": {"lag.T": 1}}, "both swept"),
        ({"lag.T": T}, {"sovler": "rk4"}, "Did you mean 'solver'"),
        ({"lag.T": T}, {"threads": 0}, "threads must be at least 1"),
        ({"lag.T": T}, {"client": "cluster"}, "dask.distributed.Client"),
        ({"lag.T": T}, {"metrics": rms("lag.yy")}, "Did you mean 'lag.y'"),
        ({"lag.T": T}, {"metrics": rms("lag.y", "order.yy")}, "Did you mean 'order.y'"),
        ({"lag.T": T}, {"metrics": rms("lag.y", start=2)}, "No sample lies between"),
        ({"lag.T": T}, {"metrics": {"top": np.max}}, "is not a metric"),
        ({"lag.T": T}, {"metrics": Metric(lambda time, y: None, "lag.y")}, "must return a number"),
        ({"lag.T": T}, {"metrics": [rms("lag.y"), rms("lag.y", 1)]}, "same name"),
        ({"seed": range(10**6)}, {"interval": 1e-5}, "GiB"),
    ],
)
def test_bad_input_is_refused(cases, options, message):
    with pytest.raises(BlocktackleError, match=message):
        sweep(STEP, cases, stop=1, **options)
