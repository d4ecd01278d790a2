"""Timing, and the table of results."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_ENOUGH = 2.0  # seconds of repeats for each contender


def race(contenders: Mapping[str, Callable[[], Any]]) -> dict[str, tuple[float, Any]]:
    """Each contender's best time and its answer. They take turns, so that a busy moment harms all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    answers = {}
    while due := [name for name, spent in times.items() if sum(spent[1:]) < _ENOUGH]:
        for name in due:
            began = time.perf_counter()
            answers[name] = contenders[name]()
            times[name].append(time.perf_counter() - began)
    return {name: (min(times[name]), answers[name]) for name in contenders}


def new_process(*arguments: str) -> str:
    """What Python prints, in a new process with empty caches."""
    with tempfile.TemporaryDirectory() as folder:
        empty = dict.fromkeys(("BLOCKTACKLE_CACHE", "ZIG_GLOBAL_CACHE_DIR", "NUMBA_CACHE_DIR"), folder)
        empty["PYTHONDONTWRITEBYTECODE"] = ""  # installed packages come with their bytecode
        command, root = [sys.executable, *arguments], Path(__file__).parent.parent
        return subprocess.run(
            command, env=os.environ | empty, cwd=root, check=True, stdout=subprocess.PIPE, text=True
        ).stdout


def report(title: str, results: Mapping[str, tuple[float, Any]], tolerance: float) -> None:
    """Print each time as a multiple of the first's, and stop if an answer differs from the first's."""
    print(f"\n{title}")
    ours, answer = next(iter(results.values()))
    for name, (seconds, other) in results.items():
        gap = float(np.max(np.abs(np.asarray(other, dtype=float) - np.asarray(answer, dtype=float))))
        print(
            f"  {name:<28}{seconds * 1e3:>11.2f} ms{seconds / ours:>10.2f}x   differs by {gap:.0e}",
            flush=True,
        )
        if not gap <= tolerance:
            raise SystemExit(f"{name} differs by more than {tolerance:g}.")
