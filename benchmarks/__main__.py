"""Times blocktackle beside its peers, checks that the answers agree, and prints the ratios.

Run `python -m benchmarks` for everything, or name the parts: large, cold, single, sweep, default, fmus.
"""

import json
import sys
from functools import partial

import numpy as np

from .large import MODELS, STEPS
from .measure import new_process, race, report
from .peers.equations import PATH, STEERING


def single() -> None:
    """One warm run."""
    from .peers import with_blocktackle, with_casadi, with_jax, with_numba, with_python

    makers = {
        "blocktackle": with_blocktackle.single,
        "numba": with_numba.single,
        "JAX": with_jax.single,
        "CasADi": with_casadi.single,
        "PathSim": with_python.pathsim,
        "bdsim": with_python.bdsim,
    }
    for problem in (PATH, STEERING):
        results = race({name: make(problem) for name, make in makers.items()})
        report(f"One warm run of {problem.name}: 30,000 RK4 steps, 3,001 samples", results, 1e-5)


def sweep() -> None:
    """Many runs on all cores."""
    from .peers import with_blocktackle, with_jax, with_numba

    gains = np.linspace(0.8, 1.6, 1024)
    peers = {"blocktackle": with_blocktackle, "numba prange": with_numba, "JAX vmap": with_jax}
    results = race({name: peer.many(PATH, gains) for name, peer in peers.items()})
    report("A sweep of 1,024 gains of path following", results, 1e-7)


def cold() -> None:
    """Starting Python, importing, building and running once."""
    for problem in ("PATH", "STEERING"):
        script = f"from benchmarks.peers import equations, with_{{0}} as peer; print(peer.single(equations.{problem})()[-1])"
        contenders = {
            name: partial(new_process, "-c", script.format(name.lower()))
            for name in ("blocktackle", "numba", "JAX")
        }
        results = [race(contenders) for _ in range(2)]
        best = {name: min(result[name] for result in results) for name in contenders}
        report(f"New process to first result, with empty caches: {problem.lower()}", best, 1e-7)


def default() -> None:
    """Default settings against solve_ivp, at the loosest tolerance at which each method is as accurate."""
    from .peers import with_blocktackle, with_python

    exact, ours = with_python.scipy(PATH, "DOP853", 1e-13)(), with_blocktackle.single(PATH, solver="auto")
    error, contenders = np.abs(ours() - exact).max(), {"blocktackle": ours}
    for method in ("RK45", "DOP853", "LSODA"):
        runs = (with_python.scipy(PATH, method, 10**-digits) for digits in np.arange(8, 13.5, 0.5))
        contenders[f"solve_ivp {method}"] = next(run for run in runs if np.abs(run() - exact).max() <= error)
    report(f"The default solver on path following, at an error of {error:.1e} m", race(contenders), 2 * error)


def large() -> None:
    """How building and running grow with size."""
    print(f"\nLarge diagrams: build with empty caches, then a warm run of {STEPS:,} RK4 steps")
    for name, (_, full) in MODELS.items():
        for size in (full // 10, full):
            figures = json.loads(new_process("-m", "benchmarks.large", name, str(size)))
            build, run, memory = figures["build"], figures["run"] * 1e3, figures["memory"] / 1e6
            print(
                f"  {name:<8}{size:>7,}   build {build:5.2f} s   run {run:7.2f} ms   peak {memory:4.0f} MB",
                flush=True,
            )


def fmus() -> None:
    """Exporting, stepping from a C host, and coupling."""
    for script in ("fmu_export", "fmu_import"):
        print("\n" + new_process("-m", f"benchmarks.{script}"), end="", flush=True)


if __name__ == "__main__":
    # A new process inherits this one's peak memory, so `large` comes before any peer is imported.
    parts = {part.__name__: part for part in (large, cold, single, sweep, default, fmus)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        raise SystemExit(f"There is no part {unknown.pop()!r}. Choose from {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        parts[name]()
