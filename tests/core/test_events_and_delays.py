"""State events and transport delays."""

import math

import numpy as np
import pytest
from pytest import approx
from small_models import Ode, OfTime, chain

from blocks import (
    Block,
    Delay,
    Gain,
    Input,
    Integrator,
    Output,
    Parameter,
    Pulse,
    SimulationError,
    State,
    ZeroOrderHold,
)
from diagrams import simulate

SOLVERS = [{}, {"solver": "esdirk4"}, {"solver": "rk4", "step": 0.013}]


class Crossings(Block):
    """Counts the rises of u through `level`, and the time spent above it."""

    level = Parameter(0.5)
    most = Parameter(np.inf)
    u = Input()
    count = State(0, kind="integer")
    last = State(0.0)
    above = State(0.0)

    def equations(self, s):
        s.der.last, s.der.above = 0, np.where(s.located(s.u > s.level), 1, 0)
        s.when(s.u > s.level, count=s.count + 1, last=s.t)
        s.finish(s.count >= s.most)


WATCHED = chain(sine=OfTime(np.sin), watch=Crossings())


@pytest.mark.parametrize("options", SOLVERS)
@pytest.mark.parametrize("level", [0.5, 1 - 1e-8])
def test_crossings_are_located_even_when_they_graze(level, options):
    result = simulate(WATCHED, 30, parameters={"watch.level": level}, **options)
    assert result["watch.count"][-1] == 5
    assert result["watch.last"][-1] == approx(8 * np.pi + np.arcsin(level), abs=1e-10)
    assert result["watch.above"][-1] == approx(10 * np.arccos(level), abs=1e-10)


def test_near_miss_is_no_event():
    assert simulate(WATCHED, 30, parameters={"watch.level": 1 + 1e-9})["watch.count"][-1] == 0


def test_condition_that_holds_at_the_start_fires_once():
    result = simulate(WATCHED, 30, parameters={"watch.level": -2})
    assert set(result["watch.count"]) == {1}


@pytest.mark.parametrize("options", SOLVERS)
def test_finish_ends_the_results_at_its_moment(options):
    result = simulate(WATCHED, 30, interval=2, parameters={"watch.most": 2}, **options)
    assert result.time == approx([0, 2, 4, 6, 2 * np.pi + np.pi / 6], abs=1e-12)
    assert result["watch.count"].tolist() == [0, 1, 1, 1, 2]


def test_jump_of_a_sampled_signal_sets_off_an_event_at_that_tick():
    result = simulate(chain(sine=OfTime(np.sin), hold=ZeroOrderHold(0.25), watch=Crossings()), 4)
    assert (result["watch.last"][-1], result["watch.above"][-1]) == (0.75, approx(2, abs=1e-12))


@pytest.mark.parametrize("options", SOLVERS)
def test_simultaneous_events_read_the_same_past_and_may_set_off_others(options):
    class Swap(Block):
        clocks = State([0, 0, 0.25])
        a = State(1, kind="integer")
        b = State(2, kind="integer")
        swaps = State(0, kind="integer")

        def equations(self, s):
            s.der.clocks = 1
            s.when(s.clocks > 1, clocks=0)
            s.when(s.clocks[0] > 1, a=s.b)
            s.when(s.clocks[1] > 1, b=s.a)
            s.when(s.a > s.b, swaps=s.swaps + 1)

    result = simulate(Swap(), 3.2, interval=0.8, **options)
    assert np.column_stack([result[name] for name in ("a", "b", "swaps")]).tolist() == [
        [1, 2, 0], [1, 2, 0], [2, 1, 1], [1, 2, 1], [2, 1, 2],
    ]  # fmt: skip
    assert result["clocks"][-1] == approx([0.2, 0.2, 0.45], abs=1e-12)


