"""Large diagrams: each is built and run in a new process with an empty cache, at full size and a tenth of it."""

import json
import resource
import sys
import time
from itertools import pairwise

import numpy as np

from blocks import Constant, FirstOrderFilter, Gain, RbfNetwork, Sine, StateSpace
from diagrams import Diagram, scenarios, simulate

STEPS = 1000


def fleet(size: int) -> Diagram:
    """Vessels, each with its own controller and target."""
    diagram, loop = Diagram("fleet"), scenarios.path_following("case1", "sines", "cndsc")
    placed = [diagram.add(f"vessel{i}", loop) for i in range(size)]
    diagram.output("y", placed[-1].x)
    return diagram


def chain(size: int) -> Diagram:
    """Lags and gains in turn."""
    diagram = Diagram("chain")
    placed = [diagram.add("source", Constant(1.0))]
    placed += [
        diagram.add(f"block{i}", Gain(1.0) if i % 2 else FirstOrderFilter(0.1 + i / size))
        for i in range(size)
    ]
    for first, second in pairwise(placed):
        diagram.connect(first.y, second.u)
    diagram.output("y", placed[-1].y)
    return diagram


def network(size: int) -> Diagram:
    """Gaussian nodes in three dimensions, in a loop with a filter."""
    rng, diagram = np.random.default_rng(0), Diagram("network")
    nodes = diagram.add("nodes", RbfNetwork(rng.uniform(-1, 1, (size, 3)), 0.5))
    weights = diagram.add("weights", Gain(rng.normal(size=(3, size)) / size))
    lag = diagram.add("lag", FirstOrderFilter(1.0))
    diagram.connect(lag.y, nodes.z)
    diagram.connect(nodes.h, weights.u)
    diagram.connect(weights.y, lag.u)
    diagram.output("y", lag.y)
    return diagram


def dense(size: int) -> Diagram:
    """A linear system with `size` entries in its dense state matrix."""
    rng, diagram, n = np.random.default_rng(0), Diagram("dense"), round(size**0.5)
    a = rng.normal(size=(n, n)) / n**0.5 - 2 * np.eye(n)
    system = diagram.add("system", StateSpace(a, rng.normal(size=(n, 1)), rng.normal(size=(1, n)), [[0]]))
    diagram.connect(diagram.add("source", Sine()).y, system.u)
    diagram.output("y", system.y)
    return diagram


MODELS = {
    "fleet": (fleet, 100),
    "chain": (chain, 10_000),
    "network": (network, 1000),
    "dense": (dense, 200**2),
}


def measure(name: str, size: int) -> dict[str, float]:
    """Seconds to the first result, seconds for a warm run, and the peak bytes of this process and the compiler."""
    options = {"solver": "rk4", "step": 0.01, "interval": 1, "record": "y"}
    began = time.perf_counter()
    diagram = MODELS[name][0](size)
    simulate(diagram, 0, **options)
    build, runs = time.perf_counter() - began, []
    for _ in range(5):
        began = time.perf_counter()
        simulate(diagram, STEPS * options["step"], **options)
        runs.append(time.perf_counter() - began)
    peak = sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return {"build": build, "run": min(runs), "memory": peak * (1 if sys.platform == "darwin" else 1024)}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
