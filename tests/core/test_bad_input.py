"""Each mistake gets one message that names its cause and the fix."""

import numpy as np
import pytest
from small_models import Lag, OfTime, chain

import blocks
from blocks import BlocktackleError, Constant, Delay, Gain, SimulationError, Step
from diagrams import Diagram, Simulation, simulate
from diagrams.lowering.assembly import lower

MODEL = chain(step=Step(), lag=Lag())


def block(declarations, equations="pass"):
    names = {**vars(blocks), "np": np, "__name__": __name__}
    exec(f"class Mine(Block):\n {declarations}\n def equations(self, s):\n  {equations}", names)
    return names["Mine"]()


def with_parameter(make, default=2, **declaration):
    diagram = Diagram("mine")
    diagram.add("b", make(diagram.parameter("k", default, **declaration)))
    return diagram


def doubled(times):
    diagram = chain(c=Constant(1))
    for _ in range(times):
        inner, diagram = diagram, Diagram()
        diagram.add("a", inner)
        diagram.add("b", inner)
    return diagram


@pytest.mark.parametrize(
    ("declarations", "equations", "message"),
    [
        ("y = Output()", "s.Y = 1", "Mine, <string> line 4: s has no 'Y'. Did you mean 'y'?"),
        ("y = Output(); gain = Parameter(1)", "s.y = s.gian", "Did you mean 'gain'?"),
        ("y = Output()", "return 1", "Mine: The output s.y is never set."),
        ("y = Output()", "s.y = None", "s.y must be a number"),
        ("y = Output()", "s.y = [1, 2]", "Declare its shape"),
        ("y = Output(shape=2)", "s.y[0] = 1", "Assign the whole value"),
        ("y = Output(kind='boolean')", "s.y = s.t", "must be a comparison"),
        ("y = Output(); T = Parameter(1)", "s.y = self.T", "Write s.T in place of self.T"),
        ("y = Output(); t = Parameter(1)", "s.y = s.t", "s.t is the time"),
        ("y = Output(); initial = Parameter(1)", "s.y = 2 * s.initial", "write s['name']"),
        ("y = Output(); noise = Parameter(1)", "s.y = s.noise", "write s['name']"),
        ("y = Output()", "s.y = s.noise()", "needs a Period"),
        ("y = Output()", "s.y = s.delayed(1, s.t)", "parameters only"),
        ("u = Input()", "s.u = 1", "not an output"),
        ("x = State(0)", "pass", "s.der.x is never set"),
        ("x = State(0)", "s.x = 1", "Set s.der.x or s.next.x"),
        ("x = State(0)", "s.der = 1", "write s.der.x"),
        ("x = State(0)", "s.next.x = 1", "Declare `period = Period(0.1)`"),
        ("x = State(0); period = Period(1)", "s.der.x = 1", "sets s.next, not s.der"),
        ("x = State(0, kind='integer')", "s.der.x = 1", "Change it in s.when"),
        ("x = State(0)", "s.when(s.x > 1, X=0)", "Did you mean 'x'?"),
        ("x = State(0)", "s.when(s.x - 1, x=0)", "takes a comparison"),
        ("x = State(0)", "self.last = s.x", "a State for what a block must remember"),
        ("y = Output", "pass", "Write y = Output()"),
        ("y = Output(),", "pass", "Remove the comma"),
        ("y = Output(shape=2.5)", "pass", "A shape is a size"),
        ("y = Output(unit='metrs')", "pass", "Mine.y: 'metrs' is not a unit"),
        ("y = Output(kind='int')", "pass", "Did you mean 'integer'?"),
        ("y = Output(like='U'); u = Input()", "pass", "Did you mean 'u'?"),
        ("y = Output(like='z'); z = Output(like='y')", "pass", "like itself"),
        ("x = State('x0'); x_0 = Parameter(1)", "pass", "Did you mean 'x_0'?"),
        ("x = State('x0', unit='rad'); x0 = Parameter(90, unit='deg')", "pass", "in one unit"),
        ("p = Parameter()", "pass", "needs a value for 'p'"),
        ("p = Parameter(1, unit='rad', below='35 deg')", "pass", "must be below 0.610865, not 1 rad"),
        ("p = Period(1); q = Period(2)", "pass", "one Period"),
        ("y = Output(shape=10**8)", "pass", "over 1,000,000 values"),
        ("x = State(0, shape=1500)", "s.der.x = np.outer(s.x, s.x)[0]", "over 1,000,000 operations"),
    ],
)
def test_mistake_in_a_block(declarations, equations, message):
    with pytest.raises(BlocktackleError) as caught:
        lower(block(declarations, equations))
    assert message in str(caught.value)


