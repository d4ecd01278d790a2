"""Import NSMC and CNDSC into OpenModelica, close their loops round Modelica plants, and compare with `simulate`."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from omc import run_omc

from diagrams import controllers, scenarios, simulate
from fmu_export import export_fmu


def import_commands(fmu: str) -> list[str]:
    """Load an FMU as the model <identifier>_me_FMU. Each FMU needs a folder of its own."""
    return [
        'setCommandLineOptions("--allowNonStandardModelica=reinitInAlgorithms")',
        'loadFile("Connectors.mo")',
        f'loadFile(importFMU("{fmu}"))',
    ]


def run_in_openmodelica(model: str, controller: str, stop: float, **gains: float) -> pd.DataFrame:
    """Simulate a Modelica model that holds one of the controllers, with a row each second."""
    changes = "".join(f" -override={name}={value}" for name, value in gains.items())
    options = f'stopTime={stop}, numberOfIntervals={stop:.0f}, tolerance=1e-8, outputFormat="csv"'
    with tempfile.TemporaryDirectory() as folder:
        export_fmu(controllers.CONTROLLERS[controller](), Path(folder, "controller.fmu"), platforms="native")
        commands = [
            *import_commands("controller.fmu"),
            f'loadFiles({{"Ship.mo", "{model}.mo"}})',
            f'simulate({model}, {options}, simflags="-noEventEmit{changes}")',
        ]
        table = pd.read_csv(run_omc(Path(folder), commands, makes=f"{model}_res.csv"))
    return table.drop_duplicates("time").set_index("time")


if __name__ == "__main__":
    for model, controller, loop, plant, gains in [
        ("Steering", "nsmc", scenarios.steering(), "ship", {"gamma": 3}),
        ("PathFollowing", "cndsc", scenarios.path_following(), "vessel", {"k1": 0.6}),
    ]:
        theirs = run_in_openmodelica(model, controller, loop.stop_time, **gains)
        parameters = {f"controller.{name}": value for name, value in gains.items()}
        ours = simulate(loop, loop.stop_time, interval=1, parameters=parameters)
        difference = np.abs(theirs[f"{plant}.psi"] - ours["psi"]).max()
        print(f"{controller} with {gains}: the headings differ by at most {difference:.2g} rad")
