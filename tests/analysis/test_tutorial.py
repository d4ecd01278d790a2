"""The tutorial runs as printed, and its outcomes are sound."""

import shutil

import numpy as np
import pytest
from test_docs import EXAMPLE, ROOT, examples

from diagrams import linearize, simulate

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
    assert np.degrees(page["run"]["pilot.delta"]).max() > 5
    assert page["difference"] < 0.1