MISTAKES = {
    "Lag has no parameter 't'. Did you mean 'T'?": lambda: Lag(t=1),
    "Lag.T must be above 0, not -1 s.": lambda: Lag("−1 s"),
    "Lag.T must be a number, not nan": lambda: Lag(np.nan),
    "Write it like 0.5": lambda: Lag("1,5"),
    "'m' does not convert to 's'": lambda: Lag("5 m"),
    "not a real number": lambda: Lag(1j),
    "has 1 parameters (T) but got 2": lambda: Lag(1, 2),
    "both by position and by name": lambda: Lag(1, T=2),
    "Use an absolute one": lambda: Constant("20 degC"),
    "Use replace()": lambda: setattr(Lag(), "T", 2),
    "evaluate needs a value for u": lambda: Lag().evaluate(),
    "Write Lag(...)": lambda: Diagram().add("lag", Lag),
    "already has a block named 'lag'": lambda: MODEL.add("lag", Lag()),
    "has no port 'U'. Did you mean 'u'?": lambda: MODEL["lag"].U,
    "has no block 'lga'. Did you mean 'lag'?": lambda: MODEL["lga"],
    "A wire runs from an output to inputs": lambda: MODEL.connect(MODEL["lag"].u, MODEL["step"].y),
    "Name one of its ports: u, y": lambda: MODEL.connect(MODEL["step"].y, MODEL["lag"]),
    "use a Constant block": lambda: MODEL.connect(1, MODEL["lag"].u),
    "is in the diagram 'chain'": lambda: Diagram().output("y", MODEL["lag"].y),
    "over 100,000 blocks": lambda: lower(doubled(40)),
    "Call it to make one": lambda: simulate(Lag, 1),
    "Nothing drives 'u'": lambda: simulate(Lag(), 1),
    "stop must be finite": lambda: simulate(MODEL, np.inf),
    "stop must not be before the start": lambda: simulate(MODEL, -1),
    "stop must be at the start, or": lambda: simulate(MODEL, 1e-320),
    "step must be above 0, not -0.1 s": lambda: simulate(MODEL, 1, solver="rk4", step=-0.1),
    "Give it one, such as step=0.01": lambda: simulate(MODEL, 1, solver="rk4"),
    "add solver='rk4'": lambda: simulate(MODEL, 1, step=0.1),
    "Use a longer step": lambda: simulate(MODEL, 1, solver="rk4", step=1e-15),
    "Did you mean 'rk4'?": lambda: simulate(MODEL, 1, solver="RK4"),
    "rtol must be at least 1e-14": lambda: simulate(MODEL, 1, rtol=0),
    "interval must be above 0": lambda: simulate(MODEL, 1, interval=0),
    "seed must be a whole number": lambda: simulate(MODEL, 1, seed=0.5),
    "Did you mean 'lag.y'?": lambda: simulate(MODEL, 1, record=["lga.y"]),
    "record takes paths": lambda: simulate(MODEL, 1, record=MODEL["lag"].y),
    "Did you mean 'lag.T'?": lambda: simulate(MODEL, 1, parameters={"T": 1}),
    "lag.T must be above 0": lambda: simulate(MODEL, 1, parameters={"lag.T": 0.0}),
    "lag.T must be a scalar": lambda: simulate(MODEL, 1, parameters={"lag.T": [1, 2]}),
    "parameters takes a dict": lambda: simulate(MODEL, 1, parameters=[1]),
    "Simulation has no option 'solvr'": lambda: Simulation(MODEL, solvr="rk4"),
    "worked out by the diagram": lambda: Simulation(MODEL).__setitem__("lag.y", 1),
    "u must be a whole number, not 0.5": lambda: Simulation(
        block("u = Input(like='k'); k = Input(kind='integer')"), inputs={"u": 0.5}
    ),
    "No value is set for 'u'": lambda: Simulation(Lag()).advance(1),
    "'b.value' is given by its diagram. Set 'k'": lambda: lower(with_parameter(Constant)).parameters.values(
        {"b.value": 1}
    ),
    "b.width, which follows k, must be above 0": lambda: lower(
        with_parameter(lambda k: blocks.Pulse(0, k)).replace(k=-1)
    ),
    "mine.k must be a scalar": lambda: with_parameter(Constant).replace(k=[1, 2]),
    "has no parameter 'K'. Did you mean 'k'?": lambda: setattr(with_parameter(Constant), "K", 1),
    "not float() or math's": lambda: with_parameter(float),
    "Python cannot test it": lambda: with_parameter(bool),
    "cannot be structural": lambda: with_parameter(Constant, structural=True),
    "was given a parameter in 'm'": lambda: with_parameter(Step, "1 m"),
    "of another diagram": lambda: with_parameter(lambda k: Diagram().add("gain", Gain(k))),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistake_in_use(message):
    with pytest.raises(BlocktackleError) as caught:
        MISTAKES[message]()
    assert message in str(caught.value)


def test_first_signal_to_be_nan_is_named_and_limits_do_not_hide_it():
    diagram = chain(
        a_root=OfTime(lambda t: np.sqrt(1 - t)), limit=blocks.Saturation(), delay=Delay(1), lag=Lag()
    )
    with pytest.raises(SimulationError, match=r"At t = 1(\.00\d*)? s, 'a_root.y' became nan") as caught:
        simulate(diagram, 2)
    assert 0.99 < caught.value.result.time[-1] <= 1
    assert np.isfinite(caught.value.result["lag.y"]).all()
