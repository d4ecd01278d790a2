"""Instances under a host's calls: saved, reset, many at once, and misused."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest
from export.hosting import CS, ME, Exported
from fmpy.fmi1 import FMICallException
from pytest import approx
from small_models import Ball, Counter, Lag, Map, Ode

from blocks import Delay, FirstOrderFilter, Sum, WhiteNoise
from diagrams import Diagram


def busy():
    """A diagram with every kind of memory: states, ticks, events, a delay, a loop, noise and stiffness."""
    d = Diagram("busy")
    noise, delay, lag = (
        d.add("noise", WhiteNoise(0.1, 0.05)),
        d.add("delay", Delay(0.13)),
        d.add("lag", Lag()),
    )
    total, loop = d.add("total", Sum("++-")), d.add("loop", Map(np.tanh))
    follower = d.add("follower", FirstOrderFilter(1, initial="input"))
    d.connect(d.input("u", start=1), total.u1, follower.u)
    d.connect(noise.y, total.u2)
    d.connect(total.y, loop.u, delay.u)
    d.connect(loop.y, total.u3)
    d.connect(delay.y, lag.u)
    d.add("ball", Ball(e=0.9, h=0.3))
    d.add("stiff", Ode(lambda t, x: -1e5 * (x - np.cos(t))))
    d.output("y", lag.y)
    d.output("k", d.add("counter", Counter()).y)
    return d


@cache
def exported():
    return Exported(busy(), history_rows=4096)


def advance(fmu, first, last):
    rows, watched = [], exported().references("y", "ball.h", "stiff.x", "follower.x")
    for k in range(first, last):
        fmu.setReal(exported().references("u"), [np.sin(k)])
        fmu.doStep(k * 0.1, 0.1)
        rows.append(fmu.getReal(watched))
    return rows


def test_saved_serialised_and_reset_runs_repeat_exactly():
    with exported().instance() as fmu, exported().instance(seed=5) as other:
        opening = advance(fmu, 0, 7)
        state = fmu.getFMUstate()
        rest = advance(fmu, 7, 20)
        fmu.setFMUstate(state)
        assert advance(fmu, 7, 20) == rest
        moved = other.deSerializeFMUstate(fmu.serializeFMUstate(state))
        other.setFMUstate(moved)
        assert advance(other, 7, 20) == rest
        fmu.freeFMUstate(state), other.freeFMUstate(moved)
        fmu.reset(), fmu.setupExperiment(), fmu.enterInitializationMode(), fmu.exitInitializationMode()
        assert advance(fmu, 0, 20) == opening + rest


def test_nothing_is_allocated_while_stepping():
    with exported().instance() as fmu:
        before = exported().allocations
        advance(fmu, 0, 20)
        assert exported().allocations == before
    assert b"alloc" not in next(exported().folder.glob("binaries/*/*")).read_bytes()


def test_hundred_instances_on_several_threads_do_not_disturb_each_other():
    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        instances = [stack.enter_context(exported().instance(seed=i % 10)) for i in range(110)]
        alone = [advance(fmu, 0, 6) for fmu in instances[:10]]
        halves = [list(pool.map(advance, instances[10:], [k] * 100, [k + 3] * 100)) for k in (0, 3)]
    assert [first + second for first, second in zip(*halves, strict=True)] == alone * 10
    assert len({rows[-1][0] for rows in alone}) == 10


@pytest.mark.parametrize("kind", [CS, ME])
def test_values_set_after_initialisation_count_until_time_moves(kind):
    with exported().instance(kind) as fmu:
        assert fmu.get("follower.x") == 1
        if kind == ME:
            fmu.enterContinuousTimeMode()
        fmu.set("u", 3), fmu.set("ball.h_start", 2), fmu.set("counter.period", 0.5)
        assert (fmu.get("follower.x"), fmu.get("ball.h")) == (3, 2)


def test_trial_points_change_nothing_in_model_exchange():
    with exported().instance(ME) as fmu:
        fmu.newDiscreteStates(), fmu.enterContinuousTimeMode()
        x = (ctypes.c_double * 6)()
        fmu.getContinuousStates(x, len(x))
        names = exported().names("local")
        before = [fmu.get(name) for name in names]
        fmu.setTime(0.7), fmu.setContinuousStates((ctypes.c_double * 6)(*[-1] * 6), 6)
        assert fmu.get("der(ball.h)") == approx(-1)
        fmu.setTime(0), fmu.setContinuousStates(x, 6)
        assert [fmu.get(name) for name in names] == approx(before, rel=1e-13)


def damaged(fmu, change):
    state = fmu.getFMUstate()
    content = fmu.serializeFMUstate(state)
    fmu.freeFMUstate(state)
    fmu.deSerializeFMUstate(change(content))


WRONG_CALLS = [
    (CS, lambda f: f.enterInitializationMode(), "fmi2EnterInitializationMode cannot be called during"),
    (CS, lambda f: (f.terminate(), f.doStep(0, 1)), "after fmi2Terminate"),
    (CS, lambda f: (f.reset(), f.doStep(0, 1)), "before fmi2EnterInitializationMode"),
    (CS, lambda f: f.doStep(5, 1), "begins at 5 s, but the model is at 0 s"),
    (CS, lambda f: f.doStep(0, -1), "cannot be -1 s long"),
    (CS, lambda f: f.doStep(0, np.nan), "cannot be nan s long"),
    (CS, lambda f: f.doStep(0, 11), "after the stop time of 10 s"),
    (CS, lambda f: f.getReal([10**6]), "No Real variable has the value reference 1000000"),
    (CS, lambda f: f.getString([0]), "No String variable"),
    (CS, lambda f: f.setInteger([0], [1]), "No Integer variable"),
    (CS, lambda f: f.set("y", 1), "'y' cannot be set"),
    (CS, lambda f: f.set("u", np.nan), "'u' cannot be nan"),
    (CS, lambda f: f.set("u", np.inf), "'u' cannot be inf"),
    (CS, lambda f: f.set("lag.T", 0), "'lag.T' cannot be 0"),
    (CS, lambda f: (f.doStep(0, 0.1), f.set("delay.time", 1)), "'delay.time' is fixed"),
    (CS, lambda f: f.fmi2GetReal(f.component, None, 1, None), "null pointer"),
    (CS, lambda f: f.fmi2SetFMUstate(f.component, None), "null pointer"),
    (CS, lambda f: f.getDirectionalDerivative([0], [0], [1]), "Directional derivatives are of"),
    (CS, lambda f: damaged(f, lambda content: content[:-8]), "damaged"),
    (CS, lambda f: damaged(f, lambda content: content[:200] + b"?" + content[201:]), "damaged"),
    (CS, lambda f: damaged(f, lambda content: b""), "damaged"),
    (ME, lambda f: f.getDerivatives((ctypes.c_double * 1)(), 1), "takes 6 values, not 1"),
    (ME, lambda f: f.getDerivatives(None, 6), "null pointer"),
    (ME, lambda f: f.setTime(np.nan), "time cannot be nan"),
    (ME, lambda f: (f.enterContinuousTimeMode(), f.newDiscreteStates()), "in continuous-time mode"),
]


def test_wrong_calls_are_errors_that_name_the_cause():
    for kind, call, words in WRONG_CALLS:
        with exported().instance(kind, stop=10) as fmu:
            with pytest.raises(FMICallException, match="error"):
                call(fmu)
            assert words in exported().log[-1]
            with pytest.raises(FMICallException):
                fmu.set("u", 0)
            fmu.reset(), fmu.set("u", 0)


def test_another_models_guid_and_a_null_instance_are_refused():
    with exported().instance() as fmu:
        assert not fmu.fmi2Instantiate(b"x", 1, b"{other}", b"", ctypes.byref(fmu.callbacks), 0, 0)
        assert "GUID" in exported().log[-1]
        fmu.fmi2FreeInstance(None)
        with pytest.raises(FMICallException, match="error"):
            fmu.fmi2DoStep(None, 0, 1, 0)
