"""modelDescription.xml."""

import math
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from blocks import units
from diagrams.tracing.ledger import Region

from .dependencies import Dependencies, at_start, while_running
from .interface import Interface
from .names import one_line
from .scalars import INFINITY, Scalar, Use
from .sources import SOURCE

_BASE_UNITS = {"kg", "m", "s", "A", "K", "mol", "cd", "rad"}
_CAUSALITY = {Use.INPUT: "input", Use.OUTPUT: "output", Use.TUNABLE: "parameter", Use.FIXED: "parameter"}
_SHARED = {"canGetAndSetFMUstate": True, "canSerializeFMUstate": True, "providesDirectionalDerivative": True}


def model_description(interface: Interface, guid: str) -> bytes:
    """The file's content. It has no date, so that it is the same each time."""
    system, scalars = interface.system, interface.scalars
    root = Element("fmiModelDescription")
    _set(
        root,
        fmiVersion="2.0",
        modelName=interface.title,
        guid=guid,
        description=_plain(interface.description),
        generationTool="blocktackle",
        variableNamingConvention="structured",
        numberOfEventIndicators=system.size(Region.FIRED),
    )
    for tag, own in (
        ("ModelExchange", {}),
        ("CoSimulation", {"canHandleVariableCommunicationStepSize": True}),
    ):
        kind = _add(root, tag, modelIdentifier=interface.identifier, **own, **_SHARED)
        _add(_add(kind, "SourceFiles"), "File", name=SOURCE)
    if used := sorted({scalar.unit for scalar in scalars if scalar.unit and scalar.kind == "real"}):
        _add(root, "UnitDefinitions").extend(map(_unit, used))
    categories = _add(root, "LogCategories")
    _add(categories, "Category", name="logStatusError", description="Why a call failed")
    _add(
        categories, "Category", name="logStatusDiscard", description="Why a solver's trial point was refused"
    )
    _add(
        root,
        "DefaultExperiment",
        startTime=0,
        stopTime=interface.stop,
        tolerance=interface.options.rtol,
        stepSize=interface.communication_step,
    )

    states = [i + 1 for i, scalar in enumerate(scalars) if scalar.use is Use.STATE]
    _add(root, "ModelVariables").extend(_variable(i, scalar, states) for i, scalar in enumerate(scalars))
    structure = _add(root, "ModelStructure")
    for tag, dependencies in (
        ("Outputs", while_running(system, scalars, Use.OUTPUT)),
        ("Derivatives", while_running(system, scalars, Use.RATE)),
        ("InitialUnknowns", at_start(system, scalars)),
    ):
        if dependencies:
            _add(structure, tag).extend(_unknowns(dependencies))
    indent(root)
    content: bytes = tostring(root, encoding="UTF-8", xml_declaration=True)
    return content


def _variable(reference: int, scalar: Scalar, states: list[int]) -> Element:
    is_real, causality = scalar.kind == "real", _CAUSALITY.get(scalar.use, "local")
    changes = "continuous" if is_real else "discrete"
    variable = _set(
        Element("ScalarVariable"),
        name=scalar.name,
        valueReference=reference,
        description=_plain(scalar.description),
        causality=causality,
        variability=scalar.use.name.lower() if causality == "parameter" else changes,
    )
    typed = _add(variable, scalar.kind.title(), unit=scalar.unit if is_real else None)
    if scalar.use is Use.RATE:
        _set(typed, derivative=states[scalar.element])
    if scalar.start is not None:
        cast = {"real": float, "integer": int, "boolean": bool}[scalar.kind]
        low, high = scalar.stated_range
        _set(typed, start=cast(max(-INFINITY, min(scalar.start, INFINITY))), min=low, max=high)
    return variable


def _unit(name: str) -> Element:
    unit, powers = Element("Unit", name=name), dict(units.dimension(name))
    if powers.keys() <= _BASE_UNITS and all(power == math.floor(power) for power in powers.values()):
        factor = units.scale(name)
        whole = {symbol: int(power) for symbol, power in powers.items()}
        _add(unit, "BaseUnit", **whole, factor=None if factor == 1 else factor)
    return unit


def _unknowns(dependencies: Dependencies) -> Iterable[Element]:
    for unknown, knowns in dependencies.items():
        yield Element("Unknown", index=str(unknown + 1), dependencies=" ".join(str(i + 1) for i in knowns))


def _plain(description: str) -> str | None:
    """OpenModelica pastes descriptions into Modelica strings as they are."""
    return one_line(description).replace('"', "'").replace("\\", "/") or None


def _add(parent: Element, tag: str, **attributes: Any) -> Element:
    return _set(SubElement(parent, tag), **attributes)


def _set(element: Element, **attributes: Any) -> Element:
    for name, value in attributes.items():
        if value is not None:
            element.set(name, str(value).lower() if isinstance(value, bool) else str(value))
    return element
