"""Two coupled Co-Simulation FMUs in a diagram, beside the same loop written by hand with FMPy.

Run `python -m benchmarks.fmu_import`. Both sides unpack, load, step, record and release the same two FMUs.
"""

import tempfile
import timeit
from pathlib import Path
from typing import Any

import fmpy
import numpy as np
from fmpy.simulation import instantiate_fmu

from blocks import Constant, Fmu, NorrbinShip, SineHeading
from diagrams import Diagram, controllers, simulate
from fmu_export import export_fmu

STOP, STEP, STEPS_A_SAMPLE = 30.0, 0.001, 10
FED_BACK = ["psi_d", "psi_d_dot", "psi_d_ddot", "psi", "r"]


def plant_diagram() -> Diagram:
    """The ship and its heading reference."""
    d = Diagram("plant")
    ship, reference = d.add("ship", NorrbinShip()), d.add("reference", SineHeading())
    d.connect(d.input("delta", unit="rad"), ship.delta)
    d.connect(d.add("disturbance", Constant(0.1)).y, ship.d)
    for name in FED_BACK:
        d.output(name, (reference if name.startswith("psi_d") else ship)[name])
    return d


def coupled_diagram(plant_file: Path, pilot_file: Path) -> Diagram:
    """The two FMUs, wired in a loop."""
    d = Diagram("loop")
    plant, pilot = d.add("plant", Fmu(plant_file, STEP)), d.add("pilot", Fmu(pilot_file, STEP))
    for name in FED_BACK:
        d.connect(plant[name], pilot[name])
    d.connect(pilot.delta, plant.delta)
    return d


def by_hand(plant_file: Path, pilot_file: Path) -> Any:
    """The heading, from a loop with one FMPy call for each transfer and each step."""
    with tempfile.TemporaryDirectory() as folder:
        plant, sensors, rudder = _start(plant_file, Path(folder, "plant"))
        pilot, measured, order = _start(pilot_file, Path(folder, "pilot"))
        heading = []
        for k in range(round(STOP / STEP) + 1):
            if k:
                plant.doStep((k - 1) * STEP, STEP)
                pilot.doStep((k - 1) * STEP, STEP)
            values = plant.getReal(sensors)
            pilot.setReal(measured, values)
            plant.setReal(rudder, pilot.getReal(order))
            if k % STEPS_A_SAMPLE == 0:
                heading.append(values[3])
        for fmu in (plant, pilot):
            fmu.terminate()
            fmu.freeInstance()
    return np.array(heading)


def _start(file: Path, folder: Path) -> tuple[Any, list[int], list[int]]:
    description = fmpy.read_model_description(file, validate=False)
    references = {variable.name: variable.valueReference for variable in description.modelVariables}
    fmu = instantiate_fmu(str(fmpy.extract(file, folder)), description, "CoSimulation")
    fmu.setupExperiment(startTime=0.0)
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    return fmu, [references[name] for name in FED_BACK], [references["delta"]]


def main() -> None:
    """Print both times and their ratio, for FMUs that control their error and for fixed-step ones."""
    fixed: dict[str, Any] = {"solver": "rk4", "step": STEP}
    for label, options in (("error-controlled", {}), ("fixed-step", fixed)):
        with tempfile.TemporaryDirectory() as folder:
            files = [
                export_fmu(model, Path(folder, f"{model.name}.fmu"), platforms="native", **options)
                for model in (plant_diagram(), controllers.nsmc())
            ]
            _compare(label, *files)


def _compare(label: str, plant_file: Path, pilot_file: Path) -> None:
    loop = coupled_diagram(plant_file, pilot_file)
    contenders = [
        lambda: simulate(loop, STOP, interval=STEPS_A_SAMPLE * STEP, record="plant.psi")["plant.psi"],
        lambda: by_hand(plant_file, pilot_file),
    ]
    gap = np.abs(contenders[0]() - contenders[1]()).max()
    if not gap < 1e-9:
        raise SystemExit(f"The headings differ by {gap:.2g} rad.")
    ours, theirs = (min(timeit.repeat(contender, number=1, repeat=5)) for contender in contenders)
    print(
        f"Two {label} FMUs, {STOP / STEP:,.0f} steps: diagram {ours:.3f} s, FMPy loop {theirs:.3f} s, "
        f"{theirs / ours:.1f} times as fast. The headings differ by {gap:.1g} rad."
    )


if __name__ == "__main__":
    main()
