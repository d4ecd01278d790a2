"""An FMU's file: its bytes, and what its model description says."""

import io
import math
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ...errors import FileError, listed
from ...variables import Array, Kind, Shape
from .unit_names import PortUnit, port_unit

INTERFACES = {"cs": "Co-Simulation", "me": "Model Exchange"}


@dataclass(frozen=True)
class FmuVariable:
    """A number, array or string of an FMU. Its `start` and bounds are in `unit`."""

    name: str
    reference: int
    type: str  # as in the names of the FMI functions: Real, Float64, Int32, String...
    shape: Shape
    causality: str
    description: str
    unit: PortUnit
    start: Any
    bounds: tuple[float | None, float | None]
    is_settable: bool
    is_state: bool
    dependencies: frozenset[str] | None  # None stands for everything

    @property
    def size(self) -> int:
        """The number of its elements."""
        return math.prod(self.shape)

    @property
    def kind(self) -> Kind:
        """The kind of port that carries it."""
        if self.type in ("Real", "Float32", "Float64"):
            return "real"
        return "boolean" if self.type == "Boolean" else "integer"


class Archive:
    """An FMU, read once and kept in memory, so that a later change to its file changes no model."""

    def __init__(self, path: str | os.PathLike[str], interface: str | None) -> None:
        from fmpy import read_model_description

        self.name = Path(path).name
        self._path = os.fspath(path)
        self.content, files = self._read()
        try:
            model = read_model_description(io.BytesIO(self.content), validate=False)
            self.variables = _variables(model, _differences(self.content))
        except Exception as error:  # FMPy raises plain Exception, and whatever a missing attribute causes
            raise self._refusal(f"its modelDescription.xml cannot be read ({error})") from error
        self.version = int(model.fmiVersion[0])
        offered = {"cs": model.coSimulation, "me": model.modelExchange}
        usable = [key for key in INTERFACES if offered[key] and interface in (None, key)]
        if self.version == 1:
            raise self._refusal("it follows FMI 1.0. Export it again for FMI 2.0 or 3.0")
        if not usable:
            wanted = INTERFACES[interface] if interface else " or ".join(INTERFACES.values())
            raise self._refusal(f"it does not offer {wanted}")
        self.interface = usable[0]
        abilities, experiment = offered[self.interface], model.defaultExperiment
        self.identifier: str = abilities.modelIdentifier
        self.token: str = model.guid
        self.description: str = model.description or ""
        self.can_save: bool = abilities.canGetAndSetFMUstate
        self.can_serialise: bool = abilities.canSerializeFMUstate
        self.can_vary_step: bool = getattr(abilities, "canHandleVariableCommunicationStepSize", True)
        self.is_isolated = not (abilities.needsExecutionTool or abilities.canBeInstantiatedOnlyOncePerProcess)
        self.start, self.stop, self.step, self.tolerance = (
            float(text) if (text := getattr(experiment, name, None)) else None
            for name in ("startTime", "stopTime", "stepSize", "tolerance")
        )
        self.states: int = model.numberOfContinuousStates
        self.indicators: int = model.numberOfEventIndicators or 0
        self.log_categories: list[str] = [category.name for category in model.logCategories]
        self.binary = self._find_binary(files)

    def unpack(self, folder: Path) -> None:
        """Write out what a run needs."""
        wanted = ("modelDescription.xml", "resources/", self.binary.rpartition("/")[0] + "/")
        try:
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                for member in archive.infolist():
                    if member.filename.startswith(wanted):
                        file = Path(archive.extract(member, folder))
                        file.chmod(0o700)  # some FMUs run a program that they carry
        except OSError as error:
            raise self._refusal(f"it cannot be unpacked into {folder} ({error.strerror})") from error

    def _read(self) -> tuple[bytes, list[str]]:
        try:
            content = Path(self._path).read_bytes()
        except OSError as error:
            raise self._refusal(str(error.strerror)) from error
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                files = archive.namelist()
                if damaged := archive.testzip():
                    raise zipfile.BadZipFile(f"{damaged} is damaged")
        except Exception as error:  # each compression method has errors of its own
            raise self._refusal(
                f"it is not a sound ZIP archive ({error}). Copy or export it again"
            ) from error
        if "modelDescription.xml" not in files:
            raise self._refusal("there is no modelDescription.xml at the top of the archive")
        return content, files

    def _find_binary(self, files: list[str]) -> str:
        import fmpy

        folders = [fmpy.platform_tuple]
        if fmpy.architecture != "aarch64" or fmpy.system == "darwin":  # linux64 means x86-64
            folders.append(fmpy.platform)
        wanted = [f"binaries/{folder}/{self.identifier}{fmpy.sharedLibraryExtension}" for folder in folders]
        if found := [name for name in wanted if name in files]:
            return found[0]
        present = sorted({name.split("/")[1] for name in files if name.startswith("binaries/")} - {""})
        others = f"It has binaries for {listed(present)}" if present else "It has no binaries"
        raise self._refusal(
            f"{wanted[0 if self.version == 3 else -1]} is missing. {others}. Export it for this platform, "
            "or if it has sources run `fmpy compile` on it"
        )

    def _refusal(self, reason: str) -> FileError:
        return FileError(f"Cannot use the FMU {self._path!r}: {reason}.")


def _differences(content: bytes) -> set[str]:
    """The variables that are marked as relative quantities. FMPy reads that mark only on types."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        root = ElementTree.fromstring(archive.read("modelDescription.xml"))
    return {
        variable.attrib["name"]
        for variable in root.iterfind("ModelVariables/*")
        if any(part.get("relativeQuantity") in ("true", "1") for part in variable.iter())
    }


def _variables(model: Any, differences: set[str]) -> dict[str, FmuVariable]:
    bases = {unit.name: unit.baseUnit for unit in model.unitDefinitions}
    states = {v.derivative.name for v in model.modelVariables if v.derivative is not None}
    dependencies = {name: frozenset[str]() for name in states} | {
        output.variable.name: frozenset(v.name for v in output.dependencies)
        for output in model.outputs
        if output.dependencies is not None
    }
    variables = {}
    for v in model.modelVariables:
        if v.type in ("Binary", "Clock") or v.alias is not None or 0 in v.shape:
            continue
        name, least, most = (
            getattr(v, a) or getattr(v.declaredType, a, None) for a in ("unit", "min", "max")
        )
        unit = port_unit(name, bases.get(name))
        if v.name in differences or getattr(v.declaredType, "relativeQuantity", False):
            unit = unit._replace(offset=0.0)
        lower, upper = (text and float(_numbers(text, (), unit)) for text in (least, most))
        is_free = v.causality in ("input", "parameter") or v.initial in ("exact", "approx")
        is_fixed = v.variability == "constant" or v.causality == "structuralParameter" or v.start is None
        variables[v.name] = FmuVariable(
            name=v.name,
            reference=v.valueReference,
            type=("Integer" if model.fmiVersion == "2.0" else "Int64") if v.type == "Enumeration" else v.type,
            shape=v.shape,
            causality=v.causality,
            description=v.description or "",
            unit=unit,
            start=v.start if v.type == "String" else _numbers(v.start or "0", v.shape, unit),
            bounds=(lower, upper),
            is_settable=is_free and not is_fixed,
            is_state=v.name in states,
            dependencies=dependencies.get(v.name),
        )
    return variables


def _numbers(text: str, shape: Shape, unit: PortUnit) -> Array:
    numbers = np.array([{"true": "1", "false": "0"}.get(word, word) for word in text.split()], dtype=float)
    return np.resize(numbers, shape) * unit.factor + unit.offset
