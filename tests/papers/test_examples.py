"""The scripts about the papers."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

from diagrams import controllers


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return importlib.import_module


@pytest.mark.parametrize(
    ("script", "last", "row"),
    [
        ("path_following_paper", 10, "| case1 | sines | cndsc | 0.0265 | 0.0491 | 0.0196 |"),
        ("steering_paper", 17, "| disturbed | nsmc | sat | 0.000138 | 0.000229 |"),
    ],
    ids=["path_following", "steering"],
)
def test_a_paper_is_redrawn(example, script, last, row, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, str(tmp_path)])
    example(script).main()
    assert sorted(tmp_path.glob("figure-*.png"))[-1].name == f"figure-{last}.png"
    assert row in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("study", "paper", "improved"),
    [
        ("PATH_FOLLOWING", controllers.cndsc(), controllers.eso(**controllers.ESO_ON_BOARD)),
        ("STEERING", controllers.smc(), controllers.rnsmc(**controllers.RNSMC_ON_BOARD)),
    ],
    ids=["eso", "rnsmc"],
)
def test_on_board_parameters_halve_the_median_error_at_no_more_effort(example, study, paper, improved):
    monte_carlo = example("monte_carlo")
    study = getattr(monte_carlo, study)
    cases = study.cases("all", 16, seed=1)
    theirs, ours = (
        np.median(
            monte_carlo.scores(study, study.loop(monte_carlo.on_board(controller, study)), cases), axis=0
        )
        for controller in (paper, improved)
    )
    assert np.isfinite(theirs).all()
    assert ours[0] < 0.5 * theirs[0]
    assert (ours[1:] < 1.1 * theirs[1:]).all()
