"""Algebraic loops that are hard to solve."""

import numpy as np
from pytest import approx
from small_models import Map

from blocks import Constant, Function, Integrator
from diagrams import Diagram, simulate


def test_a_small_difference_of_large_signals_is_solved_to_its_rounding():
    d = Diagram("servo")
    error = d.add("error", Function(lambda demand, e, x: demand - (0.7 * e + x)))
    plant = d.add("plant", Integrator())
    d.connect(d.add("demand", Constant(1.234e7)).y, error.demand)
    d.connect(error.y, error.e, plant.u)
    d.connect(plant.y, error.x)
    result = simulate(d, 100)
    assert result["plant.y"] == approx(-1.234e7 * np.expm1(-result.time / 1.7), rel=1e-7)


def test_loops_whose_domains_share_no_point():
    d = Diagram("apart")
    for name, function in (("root", lambda u: np.sqrt(u - 1) + 3), ("log", lambda u: np.log(-u) - 1)):
        placed = d.add(name, Map(function))
        d.connect(placed.y, placed.u)
    result = simulate(d, 0)
    assert result["root.y"][0] == approx(5)
    assert result["log.y"][0] == approx(-1)
