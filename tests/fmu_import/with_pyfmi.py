"""Run by the Python that has PyFMI. It prints what it finds as JSON."""

import json
import sys

from blocks import Fmu, SimulationError
from diagrams import Simulation, scenarios, simulate

probe, controller, interface, journal = sys.argv[1:]
options = {"engine": "pyfmi", "interface": interface}
fmu = Fmu(probe, 0.1, journal=journal, **options)
inputs = {"u": 3, "n": -4, "flag": True, "heat": 300}
found = {}

result = simulate(fmu, 5, inputs=inputs, parameters={"lag.a": 2, "stop_at": 0.995})
found["last"] = {"time": result.time[-1]} | {name: result[name][-1].item() for name in result.outputs}
try:
    simulate(fmu, 1, inputs=inputs, parameters={"fail_at": 0.55})
except SimulationError as error:
    found["error"] = str(error)
with Simulation(fmu, inputs=inputs, parameters={"follows": True}) as run:
    run["x"]
    run["u"] = 7
    found["followed"] = run["x"]

with Simulation(scenarios.steering("disturbed", Fmu(controller, **options))) as run:
    run.advance(0.5)
    saved = run.save()
    run.advance(0.7)
    run.restore(saved)
    run.advance(1)
    found["psi"] = run["psi"]
print(json.dumps(found))
