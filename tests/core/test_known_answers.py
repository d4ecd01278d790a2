"""Small models with closed-form answers, each aimed at a fault that simulators are known to have."""

import random

import numpy as np
import pytest
from pytest import approx
from small_models import Ball, Counter, Lag, Map, Ode, OfTime, chain

from blocks import (
    Block,
    Constant,
    Delay,
    FirstOrderFilter,
    Gain,
    Input,
    Integrator,
    Output,
    Pulse,
    SimulationError,
    Step,
    Sum,
    WhiteNoise,
    WiringError,
    ZeroOrderHold,
)
from diagrams import Diagram, Simulation, simulate

EVERY_SOLVER = [
    ({}, 1e-7),
    ({"solver": "dopri5"}, 1e-7),
    ({"solver": "esdirk4"}, 1e-7),
    ({"solver": "rk4", "step": 0.1}, 1e-6),
    ({"solver": "euler", "step": 0.1}, 2e-2),
]


def test_hierarchy_makes_no_false_loop():
    inner = Diagram("inner")
    u, double, store = inner.input("u"), inner.add("double", Gain(2)), inner.add("store", Integrator(1))
    inner.connect(u, double.u, store.u)
    inner.output("a", double.y)
    inner.output("b", store.y)
    outer = Diagram()
    placed, negate = outer.add("inner", inner), outer.add("negate", Gain(-1))
    outer.connect(placed.b, negate.u)
    outer.connect(negate.y, placed.u)
    result = simulate(outer, 1)
    assert result["inner.a"][0] == -2
    assert result["inner.b"][-1] == approx(1 / np.e, abs=1e-9)


def test_hierarchy_adds_no_delay():
    stage = Diagram("stage")
    gain = stage.add("gain", Gain(2))
    stage.connect(stage.input("u"), gain.u)
    stage.output("y", gain.y)
    diagram = Diagram()
    for i in random.Random(1).sample(range(5), 5):
        diagram.add(f"s{i}", stage)
    source = diagram.add("one", Constant(1)).y
    for i in (3, 0, 4, 1, 2):
        diagram.connect(source, diagram[f"s{i}"].u)
        source = diagram[f"s{i}"].y
    assert simulate(diagram, 0)["s2.y"].tolist() == [32]


@pytest.mark.parametrize(
    ("function", "root"),
    [(lambda y: 3 * (1 - y), 0.75), (np.cos, 0.7390851332), (lambda y: y + 2 - y**2, 2**0.5)],
)
def test_algebraic_loop_is_solved(function, root):
    assert simulate(chain(ring=True, f=Map(function), wire=Gain(1)), 1)["f.y"] == approx(root, abs=1e-10)


def test_loop_without_a_solution_is_refused_with_its_ports():
    with pytest.raises(SimulationError, match=r"f\.y -wire-> wire\.u -feedthrough-> wire\.y -wire-> f\.u"):
        simulate(chain(ring=True, f=Map(lambda y: 1 + y), wire=Gain(1)), 1)


@pytest.mark.parametrize("holds", [1, 2])
def test_hold_adds_no_hidden_delay(holds):
    held = {f"hold{i}": ZeroOrderHold(0.25) for i in range(holds)}
    result = simulate(chain(ring=True, plant=Integrator(1), gain=Gain(-2), **held), 1, interval=0.125)
    assert result["plant.y"][[1, -1]] == approx([0.75, 0.0625], abs=1e-12)


def test_time_is_counted():
    result = simulate(chain(counter=Counter(), hold=ZeroOrderHold(0.3)), 3600, interval=0.3)
    assert result["hold.y"].tolist() == list(range(0, 36001, 3))


def test_run_ends_exactly_at_the_stop():
    ramp = Ode(lambda t, x: 1)
    coarse = simulate(ramp, 1, solver="rk4", step=0.3, interval=0.3)
    assert coarse.time.tolist() == [0, 0.3, 0.6, 0.9, 1]
    assert coarse["x"] == approx(coarse.time, abs=1e-15)
    assert simulate(ramp, 1, solver="rk4", step=0.1, interval=0.1).statistics.steps == 10
    assert simulate(ramp, 0).time.tolist() == [0]


@pytest.mark.parametrize(("options", "tolerance"), EVERY_SOLVER)
@pytest.mark.parametrize(
    "pulse",
    [
        Pulse(5.003, 0.01, 100),
        OfTime(lambda t: np.where((t >= 5.003) & (t < 5.013), 100, 0)),
        OfTime(lambda t: 100 * (abs(t - 5.008) < 0.005)),
    ],
)
def test_narrow_pulse_is_not_missed(pulse, options, tolerance):
    result = simulate(chain(pulse=pulse, lag=FirstOrderFilter(1)), 6, **options)
    assert result["lag.y"][-1] == approx(100 * (np.exp(-0.987) - np.exp(-0.997)), abs=tolerance)


@pytest.mark.parametrize("options", [{}, {"solver": "rk4", "step": 0.1}])
def test_delay_in_feedback(options):
    diagram = chain(ring=True, x=Integrator(1), delay=Delay(1, initial=1), negate=Gain(-1))
    assert simulate(diagram, 4, interval=1, **options)["x.y"] == approx(
        [1, 0, -1 / 2, -1 / 6, 5 / 24], abs=1e-9
    )


