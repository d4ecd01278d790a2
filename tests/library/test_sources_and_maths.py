import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from scipy.interpolate import RegularGridInterpolator

import blocks as b
from diagrams import Diagram, simulate
from diagrams.simulation.kernel import kernel_of


def test_sources_match_their_formulas():
    d = Diagram()
    sources = {
        "ramp": b.Ramp(2.0, start=1.25),
        "sine": b.Sine("10 deg", "30 rpm", "90 deg", bias="5 deg"),
        "chirp": b.Chirp(2.0, 1.0, 9.0, duration=3.0),
        "clock": b.Clock(),
    }
    for name, block in sources.items():
        d.add(name, block)
    d.connect(d["ramp"].y, d.add("area", b.Integrator()).u)
    r = simulate(d, 4, solver="rk4", step=0.1, interval=0.1)
    t, sweeping = r.time, r.time <= 3
    assert_allclose(r["area.y"], np.maximum(t - 1.25, 0) ** 2, atol=1e-13)  # a step ended on the corner
    assert_allclose(r["sine.y"], np.radians(5 + 10 * np.cos(np.pi * t)), atol=1e-14)
    reference = signal.chirp(t[sweeping], 1 / (2 * np.pi), 3.0, 9 / (2 * np.pi), phi=-90)
    assert_allclose(r["chirp.y"][sweeping], 2 * reference, atol=1e-13)
    assert_allclose(r["chirp.y"][~sweeping], 2 * np.sin(15 + 9 * (t[~sweeping] - 3)), atol=1e-13)
    assert_allclose(r["clock.y"], t, rtol=1e-15)
    assert (r.units["sine.y"], r.units["clock.y"]) == ("rad", "s")


@pytest.mark.parametrize("options", [{}, {"solver": "rk4", "step": 7}, {"start": 500.05}])
def test_no_pulse_of_a_train_is_lost(fed, options):
    d = fed(b.Pulse(0.6, 1e-4, 1e4, period=0.1), area=b.Integrator(), held=b.ZeroOrderHold(0.3))
    r = simulate(d, 999.95, interval=0.3, **options)
    assert r["area.y"][-1] == pytest.approx(4999 if "start" in options else 9994, rel=1e-8)
    assert (r["held.y"][2:] == 1e4).all()  # each of its ticks falls on a rising edge
    assert not r["held.y"][0]
    assert kernel_of(d).system.events == []


def test_vectors_are_stacked_multiplied_and_selected():
    d = Diagram()
    pair, time = d.add("pair", b.Constant(["2 m", "3 m"])), d.add("time", b.Function(lambda t: t + 1))
    stack, product = d.add("stack", b.Stack([2, 1])), d.add("product", b.Product("**/"))
    d.connect(pair.y, stack.u1, d.add("last", b.Select(-1)).u)
    d.connect(time.y, stack.u2, product.u3)
    d.connect(stack.y, product.u1, product.u2)
    d.connect(product.y, d.add("ends", b.Select([2, 0])).u)
    r = simulate(d, 1, interval=1)
    assert_allclose(r["ends.y"], [[1, 4], [2, 2]])
    assert r["last.y"].tolist() == [3, 3]
    assert (r.units["last.y"], r.units["stack.y"]) == ("m", None)


def test_functions_take_inputs_time_and_parameters(fed):
    d = fed(
        b.Ramp(),
        hypot=b.Function(np.hypot),
        spring=b.Function(lambda u, t, k, power=3: k * u**power + t, k=2),
        rotated=b.Function(lambda a: np.array([[0, -1], [1, 0]]) @ np.array([a, 1]), shape=2, unit="m"),
        across=b.Function(lambda x, *, y: x > 2 * y - 1, kind="boolean", output="is_near"),
        wrapped=b.Function(b.wrap_angle),
    )
    r = simulate(d, 4, interval=2, parameters={"spring.k": 5})
    t = r.time
    assert_allclose(r["hypot.y"], np.sqrt(2) * t)
    assert_allclose(r["spring.y"], 5 * t**3 + t)
    assert r["rotated.y"].tolist() == [[-1, 0], [-1, 2], [-1, 4]]
    assert r["across.is_near"].tolist() == [True, False, False]
    assert_allclose(r["wrapped.y"], [0, 2, 4 - 2 * np.pi])


