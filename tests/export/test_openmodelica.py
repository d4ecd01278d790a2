"""OpenModelica both ways, through the examples."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from export.hosting import Exported, golden, loop_of, side_by_side, states_of
from export.test_description import AWKWARD, Mixer, awkward
from pytest import approx
from small_models import Ball, Counter, chain

from blocks import Delay, FirstOrderFilter, Gain, Integrator, Pulse, ZeroOrderHold
from diagrams import simulate
from fmu_export import export_fmu

pytestmark = [pytest.mark.hosts, pytest.mark.usefixtures("hosts_on_path")]


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "openmodelica")
    return importlib.import_module


@pytest.mark.parametrize(
    ("model", "name", "plant", "gain"),
    [("Steering", "nsmc", "ship", "gamma"), ("PathFollowing", "cndsc", "vessel", "k1")],
)
def test_imported_controller_meets_the_golden_states_and_takes_a_new_gain(example, model, name, plant, gain):
    def worst(table, wanted):
        return max(np.abs(table[f"{plant}.{s}"].to_numpy() - wanted[s]).max() for s in states_of(name))

    run = example("controllers_in_openmodelica").run_in_openmodelica
    wanted = golden(name)[golden(name)["t"] % 1 == 0]
    assert worst(run(model, name, wanted["t"][-1]), wanted) < 1e-3
    retuned = run(model, name, 30, **{gain: 0.6})
    direct = simulate(loop_of(name), 30, interval=1, parameters={f"controller.{gain}": 0.6})
    assert worst(retuned, direct) < 1e-5 < 1e-3 < worst(retuned, wanted[:31])


def test_exported_ship_steered_by_rnsmc_matches_our_own(example, tmp_path):
    module, wanted = example("ship_from_openmodelica"), golden("rnsmc")
    result = simulate(module.steered(module.export_ship(tmp_path), step=2e-4), 30, interval=0.1)
    assert result["ship.psi"] == approx(wanted["psi"], abs=1e-4)
    assert result["ship.r"] == approx(wanted["r"], abs=1e-3)


def imported(example, folder, block, declaration, equations=""):
    """The last row of a run of 2.6 s, in which the block's FMU is `m`."""
    export_fmu(block, folder / "block.fmu", platforms="native")
    commands = [
        *example("controllers_in_openmodelica").import_commands("block.fmu"),
        f'loadString("model Outer {declaration}; equation {equations} end Outer;")',
        'simulate(Outer, stopTime=2.6, tolerance=1e-10, outputFormat="csv")',
    ]
    return pd.read_csv(example("omc").run_omc(folder, commands, makes="Outer_res.csv")).iloc[-1]


def test_imported_events_ticks_delays_and_starts(example, tmp_path):
    bench = side_by_side(
        ball=Ball(),
        count=Counter(0.25),
        held=chain(ring=True, x=Integrator(1), k=Gain(-2), hold=ZeroOrderHold(0.25)),
        late=chain(ring=True, x=Integrator(1), delay=Delay(1, initial=1), negate=Gain(-1)),
        pulse=chain(pulse=Pulse(1.003, 0.01, 100), area=Integrator()),
        lag=FirstOrderFilter(100, initial="input"),
    )
    last = imported(
        example, tmp_path, bench, "bench_me_FMU m(count_period=0.3, held_x_initial=2)", "m.lag_u = 3;"
    )
    wanted = {
        "ball_bounces": 3,
        "ball_h": 0.075,
        "count_y": 8,
        "held_x_y": 2 * 0.5**10 * 0.8,
        "pulse_area_y": 1,
    }
    wanted |= {"late_x_y": 1 - 2.6 + 1.6**2 / 2 - 0.6**3 / 6, "lag_y": 3}
    assert {name: last[f"m.{name}"] for name in wanted} == approx(wanted, abs=1e-5)


def test_imported_names_and_kinds(example, tmp_path):
    fmu = Exported(awkward())
    equations = "".join(f"m.{name} = {i / 10};" for i, name in enumerate(fmu.names("input")))
    identifier = fmu.description.modelExchange.modelIdentifier
    last = imported(example, tmp_path, fmu.block, f"{identifier}_me_FMU m", equations)
    assert [last[f"m.{name}"] for name in fmu.names("output")] == approx(np.arange(len(AWKWARD)) / 10)

    equations = "m.u_1 = 1; m.u_2 = 1; m.n = if time < 1 then 4 else 5; m.enabled = time < 1;"
    (folder := tmp_path / "kinds").mkdir()
    last = imported(example, folder, Mixer(), "Mixer_me_FMU m(times=3, flips=true)", equations)
    assert last[["m.count", "m.angle"]].tolist() == approx([15, 0.5 - 3 * 2.6])
    assert int(last["m.is_on"]) % 256 == 1  # OpenModelica 1.27 writes one byte of each Boolean's four
