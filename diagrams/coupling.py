"""Whether the communication steps of a co-simulation are small enough."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blocks import Block, Fmu, Input, Output, Parameter, ParameterError, Period, SimulationError
from blocks.variables import Array

from .lowering.hierarchy import Hierarchy, Node
from .simulation.kernel import kernel_of
from .simulation.simulate import simulate

_REFINEMENT = 4
_TOLERANCE = Parameter(shape=(), above=0, below=1)


@dataclass(frozen=True)
class CouplingCheck:
    """What `check_coupling` found. It is true if the steps are small enough, and prints as a verdict."""

    steps: dict[str, float]
    """Each FMU's communication step, by its path."""
    errors: dict[str, float]
    """Each signal's estimated RMS error, as a fraction of its standard deviation."""
    tolerance: float
    failure: str | None = None
    """Why the run stopped, if it does so only at the present steps."""

    @property
    def error(self) -> float:
        """The largest error."""
        return math.inf if self.failure else max(self.errors.values(), default=0.0)

    @property
    def suggested_steps(self) -> dict[str, float]:
        """Steps that should meet the tolerance. An error beyond the signal's own size counts as that size."""
        if self:
            return self.steps
        factor = 1 / _REFINEMENT if self.failure else 0.8 * self.tolerance / min(self.error, 1)
        return {path: _round_down(step * factor) for path, step in self.steps.items()}

    def __bool__(self) -> bool:
        return self.error <= self.tolerance

    def __str__(self) -> str:
        steps = ", ".join(f"{path}={step:g}" for path, step in self.suggested_steps.items())
        if self.failure:
            return f"The steps are too long: the run fails with them, and not with {steps}. {self.failure}"
        worst = max(self.errors, key=self.errors.__getitem__)
        found = f"the largest error is {100 * self.error:.2g}%, in {worst!r}, and {100 * self.tolerance:g}% is allowed"
        return (
            f"The steps are small enough: {found}."
            if self
            else f"The steps are too long: {found}. Try {steps}."
        )


def check_coupling(
    diagram: Block,
    stop: float | str,
    *,
    tolerance: float = 0.01,
    record: str | Iterable[str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    **options: Any,
) -> CouplingCheck:
    """Estimate the error that the FMUs' steps cause, by running again with steps a quarter as long.

    It judges the signals in `record`, by default those that the FMUs exchange with other blocks.
    The other options are those of `simulate`.
    """
    allowed = float(_TOLERANCE.convert(tolerance, "tolerance")[0])
    system = kernel_of(diagram).system
    fmus = [node for node in system.hierarchy.leaves if isinstance(node.block, Fmu)]
    if not fmus:
        raise ParameterError(f"{system.name!r} has no Fmu block, so there is no coupling to check.")
    known, values = system.parameters, system.parameters.values(parameters)
    paths = [path for node in fmus for key in _keys(node, Period) for path in known.sources(key)]
    steps = {path: float(known.slots[path].read(values)) for path in paths}
    options["record"] = _exchanged(system.hierarchy, fmus) if record is None else record

    finer = {path: step / _REFINEMENT for path, step in steps.items()}
    fine = simulate(diagram, stop, parameters={**(parameters or {}), **finer}, **options)
    try:
        coarse = simulate(diagram, stop, parameters=parameters, **options)
    except SimulationError as error:
        return CouplingCheck(steps, {}, allowed, str(error))
    shared = min(len(fine.time), len(coarse.time))  # a block may end the two runs at different times
    rows = np.flatnonzero(fine.time[:shared] == coarse.time[:shared])
    errors = {name: _relative_error(coarse[name][rows], fine[name][rows]) for name in fine}
    return CouplingCheck(steps, errors, allowed)


def _keys(node: Node, role: Any) -> list[str]:
    return [node.key(name) for name in node.block.variables_of(role)]


def _exchanged(hierarchy: Hierarchy, fmus: list[Node]) -> list[str]:
    """The FMUs' inputs, and the outputs that drive a block. Of an FMU that drives none, all its outputs."""
    drivers = {hierarchy.driver(key) for node in hierarchy.leaves for key in _keys(node, Input)}
    names = []
    for node in fmus:
        outputs = _keys(node, Output)
        names += _keys(node, Input) + ([key for key in outputs if key in drivers] or outputs)
    if not names:
        raise ParameterError("The FMUs have no ports, so there is no coupling to check.")
    return names


def _relative_error(coarse: Array, fine: Array) -> float:
    """Richardson's estimate for an error in proportion to the step, for the worst element of a signal."""
    coarse, fine = coarse.astype(float), fine.astype(float)
    error = np.sqrt(np.mean((coarse - fine) ** 2, axis=0)) * _REFINEMENT / (_REFINEMENT - 1)
    rounding = 1e-6 * np.abs(fine).max(axis=0) + 1e-12  # so that a constant signal passes
    return float(np.max(error / (fine.std(axis=0) + rounding)))


def _round_down(step: float) -> float:
    """The nearest step below that is 1, 2 or 5 times a power of ten."""
    exponent = math.floor(math.log10(step))
    return max(value for digit in (1, 2, 5) if (value := float(f"{digit}e{exponent}")) <= step * (1 + 1e-9))
