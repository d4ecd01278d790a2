"""Steady states and linear models, against ones worked out by hand."""

import control
import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_models import Lag, Map, chain

from blocks import (
    Block,
    BlocktackleError,
    Constant,
    Delay,
    FirstOrderFilter,
    Gain,
    Input,
    Integrator,
    Otter,
    Output,
    Parameter,
    Saturation,
    State,
    Sum,
    WhiteNoise,
    ZeroOrderHold,
)
from diagrams import Diagram, linearize, simulate, trim

S = 1j * np.array([0.01, 0.3, 1, 7])


class Pendulum(Block):
    damping = Parameter(0.5, at_least=0)
    torque = Input()
    y = Output(unit="deg")
    angle = State(0.0, unit="rad")
    rate = State(0.0, unit="rad/s")

    def equations(self, s):
        s.y = np.degrees(s.angle)
        s.der.angle, s.der.rate = s.rate, s.torque - 4 * np.sin(s.angle) - s.damping * s.rate


class Boat(Block):
    drag = Parameter(2000.0, above=0)
    thrust = Input(unit="kN")
    position = State([0.0, 0.0], unit="m")
    u = State(0.0, unit="m/s")

    def equations(self, s):
        s.der.position = [0.6 * s.u, 0.8 * s.u]
        s.der.u = (1000 * s.thrust - s.drag * s.u * abs(s.u)) / 1e6


def servo(element, order=0.0):
    """A gain and `element` inside a subsystem, closed round 1/(s·(s + 1))."""
    controller = Diagram("controller")
    gain = controller.add("gain", Gain(2 * controller.parameter("k", 1.0)))
    controller.connect(controller.input("error"), gain.u)
    controller.connect(gain.y, controller.add("element", element).u)
    controller.output("command", controller["element"].y)
    loop = chain(lag=FirstOrderFilter(1.0), angle=Integrator())
    error, placed = loop.add("error", Sum("+-")), loop.add("controller", controller)
    loop.connect(loop.input("order", start=order), error.u1)
    loop.connect(loop["angle"].y, error.u2)
    loop.connect(error.y, placed.error)
    loop.connect(placed.command, loop["lag"].u)
    loop.output("y", loop["angle"].y)
    return loop


LIMITED = servo(Saturation(-1, 1))
DELAYED = servo(Delay(0.1))
SAMPLED = servo(ZeroOrderHold(0.1))
L = 2 / (S * (S + 1))


def test_a_block_is_linearised_exactly_in_its_own_units():
    linear = linearize(Pendulum(), {"angle": "60 deg", "damping": 0.25})
    assert_allclose(linear.A, [[0, 1], [-2, -0.25]], rtol=1e-15)
    assert_allclose(linear.B, [[0], [1]])
    assert_allclose(linear.C, [[180 / np.pi, 0]], rtol=1e-15)
    assert (linear.state_labels, linear.input_labels, linear.output_labels) == (
        ["angle", "rate"],
        ["torque"],
        ["y"],
    )


def test_the_closed_loop_and_signals_inside_it():
    assert_allclose(linearize(LIMITED)(S), L / (1 + L), rtol=1e-12)
    inside = linearize(LIMITED, inputs="lag.u", outputs=["lag.u", "controller.command", "lag.x"])
    assert_allclose(inside(S)[:, 0], [1 / (1 + L), -L / (1 + L), 1 / (S + 1) / (1 + L)], rtol=1e-12)
    assert_allclose(linearize(LIMITED, inputs="order", outputs="y", held="error.u2")(S), L, rtol=1e-12)


@pytest.mark.parametrize("port", ["controller.gain.y", "controller.error", "controller.command", "error.u2"])
def test_a_loop_opens_at_any_port(port):
    assert_allclose(linearize(LIMITED, {"controller.k": 3}, loop=port)(S), 3 * L, rtol=1e-12)


def test_margins():
    crossover = np.sqrt((np.sqrt(17) - 1) / 2)
    _, phase_margin, _, frequency = control.margin(linearize(LIMITED, loop="error.u2"))
    assert (phase_margin, frequency) == pytest.approx((90 - np.degrees(np.arctan(crossover)), crossover))


