"""FMI 2 instances, through PyFMI."""

import importlib.util
import io
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import ParameterError
from ...variables import Array
from .archive import Archive
from .instance import EventInfo, Instance, Stalled
from .session import FmuSession, Log, Setup

_WARNING, _DISCARD, _ERROR = 1, 2, 3  # FMI statuses
_TERMINATED = 3  # the kind of status
_LOG_WARNINGS = 3  # PyFMI's level


class PyfmiSession(FmuSession):
    """An FMU that PyFMI loads."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.load()

    @classmethod
    def check(cls, archive: Archive) -> None:
        if archive.version != 2:
            raise ParameterError(f"{archive.name} follows FMI {archive.version}, which needs engine='fmpy'.")
        if importlib.util.find_spec("pyfmi") is None:
            raise ParameterError(
                "PyFMI is not installed. Install it with `conda install -c conda-forge pyfmi`, or use engine='fmpy'."
            )

    def instantiate(self, folder: Path) -> Instance:
        return _PyfmiInstance(self.setup.archive, folder, self.log)


class _LogStream(io.StringIO):
    def __init__(self, log: Log) -> None:
        super().__init__()
        self._log = log

    def write(self, text: str) -> int:
        if "module = FMI2XML" not in text:  # remarks on the model description are not the FMU's own
            self._log.add(_WARNING if "[FMU status:Warning]" in text else _ERROR, text.encode())
        return len(text)


class _PyfmiInstance:
    def __init__(self, archive: Archive, folder: Path, log: Log) -> None:
        from pyfmi.fmi import FMUModelCS2, FMUModelME2

        self._archive = archive
        self._model = (FMUModelCS2 if archive.interface == "cs" else FMUModelME2)(
            str(folder), log_file_name=_LogStream(log), log_level=_LOG_WARNINGS, allow_unzipped_fmu=True
        )

    def get(self, type: str, references: Sequence[int], count: int) -> Any:
        return getattr(self._model, f"get_{type.lower()}")(references)

    def set(self, type: str, references: Sequence[int], values: Sequence[Any]) -> None:
        getattr(self._model, f"set_{type.lower()}")(references, values)

    def enter_initialisation(self, start: float, tolerance: float | None) -> None:
        self._model.setup_experiment(tolerance is not None, tolerance or 0.0, start)
        self._model.enter_initialization_mode()

    def exit_initialisation(self) -> None:
        self._model.exit_initialization_mode()

    def reset(self) -> None:
        self._model.reset()

    def save(self) -> Any:
        if not self._archive.can_serialise:
            raise Stalled("with PyFMI it also needs canSerializeFMUstate")
        state = self._model.get_fmu_state()
        try:
            return self._model.serialize_fmu_state(state)
        finally:
            self._model.free_fmu_state(state)

    def restore(self, state: Any) -> None:
        handle = self._model.deserialize_fmu_state(state)
        try:
            self._model.set_fmu_state(handle)
        finally:
            self._model.free_fmu_state(handle)

    def do_step(self, t: float, step: float) -> bool:
        status = self._model.do_step(t, step, False)
        if status == _DISCARD and self._model.get_boolean_status(_TERMINATED):
            return True
        if status > _WARNING:
            raise Stalled(f"fmi2DoStep failed with status {status}")
        return False

    def move_to(self, t: float, states: Array) -> None:
        self._model.time = t
        if len(states):
            self._model.continuous_states = np.ascontiguousarray(states)

    def states(self) -> Array:
        return np.array(self._model.continuous_states if self._archive.states else [])

    def nominals(self) -> Array:
        return np.array(self._model.nominal_continuous_states if self._archive.states else [])

    def derivatives(self) -> Array:
        return np.array(self._model.get_derivatives() if self._archive.states else [])

    def indicators(self) -> Array:
        return np.array(self._model.get_event_indicators() if self._archive.indicators else [])

    def enter_event_mode(self) -> None:
        self._model.enter_event_mode()

    def update_discrete_states(self) -> EventInfo:
        self._model.event_update(intermediateResult=True)
        info = self._model.get_event_info()
        next_time = info.nextEventTime if info.nextEventTimeDefined else math.inf
        return EventInfo(info.newDiscreteStatesNeeded, info.terminateSimulation, next_time)

    def enter_continuous_mode(self) -> None:
        self._model.enter_continuous_time_mode()

    def complete_step(self) -> tuple[bool, bool]:
        asks, finished = self._model.completed_integrator_step(False)
        return asks, finished

    def close(self, is_running: bool) -> None:
        with suppress(Exception):
            if is_running:
                self._model.terminate()
        del self._model  # PyFMI frees the instance and the library with the object
