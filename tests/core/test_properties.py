"""Properties of seeded random diagrams."""

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import expm
from small_models import Ball, Map, Ode, chain

from blocks import Delay, FirstOrderFilter, Gain, Integrator, ParameterError, Sum, WhiteNoise, ZeroOrderHold
from diagrams import Diagram, Simulation, simulate

STATES, SUMS = 4, 5


def random_linear(seed):
    """Blocks, wires by target, and the matrix that they make. Sums read states and each other, loops included."""
    rng = np.random.default_rng(seed)
    blocks = {f"x{i}": Integrator(rng.normal()) for i in range(STATES)}
    signals = [*blocks, *(f"sum{i}" for i in range(SUMS))]
    wires, weights = {}, np.zeros((SUMS, len(signals)))
    for i in range(SUMS):
        blocks[f"sum{i}"] = Sum("+-+")
        for j, source in enumerate(rng.choice(len(signals), 3)):
            gain = rng.uniform(-0.3, 0.3) * (1 if source >= STATES else 5)
            blocks[f"gain{i}{j}"] = Gain(gain)
            wires[f"gain{i}{j}", "u"], wires[f"sum{i}", f"u{j + 1}"] = signals[source], f"gain{i}{j}"
            weights[i, source] += gain * (-1) ** j
    wires |= {(f"x{i}", "u"): f"sum{i}" for i in range(STATES)}
    return blocks, wires, np.linalg.solve(np.eye(SUMS) - weights[:, STATES:], weights[:, :STATES])[:STATES]


def flat(blocks, wires, rng):
    diagram = Diagram()
    for name in rng.permutation(list(blocks)).tolist():
        diagram.add(name, blocks[name])
    for target, port in rng.permutation(list(wires)).tolist():
        diagram.connect(diagram[wires[target, port]].y, diagram[target][port])
    return diagram


def nested(blocks, wires, names, rng):
    """The named blocks, halved at random into subsystems. Every wire passes through the top."""
    diagram, half = Diagram(), len(names) // 2
    names = rng.permutation(names).tolist()
    groups = {"a": names[:half], "b": names[half:]} if half else {"only": names}
    for group, members in groups.items():
        placed = diagram.add(group, nested(blocks, wires, members, rng) if half else blocks[names[0]])
        for name in members:
            diagram.output(name, placed[name if half else "y"])
        for target, port in wires:
            if target in members:
                diagram.connect(
                    diagram.input(f"{target} {port}"), placed[f"{target} {port}" if half else port]
                )
    return diagram


def states(result, pattern):
    return np.column_stack([result[pattern.format(i)] for i in range(STATES)])


@pytest.mark.parametrize("seed", range(4))
def test_linear_diagram_matches_the_matrix_exponential_however_it_is_built(seed):
    blocks, wires, matrix = random_linear(seed)
    rng = np.random.default_rng(seed)
    first, shuffled = (simulate(flat(blocks, wires, rng), 2, interval=0.25) for _ in range(2))
    x = states(first, "x{}.y")
    assert x == approx(np.array([expm(matrix * t) @ x[0] for t in first.time]), rel=1e-8, abs=1e-9)
    assert all(np.array_equal(first[name], shuffled[name]) for name in first)

    top = Diagram()
    placed = top.add("all", nested(blocks, wires, list(blocks), rng))
    for (target, port), source in wires.items():
        top.connect(placed[source], placed[f"{target} {port}"])
    assert states(simulate(top, 2, interval=0.25), "all.x{}") == approx(x, rel=1e-12, abs=1e-13)


@pytest.fixture(scope="module")
def hybrid():
    diagram = chain(
        noise=WhiteNoise(1, 0.07), lag=FirstOrderFilter(0.3), delay=Delay(0.4), hold=ZeroOrderHold(0.11)
    )
    total, cube = diagram.add("sum", Sum("+-")), diagram.add("cube", Map(lambda u: u**3))
    diagram.connect(diagram["delay"].y, total.u1)
    diagram.connect(total.y, cube.u, diagram.add("area", Integrator()).u)
    diagram.connect(cube.y, total.u2)
    diagram.add("ball", Ball(0.9))
    diagram.add("stiff", Ode(lambda t, x: -50 * (x - np.cos(t))))
    return diagram


@pytest.mark.parametrize("options", [{}, {"solver": "esdirk4"}, {"solver": "rk4", "step": 0.01}])
@pytest.mark.parametrize("seed", range(3))
def test_saving_and_restoring_changes_nothing(hybrid, options, seed):
    paths = ["noise.y", "delay.y", "hold.y", "area.y", "ball.h", "ball.bounces", "stiff.x"]
    pause, *later = np.sort(np.random.default_rng(seed).uniform(0, 6, 4))

    def rest_of(simulation):
        rows = []
        for time in later:
            simulation.advance(time)
            rows.append([simulation[path] for path in paths])
        return rows

    undisturbed, saver, other = (Simulation(hybrid, seed=seed, **options) for _ in range(3))
    undisturbed.advance(pause)
    saver.advance(pause)
    saved = saver.save()
    expected = rest_of(undisturbed)
    assert rest_of(saver) == expected
    for simulation in (saver, other):
        simulation.restore(saved)
        assert rest_of(simulation) == expected

    whole = simulate(hybrid, later[-1], seed=seed, **options)
    assert expected[-1] == approx([whole[path][-1] for path in paths], abs=1e-5)


def test_saved_moment_of_another_model_is_refused(hybrid):
    with pytest.raises(ParameterError, match="same diagram and options"):
        Simulation(hybrid).restore(Simulation(Ball()).save())
