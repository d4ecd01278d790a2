"""Equations as people organise Python: helpers, closures, inheritance, notebooks and globals."""

import functools
import types

import numpy as np
import pytest
from numpy import zeros
from pytest import approx
from small_models import Map, Ode, chain

from blocks import Block, BlockError, Function, Input, Output, SimulationError, State
from diagrams import Diagram, Simulation, simulate

SOURCE = """
import numpy as np
def pair(u):
    out = np.zeros(2)
    out[:] = u, np.clip(np.array([u, 1]), -1, 1)[0]
    return out
"""
helpers = types.ModuleType("helpers")
exec(SOURCE, vars(helpers))


def filled(u, scale=1):
    out = zeros(2)
    out[:] = u * scale, np.minimum(u, 1)
    return out


def closure_over(module):
    def countdown(u, times=2):
        return countdown(u, times - 1) if times else module.clip(module.array([u, u]), 0, [9, 1])

    return countdown


def decorated(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


class Base(Block):
    u = Input()
    inherited = Output(shape=2)

    def equations(self, s):
        s.inherited = self.method(s.u)

    def method(self, u):
        return filled(u)

    @staticmethod
    def static(u):
        return filled(u)

    @classmethod
    def of_class(cls, u):
        return filled(u)


class Child(Base):
    y = Output(shape=(9, 2))

    def __init__(self):
        self.held, self.partial = lambda u: filled(u), functools.partial(filled, scale=1)
        self.closure, self.table = closure_over(np), {"f": filled}

    @decorated
    def equations(self, s):
        import numpy

        super().equations(s)
        local = numpy.zeros(2)
        local[:] = filled(s.u)
        calls = helpers.pair, self.static, self.of_class, self.held, self.partial, self.closure
        s.y = [local, *map(filled, [s.u]), self.table["f"](s.u), *(call(s.u) for call in calls)]


def test_helpers_of_every_kind_can_build_arrays_of_signals():
    simulation = Simulation(Child(), inputs={"u": 3})
    assert simulation["inherited"].tolist() == [3, 1]
    assert simulation["y"].tolist() == Child().evaluate(u=3).y.tolist() == [[3, 1]] * 9
    assert np.zeros(2).dtype == float


def notebook(cell):
    names = {"__name__": "__main__"}
    exec("import numpy as np\nfrom blocks import *\n" + cell, names)
    return names


@pytest.mark.parametrize(
    ("setup", "value", "change"),
    [
        ("K = 2", "K", "K = 3"),
        ("K = np.array([2.0])", "K[0]", "K[0] = 3"),
        ("K = {'gain': [2]}", "K['gain'][0]", "K['gain'][0] = 3"),
        ("class Settings: pass\nK = Settings(); K.gain = 2", "K.gain", "K.gain = 3"),
        ("def gain(): return 2", "gain()", "def gain(): return 3"),
        ("import types; K = types.ModuleType('mine'); K.gain = 2", "K.gain", "K.gain = 3"),
        ("", "self.gain", "Source.gain = 3"),
        ("", "self.gains[0]", "gains[0] = 3"),
        ("", "2", "Source.equations = lambda self, s: setattr(s, 'y', 3)"),
    ],
)
def test_change_to_python_values_between_runs_takes_effect(setup, value, change):
    names = notebook(f"""{setup}
class Source(Block):
    y = Output()
    gain = 2
    def __init__(self, gains):
        self.gains = gains
    def equations(self, s):
        s.y = {value}
gains = [2]
block = Source(gains)
""")
    diagram = chain(source=names["block"])
    assert simulate(diagram, 0)["source.y"] == 2
    kernel = diagram.snapshot().derived["kernel"]
    simulate(diagram, 0)
    assert diagram.snapshot().derived["kernel"] is kernel
    exec(change, names)
    assert simulate(diagram, 0)["source.y"] == 3


def test_change_to_a_closure_between_runs_takes_effect():
    rate = 1
    block = Ode(lambda t, x: rate)
    for rate in (1, 2):
        assert simulate(block, 1)["x"][-1] == approx(rate)


def test_change_to_the_object_behind_a_method_takes_effect():
    class Law:
        def __init__(self):
            self.gain = 1

        def apply(self, u):
            return self.gain * u

    law = Law()
    block = Function(law.apply)
    for law.gain in (1, 2):
        assert simulate(block, 0, inputs={"u": 3})["y"] == 3 * law.gain


def test_placements_share_a_trace_only_if_their_equations_are_the_same():
    class Scale(Block):
        y = Output()

        def __init__(self, factor):
            self.factor = factor

        def equations(self, s):
            s.y = np.copysign(1, np.ravel(self.factor)[0]) + np.sum(self.factor)

    factors = [0.0, -0.0, [1, 2], [1, 3], np.array([5]), np.array([6]), np.float32(2), np.float32(3)]
    result = simulate(unwired({f"b{i}": Scale(factor) for i, factor in enumerate(factors)}), 0)
    assert [result[f"b{i}.y"][0] for i in range(8)] == [1, -1, 4, 5, 6, 7, 3, 4]


def unwired(blocks):
    diagram = Diagram()
    for name, block in blocks.items():
        diagram.add(name, block)
    return diagram


def test_look_up_at_a_constant_wire():
    class Zero(Block):
        y = Output()

        def equations(self, s):
            s.y = 0

    assert simulate(chain(zero=Zero(), table=Map(lambda k: np.take([7.0, 8.0], k))), 0)["table.y"] == 7


def test_index_out_of_range_stops_the_run():
    with pytest.raises(SimulationError, match=r"At t = 2 s.*outside its array of 2"):
        simulate(Ode(lambda t, x: np.take([7.0, 8.0], np.floor(t))), 3)


def test_changing_a_state_in_place_is_refused():
    class InPlace(Block):
        x = State(0.0, shape=2)

        def equations(self, s):
            x = s.x
            x += 1
            s.der.x = x

    with pytest.raises(BlockError, match="cannot be changed in place"):
        simulate(InPlace(), 1)
