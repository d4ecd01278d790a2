"""Export a controller and a ship, then close the loop between the two FMUs with nothing but FMPy."""

import math
import tempfile
from contextlib import ExitStack
from pathlib import Path

import fmpy


def start(path, cleanup):
    """An initialised Co-Simulation instance, and its value references by name."""
    folder = fmpy.extract(path, cleanup.enter_context(tempfile.TemporaryDirectory()))
    description = fmpy.read_model_description(folder)
    fmu = fmpy.instantiate_fmu(folder, description, "CoSimulation")
    cleanup.callback(fmu.freeInstance)
    fmu.setupExperiment(startTime=0)
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    return fmu, {variable.name: variable.valueReference for variable in description.modelVariables}


def cosimulate(controller_path, ship_path, stop=30.0, step=0.001):
    """The ship's heading at each step, as it follows 0.5·sin(0.2·t)."""
    headings = []
    with ExitStack() as cleanup:
        (controller, of_controller), (ship, of_ship) = (
            start(controller_path, cleanup),
            start(ship_path, cleanup),
        )
        inputs = [of_controller[name] for name in ("psi_d", "psi_d_dot", "psi_d_ddot", "psi", "r")]
        for k in range(round(stop / step) + 1):
            t = k * step
            psi, r = ship.getReal([of_ship["psi"], of_ship["r"]])
            demand = [0.5 * math.sin(0.2 * t), 0.1 * math.cos(0.2 * t), -0.02 * math.sin(0.2 * t)]
            controller.setReal(inputs, [*demand, psi, r])
            ship.setReal([of_ship["delta"]], controller.getReal([of_controller["delta"]]))
            controller.doStep(t, step)
            ship.doStep(t, step)
            headings.append(psi)
    return headings


if __name__ == "__main__":
    from blocks import NorrbinShip
    from diagrams.controllers import nsmc
    from fmu_export import export_fmu

    with tempfile.TemporaryDirectory() as scratch:
        controller_fmu = export_fmu(nsmc(), Path(scratch, "nsmc.fmu"), platforms="native")
        ship_fmu = export_fmu(NorrbinShip(), Path(scratch, "ship.fmu"), platforms="native")
        heading = cosimulate(controller_fmu, ship_fmu)[-1]
    print(f"After 30 s the heading is {heading:.5f} rad, and the demand is {0.5 * math.sin(6):.5f} rad.")
