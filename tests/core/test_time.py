"""Jumps in time, sample rates, offsets and runs that start away from zero."""

import numpy as np
import pytest
from pytest import approx
from small_models import Counter, Ode, OfTime, chain

from blocks import Block, Integrator, Output, Parameter, Step, UnitDelay, ZeroOrderHold
from diagrams import Diagram, Simulation, simulate

SOLVERS = [{}, {"solver": "rk4", "step": 0.37}]


class Periodic(Block):
    T = Parameter(2.0)
    y = Output(shape=9)

    def equations(self, s):
        t = s.t
        s.y = [
            t % s.T < 0.001,
            np.mod(t - 0.5, s.T) / s.T >= 0.9995,
            np.fmod(t, s.T),
            t // s.T,
            np.floor(-t / s.T),
            np.ceil(t / s.T),
            np.trunc(t / s.T),
            np.round(t / s.T),
            np.interp(t, [0, 3, 3.001, 3.002], [0, 0, 1, 0]) > 0.5,
        ]


@pytest.mark.parametrize("options", SOLVERS)
def test_periodic_jumps_are_scheduled(options):
    result = simulate(chain(f=Periodic(), area=Integrator()), 6, start=-2, interval=1, **options)
    assert result["area.y"][-1] == approx([0.004, 0.004, 4, 4, -12, 12, 6, 8, 0.001], abs=1e-11)
    assert result["f.y"][:, 3].tolist() == [-1, -1, 0, 0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize("options", SOLVERS)
def test_narrow_windows_in_curves_of_time_are_found(options):
    windows = Ode(lambda t, x: [(t - 50.03) ** 2 < 1e-6, np.sin(t) > 0.999999], x=[0, 0])
    assert simulate(windows, 100, **options)["x"][-1] == approx([0.002, 32 * np.arccos(0.999999)], abs=1e-10)


def test_model_at_rest_does_not_stride_over_a_smooth_bump():
    bump = Ode(lambda t, x: np.exp(-(((t - 50.03) / 0.05) ** 2)))
    simulation = Simulation(bump)
    simulation.advance(100)
    assert [simulation["x"], simulate(bump, 100)["x"][-1]] == approx([0.05 * np.pi**0.5] * 2, abs=1e-8)


def test_floor_of_time_is_counted():
    result = simulate(OfTime(lambda t: np.floor(t / 0.1)), 100, interval=0.1)
    assert result["y"].tolist() == list(range(1001))


def test_rounding_time_finely_schedules_nothing():
    assert simulate(OfTime(lambda t: np.round(t, 9)), 1).statistics.steps < 2000


@pytest.fixture(scope="module")
def rates():
    return chain(
        time=OfTime(),
        fast=ZeroOrderHold(0.2, 0.05),
        slow=ZeroOrderHold(0.5, 0.25),
        late=UnitDelay(0.5, -1, 0.25),
        area=Integrator(),
    )


@pytest.mark.parametrize("options", SOLVERS)
def test_several_rates_with_offsets(rates, options):
    result = simulate(rates, 2, interval=0.25, **options)
    assert result["fast.y"] == approx([0, 0.25, 0.45, 0.65, 0.85, 1.25, 1.45, 1.65, 1.85])
    assert result["slow.y"] == approx([0, 0.25, 0.25, 0.65, 0.65, 1.25, 1.25, 1.65, 1.65])
    assert result["late.y"] == approx([-1, -1, -1, 0.25, 0.25, 0.65, 0.65, 1.25, 1.25])
    assert result["area.y"][-1] == approx(-0.75 + 0.5 * (0.25 + 0.65) + 0.25 * 1.25, abs=1e-13)


def test_ticks_keep_their_times_when_the_run_starts_later(rates):
    result = simulate(rates, 1e6 + 0.5, start=1e6 + 0.1, interval=0.1)
    assert result["fast.y"] - 1e6 == approx([0.1, 0.1, 0.25, 0.25, 0.45], abs=1e-9)


def test_ticks_reach_back_before_time_zero(rates):
    result = simulate(rates, 0.25, start=-1, interval=0.25)
    assert result["fast.y"] == approx([-1, -0.75, -0.55, -0.35, -0.15, 0.25])


def test_jump_before_the_start_has_happened_and_counters_begin_at_the_start():
    diagram = chain(step=Step(1, 2), area=Integrator(5))
    diagram.add("counter", Counter())
    result = simulate(diagram, 4, start=3, interval=0.5)
    assert result["area.y"] == approx([5, 6, 7])
    assert result["counter.y"].tolist() == [0, 5, 10]


def test_random_numbers_follow_the_seed_and_the_path_and_last_for_the_run():
    class Phases(Block):
        y = Output(shape=500)

        def equations(self, s):
            s.y = s.random(500)

    diagram = Diagram()
    for name in "ab":
        diagram.add(name, Phases())
    first, again, other = (simulate(diagram, 1, interval=1, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first["a.y"][0], again["a.y"][-1])
    draws = np.array([first["a.y"][0], first["b.y"][0], other["a.y"][0]])
    assert np.cov(draws) == approx(np.eye(3), abs=0.2)
