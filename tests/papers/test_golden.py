"""Both papers' loops against trajectories from an independent SciPy solution (DOP853 at 1e-13)."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from diagrams import scenarios, simulate

FILES = sorted((Path(__file__).parents[1] / "data" / "golden").glob("*.csv"))
CONTROLS = {"tau_u", "tau_r", "delta"}
each_file = pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)


@cache
def loop_of(file):
    paper, *names = file.stem.split("_")
    return {"path": scenarios.path_following, "steer": scenarios.steering}[paper](*names)


def errors_against(file, **options):
    """The worst error in the states and diagnostics, and the worst in the controls."""
    golden = np.genfromtxt(file, delimiter=",", names=True)
    time, *columns = golden.dtype.names
    result = simulate(loop_of(file), golden[time][-1], interval=golden[time][1], record=columns, **options)
    errors = {name: np.abs(result[name] - golden[name]).max() for name in columns}
    controls = CONTROLS | ({"f_hat", "Gamma"} if "rnsmc" in file.stem else set())  # the terms of its delta
    return max(errors[n] for n in errors.keys() - controls), max(errors[n] for n in errors.keys() & controls)


def test_the_files_are_there():
    assert len(FILES) == 21


@each_file
def test_rk4_meets_the_golden_trajectory(file):
    step, on_states, on_controls = 0.005 if "near" in file.stem else 0.01, 1e-6, 1e-5
    if "rnsmc" in file.stem:  # its corners lower the solver's order
        step, on_states, on_controls = 0.001, 1e-4, 1e-2
    states, controls = errors_against(file, solver="rk4", step=step)
    assert states < on_states
    assert controls < on_controls


@each_file
def test_default_settings_meet_the_golden_trajectory(file):
    assert max(errors_against(file)) < 1e-4
