"""Fitting a ship to zig-zag logs that are made here, apart from the product."""

import numpy as np
import pandas as pd
import pytest

from blocks import Block, BlocktackleError, Input, NomotoShip, Output, Parameter, State
from diagrams import fit

K, T = 0.08, 12.0
SHIP = NomotoShip(K=0.3, T=3.0)
PORTS = {"inputs": {"delta": "rudder"}, "outputs": {"psi": "heading"}}


def trial():
    """A 20/20 zig-zag every 0.5 s, in degrees. Within each interval the rudder moves at a steady rate."""
    rows, order, (delta, r, psi), h = [], 20, (0.0, 0.0, 0.0), 0.5
    for k in range(401):
        rows.append((k * h, delta, psi, r))
        order = -20 * np.sign(psi) if abs(psi) > 20 else order
        rate = np.clip((order - delta) / h, -5, 5)
        transient = (r - K * (delta - rate * T)) * (1 - np.exp(-h / T))
        psi += K * (delta - rate * T) * h + K * rate * h**2 / 2 + T * transient
        r, delta = r + K * rate * h - transient, delta + rate * h
    return pd.DataFrame(rows, columns=["time [s]", "rudder [deg]", "heading [deg]", "yaw rate [deg/s]"])


CLEAN = trial()
RUDDER, HEADING = "rudder [deg]", "heading [deg]"


def noisy(seed=0, rudder=0.0):
    noise = np.random.default_rng(seed).normal(size=CLEAN.shape) * [0, rudder, 0.5, 0.05]
    return CLEAN + noise


def changed(column, function):
    log = noisy()
    log[column] = function(log[column])
    return log


def recovers(log, within=0.02, **options):
    found = fit(SHIP, log, ["K", "T"], **PORTS | options)
    assert found.parameters == pytest.approx({"K": K, "T": T}, rel=within)
    return found


def test_a_clean_log_gives_the_ship():
    assert recovers(CLEAN, within=1e-6).rms["psi"] < 1e-6


def test_a_noisy_log_gives_the_ship_with_its_errors_and_a_plot(tmp_path):
    noisy(rudder=0.1).to_csv(tmp_path / "log.csv", index=False, sep=";", decimal=",")
    found = recovers(tmp_path / "log.csv")
    assert np.degrees(found.rms["psi"]) == pytest.approx(0.5, rel=0.1)
    assert list(found.to_pandas().index) == ["K", "T", "psi0", "r0"]
    heading, residual, rudder = found.plot(tmp_path / "fit.png").axes
    assert [axes.get_ylabel() for axes in (heading, residual, rudder)] == [
        "psi [deg]",
        "residual [deg]",
        "delta [deg]",
    ]
    assert np.abs(heading.lines[1].get_ydata() - CLEAN[HEADING]).max() < 0.5
    assert (tmp_path / "fit.png").stat().st_size


class Line(Block):
    slope = Parameter(1.0)
    y = Output()
    x = State(0.0)

    def equations(self, s):
        s.y, s.der.x = s.x, s.slope


def test_standard_errors_are_those_of_regression_and_grow_with_correlated_noise():
    time = np.arange(400.0)
    noise = np.random.default_rng(1).normal(size=409)
    (slope, _), covariance = np.polyfit(time, y := 2 * time + noise[:400], 1, cov=True)
    found = fit(Line(), pd.DataFrame({"time": time, "y": y}), "slope")
    assert found["slope"] == pytest.approx(slope, rel=1e-8)
    assert 0.999 < found.errors["slope"] / np.sqrt(covariance[0, 0]) < 1.2
    smooth = np.convolve(noise, np.ones(10) / 10, "valid")  # a third as large, and no less misleading
    found = fit(Line(), pd.DataFrame({"time": time, "y": 2 * time + smooth}), "slope")
    assert 0.5 < found.errors["slope"] / np.sqrt(covariance[0, 0]) < 1.5


