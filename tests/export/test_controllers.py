"""The papers' controllers as FMUs, with their loops closed in FMPy."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from export.hosting import CS, ME, Exported, controller, golden, plant, states_of
from export.masters import as_cosimulation, as_model_exchange
from fmpy.validation import validate_fmu
from pytest import approx

from blocks import Input
from diagrams import controllers, simulate
from diagrams.digital import sampled


@pytest.mark.parametrize("name", controllers.CONTROLLERS)
def test_controller_runs_alone_and_in_its_loop(name):
    fmu, wanted = controller(name), golden(name)
    assert validate_fmu(fmu.path) == []
    assert Path(fmu.path).stat().st_size < 100_000

    starts = {port: variable.start for port, variable in fmu.block.variables_of(Input).items()}
    direct = simulate(fmu.block, 1, interval=0.1, inputs=starts)
    for kind in (CS, ME):
        alone = fmu.run(kind, 1, 0.1, fmu.names("output"))
        assert all(alone[port] == approx(direct[port], abs=1e-5) for port in fmu.names("output"))

    times, states = wanted["t"], np.column_stack([wanted[state] for state in states_of(name)])
    assert np.abs(as_model_exchange(name, times) - states).max() < 1e-4

    step = float(fmu.description.defaultExperiment.stepSize)
    coarse, fine = (
        np.abs(as_cosimulation(name, h, times[:11]) - states[:11]).max() for h in (step, step / 2)
    )
    assert coarse / fine == approx(2, abs=0.2)


def test_failed_requirement_reaches_the_log_with_its_time():
    fmu = controller("cndsc")
    with fmu.instance(psi=3.0) as pilot, pytest.raises(Exception, match="fmi2DoStep"):
        pilot.doStep(0, 0.01)
    assert fmu.log[-1].startswith("At t = 0 s, 'kinematic_law' (KinematicLaw) stopped the run")


def test_plain_fmpy_example():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "cosimulate_in_fmpy.py"))
    headings = example["cosimulate"](controller("nsmc").path, plant("nsmc").path, stop=3)
    assert headings[::100] == approx(golden("nsmc")["psi"][:31], abs=1e-4)


def test_sampled_controller_keeps_its_description_and_offers_its_period():
    fmu = Exported(sampled(controllers.smc(), 0.01, "euler"), parameters={"period": 0.005})
    assert fmu.description.description == controller("smc").description.description
    assert float(fmu.description.defaultExperiment.stepSize) == 0.005
