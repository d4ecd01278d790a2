"""The command line, as a user types it."""

import os
import shlex
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from blocktackle.cli import main

ROOT = Path(__file__).parents[2]
MODELS = """\
from blocks import Block, Input, Output, Parameter, State

class Lag(Block):
    T = Parameter(1.0, unit="s", above=0, description="Time [bold]constant")
    u = Input(unit="rad", start=2)
    y = Output(unit="rad")
    x = State(0.0, unit="rad")

    def equations(self, s):
        s.y = s.x
        s.der.x = (s.u - s.x) / s.T
        s.require(s.x < 100, "It overflows.")

def slow(factor):
    return Lag(T=factor * 2)

def broken():
    return 1 / 0

class Branching(Lag):
    def equations(self, s):
        s.y = s.der.x = 1 if s.u > 0 else 0

number = 3
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my models.py").write_text(MODELS)
    Path("models.py").write_text(MODELS)
    Path("typo.py").write_text("x = (1,\ny = 2\n")
    Path("log.csv").write_text("Time;U [deg]\n0;0\n2;90,0\n")


@pytest.fixture
def command(monkeypatch, capsys):
    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["blocktackle", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def last(column, file="out.csv"):
    return pd.read_csv(file)[column].iloc[-1]


def test_list(command):
    printed = command("list")
    assert all(word in printed for word in ("controller=nsmc|smc|rnsmc", "cndsc", "Mariner"))
    assert "T 3 s Time [bold]constant" in " ".join(command("list models.py:Lag --set T=3").split())


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("'my models.py:Lag' --set 'T=500 ms' -i 'u=180 deg'", np.pi * (1 - np.exp(-2))),
        ("models.py:slow -s factor=2 -s x=1 -i u=0", np.exp(-0.25)),
        ("models.py:Lag -i u=1 --solver euler --step 0.5", 0.75),
        ("models.py:Lag -i log.csv", np.pi / 4 / np.e),
        ("models.py:Lag -i u=log.csv", np.pi / 4 / np.e),
    ],
)
def test_run(command, words, expected):
    assert f"{expected:.6g}" in command(f"run {words} --stop 1 -o out.csv")
    assert last("y [rad]") == pytest.approx(expected)


def test_a_built_in_loop_has_its_own_end_and_takes_an_fmu(command):
    command("run steering -o direct.csv -r psi -r 'ship.r*'")
    assert last("time [s]", "direct.csv") == 30
    command("export nsmc --platform native")
    assert "--stop" in command("run nsmc.fmu", status=1)
    command("run steering --set controller=nsmc.fmu --set controller.step=0.002 -o out.csv")
    assert 0 < abs(last("psi [rad]") - last("psi [rad]", "direct.csv")) < 1e-4


def test_export_then_run_the_fmu(command):
    command("export models.py:Lag --set T=2 --stop 4 --platform native -o lag.fmu")
    assert "modelDescription.xml" in zipfile.ZipFile("lag.fmu").namelist()
    command("run lag.fmu -o out.csv -o out.svg")
    assert last("y [rad]") == pytest.approx(2 * (1 - np.exp(-2)))
    assert "<svg" in Path("out.svg").read_text()
    command("run lag.fmu --stop 1 --step 0.4 -s interface=me -s T=1 -i u=1 -o out.csv")
    assert last("y [rad]") == pytest.approx(1 - np.exp(-0.8))
    assert "Communication step" in command("list lag.fmu")
    assert "not --solver" in command("run lag.fmu --solver rk4", status=1)


def test_sweep(command):
    line = "sweep models.py:Lag -i u=0 --stop 1 -m final_value:y -o out.csv"
    assert "6 runs, 0 failed" in command(f"{line} -v T=1:3:3 -v 'x=90 deg,2'")
    table = pd.read_csv("out.csv")
    assert table["T [s]"].tolist() == [1, 1, 2, 2, 3, 3]
    assert table["final_value(y) [rad]"].to_numpy() == pytest.approx(
        [np.pi / 2, 2] * 3 * np.exp(-1 / table["T [s]"])
    )
    assert "It overflows" in command(f"{line} -v 'T=1 min:2 min' -v x=1,200 --samples 30")
    table = pd.read_csv("out.csv")
    assert (len(table), table["failed"].sum(), table["T [s]"].between(60, 120).all()) == (60, 30, True)


def test_draw(command):
    command("draw steering")
    command("draw steering --expand all -o open.svg")
    assert Path("open.svg").stat().st_size > Path("steering.svg").stat().st_size


def test_demo(command):
    printed = command("demo")
    coarse, fine = (
        float(line.split("within ")[1].split()[0]) for line in printed.splitlines() if "within" in line
    )
    assert 5 * fine < coarse < 0.01
    assert sorted(path.suffix for path in Path("blocktackle-demo").iterdir()) == [".fmu", *[".png"] * 3]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run steerin", "Did you mean 'steering'"),
        ("run steering --set controller=nsmcc", "Did you mean 'nsmc'"),
        ("run steering --set controler=smc", "Did you mean 'controller'"),
        ("run steering --set K=1", "Did you mean 'ship.K'"),
        ("run steering --set ship.k=1", "Did you mean 'ship.K'"),
        ("run steering --set ship.K", "name=value"),
        ("run steering --set ship.K=1 --set ship.K=2", "twice"),
        ("run steering --set ship.K=fast", "not a number"),
        ("run steering --solver rk4 --step -1", "step must be above 0"),
        ("run steering --set ship.psi0=-0.1 -o kept.csv", "RNSMC"),
        ("run steering -o kept.csv -o missing/out.csv --stop 1e7", "no folder 'missing'"),
        ("run steering -o kept.xlsx", "must end in .csv"),
        ("run models.py:Lag -i log.csv -o log.csv", "an input of this command"),
        ("run models.py:Lag -i u=1", "--stop"),
        ("run models.py:Lag --stop 1", "--input u=VALUE"),
        ("run models.py:Lag --stop 1 -i U=1", "Did you mean 'u'"),
        ("run models.py:Lag --stop 1 -i gone.csv", "gone.csv"),
        ("run models.py:lag", "Did you mean 'Lag'"),
        ("run models.py", "'Lag', 'slow'"),
        ("run models.py:slow", "--set factor=VALUE"),
        ("run models.py:number", "gives int"),
        ("run models.py:broken", "models.py, line 18:\n    return 1 / 0"),
        ("run models.py:Branching --stop 1 -i u=1", "s.y = s.der.x = 1 if s.u > 0 else 0"),
        ("run typo.py:x", 'typo.py", line 1'),
        ("run gone.py:x", "no file 'gone.py'"),
        ("run gone.fmu", "No such file"),
        ("run Sum --set signs=3", "not 3"),
        ("export nsmc -o kept.csv", "must end in .fmu"),
        ("export nsmc --platform win32", "win64"),
        ("sweep steering -v ship.K=0:1", "--samples"),
        ("sweep steering -v ship.K=0:1:1e12", "at most"),
        ("sweep steering -v ship.K=1,2 -m rsm:e", "Did you mean 'rms'"),
        ("sweep steering -v ship.psi0=-0.1,-0.2 -o kept.csv", "Every run failed"),
        ("draw steering --expand controler", "Did you mean 'controller'"),
        ("draw steering --set ship.K=1", "model's own"),
        ("demo -o kept.csv", "Cannot make the folder"),
    ],
)
def test_bad_input_gets_one_message_and_damages_nothing(command, line, message):
    Path("kept.csv").write_text("precious")
    printed = command(line, status=1)
    assert printed.startswith("Error: ")
    assert message in printed
    assert "Traceback" not in printed
    assert Path("kept.csv").read_text() == "precious"


def start(*words):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *words], env=environment, text=True, **pipes)


def test_help_loads_no_numerical_library():
    printed, imports = start("-X", "importtime", "-m", "blocktackle", "run", "--help").communicate()
    assert "--set" in printed
    assert "numpy" not in imports


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_interrupted_run_keeps_the_old_file():
    Path("kept.csv").write_text("precious")
    Path("ready.py").write_text("from models import Lag\nprint('ready', flush=True)\n")
    words = "run ready.py:Lag -i u=1 --stop 1e6 --solver rk4 --step 1e-4 -o kept.csv"
    process = start("-m", "blocktackle", *words.split())
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, Path("kept.csv").read_text()) == (130, "precious")
