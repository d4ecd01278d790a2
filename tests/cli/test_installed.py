"""The package as users install it."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.hosts
@pytest.mark.timeout(1200)
def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*venv*", "*.egg-info")
    )
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./source")
    shutil.rmtree(tmp_path / "source")
    venv.create(tmp_path / "venv", with_pip=True)
    run(tmp_path / "venv/bin/pip", "install", "--no-compile", next(tmp_path.glob("*.whl")))
    assert "of the direct run" in run(tmp_path / "venv/bin/blocktackle", "demo")
    assert (tmp_path / "blocktackle-demo/nsmc.fmu").exists()
    shutil.rmtree(tmp_path / "venv")  # it is large, and pytest keeps its folders