def test_lookups_match_scipy_and_hold_their_edges():
    rows, columns = np.array([-1.0, 0.2, 1.0]), np.array([0.0, 1.0])
    values = np.array([[1.0, 4.0], [-2.0, 0.5], [3.0, 7.0]])
    d = Diagram()
    grid = d.add("grid", b.Lookup2D(rows, columns, values))
    line = d.add("line", b.Lookup1D(rows, ["1 kN", "-2 kN", "3 kN"]))
    d.connect(d.add("a", b.Sine(1.5, 3.0)).y, grid.u1, line.u)
    d.connect(d.add("b", b.Sine(1.0, 1.1, bias=0.5)).y, grid.u2)
    r = simulate(d, 10)
    inside = np.column_stack([r["a.y"].clip(-1, 1), r["b.y"].clip(0, 1)])
    assert_allclose(r["grid.y"], RegularGridInterpolator((rows, columns), values)(inside), atol=1e-13)
    assert_allclose(r["line.y"], np.interp(r["a.y"], rows, 1000 * values[:, 0]), atol=1e-10)


@pytest.mark.parametrize(
    ("operator", "table"),
    [("and", "0001"), ("or", "0111"), ("xor", "0110"), ("nand", "1110"), ("nor", "1000")],
)
def test_truth_tables(operator, table):
    y = b.Logic(operator).evaluate(u1=[0, 0, 1, 1], u2=[0, 1, 0, 1]).y
    assert "".join(str(int(bit)) for bit in y) == table


def test_a_comparison_switches_and_stops_at_the_crossing(fed):
    d = fed(b.Sine(), high=b.Compare(">", 0.5), area=b.Gain(0))
    switch, low = d.add("switch", b.Switch()), d.add("low", b.Logic("not"))
    total, full = d.add("total", b.Integrator()), d.add("full", b.Compare(">="))
    d.connect(d["high"].y, low.u)
    d.connect(low.y, switch.condition)
    d.connect(d["area"].y, switch.u1)
    d.connect(d.add("three", b.Constant(3)).y, switch.u2)
    d.connect(switch.y, total.u)
    d.connect(total.y, full.u1)
    d.connect(d.add("limit", b.Constant(2 * np.pi + 3)).y, full.u2)
    d.connect(full.y, d.add("stop", b.Stop()).u)
    for options in ({}, {"solver": "euler", "step": 0.7}):
        assert simulate(d, 20, **options).time[-1] == pytest.approx(13 * np.pi / 6 + 1, abs=1e-12)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b.Sine(omega="1 Hz"), "does not convert to 'rad/s'"),
        (lambda: b.Product("*+"), "for each input"),
        (lambda: b.Table("log.csv"), r"Table\.read"),
        (lambda: b.Stack(0), "number of scalars"),
        (lambda: b.Compare("=>"), "no operator"),
        (lambda: b.Logic("nandd"), "Did you mean 'nand'"),
        (lambda: b.Function(3), "Give a function"),
        (lambda: b.Function(lambda x, y: x), "output="),
        (lambda: b.Function(lambda u, gain: u, gian=1), "Did you mean 'gain'"),
        (lambda: b.Lookup1D([0, 2, 1], [0, 0, 0]), "element 2 is 1, after 2"),
        (lambda: b.Lookup2D([0, 1], [0, 1, 2], np.zeros((3, 2))), r"call for \(2, 3\)"),
        (lambda: b.Select(2).evaluate(u=[1, 2]), "no element 2"),
        (lambda: b.Stack(2).evaluate(u1=[1, 2], u2=3), r"Stack\(\[2, 1\]\)"),
        (lambda: b.Product().evaluate(u1=1, u2=[1, 2]), "Wire the array to u1"),
    ],
)
def test_bad_arguments_are_explained(make, words):
    with pytest.raises(b.BlocktackleError, match=words):
        make()
