"""An FMU during one run: its initialisation, its ticks and its release."""

import ctypes
import logging
import tempfile
import weakref
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import BlocktackleError, FileError, SimulationError
from ...foreign import Phase, Session
from ...variables import Array
from .archive import Archive, FmuVariable
from .instance import Instance
from .stepping import CoSimulation, ModelExchange
from .transfer import Transfer

_FINISHED = 2  # the answer to the scheduler that ends the run
_WARNING = 1  # the FMI status

logger = logging.getLogger("blocktackle.fmu")


class Setup(NamedTuple):
    """How one run uses an FMU."""

    archive: Archive
    name: str
    start: float
    step: float
    tolerance: float | None
    inputs: list[FmuVariable]
    outputs: list[FmuVariable]
    direct: set[str]  # the inputs on which some output depends at once
    settings: list[tuple[FmuVariable, Array]]
    texts: dict[int, str]


class Clock(ctypes.Structure):
    """How far an FMU has come. bridge.c shares it."""

    _fields_ = (("time", ctypes.c_double), ("is_running", ctypes.c_int), ("finished", ctypes.c_int))


class Log:
    """The end of an FMU's own log. It also goes to Python's logger `blocktackle.fmu`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.lines: deque[str] = deque(maxlen=12)

    def add(self, status: int, message: bytes) -> None:
        """Keep a message that came with an FMI status."""
        self.lines.append(message.decode(errors="replace").strip())
        logger.log(
            logging.WARNING if status == _WARNING else logging.DEBUG, "%s: %s", self._name, self.lines[-1]
        )

    def __str__(self) -> str:
        return (
            "\n  ".join(["Its log ends:", *self.lines])
            if self.lines
            else "Its log is empty, but it may have printed more."
        )


class FmuSession(Session):
    """The co-simulation of one FMU. A subclass loads it, with `load`."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.clock, self.log = setup, Clock(setup.start), Log(setup.name)
        self.inputs, self.direct = Transfer(setup.inputs), Transfer(setup.inputs, setup.direct)
        self.outputs = Transfer(setup.outputs)
        super().__init__(self.inputs.size, self.outputs.size)
        self._label = f"The FMU {setup.archive.name!r}" + f" at {setup.name!r}" * (
            setup.name != setup.archive.name
        )
        self._input_starts = _flat([variable.start for variable in setup.inputs])
        self._closing = ExitStack()
        self._release = weakref.finalize(self, self._closing.close)  # also if nobody closes the run

    @classmethod
    def check(cls, archive: Archive) -> None:
        """Refuse an FMU that this engine cannot run."""

    def instantiate(self, folder: Path) -> Instance:
        """Load the FMU that is unpacked in a folder."""
        raise NotImplementedError

    def load(self) -> None:
        """Unpack and instantiate the FMU, and leave it in initialisation mode."""
        archive, clock = self.setup.archive, self.clock
        try:
            scratch = tempfile.TemporaryDirectory(prefix="blocktackle-fmu-", ignore_cleanup_errors=True)
            folder = Path(self._closing.enter_context(scratch))
            archive.unpack(folder)
            self.instance = instance = self.instantiate(folder)
            self._closing.callback(lambda: instance.close(bool(clock.is_running)))
            self._begin()
        except BaseException as error:
            self.close()
            if not isinstance(error, Exception) or isinstance(error, BlocktackleError):
                raise
            raise FileError(f"{self._label} cannot be started: {_sentence(error)} {self.log}") from error

    def call(self, phase: Phase, t: float, inputs: Array, outputs: Array) -> None:
        clock = self.clock
        if phase is Phase.INITIAL:
            if clock.is_running:  # an input has changed since the start was worked out
                self.instance.reset()
                self._begin()
            # Until the diagram's initial values settle, a division by zero may reach an input.
            self.inputs.write(self.instance, np.where(np.isfinite(inputs), inputs, self._input_starts))
        else:
            self._run()
            if t > clock.time and not clock.finished:
                clock.finished = self._stepper.advance(clock.time, t)
                clock.time = t
            if not clock.finished:
                clock.finished = self._stepper.apply(
                    self.inputs if phase is Phase.LATCH else self.direct, inputs
                )
        if phase is not Phase.LATCH:
            self.outputs.read(self.instance, outputs)

    def failure(self, t: float) -> BaseException:
        self.clock.is_running = False  # an FMU in error may not be terminated
        assert self.error is not None
        if not isinstance(self.error, Exception):
            return self.error
        error = SimulationError(
            f"{self._label} failed at t = {t:.6g} s: {_sentence(self.error)} {self.log}", t
        )
        error.__cause__ = self.error
        return error

    def save(self) -> Any:
        if not self.setup.archive.can_save:
            raise SimulationError(f"{self._label} cannot save its state: it lacks canGetAndSetFMUstate.")
        try:
            self._run()
            return self.clock.time, self.clock.finished, self._stepper.save(), self.instance.save()
        except Exception as error:
            raise SimulationError(
                f"{self._label} cannot save its state: {_sentence(error)} {self.log}"
            ) from error

    def restore(self, saved: Any) -> None:
        if not self._release.alive:
            raise SimulationError(f"{self._label} has been released. Restore into a new Simulation.")
        try:
            self.instance.restore(saved[3])
        except Exception as error:
            raise SimulationError(
                f"{self._label} cannot be restored: {_sentence(error)} {self.log}"
            ) from error
        self._stepper.restore(saved[2])
        self.clock.time, self.clock.finished, self.clock.is_running = saved[0], saved[1], True

    def close(self) -> None:
        self._release()

    def _begin(self) -> None:
        setup, instance = self.setup, self.instance
        self.clock.time, self.clock.is_running, self.clock.finished = setup.start, False, False
        if setup.texts:
            instance.set("String", list(setup.texts), list(setup.texts.values()))
        Transfer(variable for variable, _ in setup.settings).write(
            instance, _flat([value for _, value in setup.settings])
        )
        instance.enter_initialisation(setup.start, setup.tolerance)
        self._stepper = (CoSimulation if setup.archive.interface == "cs" else ModelExchange)(instance, setup)

    def _run(self) -> None:
        if not self.clock.is_running:
            self.instance.exit_initialisation()
            self.clock.is_running = True
            self.clock.finished = self._stepper.begin()

    def _call_from_c(self, _: Any, phase: int, t: float, *pointers: Any) -> int:
        return super()._call_from_c(_, phase, t, *pointers) or _FINISHED * self.clock.finished


def _flat(arrays: list[Array]) -> Array:
    return np.concatenate([np.zeros(0), *map(np.ravel, arrays)])


def _sentence(error: BaseException) -> str:
    return str(error).rstrip(". ") + "."
