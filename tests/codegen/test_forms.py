"""Each form of generated code gives NumPy's answers on random expressions."""

import numpy as np
import pytest
from small_models import chain

from blocks import Block, Output, Parameter, Quantiser, Sine, State
from diagrams import Simulation, simulate, sweep
from diagrams.codegen import functions
from diagrams.simulation.kernel import kernel_of

RULES = [
    lambda a, b, k: a + k * b,
    lambda a, b, k: a * b - k,
    lambda a, b, k: a / k,
    lambda a, b, k: np.exp(-a * a * k),
    lambda a, b, k: np.sin(a) + np.cos(b),
    lambda a, b, k: np.tanh(a - b),
    lambda a, b, k: np.arctan2(a, 2 + b * b),
    lambda a, b, k: np.hypot(a, k),
    lambda a, b, k: np.clip(a, -k, k),
    lambda a, b, k: np.where(a > b + 1e-3, a, b + 1e-3),
    lambda a, b, k: np.log1p(abs(a)),
    lambda a, b, k: np.interp(a, [-1, 0, 2], [1, 0, 1]),
    lambda a, b, k: np.roll(a, 1) - np.mean(b),
    lambda a, b, k: a[::-1] * b[0],
]


class Tangle(Block):
    """Random layers of vector operations on the state, the time and a parameter."""

    k = Parameter(0.7, above=0)
    y = Output(like="x")
    x = State()

    def __init__(self, seed, width, depth):
        rng = np.random.default_rng(seed)
        self.layers = [(RULES[rng.integers(len(RULES))], rng.integers(i + 2)) for i in range(depth)]
        super().__init__(x=rng.uniform(-1, 1, width))

    def equations(self, s):
        values = [s.x, np.sin(s.t * np.linspace(1, 2, len(s.x)) * s.k)]
        for rule, other in self.layers:
            values.append(rule(values[-1], values[other], s.k))
        s.y = values[-1] + values[len(values) // 2]
        s.der.x = np.tanh(s.y) - s.x


def rk4_in_numpy(block, k, h=0.05, steps=8):
    def rate(t, x):
        return block.evaluate(t=t, x=x, k=k).der.x

    x = block.x
    for t in h * np.arange(steps):
        k1 = rate(t, x)
        k2 = rate(t + h / 2, x + h / 2 * k1)
        k3 = rate(t + h / 2, x + h / 2 * k2)
        x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + rate(t + h, x + h * k3))
    return block.evaluate(t=h * steps, x=x, k=k).y


OPTIONS = {"stop": 0.4, "solver": "rk4", "step": 0.05, "interval": 0.4}


@pytest.mark.parametrize(
    ("seed", "width", "depth", "looped"),
    [
        (0, 1, 25, False),
        (1, 5, 14, False),
        (2, 9, 10, False),
        (3, 1, 900, True),
        (4, 7, 250, True),
        (5, 150, 40, True),
    ],
)
def test_a_run_matches_numpy(seed, width, depth, looped):
    block = Tangle(seed, width, depth)
    assert ("looped.h" in kernel_of(block).source.text) == looped
    assert simulate(block, **OPTIONS)["y"][-1] == pytest.approx(
        rk4_in_numpy(block, 0.7), rel=1e-10, abs=1e-12
    )


def test_lanes_match_numpy_whatever_their_neighbours():
    block, gains = Tangle(1, 5, 14), np.linspace(0.5, 1.5, 7)
    assert kernel_of(block).source.allows_lanes
    runs = sweep(block, {"k": gains}, **OPTIONS)["y"]
    assert runs[:, -1] == pytest.approx(
        np.array([rk4_in_numpy(block, k) for k in gains]), rel=1e-10, abs=1e-12
    )
    assert np.array_equal(sweep(block, {"k": gains[4:5]}, **OPTIONS)["y"][0], runs[4])


def test_strides_do_not_depend_on_the_recording_or_on_pauses():
    block, options = Tangle(1, 5, 14), {"solver": "rk4", "step": 0.01}
    ends = [simulate(block, 2, interval=interval, **options)["x"][-1] for interval in (2, 0.01, 0.037)]
    stepped = Simulation(block, **options)
    for n in (3, 50, 200):
        stepped.advance(n * 0.01)
    assert all(np.array_equal(end, stepped["x"]) for end in ends)


def test_division_before_a_floor_stays_exact():
    class Floor(Block):
        size = Parameter(49.0)
        top = State(49.0)
        x = State()

        def equations(self, s):
            s.der.top, s.der.x = 0, np.floor(s.top / s.size)

    assert simulate(Floor(), 1, solver="euler", step=1)["x"][-1] == 1


def test_a_root_at_the_edge_of_its_domain_stays_zero():
    class Rim(Block):
        radius = Parameter(1.0)
        x = State("radius")
        total = State()

        def equations(self, s):
            s.der.x, s.der.total = 0, np.sqrt(s.radius**2 - s.x**2) + np.sqrt(1 - s.x / s.radius)

    block = Rim()
    for radius in np.linspace(0.1, 5, 16):
        assert simulate(block, parameters={"radius": radius}, **OPTIONS)["total"][-1] == 0


def test_a_loop_of_look_ups_ignores_what_lies_past_its_end(monkeypatch):
    class Picks(Block):
        x = State([*np.arange(17) / 4, 1e15, 1e15, 1e15])
        y = Output(shape=17)

        def equations(self, s):
            index = np.floor(s.x[:17])
            s.y = np.take([0.0, 1, 4, 9, 16], index) * np.take([5.0, 4, 3, 2, 1], index[::-1])
            s.der.x = 0

    monkeypatch.setattr(functions, "MOST_STRAIGHT", 0)
    index = np.arange(17) // 4
    assert np.array_equal(simulate(Picks(), 0)["y"][0], index**2 * (5 - index[::-1]))


def test_a_looped_event_and_its_straight_reset_agree_to_the_last_bit(monkeypatch):
    monkeypatch.setattr(functions, "MOST_STRAIGHT", 600)  # between the sizes of the two
    diagram = chain(sine=Sine(np.linspace(0.3, 2, 18), 3.3, 0.7), steps=Quantiser(0.25))
    result = simulate(diagram, 10)
    assert np.array_equal(result["steps.level"], np.round(result["sine.y"] / 0.25))
