"""Run by PyFMI's own Python. It reads a case as JSON, and writes what each way of running it gave."""

import json
import sys

from pyfmi import Master, load_fmu

case, answers = json.loads(sys.argv[1]), {}
for kind in ("ME", "CS"):
    model = load_fmu(case["controller"], kind=kind)
    model.set(list(case["values"]), list(case["values"].values()))
    options = model.simulate_options() | {"result_handling": "memory"}
    if kind == "ME":
        options["CVode_options"].update(rtol=1e-10, atol=1e-10)
    result = model.simulate(final_time=case["stop"], options=options)
    answers[kind] = [result[name][-1] for name in case["outputs"]]

pilot, ship = (load_fmu(case[part], kind="CS") for part in ("controller", "plant"))
wires = [(ship, name, pilot, name) for name in case["signals"]]
master = Master([ship, pilot], wires + [(pilot, name, ship, name) for name in case["controls"]])
options = master.simulate_options()
options.update(step_size=case["step"], result_handling=None)
master.simulate(final_time=case["loop_stop"], options=options)
answers["Master"] = [ship.get(name)[0] for name in case["states"]]
print("\n" + json.dumps(answers))
