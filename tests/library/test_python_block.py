import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import blocks as b
from blocks import Input, Output, PythonBlock
from diagrams import Diagram, Simulation, simulate


def accumulate(u, state, period):
    state["sum"] += period * u
    return state["sum"]


def test_it_is_called_once_at_each_tick(fed):
    calls = {"now": [], "later": [], "offset": [], "sink": []}

    def logger(name):
        return lambda t, u: calls[name].append((t, u)) or 2 * u

    d = fed(
        b.Function(lambda t: t + 1),
        now=PythonBlock(logger("now"), 0.5),
        later=PythonBlock(logger("later"), 0.5, feedthrough=False, initial=-1),
        offset=PythonBlock(logger("offset"), 0.5, offset=0.25, initial=-1),
        sink=PythonBlock(logger("sink"), 0.5, outputs=()),
    )
    r = simulate(d, 1, interval=0.25)
    assert calls["now"] == calls["later"] == calls["sink"] == [(0, 1), (0.5, 1.5), (1, 2)]
    assert calls["offset"] == [(0.25, 1.25), (0.75, 1.75)]
    assert r["now.y"].tolist() == [2, 2, 3, 3, 4]
    assert r["later.y"].tolist() == [-1, -1, 2, 2, 3]
    assert r["offset.y"].tolist() == [-1, 2.5, 2.5, 3.5, 3.5]


def feedback(**options):
    d = Diagram()
    code = d.add("code", PythonBlock(accumulate, 0.1, state={"sum": 1.0}, initial=1, **options))
    gain = d.add("gain", b.Gain(-1))
    d.connect(code.y, gain.u)
    d.connect(gain.y, code.u)
    return d


def test_feedback_with_state_reruns_alike_on_many_threads():
    d = feedback(feedthrough=False)
    with ThreadPoolExecutor(4) as pool:
        for r in pool.map(lambda _: simulate(d, 10, interval=0.1), range(8)):
            assert_allclose(r["code.y"], 0.9 ** np.arange(101), rtol=1e-12)


def test_a_loop_through_feedthrough_is_refused():
    with pytest.raises(b.WiringError, match=r"code\.y"):
        simulate(feedback(), 1)


@pytest.mark.parametrize("feedthrough", [True, False])
def test_stepping_by_hand_counts_each_tick_once_and_restores(feedthrough):
    block = PythonBlock(accumulate, 1.0, state={"sum": 0.0}, feedthrough=feedthrough)
    with Simulation(block, inputs={"u": 100}) as run:

        def go(values):
            for value in values:
                run["u"] = value
                run.step(1)
            run["u"] = 0
            return run["y"]

        assert go([1, 2]) == 3
        saved = run.save()
        for values in ([4, 8], [16], [4, 8]):
            assert go(values) == 3 + sum(values)
            run.restore(saved)


def test_ports_have_shapes_kinds_and_units_and_parameters_are_settable(fed):
    def polar(angle, radius):
        return {"point": radius * np.array([np.cos(np.radians(angle)), 0]), "is_ahead": angle < 90}

    outputs = {"point": Output(shape=2, unit="km"), "is_ahead": Output(kind="boolean")}
    d = fed(
        b.Constant("60 deg"),
        code=PythonBlock(polar, 1, inputs={"angle": Input(unit="deg")}, outputs=outputs, radius=1),
        two=PythonBlock(lambda u: (1, 2), 1, outputs=["a", "b"]),
    )
    d.output("point", d["code"].point)
    r = simulate(d, 1, interval=1, parameters={"code.radius": 4})
    assert_allclose(r["point"][-1], [2000, 0])
    assert_array_equal(r["code.is_ahead"], [True, True], strict=True)
    assert (r["two.a"][0], r["two.b"][0]) == (1, 2)


def test_an_exception_reaches_the_caller_whole():
    problem = LookupError("no chart")

    def navigate(t):
        if t > 1:
            raise problem
        return 0

    with pytest.raises(LookupError) as caught:
        simulate(PythonBlock(navigate, 1), 5)
    assert caught.value is problem
    assert traceback.extract_tb(problem.__traceback__)[-1].name == "navigate"
    assert "t = 2 s" in problem.__notes__[0]


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        (lambda: None, {}, "must return numbers for 'y', not None"),
        (lambda: [1, 2], {}, r"Output\(shape=\(2,\)\)"),
        (lambda: {"z": 1}, {}, "a value for each of 'y'"),
        (lambda: np.nan, {}, "not finite|became nan"),
        (lambda state: 0, {}, "Give its first value"),
        (lambda: 0, {"state": {}}, "no argument 'state'"),
        (lambda y: 0, {}, "outputs="),
        (lambda state: 0, {"state": (x for x in ())}, "cannot be copied"),
    ],
)
def test_mistakes_are_explained(function, options, words):
    with pytest.raises(b.BlocktackleError, match=words):
        simulate(PythonBlock(function, 1, **options), 1)
