"""The controllers' FMUs in other people's hosts. `.ci/install-hosts` installs them; a missing one is a failure."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from export.hosting import CS, Exported, controller, plant, states_of
from export.masters import as_cosimulation
from export.test_calls import busy
from export.test_description import EveryFunction
from pytest import approx

from blocks import Input
from diagrams import controllers, simulate
from diagrams.codegen.compiler import run_zig
from fmu_export.platforms import fmi_headers

pytestmark = [pytest.mark.hosts, pytest.mark.usefixtures("hosts_on_path")]
each_controller = pytest.mark.parametrize("name", controllers.CONTROLLERS)
HERE = Path(__file__).parent
STOP, LOOP_STOP = 0.5, 3
SANITISERS = ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def run(*command, cwd, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


class Case:
    """A controller alone, with inputs and a gain that are not its defaults; and in its loop, as FMPy runs it."""

    def __init__(self, name):
        self.pilot, self.plant = controller(name, ("linux64", "win64")), plant(name)
        ports = self.pilot.block.variables_of(Input)
        inputs = {port: variable.start + 0.002 * (i + 1) for i, (port, variable) in enumerate(ports.items())}
        gains = {"gamma": 4.0} if name in controllers.STEERING else {"k1": 0.05}
        direct = simulate(self.pilot.block, STOP, inputs=inputs, parameters=gains)
        self.values, self.outputs = inputs | gains, self.pilot.names("output")
        self.alone = approx([direct[port][-1] for port in self.outputs], abs=1e-6)

        self.signals, self.controls, self.states = list(ports), self.plant.names("input"), states_of(name)
        self.step = self.pilot.block.communication_step
        self.in_loop, self.in_lagging_loop = (
            approx(as_cosimulation(name, self.step, [0, LOOP_STOP], lagging)[-1].tolist(), abs=1e-6)
            for lagging in (False, True)
        )


case_of = cache(Case)


def in_c(fmu, values, outputs, system, folder, kind=CS):
    """What the plain C host printed, a row for each time that it loaded the library.

    The system "sanitised" is the FMU's sources, built with GCC's sanitisers.
    """
    checks = SANITISERS if system == "sanitised" else []
    library = folder / "model.so" if checks else next(fmu.folder.glob(f"binaries/{system}/*"))
    if checks and not library.exists():
        flags = ["-DFMI2_OVERRIDE_FUNCTION_PREFIX", "-shared", "-fPIC", f"-I{fmi_headers()}"]
        run("gcc", *checks, *flags, fmu.folder / "sources" / "model.c", "-lm", "-o", library, cwd=folder)
    (folder / "case.h").write_text(
        f'#define LIBRARY "{library}"\n#define GUID "{fmu.description.guid}"\n'
        f"#define TYPE fmi2{kind}\n#define STATES {fmu.description.numberOfContinuousStates}\n"
        f"#define STEP 0.01\n#define STEPS {STOP / 0.01:.0f}\n"
        f"const unsigned settable[] = {{{str(fmu.references(*values))[1:-1]}}};\n"
        f"const unsigned outputs[] = {{{str(fmu.references(*outputs))[1:-1]}}};\n"
        f"const double values[] = {{{str(list(values.values()))[1:-1]}}};\n"
    )
    source = [f"-I{fmi_headers()}", f"-I{HERE.parents[1]}", "-I.", str(HERE / "host.c")]
    if system != "win64":
        run("gcc", *checks, *source, "-ldl", "-o", "host", cwd=folder)  # no libm: the FMU must bring it in
        return np.loadtxt(run("./host", cwd=folder).splitlines())
    imports = {
        "kernel32": "LoadLibraryA GetProcAddress FreeLibrary",
        "msvcrt": "printf calloc free exit sin cos",
    }
    for dll, names in imports.items():
        (folder / "dll.def").write_text("\n".join([f"LIBRARY {dll}.dll", "EXPORTS", *names.split()]))
        run_zig(["dlltool", "-m", "i386:x86-64", "-d", "dll.def", "-l", f"{dll}.lib"], folder)
    run_zig(
        ["cc", "-target", "x86_64-windows-gnu", "-O1", "-fno-builtin", "-c", *source, "-o", "host.o"], folder
    )
    linking = ["-entry:start", "-subsystem:console", "-nodefaultlib", "-out:host.exe", "host.o"]
    run_zig(["lld-link", *linking, *(f"{dll}.lib" for dll in imports)], folder)
    prefix = str(Path(os.environ["BLOCKTACKLE_HOSTS"], "wine").resolve())
    return np.loadtxt(run("wine", "host.exe", cwd=folder, WINEPREFIX=prefix, WINEDEBUG="-all").splitlines())


@each_controller
@pytest.mark.parametrize("system", ["linux64", "win64"])
def test_plain_c_host_loads_runs_unloads_and_runs_again(name, system, tmp_path):
    case = case_of(name)
    first, second = in_c(case.pilot, case.values, case.outputs, system, tmp_path).tolist()
    assert first == second == case.alone


def test_windows_library_finds_its_maths(tmp_path):
    fmu, wanted = (
        Exported(EveryFunction(), "win64"),
        simulate(EveryFunction(), STOP, inputs={"u": 0.4})["y"][-1],
    )
    assert in_c(fmu, {"u": 0.4}, fmu.names("output"), "win64", tmp_path)[0] == approx(wanted, rel=1e-14)


@each_controller
def test_fmpy(name):
    case = case_of(name)
    assert list(case.pilot.run(CS, STOP, 0.01, case.outputs, start_values=case.values)[-1])[1:] == case.alone


@each_controller
def test_pyfmi(name, tmp_path):
    case = case_of(name)
    job = {key: getattr(case, key) for key in ("values", "outputs", "signals", "controls", "states", "step")}
    job |= {"controller": case.pilot.path, "plant": case.plant.path, "stop": STOP, "loop_stop": LOOP_STOP}
    python = Path(os.environ["BLOCKTACKLE_HOSTS"], "pyfmi", "bin", "python").resolve()
    answers = json.loads(run(python, HERE / "drive_pyfmi.py", json.dumps(job), cwd=tmp_path).splitlines()[-1])
    assert answers == {"ME": case.alone, "CS": case.alone, "Master": case.in_lagging_loop}


def in_omsimulator(folder, fmus, commands, stop, step):
    script = [
        'oms_newModel("m")',
        'oms_addSystem("m.s", oms_system_wc)',
        *(f'oms_addSubModel("m.s.{part}", "{fmu.path}")' for part, fmu in fmus.items()),
        *commands,
        f'oms_setStopTime("m", {stop}); oms_setFixedStepSize("m.s", {step}); oms_setTolerance("m.s", 1e-8)',
        'oms_setResultFile("m", "result.csv"); oms_setLoggingInterval("m", 0.1)',
        'oms_instantiate("m"); oms_initialize("m"); oms_simulate("m"); oms_terminate("m")',
    ]
    (folder / "run.lua").write_text("\n".join(script))
    assert "error" not in (log := run("OMSimulator", "run.lua", cwd=folder)), log
    last = pd.read_csv(folder / "result.csv", skipinitialspace=True).iloc[-1]
    assert last["time"] == approx(stop)
    return last


@each_controller
def test_omsimulator(name, tmp_path):
    case = case_of(name)
    settings = [f'oms_setReal("m.s.pilot.{key}", {value})' for key, value in case.values.items()]
    last = in_omsimulator(tmp_path, {"pilot": case.pilot}, settings, STOP, 0.01)
    assert [last[f"m.s.pilot.{port}"] for port in case.outputs] == case.alone
    wires = [f'oms_addConnection("m.s.ship.{p}", "m.s.pilot.{p}")' for p in case.signals]
    wires += [f'oms_addConnection("m.s.pilot.{p}", "m.s.ship.{p}")' for p in case.controls]
    last = in_omsimulator(tmp_path, {"pilot": case.pilot, "ship": case.plant}, wires, LOOP_STOP, case.step)
    assert [last[f"m.s.ship.{state}"] for state in case.states] == case.in_loop


def in_libcosim(fmus, step):
    from libcosimpy.CosimExecution import CosimExecution
    from libcosimpy.CosimObserver import CosimObserver
    from libcosimpy.CosimSlave import CosimLocalSlave

    execution, observer = CosimExecution.from_step_size(round(step * 1e9)), CosimObserver.create_last_value()
    execution.add_observer(observer)
    for i, fmu in enumerate(fmus):
        assert execution.add_local_slave(CosimLocalSlave(fmu.path, f"part{i}")) == i
    return execution, observer


@each_controller
def test_libcosim(name):
    case = case_of(name)
    execution, observer = in_libcosim([case.pilot], 0.01)
    for key, value in case.values.items():
        execution.real_initial_value(0, *case.pilot.references(key), value)
    assert execution.step(round(STOP / 0.01))
    assert observer.last_real_values(0, case.pilot.references(*case.outputs)) == case.alone

    fmus = [case.pilot, case.plant]
    execution, observer = in_libcosim(fmus, case.step)
    for source, ports in enumerate([case.controls, case.signals]):
        for port in ports:
            ends = [n for i in (source, 1 - source) for n in (i, *fmus[i].references(port))]
            execution.connect_real_variables(*ends)
    assert execution.step(round(LOOP_STOP / case.step))
    assert observer.last_real_values(1, case.plant.references(*case.states)) == case.in_lagging_loop


@pytest.mark.parametrize(
    ("model", "options"),
    [(busy, {"history_rows": 1024}), (controllers.rnsmc, {"solver": "rk4", "step": 0.01})],
)
def test_sources_run_clean_under_the_sanitisers(model, options, tmp_path):
    sources = Exported(model(), **options).folder / "sources"
    includes = [f"-I{fmi_headers()}", f"-I{sources}"]
    run("gcc", *SANITISERS, "-O1", *includes, HERE / "careless_host.c", "-lm", cwd=tmp_path)
    succeeded, refused, steps = map(int, run("./a.out", cwd=tmp_path).split())
    assert min(succeeded, refused) > 50_000 and steps > 100
