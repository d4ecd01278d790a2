"""Export a ship from OpenModelica, steer it with RNSMC, and compare it with the library's own ship."""

import tempfile
from pathlib import Path

import numpy as np
from omc import run_omc

from blocks import Fmu, SineHeading
from diagrams import Diagram, controllers, scenarios, simulate


def export_ship(folder: Path) -> Path:
    """Ship.mo as an FMU."""
    commands = ['loadFile("Ship.mo")', 'buildModelFMU(Ship, version="2.0", fmuType="me_cs")']
    return run_omc(folder, commands, makes="Ship.fmu")


def steered(ship_fmu: Path, step: float = 0.001) -> Diagram:
    """The heading loop round the FMU."""
    loop = Diagram("steering")
    reference, pilot = loop.add("reference", SineHeading()), loop.add("controller", controllers.rnsmc())
    ship = loop.add("ship", Fmu(ship_fmu, step))
    for name in ("psi_d", "psi_d_dot", "psi_d_ddot"):
        loop.connect(reference[name], pilot[name])
    loop.connect(ship.psi, pilot.psi)
    loop.connect(ship.r, pilot.r)
    loop.connect(pilot.delta, ship.delta)
    return loop


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        theirs = simulate(steered(export_ship(Path(scratch))), 30, interval=0.1)
    ours = simulate(scenarios.steering("disturbed", "rnsmc"), 30, interval=0.1)
    print(f"The headings differ by at most {np.abs(theirs['ship.psi'] - ours['psi']).max():.2g} rad.")
