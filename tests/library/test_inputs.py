import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_models import Lag

import blocks as b
from diagrams import Diagram, simulate, sweep
from diagrams.simulation.inputs import attach_inputs

TIMES, DEGREES = [0.0, 1.0, 2.0], [0.0, 10.0, 0.0]
FRAME = pd.DataFrame({"Time [ms]": [0, 1000, 2000], "Rudder (rad)": np.radians(DEGREES), "note": "calm"})


@pytest.fixture(scope="module")
def turn():
    d = Diagram("turn")
    heading = d.add("heading", b.Integrator())
    d.connect(d.input("rudder", unit="deg"), heading.u)
    d.output("psi", heading.y)
    return d


@pytest.mark.parametrize(
    "inputs",
    [
        {"rudder": DEGREES},
        {"rudder": (TIMES, DEGREES)},
        {"rudder": pd.Series(DEGREES, TIMES)},
        {"rudder": b.Table(TIMES, DEGREES, unit="deg")},
        {"rudder": b.Table.read(FRAME, "rudder")},
        {"rudder": b.Function(lambda t: 10 - 10 * abs(t - 1), unit="deg")},
        FRAME,
        "log.csv",
    ],
)
def test_each_form_gives_the_same_run_with_the_same_paths(turn, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("log.csv")
    r = simulate(turn, 2, inputs=inputs, interval=0.5, parameters={"heading.initial": 1})
    assert_allclose(r["rudder"], [0, 5, 10, 5, 0], atol=1e-12)
    assert_allclose(r["psi"], 1 + np.radians([0, 1.25, 5, 8.75, 10]), atol=1e-8)
    assert r.units == simulate(turn, 2, inputs={"rudder": 1}).units


def test_the_same_data_reuse_the_model_and_changed_data_do_not(turn):
    values = np.array(DEGREES)
    first, second = (attach_inputs(turn, {"rudder": (TIMES, values)}, 0, 2)[0] for _ in range(2))
    assert first is second
    values[1] = 20
    assert simulate(turn, 2, inputs={"rudder": (TIMES, values)})["psi"][-1] == pytest.approx(np.radians(20))


def test_a_lone_block_keeps_its_paths_and_can_be_swept():
    inputs = {"u": ([0, 2], [0, 2])}
    runs = sweep(Lag(), {"T": [0.5, 1.0]}, stop=2, inputs=inputs, record="y")
    assert_allclose(runs["y"][:, -1], [1.5 + 0.5 * np.exp(-4), 1 + np.exp(-2)], rtol=1e-7)
    code = b.PythonBlock(lambda u: u**2, 1)
    assert simulate(code, 2, inputs=inputs, interval=1)["y"].tolist() == [0, 1, 4]


def test_vectors_booleans_and_constants_mix_and_results_read_back(tmp_path):
    d = Diagram()
    switch = d.add("switch", b.Switch())
    d.connect(d.input("on"), switch.condition)
    d.connect(d.input("a", shape=2, unit="knot"), switch.u1)
    d.connect(d.input("-b"), switch.u2)
    d.output("y", switch.y, unit="knot")
    inputs = {"on": (TIMES, [True, False, True]), "a": ([0, 2], [[0, 2], [2, 4]]), "-b": [0, 0]}
    r = simulate(d, 2, inputs=inputs, interval=0.5)
    assert_allclose(r["y"], [[0, 2], [0.5, 2.5], [0, 0], [0, 0], [2, 4]])
    r.to_csv(tmp_path / "run.csv")
    for table in (tmp_path / "run.csv", r.to_pandas()):
        assert_array_equal(simulate(d, 2, inputs=table, interval=0.5)["y"], r["y"])
        assert_allclose(b.read_series(table).column("y"), r["switch.y"])


def test_a_brief_spike_in_a_long_table_is_not_missed(turn):
    times, values = np.linspace(0, 100, 100_001), np.zeros(100_001)
    values[77_777] = 1000
    for options in ({}, {"solver": "rk4", "step": 1}):
        r = simulate(turn, 100, inputs={"rudder": (times, values)}, **options)
        assert np.degrees(r["psi"][-1]) == pytest.approx(1, rel=1e-9)


def test_a_table_holds_and_ends_as_it_is_told():
    table = b.Table([1, 2, 3], [5, 6, 7], hold=True, extend=True)
    assert simulate(table, 4, interval=0.5)["y"].tolist() == [5, 5, 5, 5, 6, 6, 7, 7, 7]
    table = b.Table([0, 0.3], [0, 3])
    assert simulate(table, 3 * 0.1)["y"][-1] == 3
    with pytest.raises(b.SimulationError, match=r"t = 0.3 s.*extend=True"):
        simulate(table, 1)


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"rudder": ([0, 1.5], [0, 1])}, "cover 0 s to 1.5 s, but the run is from 0 s to 2 s"),
        ({"rudder": ([0.1, 2], [0, 1])}, "cover 0.1 s"),
        ({"rudder": ([0, 1, 1, 2], [0, 0, 1, 1])}, "element 2 is 1, after 1"),
        ({"rudder": (TIMES, [0, 1])}, r"shape \(2,\), but 'times' calls for \(3,\)"),
        ({"rudder": (TIMES, [0, np.nan, 1])}, "'rudder'.*not nan"),
        ({"rudder": np.zeros((5, 2))}, "neither a constant nor samples"),
        ({"rudder": pd.Series(DEGREES)}, "needs one column named 'time'"),
        ({"rudder": np.sin}, "Function"),
        ({"rudder": b.Gain(1)}, "no source"),
        ({"rudder": b.Constant("1 m")}, "'m'.*'deg'"),
        ({"ruder": 1}, "Did you mean 'rudder'"),
        ({}, "Nothing drives 'rudder'"),
        (FRAME.rename(columns={"Rudder (rad)": "rudder [m]"}), "does not convert to 'deg'"),
        (FRAME.drop(columns="Rudder (rad)"), "no column 'rudder'"),
        (np.zeros(3), "takes a dict"),
    ],
)
def test_bad_inputs_are_explained(turn, inputs, words):
    with pytest.raises(b.BlocktackleError, match=words):
        simulate(turn, 2, inputs=inputs)