@pytest.mark.parametrize("delay", [0.25, 0.03])
def test_delay_is_not_rounded_to_the_step(delay):
    result = simulate(chain(ramp=OfTime(), delay=Delay(delay)), 1, solver="rk4", step=0.1)
    assert result["delay.y"] == approx(np.maximum(result.time - delay, 0), abs=1e-12)


@pytest.mark.parametrize("options", [{}, {"solver": "rk4", "step": 0.25}, {"solver": "rk4", "step": 0.07}])
def test_ball_bounces_once_at_each_impact_and_zeno_is_named(options):
    with pytest.raises(SimulationError, match=r"Ball.*Zeno") as caught:
        simulate(Ball(), 4, interval=0.001, **options)
    result = caught.value.result
    assert caught.value.time == approx(3, abs=1e-6)
    assert result["h"].min() > -1e-12
    impacts = [result["last_bounce"][result["bounces"] == n][0] for n in (1, 2, 3, 4)]
    assert impacts == approx([1, 2, 2.5, 2.75], abs=1e-9)


@pytest.mark.parametrize("period", [0.1, 0.01])
def test_integrated_noise_has_the_variance_of_its_power(period):
    diagram = chain(noise=WhiteNoise(0.04, period), walk=Integrator())
    options = {"solver": "euler", "step": period, "interval": 10, "record": "walk.y"}
    ends = [simulate(diagram, 10, seed=seed, **options)["walk.y"][-1] for seed in range(2000)]
    assert np.var(ends) == approx(0.4, abs=0.05)


def test_noise_does_not_depend_on_the_solver():
    diagram = chain(noise=WhiteNoise(0.04, 0.1), walk=Integrator())
    first, *others = (simulate(diagram, 10, seed=3, **options)["noise.y"] for options, _ in EVERY_SOLVER)
    assert len(set(first)) == 101
    assert all(np.array_equal(first, other) for other in others)


def test_rerun_is_bit_identical():
    diagram = chain(step=Step(1, 1), lag=Lag())
    diagram.add("noise", WhiteNoise(1, 0.1))
    first, second = (simulate(diagram, 2) for _ in range(2))
    assert first["lag.y"][-1] == approx(1 - 1 / np.e, abs=1e-9)
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_stepping_by_hand_adds_no_lag():
    simulation = Simulation(Integrator(1), inputs={"u": 0}, max_step=0.1)
    for _ in range(10):
        simulation["u"] = -simulation["y"]
        simulation.step(0.1)
    assert (simulation.time, simulation["y"]) == (1, approx(0.9**10, abs=1e-14))


def test_default_solver_copes_with_stiffness():
    result = simulate(Ode(lambda t, x: -1e6 * (x - np.cos(t)) - np.sin(t), x=1), 100)
    assert result["x"] == approx(np.cos(result.time), abs=1e-7)
    assert result.statistics.steps + result.statistics.rejected < 100_000


def test_chatter_is_named_with_its_block():
    with pytest.raises(SimulationError, match=r"chatter.*'relay'") as caught:
        simulate(chain(ring=True, x=Integrator(1), relay=Map(lambda x: -np.sign(x))), 2)
    assert caught.value.time == approx(1, abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"solver": "rk4", "step": 0.001}])
def test_blow_up_names_the_state_and_keeps_the_results(options):
    with pytest.raises(SimulationError, match="'x'") as caught:
        simulate(Ode(lambda t, x: x**2, x=1), 2, **options)
    result = caught.value.result
    assert caught.value.time == approx(1, abs=0.005)
    assert np.isfinite(result["x"]).all()
    assert result["x"][:450] == approx(1 / (1 - result.time[:450]), rel=1e-6)


def test_feedthrough_is_not_guessed_from_a_zero():
    class Modulator(Ode):
        u = Input()

        def equations(self, s):
            s.y, s.der.x = s.x * s.u, 1

    result = simulate(chain(u=OfTime(np.sin), product=Modulator(None), z=Integrator()), 1)
    assert result["z.y"][-1] == approx(np.sin(1) - np.cos(1), abs=1e-9)


@pytest.mark.parametrize("vector", [[1, 2, 3], [7]])
def test_vectors_keep_their_shape(vector):
    assert simulate(chain(source=Constant(vector), gain=Gain(1)), 0)["gain.y"].tolist() == [vector]


def test_second_driver_is_refused():
    diagram = chain(a=Constant(1), gain=Gain(1))
    with pytest.raises(WiringError, match=r"'gain.u' is already driven by 'a.y', so 'b.y'"):
        diagram.connect(diagram.add("b", Constant(2)).y, diagram["gain"].u)


def test_unwired_input_is_refused():
    diagram = Diagram()
    diagram.connect(diagram.add("a", Constant(1)).y, diagram.add("sum", Sum("++")).u1)
    with pytest.raises(WiringError, match=r"'sum.u2'"):
        simulate(diagram, 1)


@pytest.mark.parametrize(("given", "wanted"), [("m", "N"), ("Hz", "rad/s"), ("rad", "1")])
def test_unlike_units_are_refused(given, wanted):
    class Source(Block):
        y = Output(unit=given)

    class Sink(Block):
        u = Input(unit=wanted)

    with pytest.raises(WiringError, match=f"'a.y' is in '{given}', but 'b.u' is in '{wanted}'"):
        simulate(chain(a=Source(), b=Sink()), 1)
