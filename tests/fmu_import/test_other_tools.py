"""The PyFMI engine, and an FMU that OpenModelica exports."""

import json
import math
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq

from blocks import Constant, Fmu, SimulationError
from diagrams import Diagram, controllers, scenarios, simulate
from fmu_export import export_fmu

pytestmark = pytest.mark.hosts
HERE = Path(__file__).parent


def run_in(host, *command, folder):
    prefix = Path(os.environ["BLOCKTACKLE_HOSTS"], host)
    environment = os.environ | {"PYTHONPATH": str(HERE.parents[1])}
    words = ["micromamba", "run", "-p", prefix, prefix / "bin" / command[0], *command[1:]]
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("interface", ["cs", "me"])
def test_pyfmi(probes, tmp_path, interface):
    controller = export_fmu(controllers.nsmc(), tmp_path / "nsmc.fmu", platforms="native")
    journal = tmp_path / "journal"
    printed = run_in(
        "pyfmi", "python", HERE / "with_pyfmi.py", probes[2], controller, interface, journal, folder=tmp_path
    )
    found = json.loads(printed)
    expected = {
        "time": 1,
        "x": 1.5 - 0.5 * math.exp(-2),
        "twice": -8,
        "negated": 0,
        "reading": 26.85,
        "y[1]": 6,
    }
    assert {name: float(value) for name, value in found["last"].items()} == pytest.approx(expected)
    assert "failed at t = 0.6 s" in found["error"]
    assert "The pump is 100% dry" in found["error"]
    assert found["followed"] == 7
    with_fmpy = simulate(scenarios.steering("disturbed", Fmu(controller)), 1)
    assert found["psi"] == pytest.approx(with_fmpy["psi"][-1], abs=1e-8)
    assert journal.read_text().count("freed") == 3
    assert {path.name for path in tmp_path.iterdir()} == {"nsmc.fmu", "journal"}


@pytest.fixture(scope="module")
def boat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boat")
    shutil.copy(HERE / "Boat.mo", folder)
    script = 'loadFile("Boat.mo"); buildModelFMU(Boat, version="2.0", fmuType="me_cs"); getErrorString();'
    (folder / "export.mos").write_text(script)
    printed = run_in("om", "omc", "export.mos", folder=folder)
    assert (folder / "Boat.fmu").exists(), printed
    return folder / "Boat.fmu"


def turn(t):
    return math.radians(10) * 0.2 * (t - 10 * (1 - np.exp(-t / 10)))


@pytest.mark.parametrize(("interface", "step", "error"), [("me", 0.5, 1e-6), ("cs", 0.001, 2e-3)])
def test_openmodelica(boat, interface, step, error):
    d = Diagram()
    ship = d.add("ship", Fmu(boat, step, interface=interface, K=0.2))
    d.connect(d.add("rudder", Constant(math.radians(10))).y, ship.delta)
    result = simulate(d, 30, interval=0.5, parameters={"ship.psi.start": -0.1})
    assert [result.units[f"ship.{name}"] for name in ("delta", "r", "turning")] == [
        "deg",
        "rad/s",
        "rad*s^-2",
    ]
    assert result["ship.psi"] == pytest.approx(turn(result.time) - 0.1, abs=error / 10)
    assert result["ship.passed"][-1] == pytest.approx(brentq(lambda t: turn(t) - 0.3, 0, 30), abs=error)
    with pytest.raises(
        SimulationError, match=r"Boat\.fmu.*status 3"
    ):  # it prints its assertions, and does not log them
        simulate(d, 30, parameters={"ship.limit": 0.1})
