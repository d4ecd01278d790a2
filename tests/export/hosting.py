"""Exporting models once, and driving their FMUs through FMPy."""

import ctypes
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import fmpy
import numpy as np
from fmpy.fmi2 import FMU2Model, FMU2Slave, fmi2CallbackFunctions, fmi2CallbackLoggerTYPE
from fmpy.logging import addLoggerProxy

from blocks import Input, Output
from diagrams import Diagram, controllers, scenarios
from fmu_export import export_fmu

CS, ME = "CoSimulation", "ModelExchange"
_SCRATCH = tempfile.TemporaryDirectory()


class Exported:
    """An FMU, unpacked. `log` gathers the messages of all its instances, and `allocations` counts their requests."""

    def __init__(self, block, platforms="native", **options):
        self.block, self.folder = block, Path(tempfile.mkdtemp(dir=_SCRATCH.name))
        self.path = str(export_fmu(block, self.folder / "model.fmu", platforms=platforms, **options))
        fmpy.extract(self.path, self.folder)
        self.description = fmpy.read_model_description(self.path)
        self.variables = {variable.name: variable for variable in self.description.modelVariables}
        self.log, self.allocations = [], 0
        self._callbacks = callbacks = fmi2CallbackFunctions()
        callbacks.allocateMemory = type(callbacks.allocateMemory)(self._allocate)
        callbacks.freeMemory = type(callbacks.freeMemory)(fmpy.free)
        self._logger = fmi2CallbackLoggerTYPE(self._write_log)  # kept alive for the proxy

    def _write_log(self, *arguments):
        self.log.append(arguments[-1].decode())

    def _allocate(self, count, size):
        self.allocations += 1
        return fmpy.calloc(count, size)

    def names(self, causality):
        return [name for name, variable in self.variables.items() if variable.causality == causality]

    def references(self, *names):
        return [self.variables[name].valueReference for name in names]

    @contextmanager
    def instance(self, kind=CS, start=0.0, stop=None, **values):
        """An instance that has been initialised with some values, or only made if `start` is None."""
        description = self.description
        fmu = {CS: FMU2Slave, ME: FMU2Model}[kind](
            guid=description.guid,
            unzipDirectory=self.folder,
            modelIdentifier=description.coSimulation.modelIdentifier,
        )
        self._callbacks.logger = self._logger
        addLoggerProxy(ctypes.byref(self._callbacks))  # which formats the messages
        fmu.instantiate(callbacks=self._callbacks)
        fmu.get = lambda name: self._access(fmu, "get", name)[0]
        fmu.set = lambda name, value: self._access(fmu, "set", name, [value])
        try:
            for name, value in values.items():
                fmu.set(name, value)
            if start is not None:
                fmu.setupExperiment(startTime=start, stopTime=stop)
                fmu.enterInitializationMode()
                fmu.exitInitializationMode()
            yield fmu
        finally:
            fmu.freeInstance()

    def _access(self, fmu, verb, name, *values):
        return getattr(fmu, verb + self.variables[name].type)(self.references(name), *values)

    def run(self, kind, stop, interval, names, **options):
        """FMPy's own simulation, with the last row for each whole interval."""
        rows = fmpy.simulate_fmu(
            self.path,
            fmi_type=kind,
            stop_time=stop,
            output_interval=interval,
            output=names,
            record_events=False,
            logger=self._write_log,
            **{"relative_tolerance": 1e-10 if kind == ME else None} | options,
        )
        return rows[np.append(np.diff(rows["time"]) > 1e-9 * interval, True)]


def side_by_side(**blocks):
    """One diagram of unconnected blocks, with their ports as its own, since each export costs a compile."""
    diagram = Diagram("bench")
    for name, block in blocks.items():
        placed = diagram.add(name, block)
        for port in block.variables_of(Input):
            diagram.connect(diagram.input(f"{name}_{port}"), placed[port])
        for port in block.variables_of(Output):
            diagram.output(f"{name}_{port}", placed[port])
    return diagram


def loop_of(name):
    """The scenario that a controller's golden file is of."""
    return (
        scenarios.steering("disturbed", name)
        if name in controllers.STEERING
        else scenarios.path_following(controller=name)
    )


def golden(name):
    stem = f"steer_disturbed_{name}" if name in controllers.STEERING else f"path_case1_sines_{name}"
    return np.genfromtxt(
        Path(__file__).parents[1] / "data" / "golden" / f"{stem}.csv", delimiter=",", names=True
    )


def states_of(name):
    return ["psi", "r"] if name in controllers.STEERING else ["x", "y", "psi", "u", "v", "r"]


@cache
def controller(name, platforms="native"):
    return Exported(controllers.CONTROLLERS[name](), platforms)


def plant(name):
    """The FMU of a controller's loop with the controller cut out. Its ports have the controller's names."""
    return _plant("smc" if name in controllers.STEERING else "bdsc")


@cache
def _plant(name):
    loop, cut = loop_of(name), Diagram("plant")
    kept = {key: block for key, block in loop.blocks.items() if key not in ("controller", "errors")}
    placed = {key: cut.add(key, block) for key, block in kept.items()}
    for key, block in kept.items():
        for port in block.variables_of(Input):
            owner, source = loop.source_of(key, port)
            cut.connect(placed[owner][source] if owner in placed else cut.input(source), placed[key][port])
    for port in loop.blocks["controller"].variables_of(Input):
        owner, source = loop.source_of("controller", port)
        cut.output(port, placed[owner][source])
    return Exported(cut)
