"""FMI 2 and FMI 3 instances, through FMPy."""

import ctypes
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import fmpy
import numpy as np
from fmpy import fmi2, fmi3
from fmpy.fmi1 import FMICallException

from ...variables import Array
from .archive import Archive
from .instance import EventInfo, Stalled
from .session import Log

_Sink = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p)
_CLASSES = {
    (2, "cs"): fmi2.FMU2Slave,
    (2, "me"): fmi2.FMU2Model,
    (3, "cs"): fmi3.FMU3Slave,
    (3, "me"): fmi3.FMU3Model,
}
_TROUBLE = ("warning", "discard", "error", "fatal")


class _Buffer:
    """An array that both NumPy and C can reach without a conversion."""

    def __init__(self, size: int) -> None:
        self.c = (ctypes.c_double * size)()
        self.values: Array = np.frombuffer(memoryview(self.c))

    def filled_by(self, function: Any) -> Array:
        if len(self.c):
            function(self.c, len(self.c))
        return self.values.copy()


class FmpyInstance:
    """What the two versions of FMI share."""

    def __init__(self, archive: Archive, folder: Path, name: str) -> None:
        self._archive = archive
        self._states, self._indicators = _Buffer(archive.states), _Buffer(archive.indicators)
        self._kept: list[Any] = []
        self.is_lost = False  # after a fatal error, nothing may be called
        # FMPy's constructor changes the working directory, under the feet of other threads.
        self.fmu = fmu = object.__new__(_CLASSES[archive.version, archive.interface])
        fmu.guid, fmu.unzipDirectory, fmu.instanceName = archive.token, str(folder), name
        fmu.fmiCallLogger, fmu.component, fmu._functions = None, None, {}
        fmu.dll = ctypes.CDLL(str(folder / archive.binary))

    def instantiate(self, log: Log, bridge: ctypes.CDLL) -> None:
        """Instantiate, with troubles going to `log`."""
        try:
            self.fmu._loadFunctions()
            self._instantiate(log, bridge)
        except BaseException:
            self.fmu.freeLibrary()
            raise
        categories = [c for c in self._archive.log_categories if c.lower().endswith(_TROUBLE)]
        if categories:
            with suppress(FMICallException):
                self.fmu.setDebugLogging(True, categories)

    def address(self, function: str) -> int | None:
        """Where a function such as DoStep was loaded."""
        loaded = self.fmu._functions[f"fmi{self._archive.version}{function}"]
        return ctypes.cast(loaded, ctypes.c_void_p).value

    def set(self, type: str, references: Sequence[int], values: Sequence[Any]) -> None:
        getattr(self.fmu, f"set{type}")(references, values)

    def exit_initialisation(self) -> None:
        self.fmu.exitInitializationMode()

    def reset(self) -> None:
        self.fmu.reset()

    def move_to(self, t: float, states: Array) -> None:
        self.fmu.setTime(t)
        if len(states):
            self._states.values[:] = states
            self.fmu.setContinuousStates(self._states.c, len(states))

    def states(self) -> Array:
        return self._states.filled_by(self.fmu.getContinuousStates)

    def nominals(self) -> Array:
        return self._states.filled_by(self.fmu.getNominalsOfContinuousStates)

    def indicators(self) -> Array:
        return self._indicators.filled_by(self.fmu.getEventIndicators)

    def enter_event_mode(self) -> None:
        self.fmu.enterEventMode()

    def update_discrete_states(self) -> EventInfo:
        again, finished, _, _, is_scheduled, time = self._update()
        return EventInfo(again, finished, time if is_scheduled else math.inf)

    def enter_continuous_mode(self) -> None:
        self.fmu.enterContinuousTimeMode()

    def complete_step(self) -> tuple[bool, bool]:
        asks, finished = self.fmu.completedIntegratorStep(False)
        return asks, finished

    def save(self) -> Any:
        """Bytes, which any instance can take, or else a handle that this instance keeps."""
        state = self._on_state("get")()
        if not self._archive.can_serialise:
            self._kept.append(state)
            return state
        try:
            return self._on_state("serialize")(state)
        finally:
            self._on_state("free")(state)

    def restore(self, state: Any) -> None:
        if not isinstance(state, bytes):
            if not any(state is kept for kept in self._kept):
                raise Stalled(
                    "it cannot serialise its state, so only the simulation that saved it can restore it"
                )
            self._on_state("set")(state)
            return
        handle = self._on_state("deSerialize" if self._archive.version == 2 else "deserialize")(state)
        try:
            self._on_state("set")(handle)
        finally:
            self._on_state("free")(handle)

    def close(self, is_running: bool) -> None:
        if self.is_lost:
            return
        with suppress(FMICallException):
            for state in self._kept:
                self._on_state("free")(state)
            if is_running:
                self.fmu.terminate()
        self.fmu.freeInstance()

    def _on_state(self, verb: str) -> Any:
        return getattr(self.fmu, verb + ("FMUstate" if self._archive.version == 2 else "FMUState"))

    def _instantiate(self, log: Log, bridge: ctypes.CDLL) -> None:
        raise NotImplementedError

    def _update(self) -> Any:
        raise NotImplementedError


class Fmi2Instance(FmpyInstance):
    """An instance of an FMI 2 FMU."""

    def get(self, type: str, references: Sequence[int], count: int) -> Any:
        return getattr(self.fmu, f"get{type}")(references)

    def enter_initialisation(self, start: float, tolerance: float | None) -> None:
        self.fmu.setupExperiment(tolerance, start)
        self.fmu.enterInitializationMode()

    def do_step(self, t: float, step: float) -> bool:
        try:
            self.fmu.doStep(t, step, False)
        except FMICallException as error:
            if error.status != fmi2.fmi2Discard or not self.fmu.getBooleanStatus(fmi2.fmi2Terminated):
                raise
            return True
        return False

    def derivatives(self) -> Array:
        return self._states.filled_by(self.fmu.getDerivatives)

    def _instantiate(self, log: Log, bridge: ctypes.CDLL) -> None:
        self._sink = _Sink(lambda status, text: log.add(status, text.replace(b"##", b"#")))
        callbacks = fmi2.fmi2CallbackFunctions(
            logger=ctypes.cast(bridge.bridge_log, fmi2.fmi2CallbackLoggerTYPE),
            allocateMemory=ctypes.cast(fmpy.calloc, fmi2.fmi2CallbackAllocateMemoryTYPE),
            freeMemory=ctypes.cast(fmpy.free, fmi2.fmi2CallbackFreeMemoryTYPE),
            componentEnvironment=ctypes.cast(self._sink, ctypes.c_void_p),
        )
        self.fmu.instantiate(callbacks=callbacks)

    def _update(self) -> Any:
        return self.fmu.newDiscreteStates()


class Fmi3Instance(FmpyInstance):
    """An instance of an FMI 3 FMU."""

    def get(self, type: str, references: Sequence[int], count: int) -> Any:
        return getattr(self.fmu, f"get{type}")(references, count)

    def enter_initialisation(self, start: float, tolerance: float | None) -> None:
        self.fmu.enterInitializationMode(tolerance, start)

    def do_step(self, t: float, step: float) -> bool:
        return bool(self.fmu.doStep(t, step, False)[1])

    def derivatives(self) -> Array:
        return self._states.filled_by(self.fmu.getContinuousStateDerivatives)

    def _instantiate(self, log: Log, bridge: ctypes.CDLL) -> None:
        self.fmu.instantiate(logMessage=lambda _, status, category, text: log.add(status, text or b""))

    def _update(self) -> Any:
        return self.fmu.updateDiscreteStates()
