"""The parameters, within bounds, that give the least cost over some cases."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blocks import Block, ParameterError, SimulationError
from blocks.errors import listed, unknown_name
from blocks.variables import Array, fit_shape

from ..simulation.progress import ProgressBar
from ..sweeps.cases import Cases, as_cases, grid, read_range, whole_count
from ..sweeps.runs import Runs
from ..sweeps.study import Study
from .rewiring import by_path
from .unknowns import Unknowns

_LOCAL_METHODS = ("Nelder-Mead", "Powell", "COBYQA")
_TOLERANCE = 1e-5  # of the cost across the population, or of a parameter's range
_WIDE = 100  # a positive range with this ratio is searched by its logarithm


@dataclass(frozen=True)
class Tuning:
    """The best `parameters`, their `cost` beside that of the starting values, and their `runs`, one for each case."""

    parameters: dict[str, Any]
    cost: float
    starting_cost: float
    at_bounds: list[str]  # where a wider range might do better
    converged: bool
    evaluations: int
    runs: Runs = field(repr=False)


def tune(
    diagram: Block,
    bounds: Mapping[str, Any],
    stop: float | str,
    *,
    metrics: Any,
    cost: Callable[..., Any] | None = None,
    over: Any = None,
    combine: Callable[..., Any] = np.mean,
    method: str = "differential_evolution",
    evaluations: int = 3000,
    progress: bool | None = None,
    **options: Any,
) -> Tuning:
    """Choose each path in `bounds` from its `(low, high)`, to minimise a metric. It takes `sweep`'s options.

    With several `metrics`, `cost` takes arrays of them by name and returns each run's cost. Every candidate
    runs all the cases in `over`, such as scenarios or seeds, and `combine` makes one cost of theirs: `np.max`
    tunes for the worst. A candidate with a failed run is never chosen. `method` is "differential_evolution",
    which searches the whole range, or "Nelder-Mead", "Powell" or "COBYQA", which descend from the present values.
    The search ends after about `evaluations` candidates if it has not converged.
    """
    from scipy import optimize

    if method not in ("differential_evolution", *_LOCAL_METHODS):
        raise unknown_name("There is no method", method, ["differential_evolution", *_LOCAL_METHODS])
    bounds = by_path(bounds, "bounds")
    budget = whole_count(evaluations, "evaluations")
    cases = Cases() if over is None else as_cases(over)
    study = Study(diagram, stop, cases, metrics=metrics, **options)
    names = list(study.job.reducers)
    if not names or (cost is None and len(names) > 1):
        raise ParameterError(
            "tune needs one metric, or a cost that joins several, such as cost=lambda error, effort: error + effort."
        )
    if cost is not None:
        try:
            inspect.signature(cost).bind(**dict.fromkeys(names))
        except TypeError:
            raise ParameterError(
                f"cost must be a function whose arguments are named as the metrics are: {listed(names)}. "
                "Name them in a dict, such as metrics={'error': rms('error.y')}."
            ) from None
    if both := cases.keys() & bounds.keys():
        raise ParameterError(f"{listed(both)} is both tuned and in over=. Give it in one of them.")
    space = _Space(Unknowns(study.system, bounds), bounds)
    tried: list[tuple[float, Array]] = []

    def run(points: Array) -> tuple[Runs, Array]:
        runs = study.run(grid(space.unknowns.cases(points), cases))
        with np.errstate(all="ignore"):
            each = np.asarray(runs[names[0]] if cost is None else cost(**runs.metrics), dtype=float)
            if each.shape != (runs.count,):
                raise ParameterError(
                    f"The cost must be one number for each run, but {runs.count} runs gave shape {each.shape}. "
                    "Join a vector's elements with cost=."
                )
            costs = np.array([combine(row) for row in each.reshape(len(points), -1)])
        lost = runs.failed.reshape(len(points), -1).any(axis=1) | np.isnan(costs)
        return runs, np.where(lost, np.inf, costs)

    def objective(fractions: Array) -> Array:
        points = space.values(fractions.reshape(len(fractions), -1).T)
        costs = run(points)[1]
        tried.extend(zip(costs, points, strict=True))
        bar(len(tried))
        return costs

    present = study.job.base[space.unknowns.places]
    starting_cost = float(run(present[None])[1][0])
    start = space.fractions(present)
    box = [(0, 1)] * len(start)
    with ProgressBar(f"Tuning {study.system.name}", budget, progress) as bar, np.errstate(invalid="ignore"):
        if method in _LOCAL_METHODS:
            outcome = optimize.minimize(
                lambda x: objective(x)[0],
                start,
                method=method,
                bounds=box,
                tol=_TOLERANCE,
                options={"maxfev": budget},
            )
        else:  # a whole generation is one sweep
            outcome = optimize.differential_evolution(
                objective,
                box,
                x0=start,
                init="sobol",
                popsize=10,
                maxiter=budget,
                callback=lambda intermediate_result: len(tried) >= budget,
                tol=_TOLERANCE,
                polish=False,
                vectorized=True,
                updating="deferred",
                seed=0,
            )
    least, best = min(tried, key=lambda pair: pair[0])
    runs = run(best[None])[0]
    if least == np.inf:
        why = next((failure.reason for failure in runs.failures.values()), "Its cost is infinite or NaN.")
        raise SimulationError(
            f"No values of {listed(bounds)} that were tried gave a finite cost. The first: {why}"
        )
    edges = space.unknowns.named(np.abs(space.fractions(best) - 0.5) > 0.499)
    return Tuning(
        parameters=space.unknowns.named(best),
        cost=float(least),
        starting_cost=starting_cost,
        at_bounds=[path for path, edge in edges.items() if np.any(edge)],
        converged=bool(outcome.success),
        evaluations=len(tried),
        runs=runs,
    )


class _Space:
    """The ranges, each seen as the fractions from 0 to 1."""

    def __init__(self, unknowns: Unknowns, bounds: Mapping[str, Any]) -> None:
        self.unknowns = unknowns
        ends = []
        for path, slot in unknowns.slots.items():
            low, high, _ = read_range(bounds[path], path, slot.type.unit)
            slot.variable.check(np.stack([low, high]), f"Each bound of {path}")
            if np.all(low == high):
                raise ParameterError(f"The bounds of {path!r} are equal. Set it with parameters= instead.")
            ends.append(
                [fit_shape(end, slot.type.shape, f"Each bound of {path}").ravel() for end in (low, high)]
            )
        self._low, self._high = np.hstack(ends)
        self._is_wide = (self._low > 0) & (self._high >= _WIDE * self._low)
        self._origin = self._warp(self._low)
        self._span = self._warp(self._high) - self._origin

    def values(self, fractions: Array) -> Array:
        values = self._origin + fractions * self._span
        np.exp(values, out=values, where=self._is_wide)
        return np.clip(np.where(self.unknowns.is_whole, np.rint(values), values), self._low, self._high)

    def fractions(self, values: Array) -> Array:
        along = self._warp(np.clip(values, self._low, self._high)) - self._origin
        return np.divide(along, self._span, out=np.full_like(along, 0.5), where=self._span > 0)

    def _warp(self, values: Array) -> Array:
        warped: Array = np.log(values, out=values.copy(), where=self._is_wide)
        return warped