def test_located_chatter_is_named():
    class Sliding(Block):
        y = Output()
        x = State(1.0)

        def equations(self, s):
            s.y, s.der.x = s.x, np.where(s.located(s.x > 0), -1, 1)

    with pytest.raises(SimulationError, match=r"At t = 1 s.*Sliding.*chatter"):
        simulate(Sliding(), 2)


@pytest.mark.parametrize("options", SOLVERS)
def test_narrow_pulse_survives_a_chain_of_delays(options):
    diagram = chain(
        pulse=Pulse(0.5, 0.001, 1000), a=Delay(0.25), b=Delay(0.003), c=Delay(1), area=Integrator()
    )
    result = simulate(diagram, 2, interval=0.0005, **options)
    assert result.time[result["c.y"] > 1] == approx([1.753, 1.7535])
    assert result["area.y"] == approx(np.clip(1000 * (result.time - 1.753), 0, 1), abs=1e-9)


FEEDBACK = chain(ring=True, x=Integrator(1), delay=Delay(1, initial=1), negate=Gain(-1))


@pytest.mark.parametrize("options", [{}, {"solver": "rk4", "step": 0.1}])
@pytest.mark.parametrize("delay", [0.3, 0.02])
def test_delay_in_feedback_even_when_shorter_than_the_step(delay, options):
    terms = range(int(2 / delay) + 2)
    expected = sum((-max(2 - (k - 1) * delay, 0)) ** k / math.factorial(k) for k in terms)
    result = simulate(FEEDBACK, 2, parameters={"delay.time": delay}, **options)
    assert result["x.y"][-1] == approx(expected, abs=1e-6)


@pytest.mark.parametrize("delay", [0.7, 150])
def test_long_history_of_a_vector_after_a_later_start(delay):
    circle = Ode(lambda t, x: [-5 * x[1], 5 * x[0]], x=[1, 0])
    result = simulate(chain(circle=circle, delay=Delay(delay, initial=9)), 310, start=10, interval=1.1)
    angle = 5 * (result.time - 10 - delay)[:, None]
    assert result["delay.y"] == approx(
        np.where(angle < 0, 9, np.hstack([np.cos(angle), np.sin(angle)])), abs=1e-5
    )


def test_delay_of_whole_periods_lines_up_with_the_ticks():
    diagram = chain(time=OfTime(), first=ZeroOrderHold(0.1), delay=Delay(0.3), second=ZeroOrderHold(0.1))
    result = simulate(diagram, 100, interval=0.1)
    assert result["second.y"] == approx(np.maximum(result.time - 0.3, 0), abs=1e-12)


@pytest.mark.parametrize("options", SOLVERS)
def test_rounding_round_a_crossing_is_no_chatter(options):
    ragged = OfTime(lambda t: (np.sin(t) + 1000) - (0.9 * np.sin(t + 0.01) + 1000))
    result = simulate(chain(signal=ragged, watch=Crossings(0.03)), 40 * np.pi, **options)
    assert result["watch.count"][-1] == 20


@pytest.mark.parametrize("options", SOLVERS)
def test_crossings_of_a_loops_solution_count_once(options):
    class Implicit(Block):
        u = Input(shape=18)
        y = Output(shape=18)
        count = State(0, kind="integer", shape=18)
        level = Parameter(0.2)

        def equations(self, s):
            s.when(s.located(s.u > s.level), count=s.count + 1)
            s.y = np.linspace(1, 2, 18) * np.sin(s.t) - 1.3 * np.tanh(s.u)

    diagram = chain(ring=True, loop=Implicit())
    for level in np.linspace(0.01, 0.4, 10):
        result = simulate(diagram, 7.9, parameters={"loop.level": level}, **options)
        assert (result["loop.count"][-1] == 2).all()


def test_a_delay_follows_a_signal_that_is_much_faster_than_the_steps():
    result = simulate(chain(sine=OfTime(lambda t: np.sin(50 * t)), delay=Delay(3)), 1000, interval=0.7)
    assert result["delay.y"] == approx(np.sin(50 * np.maximum(result.time - 3, 0)), abs=1e-7)
