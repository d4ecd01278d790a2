"""Tables and plots of a result."""

import csv
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from blocks import Block, FileError, Output, ParameterError, Period, State, UnknownNameError
from diagrams import Diagram, simulate

AWKWARD = ['=HYPERLINK("a","b")', "_$x^{$, ψ\n2"]


class Circler(Block):
    """Starts north at 2 m/s and turns to starboard on a circle of 20 m."""

    x = Output(unit="m")
    y = Output(unit="m")
    psi = Output(unit="rad")
    r = Output(unit="rad/s")
    velocity = Output(unit="m/s", shape=2)
    psi_d = Output(unit="rad")
    heading = State(0.0, unit="rad")

    def equations(self, s):
        s.psi, s.r, s.psi_d = s.heading, 0.1, 0.1 * s.t + 0.2
        s.x, s.y = 20 * np.sin(s.heading), 20 * (1 - np.cos(s.heading))
        s.velocity = 2 * np.array([np.cos(s.heading), np.sin(s.heading)])
        s.der.heading = 0.1


class Clock(Block):
    period = Period(5.0)
    stamp = Output(unit="s")
    count = Output(kind="integer")
    late = Output(kind="boolean")
    k = State(0, kind="integer")

    def equations(self, s):
        s.stamp, s.count, s.late = s.t, s.k, s.k > 3
        s.next.k = s.k + 1


@pytest.fixture(scope="module")
def model():
    d = Diagram("trial")
    ship, clock = d.add("ship", Circler()), d.add("clock", Clock())
    for name in ("x", "y", "psi", "psi_d", "r"):
        d.output(name, ship[name])
    d.output(AWKWARD[0], clock.stamp)
    d.output(AWKWARD[1], ship.velocity)
    return d


@pytest.fixture(scope="module")
def result(model):
    return simulate(model, stop=40, interval=0.5)


@pytest.fixture(autouse=True)
def close_figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_pandas_has_a_column_for_each_element(result):
    frame = result.to_pandas()
    assert frame.index.name == "time"
    assert frame.loc[10.0, "ship.velocity[1]"] == pytest.approx(2 * np.sin(1))
    assert frame.loc[10.0, "clock.count"] == 2
    assert [frame[name].dtype.kind for name in ("psi", "clock.count", "clock.late")] == ["f", "i", "b"]
    assert frame.attrs["units"]["ship.velocity[1]"] == "m/s"


@pytest.mark.parametrize("interval", [0.5, 0.004])
def test_csv_keeps_every_bit(model, tmp_path, interval):
    result = simulate(model, stop=40, interval=interval)
    result.to_csv(tmp_path / "run.csv")
    table = pd.read_csv(tmp_path / "run.csv", dtype=str).astype(float)
    assert np.array_equal(table["time [s]"], result.time)
    assert np.array_equal(table["ship.psi [rad]"], result["ship.psi"])
    assert np.array_equal(table.iloc[:, 1:].to_numpy(float), result.to_pandas().to_numpy(float))
    assert ",8,1," in (tmp_path / "run.csv").read_text(encoding="utf-8")  # the count and the flag


def test_csv_headers_stay_text(result, tmp_path):
    result.to_csv(tmp_path / "run.csv")
    with (tmp_path / "run.csv").open(encoding="utf-8", newline="") as file:
        header = next(csv.reader(file))
    assert f"'{AWKWARD[0]} [s]" in header
    assert f"{AWKWARD[1]}[0] [m/s]" in header


def test_the_default_plot_has_the_outputs_and_the_track(result, tmp_path):
    *panels, track = result.plot(path=tmp_path / "run.png").axes
    assert [axes.get_ylabel() for axes in panels[:4]] == ["x [m]", "y [m]", "psi, psi_d [deg]", "r [deg/s]"]
    assert len(panels) == 6
    assert panels[-1].get_xlabel() == "time [s]"
    assert panels[2].lines[0].get_ydata()[-1] == pytest.approx(np.degrees(4))
    assert panels[5].get_legend().get_texts()[0].get_text() == f"{AWKWARD[1]}[0]"
    assert (track.get_xlabel(), track.get_ylabel(), track.get_aspect()) == ("east [m]", "north [m]", 1)
    assert track.lines[0].get_xydata()[20] == pytest.approx([20 * (1 - np.cos(1)), 20 * np.sin(1)])
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")
    assert not plt.get_fignums()


def test_held_signals_are_steps_also_after_pickling(result):
    figure = pickle.loads(pickle.dumps(result)).plot("clock.stamp", ["ship.psi*", "ship.r"])
    assert [line.get_drawstyle() for line in figure.axes[0].lines] == ["steps-post"]
    assert figure.axes[1].lines[0].get_drawstyle() == "default"
    assert figure.axes[1].get_legend().get_texts()[2].get_text() == "ship.r [deg/s]"
    assert plt.gcf() is figure


def test_what_record_names_is_the_default(model):
    figure = simulate(model, stop=1, record=["ship.heading", "x"]).plot()
    assert [len(axes.lines) for axes in figure.axes] == [1, 1]


def test_a_track_is_found_once(result):
    assert len(result.plot_track().axes[0].lines) == 1


def test_a_long_signal_keeps_its_peaks(model):
    result = simulate(model, stop=4000, interval=0.02, record="x")
    drawn = result.plot().axes[0].lines[0].get_xydata()
    assert len(drawn) < len(result.time) / 5
    assert (drawn[:, 1].min(), drawn[:, 1].max()) == (result["x"].min(), result["x"].max())
    assert drawn[[0, -1], 0].tolist() == [0, 4000]


def test_refusals(result, tmp_path):
    with pytest.raises(UnknownNameError, match=r"Did you mean 'ship\.psi'"):
        result.plot("ship.psy")
    with pytest.raises(ParameterError, match="as a pair"):
        result.plot_track("x", "y")
    with pytest.raises(ParameterError, match="'psi' is not one"):
        result.plot_track(("psi", "y"))
    with pytest.raises(FileError, match=r"\.png"):
        result.plot(path=tmp_path / "run.doc")
    with pytest.raises(FileError, match="Cannot write"):
        result.to_csv(tmp_path / "missing" / "run.csv")
    assert not plt.get_fignums()
    assert not list(tmp_path.iterdir())
