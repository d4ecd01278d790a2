"""The papers' controllers as FMUs, with their loops closed in FMPy."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from export.hosting import CS, ME, controller, golden, plant, states_of
from fmpy.validation import validate_fmu
from pytest import approx
from scipy.integrate import LSODA

from blocks import Input
from diagrams import controllers, simulate


class Coupled:
    """A controller's and its plant's instances, wired by name."""

    def __init__(self, name, pilot, ship):
        self.pilot, self.ship = pilot, ship
        signals, controls = controller(name).names("input"), plant(name).names("input")
        self.wires = [
            (ship, plant(name).references(*signals), pilot, controller(name).references(*signals)),
            (pilot, controller(name).references(*controls), ship, plant(name).references(*controls)),
        ]
        self.watched = plant(name).references(*states_of(name))
        self.exchange()

    def exchange(self):
        for source, outputs, target, inputs in self.wires:
            target.setReal(inputs, source.getReal(outputs))

    def read(self):
        return self.ship.getReal(self.watched)


def as_cosimulation(name, step, times):
    with controller(name).instance() as pilot, plant(name).instance() as ship:
        loop, rows = Coupled(name, pilot, ship), []
        for k in range(round(times[-1] / step) + 1):
            loop.exchange()
            if k % round(times[1] / step) == 0:
                rows.append(loop.read())
            pilot.doStep(k * step, step), ship.doStep(k * step, step)
    return np.array(rows)


def as_model_exchange(name, times):
    with controller(name).instance(ME) as pilot, plant(name).instance(ME) as ship:
        loop, split = Coupled(name, pilot, ship), controller(name).description.numberOfContinuousStates
        x, slopes = np.zeros((2, split + plant(name).description.numberOfContinuousStates))
        parts = [
            (fmu, np.ctypeslib.as_ctypes(x[span]), np.ctypeslib.as_ctypes(slopes[span]))
            for fmu, span in ((pilot, slice(split)), (ship, slice(split, None)))
        ]

        def rates(t, point):
            x[:] = point
            for fmu, states, _ in parts:
                fmu.setTime(t), fmu.setContinuousStates(states, len(states))
            loop.exchange()
            for fmu, _, derivatives in parts:
                fmu.getDerivatives(derivatives, len(derivatives))
            return slopes.copy()

        t, rows = 0.0, [loop.read()]
        while t < times[-1]:
            end = times[-1]
            for fmu, states, _ in parts:
                *_, is_timed, event_time = fmu.newDiscreteStates()
                end = min(end, event_time) if is_timed else end
                fmu.enterContinuousTimeMode(), fmu.getContinuousStates(states, len(states))
            solver = LSODA(rates, t, x.copy(), end, rtol=1e-8, atol=1e-8)
            while solver.status == "running":
                solver.step()
                for sample in times[len(rows) : np.searchsorted(times, solver.t, side="right")]:
                    rates(sample, solver.dense_output()(sample))
                    rows.append(loop.read())
                rates(t := solver.t, solver.y)
                if any([pilot.completedIntegratorStep()[0], ship.completedIntegratorStep()[0]]):
                    break
            pilot.enterEventMode(), ship.enterEventMode()
    return np.array(rows)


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
    print(name, np.abs(as_model_exchange(name, times) - states).max(), coarse, fine)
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
