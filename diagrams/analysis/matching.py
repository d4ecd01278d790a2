"""The least-squares match of a model's runs to measured signals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from blocks import ParameterError, SimulationError
from blocks.errors import listed
from blocks.variables import Array

from ..lowering.system import System, pattern
from ..sweeps.columns import declared_limits
from ..sweeps.study import Study
from ..tracing.ledger import Region, Role
from .estimates import standard_errors
from .logs import full_turn
from .rewiring import initial_keys
from .unknowns import Unknowns

_STEP = 1e-4  # relative, for central differences of runs that are accurate to about 1e-8
_LARGE_STEP = 0.1  # relative; any real effect of it stands well above the solver's error
_MOST_EVALUATIONS = 100
_MOST_INITIAL_STATES = 100


class Match:
    """The best `values` of the `unknowns`: those `wanted`, then the initial states that are not `known`.

    Those that are not `effective` keep their guesses. The outputs are the columns of `data` and `fitted`.
    """

    def __init__(
        self, study: Study, measured: Mapping[str, Array], wanted: list[str], known: set[str]
    ) -> None:
        self._study, self._outputs = study, list(measured)
        system = study.system
        self.data = np.hstack([values.reshape(len(values), -1) for values in measured.values()])
        self._present = np.isfinite(self.data)
        self.spread = np.where((spread := np.nanstd(self.data, axis=0)) > 0, spread, 1)
        types = [system.signals[path].type for path in measured]
        self._turns = np.repeat([full_turn(t.unit, t.unit) for t in types], [t.size for t in types])

        taken = known | set(map(system.parameters.path_of, wanted))
        starts = [path for path in _initial_parameters(system) if path not in taken]
        if len(starts) > _MOST_INITIAL_STATES:
            raise ParameterError(
                f"fit estimates at most {_MOST_INITIAL_STATES} initial states, and {system.name!r} has "
                f"{len(starts)}: {listed(starts)}. Give the known ones in parameters=."
            )
        self.unknowns = Unknowns(system, [*wanted, *starts])
        self.values = self.guess = study.job.base[self.unknowns.places]
        self.is_wanted = np.arange(len(self.guess)) < sum(self.unknowns.slots[p].type.size for p in wanted)
        self.limits = declared_limits(self.unknowns.slots.values())
        self._weights = 1 / self.spread
        self._solve()

    @property
    def explained(self) -> Any:
        """The share of each output's variance that the model accounts for."""
        return 1 - (self.scatter / self.spread) ** 2

    @property
    def is_missed(self) -> Any:
        """Whether most of each output is left unexplained, and what is left is not mere noise."""
        residuals = [column[np.isfinite(column)] for column in (self.fitted - self.data).T]
        return (
            (self.explained < 0.5)
            & np.array([r[1:] @ r[:-1] > 0.5 * r @ r for r in residuals])
            & (self.scatter > 1e-5 * self.spread)
        )

    def spikes(self) -> Any:
        """Whether each measurement is a lone value, far from both its neighbours and the fit."""
        from scipy.ndimage import median_filter

        spikes = np.zeros_like(self._present)
        for column, present in enumerate(self._present.T):
            both = np.stack([self.data[present, column], (self.data - self.fitted)[present, column]])
            leaps = np.abs(both - median_filter(both, (1, 5), mode="mirror"))
            usual = np.abs(np.diff(both[1])) if present.sum() > 1 else np.inf
            spikes[present, column] = leaps.min(axis=0) > max(
                20 * np.median(usual), 0.25 * self.spread[column]
            )
        return spikes

    def errors(self) -> Array:
        """The standard error of each value, which is infinite for one that the log does not determine."""
        errors = np.full(len(self.values), np.inf)
        if self.effective.any():
            residuals = np.nan_to_num((self.fitted - self.data) * self._weights)
            slopes = self._slopes(self.values, self.effective) * self._weights * self._present
            errors[self.effective] = standard_errors(slopes, residuals, int(self._present.sum()))
        return errors

    def _solve(self) -> None:
        self._run_or_explain(self.values[None])
        self.effective = self._find_effective()
        if self._present.sum() <= self.effective.sum():
            raise ParameterError(
                f"The log has {self._present.sum()} measurements, too few for {self.effective.sum()} unknowns."
            )
        first_rows = self._present & (self._present.cumsum(axis=0) == 1)
        self._descend(self.effective & ~self.is_wanted, first_rows, "dogbox", x_scale=1.0, max_nfev=5)
        for _ in range(5):  # each output is weighted by its own scatter, which the fit changes
            self.converged = self._descend(
                self.effective, self._present, "trf", x_scale="jac", max_nfev=_MOST_EVALUATIONS
            )
            self.fitted = self._run(self.values[None])[0]
            self.scatter = np.sqrt(np.nanmean((self.fitted - self.data) ** 2, axis=0))
            before, self._weights = self._weights, 1 / np.maximum(self.scatter, 1e-7 * self.spread)
            were_effective, self.effective = self.effective, self._find_effective()
            if np.ptp(np.log(self._weights / before)) < 0.01 and not (self.effective & ~were_effective).any():
                break

    def _descend(self, free: Any, used: Any, method: str, **settings: Any) -> bool:
        """Move the `free` values to match the `used` measurements, and say whether that converged."""
        from scipy.optimize import least_squares

        def whole(part: Array) -> Array:
            values = self.values.copy()
            values[free] = part
            return values

        def residuals(part: Array) -> Any:
            return ((self._run(whole(part)[None])[0] - self.data) * self._weights)[used]

        def slopes(part: Array) -> Any:
            return (self._slopes(whole(part), free) * self._weights)[:, used].T

        if not free.any():
            return True
        best = least_squares(residuals, self.values[free], slopes, self.limits[:, free], method, **settings)
        self.values = whole(best.x)
        return bool(best.success)

    def _neighbours(self, values: Array, step: float) -> Array:
        """Points with each value in turn raised, and those with each lowered."""
        sizes = np.maximum(np.abs(values), 0.1 * np.where(self.guess == 0, 1, np.abs(self.guess)))
        return np.stack([np.clip(values + sign * np.diag(step * sizes), *self.limits) for sign in (1, -1)])

    def _find_effective(self) -> Any:
        """Which values change the outputs by more than the solver's error."""
        above, below = np.split(self._run(np.vstack([*self._neighbours(self.values, _LARGE_STEP)])), 2)
        floor = 100 * min(self._study.job.options.rtol, 1e-6) * self.spread
        return ~(np.abs(above - below) <= floor).all(axis=(1, 2))

    def _slopes(self, values: Array, free: Any) -> Array:
        """The outputs' derivatives by each free value, from one sweep."""
        points = self._neighbours(values, _STEP)[:, free]
        above, below = np.split(self._run_or_explain(np.vstack([*points])), 2)
        slopes: Array = (above - below) / (points[0] - points[1]).sum(axis=1)[:, None, None]
        return slopes

    def _run(self, points: Array) -> Array:
        """The outputs of a run for each point, with angles continuous and on the same turn as the log's."""
        self._runs = runs = self._study.run(self.unknowns.cases(points))
        outputs = np.dstack(
            [runs[path].reshape(len(points), len(runs.time), -1) * 1.0 for path in self._outputs]
        )
        for column in np.flatnonzero(self._turns):
            turn, first = self._turns[column], self._present[:, column].argmax()
            angle = outputs[:, :, column]
            wraps = np.ptp(angle, axis=1) < 1.05 * turn
            angle[wraps] = np.unwrap(angle[wraps], period=turn)
            angle -= turn * np.round(np.nan_to_num(angle[0, first] - self.data[first, column]) / turn)
        return outputs

    def _run_or_explain(self, points: Array) -> Array:
        outputs = self._run(points)
        if not np.isfinite(outputs).all():
            ended = f"A block ends the run at {self._runs.end_time.min():g} s, before the log ends."
            reason = next((failure.reason for failure in self._runs.failures.values()), ended)
            tried = self.unknowns.named(points.mean(axis=0))
            raise SimulationError(
                f"The model cannot follow the log with {tried}. Try another guess. {reason}"
            )
        return outputs


def _initial_parameters(system: System) -> list[str]:
    """The paths that set where the continuous states start, and do not otherwise move them."""
    found = (system.parameters.sources(key) for key in initial_keys(system, system.states).values())
    moving = set(pattern(system.results[Role.RATE], system.symbols[Region.PARAMETER]).indices)
    slots = system.parameters.slots
    paths = dict.fromkeys(path for sources in found for path in sources)
    return [path for path in paths if slots[path].start not in moving and slots[path].type.kind == "real"]
