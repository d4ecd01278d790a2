"""The tutorial runs as printed, and its outcomes are sound."""

import shutil

import numpy as np
import pytest
from test_docs import EXAMPLE, ROOT, examples

from diagrams import sweep

PAGE = ROOT / "docs" / "tutorial.md"


def test_the_tutorial_is_under_sixty_lines():
    code = "".join(EXAMPLE.findall(PAGE.read_text(encoding="utf-8")))
    assert len(code.splitlines()) < 60


def test_from_a_log_to_a_tuned_fmu(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "data", tmp_path / "docs" / "data")
    monkeypatch.chdir(tmp_path)
    page = {}
    for example in examples(PAGE):
        exec(example, page)

    assert (page["K"], page["T"]) == pytest.approx((0.08, 12), rel=0.02)
    best, loop = page["best"], page["loop"]
    assert best.converged
    assert best.cost < 0.8 * best.starting_cost
    assert not best.at_bounds
    gain, phase = page["margins"](best.parameters)
    assert phase > 30
    calm = {**best.parameters, "waves.Hs": 0, "ship.delta_0": 0, "psi_ref.height": "0.01 deg"}
    runs = sweep(loop, {"ship.K": page["K"] * gain * np.array([0.97, 1.03])}, 1500, parameters=calm)
    below, above = np.ptp(runs["ship.psi"][:, 900:], axis=1) / np.ptp(runs["ship.psi"][:, 400:500], axis=1)
    assert below < 0.5 < 2 < above  # the full model turns unstable at the gain margin
    assert np.degrees(page["run"]["pilot.delta"]).max() > 5
    assert page["difference"] < 0.1
