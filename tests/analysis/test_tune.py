"""Tuning, against optima in closed form."""

import numpy as np
import pytest

from blocks import Block, BlocktackleError, Output, Parameter, State
from diagrams import final_value, peak, rms, tune


class Regulator(Block):
    """ẋ = a·x + u with u = −k·x. The gain a + √(a² + 1/ρ) minimises ∫ x² + ρ·u² dt."""

    a = Parameter(1.0)
    k = Parameter(5.0, above=0)
    x = State(1.0)
    u = Output()

    def equations(self, s):
        s.require(abs(s.x) < 10, "It ran away.")
        s.u = -s.k * s.x
        s.der.x = s.a * s.x + s.u


class Offsets(Block):
    wanted = Parameter([1.0, 2.0], unit="rad")
    given = Parameter([0.0, 0.0], unit="rad")
    count = Parameter(1, kind="integer")
    miss = Output()

    def equations(self, s):
        s.miss = np.sum((s.given - s.wanted) ** 2) + (s.count - 3.2) ** 2


QUADRATIC = {"metrics": {"x": rms("x"), "u": rms("u")}, "cost": lambda x, u: 10 * (x**2 + u**2)}
MISS = {"stop": 0, "metrics": final_value("miss")}


@pytest.mark.parametrize("method", ["differential_evolution", "Nelder-Mead", "Powell", "COBYQA"])
def test_the_optimal_regulator_is_found_among_gains_that_fail(method):
    best = tune(Regulator(), {"k": (0.1, 20)}, stop=10, method=method, **QUADRATIC)
    assert best.parameters["k"] == pytest.approx(1 + np.sqrt(2), rel=0.005)
    assert best.cost == pytest.approx(1 + np.sqrt(2), rel=0.001)
    assert best.starting_cost == pytest.approx(26 / 8, rel=0.001)
    assert best.converged
    assert not best.at_bounds


@pytest.mark.parametrize(("combine", "centre"), [(np.mean, 1.0), (np.max, 1.5)])
def test_scenarios_are_combined(combine, centre):
    scenarios = [{"wanted": [0, 2]}, {"wanted": [0, 2]}, {"wanted": [3, 2]}]
    best = tune(Offsets(), {"given": (-5, 5), "count": (0, 9)}, over=scenarios, combine=combine, **MISS)
    assert best.parameters["given"] == pytest.approx([centre, 2], abs=0.01)
    assert best.parameters["count"] == 3
    assert best.runs.count == 3


def test_a_best_value_on_a_bound_is_pointed_out():
    best = tune(Offsets(), {"given": (0, "90 deg")}, parameters={"count": 3}, **MISS)
    assert best.parameters["given"] == pytest.approx([1, np.pi / 2], abs=0.005)
    assert best.at_bounds == ["given"]


def test_the_search_keeps_to_its_budget():
    best = tune(Offsets(), {"given": (-5, 5)}, evaluations=50, **MISS)
    assert 50 <= best.evaluations < 100
    assert not best.converged


@pytest.mark.parametrize(
    ("bounds", "options", "message"),
    [
        ({"k": (0.1, 0.5)}, {"evaluations": 20}, "finite cost.*It ran away"),
        ({"k": (-1, 5)}, {}, "Each bound of k must be above 0"),
        ({"k": (5, 1)}, {}, r"\(low, high\)"),
        ({"k": (1, np.inf)}, {}, "must be finite"),
        ({"k": (2, 2)}, {}, "are equal"),
        ({"K": (1, 5)}, {}, "Did you mean 'k'"),
        (["k"], {}, "bounds takes a dict"),
        ({"k": (1, 5)}, {"cost": lambda error, u: error}, "named as the metrics are: 'x', 'u'"),
        ({}, {}, "nothing to choose"),
        ({"k": (1, 5)}, {"method": "powell"}, "Did you mean 'Powell'"),
        ({"k": (1, 5)}, {"metrics": [rms("x"), peak("u")], "cost": None}, "a cost that joins"),
        ({"k": (1, 5)}, {"cost": lambda x, u: 1.0}, "one number for each run"),
        ({"k": (1, 5)}, {"over": {"k": [1, 2]}}, "both tuned and in over="),
    ],
)
def test_bad_input_is_refused(bounds, options, message):
    with pytest.raises(BlocktackleError, match=message):
        tune(Regulator(), bounds, stop=10, **QUADRATIC | options)
