import control
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

import blocks as b
from diagrams import Diagram, simulate
from diagrams.simulation.kernel import kernel_of


def test_continuous_blocks_have_scipys_step_responses(fed):
    cases = {
        "lead": (b.TransferFunction([0, 4, 2], [2, 6]), [4, 2], [2, 6]),
        "third": (b.TransferFunction([1, 3], [1, 2, 3, 1]), [1, 3], [1, 2, 3, 1]),
        "fast": (b.TransferFunction(1e8, np.poly([-100] * 4)), 1e8, np.poly([-100] * 4)),
        "second": (b.SecondOrderFilter(3, 0.2), [9], [1, 1.2, 9]),
        "notch": (b.NotchFilter(3, 0.4, 0.1), [1, 0.24, 9], [1, 2.4, 9]),
        "pid": (b.PID(2, 3, 0.5, Tf=0.1), [0.7, 2.3, 3], [0.1, 1, 0]),
        "space": (b.StateSpace([[0, 1], [-2, -3]], [0, 1], [1, 0], 0.5), [0.5, 1.5, 2], [1, 3, 2]),
        "scalar": (b.StateSpace(-2, 1, 3), [3], [1, 2]),
        "zpk": (b.from_system(signal.lti([-1], [-2 + 1j, -2 - 1j], 3)), [3, 3], [1, 4, 5]),
        "control": (b.from_system(control.tf([1], [2, 1])), [1], [2, 1]),
    }
    r = simulate(
        fed(b.Constant(1), static=b.TransferFunction(3, 2), **{k: v[0] for k, v in cases.items()}), 5
    )
    for name, (_, *fraction) in cases.items():
        assert_allclose(r[f"{name}.y"], signal.step(fraction, T=r.time)[1], atol=2e-7, err_msg=name)
    assert_allclose(r["second.rate"], signal.step(([9, 0], [1, 1.2, 9]), T=r.time)[1], atol=2e-7)
    assert_allclose(r["static.y"], 1.5)


def test_filters_can_start_at_their_input_and_pass_its_unit(fed):
    filters = {
        kind.__name__: kind(initial="input")
        for kind in (b.FirstOrderFilter, b.SecondOrderFilter, b.NotchFilter)
    }
    r = simulate(fed(b.Constant(["1 m", "2 m"]), **filters), 1, interval=0.5)
    for name in filters:
        assert r[f"{name}.y"].tolist() == [[1, 2]] * 3
        assert r.units[f"{name}.y"] == "m"


def test_discrete_blocks_match_dlsim(fed):
    fraction = [0.5, 0.1], [2, -1, 0.4]
    space = signal.dlti(*fraction, dt=0.1).to_ss()
    d = fed(
        b.Sine(1, 4, 1),
        own=b.DiscreteTransferFunction(*fraction, 0.1),
        scipy=b.from_system(signal.dlti(*fraction), period=0.1),
        space=b.from_system(space),
        control=b.from_system(control.tf(*fraction, 0.1)),
        direct=b.DiscreteTransferFunction([1, 2], [1, -0.5], 0.1),
    )
    r = simulate(d, 3, interval=0.1)
    for name in ("own", "scipy", "space", "control"):
        assert_allclose(r[f"{name}.y"], signal.dlsim(space, r["source.y"])[1][:, 0], atol=1e-14)
    assert_allclose(r["direct.y"], signal.lfilter([1, 2], [1, -0.5], r["source.y"]), atol=1e-14)


def test_systems_with_several_inputs_and_outputs(fed):
    random = np.random.default_rng(0)
    a = random.normal(size=(21, 21)) - 6 * np.eye(21)
    large = control.ss(
        a, random.normal(size=(21, 2)), random.normal(size=(3, 21)), random.normal(size=(3, 2))
    )
    matrix = control.tf([[[1], [2, 1]], [[0], [3]]], [[[1, 1], [1, 3]], [[1], [1, 3, 2]]])
    r = simulate(fed(b.Constant([1, -2]), large=b.from_system(large), matrix=b.from_system(matrix)), 2)
    expected = control.forced_response(large, r.time, np.outer([1, -2], np.ones_like(r.time))).outputs
    assert_allclose(r["large.y"], expected.T, atol=1e-7)
    decay = np.exp(-r.time)
    first, second = 1 - decay - 2 * (1 + 5 * decay**3) / 3, -3 * (1 - decay) ** 2
    assert_allclose(r["matrix.y"], np.column_stack([first, second]), atol=1e-7)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_shared_pole_is_realised_once(scale):
    below = np.poly([scale, -2 * scale])
    for system in (control.tf([[[1], [1e-6, 5]]], [[below, below]]), signal.lti([[0, 1], [1e-6, 5]], below)):
        block = b.from_system(system)
        assert_allclose(np.sort(np.linalg.eigvals(block.A)), [-2 * scale, scale])
        response = block.C @ np.linalg.solve(1j * scale * np.eye(2) - block.A, block.B)
        assert_allclose(response.ravel(), np.array([1, 5 + 1e-6j * scale]) / np.polyval(below, 1j * scale))


def test_strictly_proper_systems_make_no_loop_and_stay_tunable():
    d = Diagram()
    space = d.add("space", b.StateSpace([[-1]], [[1]], [[-1]], [[0]], initial=1))
    fraction = d.add("fraction", b.TransferFunction([0, -1], [1, d.parameter("pole", 1.0)], x=1))
    for placed in (space, fraction):
        d.connect(placed.y, placed.u)
    assert kernel_of(d).system.loops == []
    r = simulate(d, 1, parameters={"space.A": [[-2]], "pole": 3})
    assert_allclose([r["space.y"][-1], r["fraction.y"][-1]], [-np.exp(-3), np.exp(-4)], rtol=1e-7)
    with pytest.raises(b.SimulationError, match="entry of D that was zero"):
        simulate(d, 1, parameters={"space.D": [[0.5]]})


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b.TransferFunction([1, 0, 0], [1, 1]), "improper"),
        (lambda: b.TransferFunction([1], [0, 0]), "must not be zero"),
        (lambda: b.TransferFunction([[1], [2]], [1, 1]), "from_system"),
        (lambda: b.StateSpace(np.eye(2), [[1, 0]], [[1, 0]]), r"B must have the shape \(2, 1\)"),
        (lambda: b.StateSpace(np.eye(2), np.eye(2), np.eye(2), 1), r"D must have the shape \(2, 2\)"),
        (lambda: b.from_system(signal.dlti([1], [1, 1])), "no sample time"),
        (lambda: b.from_system(signal.lti([1], [1, 1]), 0.1), r"sampled\(block"),
        (lambda: b.from_system(([1], [1, 1])), "not tuple"),
    ],
)
def test_bad_systems_are_explained(make, words):
    with pytest.raises(b.ParameterError, match=words):
        make()
