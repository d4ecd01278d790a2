"""Units convert at a port's edge, and kinds and shapes must match."""

import subprocess
import sys

import numpy as np
import pint
import pytest
from pytest import approx
from small_models import Counter, Lag, chain

from blocks import (
    Block,
    Constant,
    Gain,
    Input,
    Integrator,
    Output,
    Parameter,
    Saturation,
    State,
    UnitDelay,
    WiringError,
    ZeroOrderHold,
    units,
)
from diagrams import Simulation, simulate


@pytest.mark.parametrize(
    "unit", ["1", "1/s", "m/s^2", "deg/s", "N*m", "kg*m^2", "N*s/m", "rad/rad", "s^2/deg^2"]
)
def test_common_units_read_as_pint_reads_them(unit):
    scale, dimension = units._read_with_pint(unit)
    assert (units.scale(unit), units.dimension(unit)) == (approx(scale, rel=1e-15), dimension)


def test_first_result_needs_no_heavy_import():
    script = (
        "import sys, blocks, diagrams; from diagrams.scenarios import *;"
        "from diagrams.lowering.assembly import lower; lower(path_following('case1', 'sines', 'cndsc'));"
        "diagrams.simulate(steering('disturbed', 'nsmc'), 1);"
        "diagrams.simulate(blocks.Constant('10 deg'), 1);"
        "print(*sorted({'pint', 'scipy', 'pandas', 'matplotlib', 'fmpy', 'rich'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


class Compass(Block):
    bias = Parameter(0.0, unit="deg")
    u = Input(unit="deg")
    y = Output(unit="deg")
    total = State("1 rad", unit="deg")

    def equations(self, s):
        s.y, s.der.total = s.u + s.bias, 1


def test_ports_hold_their_declared_unit_and_wires_carry_si():
    diagram = chain(
        c=Constant("0.5 rad"), compass=Compass(10), limit=Saturation("-1 rad", "45 deg"), lag=Lag()
    )
    result = simulate(diagram, 1)
    assert result["compass.u"] == approx(np.degrees(0.5))
    assert result["compass.y"] == approx(np.degrees(0.5) + 10)
    assert result["compass.total"][-1] == approx(np.degrees(1) + 1)
    assert result["lag.u"] == approx(0.5 + np.radians(10))
    assert [result.units[name] for name in ("compass.y", "limit.y", "lag.x")] == ["deg", "rad", "rad"]

    parameters = {"compass.bias": "1 rad", "lag.T": pint.Quantity(2, "min"), "limit.upper": "0.1 turn"}
    result = simulate(diagram, "2 min", parameters=parameters)
    assert result["lag.y"][-1] == approx(0.2 * np.pi * (1 - 1 / np.e))


def test_open_inputs_are_in_their_declared_unit():
    assert Simulation(Compass(), inputs={"u": 90})["y"] == approx(90)
    assert Simulation(Compass(), inputs={"u": "1 rad"})["y"] == approx(np.degrees(1))
    assert Compass("1 rad").evaluate(u="1 rad").y == approx(np.degrees(2))


def test_unit_passes_through_a_hold_but_not_a_gain():
    with pytest.raises(WiringError, match=r"is in 'm' \(from 'c.value'\).*is in 'rad'"):
        simulate(chain(c=Constant("1 m"), hold=ZeroOrderHold(1), lag=Lag()), 1)
    assert simulate(chain(c=Constant("1 km"), gain=Gain(2), lag=Lag()), 0)["lag.u"] == 2000


def test_kinds_pass_through_holds_and_come_back_typed():
    diagram = chain(counter=Counter(), late=UnitDelay(0.1))
    diagram.connect(diagram.add("flag", Constant(True)).y, diagram.add("hold", ZeroOrderHold(1)).u)
    result = simulate(diagram, 0.3, interval=0.1)
    assert (result["late.y"].dtype, result["hold.y"].dtype) == (np.int64, np.bool_)
    assert result["late.y"].tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (Counter(), Lag(), "'a.y' is integer, but 'b.u' is real"),
        (Constant(True), Integrator(), "'a.y' is boolean.*but 'b.u' is real"),
        (Constant([1, 2]), Gain([1, 2, 3]), r"'a.y' is of shape \(2,\).*but 'b.u' is of shape \(3,\)"),
        (Constant(1), Integrator([1, 2]), r"'a.y' is a scalar.*but 'b.u' is of shape \(2,\)"),
        (Constant("1 m"), Saturation("-1 s", "1 s"), "'a.y' is in 'm'.*but 'b.u' is in 's'"),
    ],
)
def test_mismatch_is_refused_with_both_ports(source, target, message):
    with pytest.raises(WiringError, match=message):
        simulate(chain(a=source, b=target), 1)
