"""Moving an FMU from one tick to the next. Each method that moves it returns whether it ends the run."""

import math
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

from ...variables import Array
from .instance import Instance, Stalled
from .transfer import Transfer

if TYPE_CHECKING:
    from .session import Setup

STEP_JITTER = 1e-6
"""A step that is this close to the communication step, relatively, differs from it only by rounding."""

_DEFAULT_TOLERANCE = 1e-8
_STIFF_AFTER = 100  # explicit steps in a row within one communication step
_MOST_STEPS = 100_000
_MOST_EVENT_PASSES = 100
_MOST_CROWDED_EVENTS = 100


class CoSimulation:
    """An FMU that integrates itself."""

    def __init__(self, instance: Instance, setup: "Setup") -> None:
        self._instance, self._setup = instance, setup

    def begin(self) -> bool:
        """Go on from the end of initialisation."""
        return False

    def apply(self, transfer: Transfer, inputs: Array) -> bool:
        """Give the FMU some of its inputs."""
        transfer.write(self._instance, inputs)
        return False

    def advance(self, start: float, end: float) -> bool:
        """Move on with the inputs held."""
        step = self._setup.step
        if abs(end - start - step) > STEP_JITTER * step:
            if not self._setup.archive.can_vary_step:
                raise Stalled(f"it cannot vary its step, so start the run at a multiple of {step:g} s")
            step = end - start
        return self._instance.do_step(start, step)

    def save(self) -> Any:
        """What is remembered outside the FMU."""

    def restore(self, saved: Any) -> None:
        """Return to a saved moment."""


class ModelExchange(CoSimulation):
    """An FMU that SciPy integrates: by Dormand-Prince, and by Radau once it has proved stiff."""

    def __init__(self, instance: Instance, setup: "Setup") -> None:
        super().__init__(instance, setup)
        self._t, self._step, self._is_stiff = setup.start, setup.step, False
        self._held = np.full(sum(variable.size for variable in setup.inputs), np.nan)
        self._event_is_due, self._next_event = False, math.inf
        self._crossed_at = np.full((2, setup.archive.indicators), -np.inf)  # each indicator's last two times
        self._rtol = setup.tolerance or _DEFAULT_TOLERANCE

    def begin(self) -> bool:
        return self._settle_event()

    def apply(self, transfer: Transfer, inputs: Array) -> bool:
        """A jump of an input is an event. One that is due at this tick has waited for the new inputs."""
        given = inputs[transfer.positions]
        if not self._event_is_due and (given == self._held[transfer.positions]).all():
            return False
        self._held[transfer.positions] = given
        self._instance.enter_event_mode()
        transfer.write(self._instance, inputs)
        return self._settle_event()

    def advance(self, start: float, end: float) -> bool:
        slack, crowded = STEP_JITTER * self._setup.step, 0
        while self._t < end - slack:
            if self._event_is_due:
                self._instance.enter_event_mode()
                if self._settle_event():
                    return True
            began = self._t
            if self._integrate(self._next_event if self._next_event <= end + slack else end):
                return True
            crowded = crowded + 1 if self._t - began < slack else 0
            if crowded > _MOST_CROWDED_EVENTS:
                raise self._chatter()
        return False

    def save(self) -> Any:
        return deepcopy(
            {name: value for name, value in vars(self).items() if name not in ("_instance", "_setup")}
        )

    def restore(self, saved: Any) -> None:
        vars(self).update(deepcopy(saved))

    def _settle_event(self) -> bool:
        for _ in range(_MOST_EVENT_PASSES):
            info = self._instance.update_discrete_states()
            if info.finished:
                return True
            if not info.again:
                self._instance.enter_continuous_mode()
                self._event_is_due, self._next_event = False, info.next_time
                return False
        raise Stalled(f"its events do not settle in {_MOST_EVENT_PASSES} passes")

    def _integrate(self, end: float) -> bool:
        """Integrate to `end`, or until an event is due or the FMU proves stiff."""
        from scipy.integrate import RK45, Radau

        instance = self._instance
        self._event_is_due = end <= self._t
        if self._event_is_due:
            return False
        signs = instance.indicators() > 0
        solver = (Radau if self._is_stiff else RK45)(
            self._rates,
            self._t,
            instance.states(),
            end,
            first_step=min(self._step, end - self._t),
            rtol=self._rtol,
            atol=0.01 * self._rtol * np.abs(instance.nominals()),
        )
        for steps in range(_MOST_STEPS):
            if problem := solver.step():
                raise Stalled(f"its equations cannot be integrated past t = {solver.t:.6g} s. {problem}")
            self._t, self._step = solver.t, solver.h_abs
            instance.move_to(solver.t, solver.y)
            crossed = self._has_crossed(signs)
            if crossed:
                self._t = self._locate(solver.dense_output(), signs)
                self._note_crossing((instance.indicators() > 0) != signs)
            asks, finished = instance.complete_step()
            self._event_is_due = crossed or asks or self._t >= self._next_event
            turns_stiff = steps >= _STIFF_AFTER and not self._is_stiff
            self._is_stiff |= turns_stiff
            if finished or self._event_is_due or turns_stiff or solver.status == "finished":
                return finished
        raise Stalled(f"it needs over {_MOST_STEPS:,} solver steps in one communication step")

    def _rates(self, t: float, states: Array) -> Array:
        self._instance.move_to(t, states)
        return self._instance.derivatives()

    def _has_crossed(self, signs: Any) -> bool:
        return len(signs) > 0 and bool(((self._instance.indicators() > 0) != signs).any())

    def _note_crossing(self, crossed: Any) -> None:
        slack = STEP_JITTER * self._setup.step
        if (self._t - self._crossed_at[0, crossed] < slack).any():
            raise self._chatter()
        self._crossed_at[0, crossed], self._crossed_at[1, crossed] = self._crossed_at[1, crossed], self._t
        self._step = 1e-3 * slack  # a long step could miss a quick return, as of a ball that bounces low

    def _chatter(self) -> Stalled:
        return Stalled(f"it chatters, with events that crowd together near t = {self._t:.6g} s")

    def _locate(self, path: Any, signs: Any) -> float:
        """Move the FMU to just after the crossing within a solver's step."""
        before, after = path.t_old, path.t
        while after - before > 1e-13 * max(abs(after), self._setup.step):
            middle = (before + after) / 2
            self._instance.move_to(middle, path(middle))
            before, after = (before, middle) if self._has_crossed(signs) else (middle, after)
        self._instance.move_to(after, path(after))
        return float(after)
