"""Recording, progress and Ctrl-C."""

import signal
import subprocess
import sys

import pytest
from small_models import Lag, chain

from blocks import ParameterError, SimulationError, Step, ZeroOrderHold
from diagrams import simulate
from diagrams.simulation import progress

MODEL = chain(step=Step(), lag=Lag())


def test_recording_that_cannot_fit_is_refused():
    with pytest.raises(ParameterError, match=r"GiB.*interval.*record"):
        simulate(MODEL, 1e6, interval=1e-7)


@pytest.mark.parametrize(
    ("record", "names"),
    [("lag.y", ["lag.y"]), ("*.y", ["lag.y", "step.y"]), (["step", "lag.x"], ["step.y", "lag.x"]), ([], [])],
)
def test_record_takes_paths_patterns_and_blocks(record, names):
    assert list(simulate(MODEL, 1, record=record)) == names


@pytest.mark.parametrize("shown", [True, False, None])
def test_progress_bar_shows_when_asked_and_not_in_a_pipe(shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    simulate(MODEL, 100, solver="euler", step=1e-4, progress=shown)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert ("chain" in printed.err and "%" in printed.err) == bool(shown)


ENDLESS = """
import signal
from blocks import *
from diagrams import simulate
from diagrams.simulation.progress import ProgressBar
signal.signal(signal.SIGINT, signal.default_int_handler)
ProgressBar.__call__ = lambda self, done: print("running", flush=True)
try:
    simulate(WhiteNoise(1, 1e-6), 1e5)
except KeyboardInterrupt:
    print("stopped", simulate(WhiteNoise(1, 0.1), 1).time[-1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send one process Ctrl-C")
def test_ctrl_c_stops_a_run_and_the_next_one_works():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert [child.stdout.readline() for _ in range(5)] == ["running\n"] * 5
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0].endswith("stopped 1.0\n")
        finally:
            child.kill()


def test_a_period_that_would_never_let_the_run_end_is_named():
    with pytest.raises(SimulationError, match="a period or a delay that is too short"):
        simulate(chain(step=Step(), hold=ZeroOrderHold(1e-300)), 1)
