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
_MOST_EVALUATIONS = 100
_MOST_INITIAL_STATES = 100


class Match:
    """The `values` of `unknowns`: those `wanted`, then the initial states that matter and are not `known`."""

    def __init__(
        self, study: Study, measured: Mapping[str, Array], wanted: list[str], known: set[str]
    ) -> None:
        self._study, self._outputs = study, list(measured)
        system = study.system
        self.data = np.hstack([values.reshape(len(values), -1) for values in measured.values()])
        self.present = np.isfinite(self.data)
        self.spread = np.where((spread := np.nanstd(self.data, axis=0)) > 0, spread, 1)
        types = [system.signals[path].type for path in measured]
        self._turns = np.repeat([full_turn(t.unit, t.unit) for t in types], [t.size for t in types])

        path_of = system.parameters.path_of
        taken = known | set(map(path_of, wanted))
        starts = [path for path in _initial_parameters(system) if path not in taken]
        if len(starts) > _MOST_INITIAL_STATES:
            raise ParameterError(
                f"fit estimates at most {_MOST_INITIAL_STATES} initial states, and {system.name!r} has {len(starts)}: "
                f"{listed(starts)}. Give the known ones in parameters=."
            )
        self._choose([*wanted, *starts])
        self.wanted = sum(self.unknowns.slots[path].type.size for path in wanted)
        effects = self.unknowns.named(self._slopes(self.values).any(axis=(1, 2)))
        self._choose([path for path, effect in effects.items() if path in wanted or np.any(effect)])
        if self.present.sum() <= len(self.values):
            raise ParameterError(
                f"The log has {self.present.sum()} measurements, too few for {len(self.values)} unknowns."
            )

    def solve(self) -> None:
        """Find the best values, weighting each output by its own scatter."""
        self._weights = 1 / self.spread
        self._descend(np.arange(len(self.values)) >= self.wanted, self._first_rows(), 5)
        everything = np.ones(len(self.values), dtype=bool)
        for _ in range(1 if self.data.shape[1] == 1 else 3):
            self.converged = self._descend(everything, self.present, _MOST_EVALUATIONS)
            self.fitted = self._predict(self.values[None])[0]
            self.scatter = np.sqrt(np.nanmean((self.fitted - self.data) ** 2, axis=0))
            self._weights = 1 / np.maximum(self.scatter, 1e-7 * self.spread)
        self.explained = 1 - (self.scatter / self.spread) ** 2

    def errors(self) -> Array:
        """The standard error of each value."""
        residuals = np.nan_to_num((self.fitted - self.data) * self._weights)
        slopes = self._slopes(self.values) * self._weights * self.present
        return standard_errors(slopes, residuals, int(self.present.sum()))

    def _choose(self, paths: list[str]) -> None:
        self.unknowns = Unknowns(self._study.system, paths)
        self.values = self.guess = self._study.job.base[self.unknowns.places]
        self.limits = declared_limits(self.unknowns.slots.values())
        self._sizes = np.where(self.guess == 0, 1, np.abs(self.guess))

    def _first_rows(self) -> Any:
        """Each output's first measurement, which gives the initial states a fair start."""
        return self.present & (self.present.cumsum(axis=0) == 1)

    def _descend(self, free: Any, used: Any, evaluations: int) -> bool:
        from scipy.optimize import least_squares

        def whole(part: Array) -> Array:
            values = self.values.copy()
            values[free] = part
            return values

        def residuals(part: Array) -> Any:
            return ((self._predict(whole(part)[None])[0] - self.data) * self._weights)[used]

        def slopes(part: Array) -> Any:
            return (self._slopes(whole(part))[free] * self._weights)[:, used].T

        if not free.any():
            return True
        method = "trf" if free.all() else "dogbox"  # whose shortest step leaves unmeasured states alone
        best = least_squares(
            residuals,
            self.values[free],
            slopes,
            self.limits[:, free],
            method,
            x_scale="jac" if free.all() else 1.0,
            max_nfev=evaluations,
        )
        self.values = whole(best.x)
        return bool(best.success)

    def _predict(self, points: Array) -> Array:
        """The outputs of a run for each point, with angles continuous and on the same turn as the log's."""
        self._runs = runs = self._study.run(self.unknowns.cases(points))
        outputs = np.dstack(
            [runs[path].reshape(len(points), len(runs.time), -1) for path in self._outputs]
        ).astype(float)
        for column in np.flatnonzero(self._turns):
            turn, first = self._turns[column], self.present[:, column].argmax()
            angle = outputs[:, :, column]
            wraps = np.ptp(angle, axis=1) < 1.05 * turn
            angle[wraps] = np.unwrap(angle[wraps], period=turn)
            offset = angle[:, [first]] - self.data[first, column]
            angle -= turn * np.round(offset[0] / turn)
        return outputs

    def _slopes(self, values: Array) -> Array:
        """The outputs' derivatives by each unknown, from one sweep."""
        steps = np.diag(_STEP * np.maximum(np.abs(values), 0.01 * self._sizes))
        above, below = (np.clip(values + sign * steps, *self.limits) for sign in (1, -1))
        outputs = self._predict(np.vstack([above, below]))
        if not np.isfinite(outputs).all():
            ended = f"A block ends the run at {self._runs.end_time.min():g} s, before the log ends."
            reason = next((failure.reason for failure in self._runs.failures.values()), ended)
            tried = self.unknowns.named(values)
            raise SimulationError(
                f"The model cannot follow the log with {tried}. Try another guess. {reason}"
            )
        differences = outputs[: len(values)] - outputs[len(values) :]
        slopes: Array = differences / np.diag(above - below)[:, None, None]
        return slopes


def _initial_parameters(system: System) -> list[str]:
    """The paths that set where the continuous states start."""
    found = (system.parameters.sources(key) for key in initial_keys(system, system.states).values())
    moving = set(pattern(system.results[Role.RATE], system.symbols[Region.PARAMETER]).indices)
    slots = system.parameters.slots
    paths = dict.fromkeys(path for sources in found for path in sources)
    return [path for path in paths if slots[path].start not in moving and slots[path].type.kind == "real"]