LOGS = {
    "wraps at 360": changed(HEADING, lambda psi: (psi + 350) % 360),
    "wraps at 180": changed(HEADING, lambda psi: (psi + 355) % 360 - 180),
    "rudder from 0 to 360": changed(RUDDER, lambda delta: (delta - 1e-3) % 360),
    "radians": changed(HEADING, np.radians).rename(columns={HEADING: "Heading (rad)"}),
    "uneven": noisy().sample(frac=0.6, random_state=0).sort_index(),
    "repeated": pd.concat([noisy(), noisy()[::3], noisy(1)[::20]]).sort_index(),
    "begins mid-turn": noisy()[70:],
    "slower compass": changed(HEADING, lambda psi: psi.where(psi.index % 3 == 1)),
    "calendar clock": changed("time [s]", lambda time: time + 1.7e9),
}


@pytest.mark.parametrize("name", LOGS)
def test_logs_as_they_come(name):
    recovers(LOGS[name])


def test_units_and_signs_can_be_given():
    log = changed(RUDDER, np.negative).rename(columns={HEADING: "heading"})
    recovers(log, inputs={"delta": "-rudder"}, units={"heading": "deg"})


def test_several_outputs_are_weighted_by_their_scatter_and_knots_convert():
    log = noisy()
    log["speed [kn]"] = 10 + np.random.default_rng(2).normal(0, 0.1, len(log))
    found = fit(
        SHIP, log, ["K", "T", "U"], **PORTS | {"outputs": {"psi": "heading", "r": "yaw rate", "u": "speed"}}
    )
    assert found.parameters == pytest.approx({"K": K, "T": T, "U": 18520 / 3600}, rel=0.01)
    assert found.errors["U"] == pytest.approx(0.1 * 1852 / 3600 / np.sqrt(len(log)), rel=0.2)


class Twins(Block):
    a = Parameter(1.0)
    b = Parameter(1.0)
    u = Input()
    y = Output()

    def equations(self, s):
        s.y = s.a * s.b * s.u


def test_parameters_that_stand_in_for_each_other_are_named():
    with pytest.raises(BlocktackleError, match="cannot tell 'a', 'b' apart"):
        fit(Twins(), CLEAN, ["a", "b"], inputs={"u": "rudder"}, outputs={"y": "rudder"})


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (changed(RUDDER, np.negative), {}, "opposite sign.*inputs={'delta': '-rudder'}"),
        (noisy().rename(columns={HEADING: "heading"}), {}, "no unit for 'heading'.*'heading \\[deg\\]'"),
        (noisy().rename(columns={HEADING: "heading [kn]"}), {}, "does not convert to 'rad'"),
        (
            noisy().rename(columns={HEADING: "heading [rad]"}),
            {"units": {"heading": "deg"}},
            "but units= says",
        ),
        (changed("time [s]", np.floor), {}, "clock is too coarse"),
        (noisy()[::-1], {}, "in order of time"),
        (noisy().drop(range(40, 80)), {}, "gap from 19.5 s to 40 s"),
        (changed(HEADING, lambda psi: (psi + 120).where(psi.index != 100, 0)), {}, "at 50 s is far from"),
        (
            LOGS["wraps at 360"].rename(columns={HEADING: "heading [rad]"}),
            {},
            "jumps by more than half a turn",
        ),
        (noisy()[:4], {}, "too few"),
        (changed(HEADING, lambda psi: 20 * np.sin(psi.index / 3)), {}, "does not fit the log"),
        (noisy(), {"estimate": ["K", "T", "U"]}, "'U', which has no effect on 'psi'"),
        (noisy(), {"estimate": "k"}, "Did you mean 'K'"),
        (noisy(), {"inputs": None}, "no column for the input 'delta'"),
        (noisy(), {"inputs": "rudder"}, "inputs takes a dict"),
        (noisy(), {"outputs": None}, "Say what was measured"),
        (noisy(), {"outputs": {"psi": "headng"}}, "Did you mean 'heading'"),
        (noisy(), {"parameters": {"K": 1}}, "both estimated"),
        (noisy(), {"stop": 10}, "whole log"),
    ],
)
def test_a_log_that_cannot_be_trusted_names_the_cause(log, options, message):
    with pytest.raises(BlocktackleError, match=message):
        fit(SHIP, log, **{"estimate": ["K", "T"], **PORTS, **options})
