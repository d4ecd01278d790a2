"""Closing a controller's loop round its plant, both as FMUs in FMPy."""

import numpy as np
from export.hosting import ME, controller, plant, states_of
from scipy.integrate import LSODA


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

    def exchange(self, lagging=False):
        """When `lagging`, the controller is read before it is given the plant's newest outputs."""
        for source, outputs, target, inputs in self.wires[:: -1 if lagging else 1]:
            target.setReal(inputs, source.getReal(outputs))

    def read(self):
        return self.ship.getReal(self.watched)


def as_cosimulation(name, step, times, lagging=False):
    with controller(name).instance() as pilot, plant(name).instance() as ship:
        loop, rows = Coupled(name, pilot, ship), []
        for k in range(round(times[-1] / step) + 1):
            loop.exchange(lagging)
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
