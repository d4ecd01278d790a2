"""The session of the FMPy engine, which hands the ticks of Co-Simulation to bridge.c."""

import ctypes
from ctypes import c_char_p, c_double, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from .instance import Instance
from .session import FmuSession
from .stepping import STEP_JITTER
from .transfer import Transfer

_TYPES = "Float64 Float32 Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64 Boolean".split()  # noqa: SIM905
_FMI2_TYPES = {"Real": "Float64", "Integer": "Int32", "Boolean": "Int32"}
_FATAL = 4


class _Group(ctypes.Structure):
    _fields_ = (
        ("function", c_void_p),
        ("name", c_char_p),
        *((name, c_int64) for name in ("type", "variables", "elements")),
        *((name, c_double) for name in ("low", "high")),
        *((name, c_void_p) for name in ("references", "positions", "factors", "offsets", "buffer")),
    )


class _Bridge(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("session", "instance", "do_step", "get_status", "clock")),
        *((name, ctypes.POINTER(_Group)) for name in ("inputs", "direct", "outputs")),
        ("step", c_double),
        ("jitter", c_double),
        ("version", c_int64),
        ("status", c_int64),
        ("culprit", c_char_p),
    )


class FmpySession(FmuSession):
    """An FMU that FMPy loads."""

    bridge = Path(__file__).with_suffix(".c")

    def bind(self, library: ctypes.CDLL) -> None:
        """Load the FMU, now that bridge.c is compiled."""
        self._library, self._bridge = library, _Bridge()
        self._arrays: list[Any] = []
        self.load()
        if self.setup.archive.interface == "me":
            return
        version = self.setup.archive.version
        self._bridge = _Bridge(
            session=self.address,
            instance=self._loaded.fmu.component,
            do_step=self._loaded.address("DoStep"),
            get_status=self._loaded.address("GetBooleanStatus") if version == 2 else None,
            clock=ctypes.addressof(self.clock),
            inputs=self._groups(self.inputs, "Set"),
            direct=self._groups(self.direct, "Set"),
            outputs=self._groups(self.outputs, "Get"),
            step=self.setup.step,
            jitter=STEP_JITTER * self.setup.step,
            version=version,
        )
        self.address = ctypes.cast(library.bridge_call, c_void_p).value
        self.context = ctypes.addressof(self._bridge)

    def instantiate(self, folder: Path) -> Instance:
        from .fmpy_engine import Fmi2Instance, Fmi3Instance

        archive = self.setup.archive
        self._loaded = (Fmi2Instance if archive.version == 2 else Fmi3Instance)(
            archive, folder, self.setup.name
        )
        self._loaded.instantiate(self.log, self._library)
        return self._loaded

    def failure(self, t: float) -> BaseException:
        from fmpy.fmi1 import FMICallException

        if self._bridge.status:
            self.error = FMICallException(self._bridge.culprit.decode(), self._bridge.status)
            self._bridge.status = 0
        self._loaded.is_lost = getattr(self.error, "status", None) == _FATAL
        return super().failure(t)

    def _groups(self, transfer: Transfer, verb: str) -> Any:
        version = self.setup.archive.version
        groups = (_Group * (len(transfer.groups) + 1))()
        for i, group in enumerate(transfer.groups):
            references, buffer = np.array(group.references, np.uint32), np.zeros(len(group.positions))
            arrays = references, group.positions, group.factors, group.offsets, buffer
            self._arrays += arrays
            groups[i] = _Group(
                self._loaded.address(verb + group.type),
                f"fmi{version}{verb}{group.type}".encode(),
                _TYPES.index(_FMI2_TYPES[group.type] if version == 2 else group.type),
                len(references),
                len(buffer),
                *group.limits,
                *(array.ctypes.data for array in arrays),
            )
        return groups
