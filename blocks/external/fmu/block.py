"""An FMU as a block."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ...errors import ParameterError, unknown_name
from ...foreign import ForeignBlock, Session
from ...variables import Array, Input, Output, Parameter, Period
from .archive import INTERFACES, Archive, FmuVariable
from .bridge import FmpySession
from .pyfmi_engine import PyfmiSession
from .session import Setup

_ENGINES = {"fmpy": FmpySession, "pyfmi": PyfmiSession}
_OUTPUT_ALIAS = "_D_outputAlias_"  # how OpenModelica names the state behind an output
_TOLERANCE = Parameter(shape=(), at_least=1e-13, below=1)


class Fmu(ForeignBlock):
    """An FMI 2 or 3 FMU, whose ports and parameters come from its model description.

    Every `step` seconds (by default the FMU's own step) it is brought up to the present with its inputs
    held, is given its new inputs, and has its outputs read and held.

    `parameters`, or keywords, set its parameters and start values. An input that is set there becomes a
    parameter. `outputs` names inner variables to add as output ports. `interface` is "cs" or "me", and
    `engine` "fmpy" or "pyfmi". `tolerance` is the relative tolerance of the FMU's integration. With
    `feedthrough=False` outputs are read before the new inputs are given, which breaks an algebraic loop.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        step: Any = None,
        *,
        parameters: Mapping[str, Any] | None = None,
        outputs: str | Iterable[str] = (),
        interface: str | None = None,
        engine: str = "fmpy",
        tolerance: float | None = None,
        feedthrough: bool = True,
        **named: Any,
    ) -> None:
        if interface is not None and interface not in INTERFACES:
            raise unknown_name("There is no interface", interface, INTERFACES)
        if engine not in _ENGINES:
            raise unknown_name("There is no engine", engine, _ENGINES)
        self._archive = archive = Archive(path, interface)
        self._engine, self._has_feedthrough = engine, feedthrough
        _ENGINES[engine].check(archive)
        self._tolerance = archive.tolerance
        if tolerance is not None:
            self._tolerance = float(_TOLERANCE.convert(tolerance, "tolerance")[0])
        step = archive.step if step is None else step
        if step is None:
            raise ParameterError(f"{archive.name} suggests no step. Give it one, such as step=0.01.")

        values = {**(parameters or {}), **named}
        self._texts = {
            name: str(values.pop(name))
            for name, variable in archive.variables.items()
            if variable.type == "String" and variable.is_settable and name in values
        }
        self._step_name = "step"
        while self._step_name in archive.variables:
            self._step_name = f"communication_{self._step_name}"
        del self._variables["period"]
        self.declare(**{self._step_name: Period(description="Communication step")})
        self._declare_variables([outputs] if isinstance(outputs, str) else list(outputs), values)
        for name, value in {self._step_name: step, **values}.items():
            self._set(name, value)

    @property
    def title(self) -> str:
        return self._archive.name

    @property
    def archive(self) -> Archive:
        """What the FMU's file says of it."""
        return self._archive

    def feedthrough(self, output: str) -> Collection[str]:
        needed = self._archive.variables[output].dependencies if self._has_feedthrough else ()
        return [name for name in self.variables_of(Input) if needed is None or name in needed]

    def is_thread_safe(self) -> bool:
        """Each run loads a copy of the FMU's library, so only an FMU that reaches outside it is not."""
        return self._engine == "fmpy" and self._archive.is_isolated

    def open(self, path: str, values: Mapping[str, Array], start: float) -> Session:
        known = self._archive.variables
        inputs, outputs = ([known[name] for name in self.variables_of(role)] for role in (Input, Output))
        settings = [
            (variable, values[name])
            for name, variable in self._parameters.items()
            if not np.array_equal(values[name], variable.start, equal_nan=True)
        ]
        setup = Setup(
            archive=self._archive,
            name=path,
            start=start,
            step=float(values[self._step_name]),
            tolerance=self._tolerance,
            inputs=inputs,
            outputs=outputs,
            direct={name for output in outputs for name in self.feedthrough(output.name)},
            settings=settings,
            texts={known[name].reference: text for name, text in self._texts.items()},
        )
        return _ENGINES[self._engine](setup)

    def __repr__(self) -> str:
        return f"Fmu({self.title!r}, step={getattr(self, self._step_name)})"

    def _declare_variables(self, extra_outputs: list[str], given: Collection[str]) -> None:
        numeric = {name: v for name, v in self._archive.variables.items() if v.type != "String"}
        inner = [name for name, v in numeric.items() if v.causality != "input"]
        for name in set(extra_outputs).difference(inner):
            raise unknown_name(f"{self.title} has no inner variable", name, inner)
        outputs = {name for name, v in numeric.items() if v.causality == "output"}.union(extra_outputs)
        outputs = outputs or {name for name, v in numeric.items() if v.is_state}
        self._parameters: dict[str, FmuVariable] = {}
        for name, v in numeric.items():
            typed: Any = {"unit": v.unit.name, "shape": v.shape, "kind": v.kind, "description": v.description}
            if v.causality == "input" and name not in given:
                self.declare(**{name: Input(start=v.start, **typed)})
                continue
            if name in outputs:
                self.declare(**{name: Output(**typed)})
            if v.is_settable and not np.isnan(v.start).any():
                lower, upper = v.bounds  # widened to the start value, which some tools leave outside them
                port = name.removeprefix(_OUTPUT_ALIAS)
                key = f"{port}.start" if port in outputs else name
                self._parameters[key] = v
                self._variables[key] = Parameter(
                    v.start,
                    at_least=lower if lower is None else min(lower, v.start.min()),
                    at_most=upper if upper is None else max(upper, v.start.max()),
                    fixed=True,
                    **typed,
                )
