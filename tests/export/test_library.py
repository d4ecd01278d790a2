"""Every library block, sampled controllers and a large model, for every platform and beside `simulate`."""

import numpy as np
import pytest
from export.hosting import CS, ME, Exported, side_by_side
from export.test_hosts import STOP, in_c
from fmpy.validation import validate_fmu
from pytest import approx
from small_models import Map, chain

import blocks as b
from diagrams import Diagram, scenarios, simulate
from diagrams.controllers import cndsc, nsmc
from diagrams.digital import sampled

pytestmark = [pytest.mark.hosts, pytest.mark.usefixtures("hosts_on_path")]

_ROUTE = {"waypoints": [[0, 0], [50, 10], [80, 60]], "lookahead": 10}
_LINEAR = {"A": [[-0.5, 0.2], [0, -0.3]], "B": [[1], [2]], "C": [[1, 1]], "D": [[0.5]]}
ARGUMENTS = {
    **dict.fromkeys([b.LineOfSight, b.AdaptiveLineOfSight, b.IntegralLineOfSight, b.RoutePilot], _ROUTE),
    **{block: {"period": 0.07} for block in (b.UnitDelay, b.ZeroOrderHold)},
    b.Constant: {"value": [1, 2]},
    b.Current: {"speed": 1, "towards": 0.3},
    b.DeadReckoning: {"U": 2},
    b.Delay: {"time": 0.13},
    b.DiscreteStateSpace: _LINEAR | {"period": 0.03},
    b.DiscreteTransferFunction: {"numerator": [1], "denominator": [1, -0.5], "period": 0.04},
    b.Function: {"function": lambda u: 10**u + 2**u},
    b.Gain: {"k": 2},
    b.HeadingReference: {"omega": 1},
    b.JonswapWaves: {"Hs": 2, "Tp": 8},
    b.Lookup1D: {"points": [0, 0.5, 1], "values": [0, 1, 4]},
    b.Lookup2D: {"rows": [0, 1], "columns": [0, 1], "values": [[0, 1], [2, 5]]},
    b.NomotoShip: {"K": 0.2, "T": 10},
    b.PidAutopilot: {"K": 0.2, "T": 10, "omega": 0.5},
    b.RbfNetwork: {"centres": np.linspace(-1, 1, 15).reshape(5, 3)},
    b.SecondOrderNomotoShip: {"K": 0.2, "T1": 10, "T2": 1, "T3": 2},
    b.Select: {"index": 1},
    b.StateSpace: _LINEAR,
    b.SumOfSines: {"amplitude": [1, 2], "frequency": [3, 4]},
    b.Table: {"times": [0, 0.2, 1], "values": [0, 1, 0]},
    b.TransferFunction: {"numerator": [1], "denominator": [1, 2, 3]},
    b.Vessel3Dof: {"M": np.diag([20, 30, 3]), "D": np.diag([2, 7, 1])},
    b.VirtualRudder: {"thrust": 10, "gain": 2},
    b.WaveFilter: {"K": 0.2, "T": 10, "Tw": 8},
    b.Wind: {"speed": 10, "coming_from": 1},
    b.WindLoad: {"front_area": 2, "side_area": 5, "L": 4},
}


def driven(package):
    """Each public block of a package, with a different sine on each input."""
    diagram = Diagram(package.__name__)
    for name in package.__all__:
        kind = getattr(package, name)
        if not (isinstance(kind, type) and issubclass(kind, b.Block)) or kind is b.PythonBlock:
            continue
        block = kind(**ARGUMENTS.get(kind, {}))
        placed, shape = diagram.add(name, block), (3,) if package is b.adaptive or kind is b.Select else ()
        for i, (port, variable) in enumerate(block.variables_of(b.Input).items()):
            size = variable.shape if isinstance(variable.shape, int | tuple) else shape
            level = np.full(size, 0.3 + 0.1 * i)
            source = diagram.add(f"{name}_{port}", b.Sine(level / 3, 1 + i, bias=level))
            if variable.kind == "boolean" or kind is b.Logic:
                sign = diagram.add(f"{name}_{port}_is_high", b.Compare(">", 0.32 + 9 * (kind is b.Stop)))
                diagram.connect(source.y, sign.u)
                source = sign
            diagram.connect(source.y, placed[port])
    return diagram


def digital():
    return side_by_side(
        steering=scenarios.steering("disturbed", sampled(nsmc(), 0.01, "tustin")),
        path=scenarios.path_following(controller=sampled(cndsc(), 0.05, "rk4")),
        delayed=chain(ring=True, x=b.Integrator(1), delay=b.Delay(0.2, initial=1), negate=b.Gain(-1)),
        loop=chain(ring=True, f=Map(np.cos), wire=b.Gain(1)),
    )


def fleet():
    return side_by_side(**{f"vessel{i}": scenarios.path_following(controller="cndsc") for i in range(10)})


PACKAGES = [b.basic, b.adaptive, b.marine, b.marine.path_following, b.marine.steering]
MODELS = {p.__name__: lambda p=p: driven(p) for p in PACKAGES} | {"digital": digital, "fleet": fleet}


@pytest.mark.parametrize("name", MODELS)
def test_every_binary_matches_simulate(name, tmp_path):
    fmu = Exported(MODELS[name](), "all")
    assert validate_fmu(fmu.path) == []
    direct = simulate(fmu.block, STOP, interval=0.01, record="*")
    wanted = {
        path + "".join(f"_{i + 1}" for i in index): float(value)
        for path in direct
        for index, value in np.ndenumerate(direct[path][-1])
    }
    wanted = {key: value for key, value in wanted.items() if key in fmu.variables}
    assert len(wanted) > 20
    for kind in (CS, ME):
        last = fmu.run(kind, STOP, 0.001, list(wanted))[-1]
        assert {key: float(last[key]) for key in wanted} == approx(wanted, rel=1e-6, abs=1e-6)

    reals = [key for key in wanted if fmu.variables[key].type == "Real"]
    systems = ("linux64", "win64", "sanitised")
    for system in systems:
        last = in_c(fmu, {}, reals, system, tmp_path)[0]
        assert last == approx([wanted[key] for key in reals], rel=1e-6, abs=1e-6)
    first, *others = (in_c(fmu, {}, reals, system, tmp_path, ME)[0] for system in systems)
    assert others == [approx(first, rel=1e-9, abs=1e-9)] * 2