def test_an_opened_wire_keeps_the_value_that_it_has_in_the_closed_loop():
    loop = linearize(servo(Map(lambda u: u**3), order=0.5), loop="controller.gain.y")
    assert_allclose(loop(S), 3 * L, rtol=1e-12)


def test_an_algebraic_loop_of_vectors():
    k = np.array([[0.5, 1], [0, 2]])
    diagram = chain(error=Sum("+-"))
    error, gain = diagram["error"], diagram.add("gain", Gain(k))
    diagram.connect(diagram.input("u"), error.u1)
    diagram.connect(error.y, gain.u)
    diagram.connect(gain.y, error.u2)
    diagram.output("y", error.y)
    assert_allclose(linearize(diagram).D, np.linalg.inv(np.eye(2) + k), atol=1e-15)
    assert_allclose(linearize(diagram, loop="gain.y").D, k)


def test_a_delay_takes_a_pade_approximation():
    for port in ("error.u2", "controller.element.y", "controller.element.u"):
        assert_allclose(linearize(DELAYED, loop=port, pade=5)(S), L * np.exp(-0.1 * S), rtol=1e-9)
    assert_allclose(linearize(DELAYED, pade=1)(S), 1 / (1 + (20 + S) / (20 - S) / L), rtol=1e-12)


def test_a_sampled_block_off_the_way_is_no_obstacle():
    plant = linearize(SAMPLED, inputs="lag.u", outputs="y", held="controller.command")
    assert_allclose(plant(S), L / 2, rtol=1e-12)


@pytest.mark.parametrize(
    ("diagram", "options", "message"),
    [
        (SAMPLED, {}, r"'controller.element' \(ZeroOrderHold\), which is sampled"),
        (DELAYED, {}, r"'controller.element' \(Delay\).*pade=3"),
        (
            LIMITED,
            {"at": {"order": 2}, "loop": "error.u2"},
            r"stops in 'controller.element' \(Saturation\)\. A limit",
        ),
        (LIMITED, {"at": {"order": 2}}, r"stops in 'controller.element' \(Saturation\)\. A limit"),
        (LIMITED, {"at": {"order": 0.5}}, r"'controller.element' \(Saturation\) has no derivative"),
        (servo(Map(lambda u: u + np.sign(u))), {}, r"'controller.element' \(Map\) has no derivative"),
        (servo(Map(np.cbrt)), {}, r"'controller.element' \(Map\) has no derivative"),
        (LIMITED, {"inputs": []}, "python-control needs one"),
        (LIMITED, {"at": 0.5}, "at takes a dict"),
        (LIMITED, {"loop": "y"}, "lies on no loop"),
        (LIMITED, {"loop": "order"}, "lies on no loop"),
        (LIMITED, {"loop": "lag.uu"}, "Did you mean 'lag.u'"),
        (LIMITED, {"loop": "lag.x"}, "Name a port"),
        (LIMITED, {"loop": "lag.u", "inputs": "order"}, "Leave out inputs"),
        (LIMITED, {"at": {"lag.y": 1}}, "worked out by the diagram"),
        (LIMITED, {"at": {"ordre": 1}}, "Did you mean 'order'"),
    ],
)
def test_what_has_no_linear_model_is_refused(diagram, options, message):
    with pytest.raises(BlocktackleError, match=message):
        linearize(diagram, **options)


def beside(element, order=2.0):
    """`element` in parallel with a plain wire, after a lag at rest."""
    diagram = Diagram("beside")
    lag, total = diagram.add("lag", Lag(x=order)), diagram.add("total", Sum("++"))
    diagram.connect(diagram.input("order", start=order), lag.u)
    diagram.connect(lag.y, total.u1, diagram.add("element", element).u)
    diagram.connect(diagram["element"].y, total.u2)
    diagram.output("y", total.y)
    return diagram


