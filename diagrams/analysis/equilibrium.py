"""Steady states."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blocks import Block, Delay, Input, Output, ParameterError, SimulationError
from blocks.errors import unknown_name
from blocks.variables import Array

from ..lowering.system import System
from ..simulation.kernel import kernel_of
from ..simulation.options import time_value
from ..sweeps.columns import declared_limits, slot_of
from ..sweeps.runs import element_names
from .rewiring import (
    Rewired,
    Setting,
    by_path,
    indices,
    initial_keys,
    join,
    real_signals,
    refuse_unless_continuous,
)

_TOLERANCE = 1e-9
_MOST_STEPS = 200
_SETTLING_TIME, _MOST_SETTLING_CALLS = 1e5, 10_000


@dataclass(frozen=True)
class OperatingPoint:
    """A steady state. `point[path]` reads any port, state or trimmed parameter, and `rates` has each state's."""

    values: dict[str, Any]  # the inputs, states and parameters that make the point
    rates: dict[str, Any]
    time: float
    _ports: dict[str, Any] = field(repr=False)
    _system: System = field(repr=False)

    def __getitem__(self, path: str) -> Any:
        known = self._ports | self.values
        if path not in known:
            raise unknown_name("The point has no", path, known)
        return known[path]

    def __str__(self) -> str:
        def line(path: str) -> str:
            slot = self._system.signals.get(path) or slot_of(self._system, path)
            value = np.array2string(np.asarray(self.values[path]), formatter={"float": "{:.6g}".format})
            return f"{path} = {value} {slot.type.unit or ''}".rstrip()

        return "\n".join(map(line, self.values))

    @property
    def inputs(self) -> dict[str, Any]:
        """The diagram's inputs, for `simulate`."""
        return {path: self.values[path] for path in self._system.inputs}

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters and initial states with which `simulate` starts at this point."""
        system = self._system
        wanted = {path: value for path, value in self.values.items() if path not in system.inputs}
        wanted |= {
            n.key("initial"): self[n.key("u")] for n in system.hierarchy.leaves if type(n.block) is Delay
        }
        keys = initial_keys(system, (path for path in wanted if path in system.signals))
        chosen = {}
        for path, value in wanted.items():
            if path in system.signals and path not in keys:
                continue  # its block starts it from the inputs
            key = keys.get(path, path)
            handed = system.parameters.compute(key, lambda _, value=value: value)  # type: ignore[misc]
            key = system.parameters.sources(key)[0] if np.array_equal(handed, value) else key
            slot = slot_of(system, key)  # which refuses one that a diagram works out by arithmetic
            chosen[key] = np.ravel(value)[0] if not slot.type.shape and np.ptp(value) == 0 else value
        return chosen


def trim(
    diagram: Block,
    given: Mapping[str, Any] | None = None,
    *,
    free: str | Iterable[str] = (),
    drifting: str | Iterable[str] = (),
    guess: Mapping[str, Any] | None = None,
    time: float | str = 0.0,
) -> OperatingPoint:
    """Find where the states stand still, and the inputs, states, ports and parameters in `given` have their values.

    It solves for the other inputs and states, and the parameters in `free`, starting from `guess` or else
    from the start of a run. States in `drifting`, such as the position of a ship under way, may keep changing.
    """
    system = kernel_of(diagram).system
    given, guess = by_path(given, "given"), by_path(guess, "guess")
    free, drifting = ([names] if isinstance(names, str) else list(names) for names in (free, drifting))
    for path in set(drifting) - system.states.keys():
        raise unknown_name("There is no continuous state", path, system.states)
    for path in given.keys() & {*free, *guess}:
        raise ParameterError(f"{path!r} is given, so it cannot also be free or guessed.")
    ports = [path for path, slot in system.signals.items() if isinstance(slot.variable, Input | Output)]
    targets = real_signals(system, [path for path in given if path in ports and path not in system.inputs])
    fixed = {path: value for path, value in given.items() if path not in targets}
    setting = Setting(system, guess | fixed, time_value(time, "time"))
    steady = [path for path in system.states if path not in drifting]
    inputs = [path for path, slot in system.inputs.items() if slot.type.kind == "real"]
    slots = [slot_of(system, path) for path in free]
    tuned = indices(slots)

    with Rewired(setting, read=ports) as model:
        conditions = [*steady, *targets]
        way = model.between(model.graph, [model.vertex(path, "after") for path in conditions])
        refuse_unless_continuous(system, model.nodes(way), "trim")
        columns = join(model.column(path) for path in [*steady, *inputs] if path not in given)
        rows = join(map(model.row, conditions))
        wanted = np.zeros(len(model.results(model.point)))
        for path in targets:
            wanted[model.row(path)] = system.signals[path].convert(given[path], path)
        point, directions = model.point.copy(), np.eye(len(model.point))[columns]

        def misses(unknowns: Array) -> Array:
            point[columns], setting.parameters[tuned] = np.split(unknowns, [len(columns)])
            if free:
                model.retune()
            try:
                return (model.results(point) - wanted)[rows]
            except SimulationError:  # outside the model's range, from where the solver steps back
                return np.full(len(rows), np.inf)

        def slopes(unknowns: Array) -> Array:
            steps = np.diag(1e-7 * np.maximum(1, np.abs(unknowns)))[len(columns) :]
            nudged, here = [misses(unknowns + step) for step in steps], misses(unknowns)
            differences = [(there - here) / step.sum() for there, step in zip(nudged, steps, strict=True)]
            matrix = np.column_stack([model.derivatives(point, directions)[rows], *differences])
            return np.where(np.isfinite(matrix), matrix, 0.0)

        start = np.concatenate([point[columns], setting.parameters[tuned]])
        limits = np.hstack([np.tile([[-np.inf], [np.inf]], len(columns)), declared_limits(slots)])
        left, missed = _solve(misses, slopes, start, limits)
        if missed.any():  # a saturated start has no slope to follow, but a stable model leaves it by itself
            moving = np.isin(rows, join(model.column(path) for path in steady if path not in given))
            again = _solve(misses, slopes, _settled(misses, start, moving), limits)
            left, missed = (left, missed) if again[1].any() else again
        if missed.any():
            raise _no_steady_state(system, conditions, missed, left)
        results = model.results(point)

        def shaped(array: Array, path: str) -> Any:
            return array.reshape(system.signals[path].type.shape)[()]

        values = {path: value for path, value in (guess | fixed).items() if path in system.memories}
        values |= {path: shaped(point[model.column(path)], path) for path in [*system.inputs, *system.states]}
        for path in [*(path for path in guess | fixed if path not in values), *free]:
            values[path] = slot_of(system, path).read(setting.parameters)[()]
        rates = {path: shaped(results[model.row(path)], path) for path in system.states}
        return OperatingPoint(
            values,
            rates,
            setting.time,
            {path: shaped(results[model.row(path)], path) for path in ports},
            system,
        )


def _solve(
    misses: Callable[[Array], Array], slopes: Callable[[Array], Array], start: Array, limits: Array
) -> tuple[Array, Any]:
    """The misses at the best point, and which are too large. If none is, the model is left at that point."""
    from scipy.optimize import least_squares

    def too_large(unknowns: Array) -> Any:
        left = np.abs(misses(unknowns))
        if not np.isfinite(left).all():
            return left > 0
        return left > _TOLERANCE * (1e-3 + np.abs(slopes(unknowns)) @ np.abs(unknowns))

    attempts = []
    for nudge in (0, 0.1, -0.1):  # a start such as zero speed may have no slope to follow
        unknowns = np.clip(start + nudge * np.maximum(1, np.abs(start)), *limits)
        if len(start) and 0 < np.abs(misses(unknowns)).sum() < np.inf:
            # dogbox takes the shortest Newton step, so what the conditions leave open stays near its guess.
            with np.errstate(all="ignore"):
                unknowns = least_squares(
                    misses,
                    unknowns,
                    slopes,
                    limits,
                    "dogbox",
                    x_scale="jac",
                    xtol=1e-12,
                    gtol=None,
                    max_nfev=_MOST_STEPS,
                ).x
        if nudge:  # what nothing depends on, such as a heading, goes back to its guess
            restored = np.where(slopes(unknowns).any(axis=0), unknowns, start)
            unknowns = unknowns if too_large(restored).any() else restored
        attempts.append((misses(unknowns), too_large(unknowns)))
        if not attempts[-1][1].any():
            return attempts[-1]
    return attempts[0]


def _settled(misses: Callable[[Array], Array], start: Array, moving: Any) -> Array:
    """The unknowns after the states, which come first, have followed the rates among the misses for a while."""
    from scipy.integrate import LSODA

    states, others = np.split(start, [moving.sum()])
    if not len(states):
        return start
    solver = LSODA(lambda _, x: misses(np.concatenate([x, others]))[moving], 0, states, _SETTLING_TIME)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        while (
            solver.status == "running" and solver.nfev < _MOST_SETTLING_CALLS and np.isfinite(solver.y).all()
        ):
            states = solver.y
            solver.step()
    return np.concatenate([states, others])


def _no_steady_state(system: System, conditions: list[str], missed: Any, misses: Array) -> ParameterError:
    names = [
        (path, name) for path in conditions for name in element_names(path, system.signals[path].type.shape)
    ]
    found = []
    for i in sorted(np.flatnonzero(missed), key=lambda i: -abs(misses[i]))[:5]:
        (path, name), miss = names[i], f"{misses[i]:.3g}"
        found.append(
            f"{name!r} changes by {miss} a second" if path in system.states else f"{name!r} is off by {miss}"
        )
    return ParameterError(
        f"trim found no steady state of {system.name!r}. At the nearest point, {', and '.join(found)}. Name states "
        "that should keep changing in drifting=, give fewer values or more in free=, or start from another guess=. "
        "A limit may put the point out of reach."
    )
