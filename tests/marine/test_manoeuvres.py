"""Wiring by name, the trials and the example scripts."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from blocks import (
    Compass,
    Current,
    HeadingReference,
    Input,
    Mariner,
    NomotoShip,
    NorrbinShip,
    Otter,
    OtterAllocation,
    Output,
    ParameterError,
    PidAutopilot,
    RudderServo,
    SimulationError,
    Step,
    VirtualRudder,
    WaveFilter,
    WindLoad,
    WiringError,
)
from diagrams.manoeuvres import control_loop, imo_trials, turning_circle, zigzag

SHIP = NomotoShip(K=0.1, T=10, U=5)
BOAT = control_loop("boat", rudder=VirtualRudder(100, 100), allocation=OtterAllocation(), otter=Otter())


def test_each_input_takes_the_latest_version_of_its_signal():
    loop = control_loop(
        psi_ref=Step(10, "20 deg"), reference=HeadingReference(0.1), pid=PidAutopilot(0.1, 10, 0.2),
        servo=RudderServo(), ship=SHIP, compass=Compass(), filter=WaveFilter(0.1, 10, 8),
    )  # fmt: skip
    wires = {
        "reference.psi_ref": "psi_ref.y",
        "pid.psi": "filter.psi_hat",
        "pid.r": "filter.r_hat",
        "servo.delta_c": "pid.delta",
        "ship.delta": "servo.delta",
        "compass.psi": "ship.psi",
        "filter.psi": "compass.psi_m",
        "filter.delta": "servo.delta",
    }
    assert {target: ".".join(loop.source_of(*target.split("."))) for target in wires} == wires
    assert loop.source_of(None, "delta") == ("servo", "delta")


def test_wind_acts_on_the_true_heading():
    loop = control_loop(windage=WindLoad(400, 1800, 161), ship=Mariner(loads=True), compass=Compass())
    assert loop.source_of("windage", "psi") == ("ship", "psi")


def test_signals_from_nowhere_become_inputs():
    pilot = control_loop(
        filter=WaveFilter(0.1, 10, 8), reference=HeadingReference(0.1), pid=PidAutopilot(0.1, 10, 0.2)
    )
    assert list(pilot.variables_of(Input)) == ["psi", "psi_ref"]
    assert pilot.source_of("filter", "delta") == ("pid", "delta")
    assert list(control_loop(servo=RudderServo(), ship=SHIP).variables_of(Input)) == ["delta_c"]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"sea": Current(1, 0), "ship": SHIP}, "'sea' would have no effect.*current=True"),
        ({"rudder": 0.1, "ship": SHIP}, "no block takes 'rudder'"),
        ({"one": SHIP, "two": SHIP, "compass": Compass()}, "Both 'one' and 'two' give 'psi'"),
        ({"ship": Mariner}, r"Write Mariner\(\.\.\.\)"),
    ],
)
def test_doubtful_wiring_is_refused(parts, cause):
    with pytest.raises(WiringError, match=cause):
        control_loop(**parts)


@pytest.mark.parametrize(("rudder", "approach"), [("10 deg", 0), ("-10 deg", 12.3)])
def test_zigzag_of_a_nomoto_ship(rudder, approach):
    trial = zigzag(SHIP.replace(psi0=3), rudder, approach=approach)
    assert trial["first_reversal"] == approx(18.41406, abs=1e-5)
    assert trial["first_overshoot"] == approx(2.30876, abs=1e-5)
    assert trial["initial_turning"] == approx(5 * 18.41406, abs=1e-4)
    assert trial.passed is None


@pytest.mark.parametrize("rudder", ["10 deg", "-10 deg"])
def test_turning_circle_of_a_nomoto_ship(rudder):
    trial = turning_circle(SHIP.replace(psi0=2, x0=40), rudder, approach=20, length=100)
    time = np.linspace(0, 200, 400_001)
    psi = np.radians(time - 10 * (1 - np.exp(-time / 10)))
    place = 5 * np.cumsum(np.exp(1j * psi)) * time[1]
    quarter, half = np.interp([np.pi / 2, np.pi], psi, place)
    found = [trial[name] for name in ("advance", "transfer", "tactical_diameter")]
    assert found == approx([quarter.real, quarter.imag, half.imag], abs=0.005)
    assert trial["steady_radius"] == approx(286.479, abs=5e-4)
    assert trial.passed is None  # the limits are for full rudder


def test_mariner_trials_match_the_original_model():
    """The figures are from mariner.m of Fossen's MSS (commit 736a3d1) under Octave's ode45."""
    starboard, port, ten, _, twenty, _ = (
        [index.value for index in trial.indices.values()]
        for trial in imo_trials(Mariner(), servo=RudderServo())
    )
    assert starboard == approx([570.179, 420.231, 1029.216, 555.721, 6.0091], abs=2e-3)
    assert port == approx([596.743, 439.597, 1070.336, 575.666, 6.0396], abs=2e-3)
    assert ten[:2] + twenty[:2] == approx([4.9274, 4.4560, 7.7841, 6.3085], abs=2e-4)


@pytest.mark.parametrize(("length", "first", "second"), [(20, 10, 25), (100, 15, 32.5), (400, 20, 40)])
def test_imo_limits(length, first, second):
    limits = [
        [index.limit for index in trial.indices.values() if index.limit]
        for trial in imo_trials(SHIP, length=length)
    ]
    assert limits[::2] == limits[1::2] == [[4.5 * length, 5 * length], [first, second, 2.5 * length], [25]]


def test_verdict_is_printed():
    short, long = (turning_circle(SHIP, length=length) for length in (30, "0.1 km"))
    assert (short.passed, long.passed) == (False, True)
    assert "NOT MET" in str(short) and "NOT MET" not in str(long)


@pytest.mark.parametrize(
    ("run", "error", "cause"),
    [
        (lambda: zigzag(SHIP, 10), ParameterError, "like '10 deg'"),
        (lambda: zigzag(SHIP, reversals=2), ParameterError, "at least 3"),
        (lambda: imo_trials(SHIP), ParameterError, "Give length="),
        (lambda: zigzag(SHIP.replace(K=-0.1)), SimulationError, "must turn it to starboard"),
        (lambda: zigzag(SHIP.replace(K=0)), SimulationError, "after 14400 s and 0 reversals"),
        (lambda: zigzag(SHIP, stop=100), ParameterError, "Leave out start, stop"),
        (lambda: zigzag(SHIP, start=100), ParameterError, "Leave out start"),
        (lambda: zigzag(Mariner), ParameterError, r"such as Mariner\(\)"),
        (lambda: zigzag(Mariner(), parameters={"vessel.L": 50}), ParameterError, "depend on 'vessel.L'"),
        (lambda: zigzag(Otter()), WiringError, "lacks 'delta'.*VirtualRudder"),
        (lambda: zigzag(NorrbinShip()), WiringError, "lacks 'x'.*DeadReckoning"),
        (lambda: zigzag(BOAT), ParameterError, "at rest.*approach="),
        (lambda: zigzag(SHIP)["overshoot"], KeyError, "Did you mean 'first_overshoot'"),
    ],
)
def test_unusable_trials_are_refused(run, error, cause):
    with pytest.raises(error, match=cause):
        run()


@pytest.mark.parametrize(
    ("script", "said", "pictures"),
    [("mariner_trials.py", "tactical diameter", 2), ("otter_route.py", "Finished the route", 1)],
)
def test_example_runs(script, said, pictures, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / script), run_name="__main__")
    assert said in capsys.readouterr().out
    assert len(list(tmp_path.glob("*.png"))) == pictures


def test_the_last_block_gives_the_first_output_so_that_a_drawing_ends_there():
    loop = control_loop(servo=RudderServo(), ship=SHIP)
    assert list(loop.variables_of(Output)) == [*SHIP.variables_of(Output), "delta"]