def test_a_saturated_path_is_left_out_only_when_held():
    diagram = beside(Saturation(-1, 1))
    for options in ({}, {"inputs": "order"}):
        with pytest.raises(BlocktackleError, match=r"'element' \(Saturation\) passes no.*held='element.y'"):
            linearize(diagram, **options)
    for port in ("element.y", "element.u"):
        assert linearize(diagram, held=port).dcgain() == pytest.approx(1)
    assert linearize(diagram, {"lag.x": 0.5}).dcgain() == pytest.approx(2)


@pytest.mark.parametrize("element", [Gain(0.0), Map(lambda u: (u - 2) ** 2)])
def test_a_zero_gain_or_a_turning_point_is_no_limit(element):
    assert linearize(beside(element)).dcgain() == pytest.approx(1)


def test_trim_leaves_a_saturated_start():
    point = trim(LIMITED, {"order": 30})
    assert point["y"] == pytest.approx(30)
    assert "order = 30\n" in str(point)


def test_trim_finds_the_input_for_an_output():
    point = trim(Pendulum(), {"y": 30})
    assert (point["torque"], point["angle"], point["rate"]) == pytest.approx((2, np.pi / 6, 0), abs=1e-12)
    assert_allclose(linearize(Pendulum(), point).A[1, 0], -2 * np.sqrt(3))
    run = simulate(Pendulum(), 10, inputs=point.inputs, parameters=point.parameters)
    assert_allclose(run["y"], 30, rtol=1e-9)
    assert trim(Pendulum(), {"torque": 2}, guess={"angle": 3})["y"] == pytest.approx(150)


def test_trim_leaves_an_open_heading_at_its_guess():
    point = trim(Otter(), {"u": 1.5, "r": 0}, drifting=["north", "east"])
    assert (point["surge"], point["psi"]) == pytest.approx((1.5, 0))


def test_trim_under_way():
    point = trim(Boat(), {"u": "10 knot"}, drifting="position")
    speed = 18520 / 3600
    assert point["thrust"] == pytest.approx(2 * speed**2)
    assert_allclose(point.rates["position"], [0.6 * speed, 0.8 * speed])
    assert trim(Boat(), {"thrust": 50}, drifting="position", guess={"u": 1})["u"] == pytest.approx(5)
    assert trim(Boat(), {"thrust": 50}, drifting="position")["u"] == pytest.approx(5)
    assert trim(Boat(), {"thrust": 50, "u": 2}, drifting="position", free="drag")["drag"] == pytest.approx(
        12500
    )
    assert_allclose(linearize(Boat(), point, inputs="thrust", outputs="u").A, [[-4e-3 * speed]])


def test_trim_sees_through_delays_and_leaves_noise_out():
    diagram = Diagram()
    total, delay = diagram.add("total", Sum("++")), diagram.add("delay", Delay(1.0))
    lag = diagram.add("lag", Lag(x=diagram.parameter("x0", 0.0)))
    diagram.connect(diagram.add("order", Constant(0.0)).y, total.u1)
    diagram.connect(diagram.add("noise", WhiteNoise()).y, total.u2)
    diagram.connect(total.y, delay.u)
    diagram.connect(delay.y, lag.u)
    point = trim(diagram, {"lag.y": 3}, free="order.value")
    assert point.parameters == pytest.approx({"x0": 3, "order.value": 3, "delay.initial": 3})


@pytest.mark.parametrize(
    ("diagram", "options", "message"),
    [
        (Pendulum(), {"given": {"torque": 5}}, "no steady state.*'rate' changes by"),
        (Boat(), {"given": {"u": 5}}, r"'position\[1\]' changes by 4 a second.*drifting="),
        (SAMPLED, {}, "is sampled"),
        (Boat(), {"drifting": "positon"}, "Did you mean 'position'"),
        (Boat(), {"given": {"drag": 1}, "free": "drag"}, "cannot also be free"),
    ],
)
def test_trim_says_why_it_cannot(diagram, options, message):
    with pytest.raises(BlocktackleError, match=message):
        trim(diagram, **options)
