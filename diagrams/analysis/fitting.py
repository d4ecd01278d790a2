"""Parameters from a measured log."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from blocks import Block, ParameterError, SimulationError
from blocks.errors import listed, unknown_name
from blocks.variables import Array

from ..lowering.system import System
from ..simulation.kernel import kernel_of
from ..sweeps.cases import Cases
from ..sweeps.columns import slot_of
from ..sweeps.study import Study
from .estimates import Fit
from .logs import Log
from .matching import Match
from .rewiring import by_path

_EXPLAINED = 0.8  # of an output's variance, before a negated input counts as fitting
_WELL_EXPLAINED = 0.99  # of each output's variance; a worse fit is tried with each input negated


def fit(
    diagram: Block,
    log: Any,
    estimate: str | Iterable[str] | Mapping[str, Any],
    *,
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    time: str | None = None,
    hold: bool = False,
    parameters: Mapping[str, Any] | None = None,
    **options: Any,
) -> Fit:
    """Estimate parameters by least squares, so that the model, driven by a log's inputs, gives its outputs.

    `log` is a CSV file or a DataFrame, and `estimate` lists paths, or gives a first guess for each. `inputs`
    and `outputs` name the column for each port, where that is not the port's own name; "-rudder" negates
    one. `units` gives those that the headers lack. Inputs run straight from sample to sample, or with
    `hold` in steps. Initial states are estimated too, unless `parameters` sets them. It takes `sweep`'s options.
    """
    system = kernel_of(diagram).system
    data = Log(log, time, by_path(units, "units"))
    wanted = [estimate] if isinstance(estimate, str) else list(estimate)
    guesses, parameters = (
        dict(estimate) if isinstance(estimate, Mapping) else {},
        by_path(parameters, "parameters"),
    )
    known = set(map(system.parameters.path_of, parameters))
    _check_wanted(system, wanted, known)
    for name in options.keys() & {"start", "stop", "interval", "record", "metrics"}:
        raise ParameterError(
            f"fit takes no {name}=: it runs over the whole log. To fit a part, slice the DataFrame."
        )
    columns = _input_columns(system, data, by_path(inputs, "inputs"))
    measured = _measurements(system, data, outputs)
    logged = [path for path, column in columns.items() if data.names(column)]

    def match(columns: Mapping[str, Any]) -> Match:
        tables = {path: data.source(columns[path], path, system.inputs[path].type, hold) for path in logged}
        study = Study(
            diagram,
            data.times[-1],
            Cases(),
            start=data.times[0],
            record=list(measured),
            inputs={**columns, **tables},
            parameters=parameters | guesses,
            **options,
        )
        study.record_at(data.times)
        return Match(study, measured, wanted, known)

    best = match(columns)
    owners = [path for path in measured for _ in range(system.signals[path].type.size)]
    for row, column in np.argwhere(best.spikes())[:1]:
        raise ParameterError(
            f"{data.series.source}: the value for {owners[column]!r} at {data.times[row]:.12g} s is far from its "
            "neighbours and from the model, and would spoil the fit. Empty the cells of such faulty readings."
        )
    if _changes_sign(best) or _limited(best).any() or best.explained.min() < _WELL_EXPLAINED:
        for path in logged:
            name = columns[path]
            opposite = name[1:] if name.startswith("-") else f"-{name}"
            with suppress(SimulationError):
                if _is_more_plausible(match(columns | {path: opposite}), best):
                    raise ParameterError(
                        f"{name!r} in the log seems to have the opposite sign to the model's {path!r}: the model fits it "
                        f"once it is negated. Give inputs={{{path!r}: {opposite!r}}}. If the sign is right, start "
                        f"from guesses with the signs in {_estimates(best, wanted)}."
                    )
    errors = best.errors()
    _check_outcome(best, errors, wanted, owners)

    values = {
        path: value for path, value in best.unknowns.named(best.values).items() if path in _effective(best)
    }
    ends = np.cumsum([system.signals[path].type.size for path in measured])[:-1]
    return Fit(
        parameters={path: values[path] for path in wanted},
        initial={path: value for path, value in values.items() if path not in wanted},
        errors={path: error for path, error in best.unknowns.named(errors).items() if path in values},
        units={path: system.signals[path].type.unit for path in [*measured, *logged]}
        | {path: slot.type.unit for path, slot in best.unknowns.slots.items()},
        time=data.times,
        measured=measured,
        fitted={
            p: part.reshape(measured[p].shape)
            for p, part in zip(measured, np.hsplit(best.fitted, ends), strict=True)
        },
        inputs={
            path: data.signal(columns[path], path, system.inputs[path].type, is_input=True) for path in logged
        },
    )


def _check_wanted(system: System, wanted: list[str], known: set[str]) -> None:
    if not wanted:
        raise ParameterError("There is nothing to estimate. Name at least one parameter by its path.")
    for path in wanted:
        if (kind := slot_of(system, path).type.kind) != "real":
            raise ParameterError(f"{path!r} is {kind}, and fit estimates only real numbers.")
        if system.parameters.path_of(path) in known:
            raise ParameterError(
                f"{path!r} is both estimated and in parameters=. Give a guess as estimate={{path: guess}}."
            )


def _input_columns(system: System, log: Log, given: Mapping[str, Any]) -> dict[str, Any]:
    for path in given.keys() - system.inputs.keys():
        raise unknown_name(f"{system.name!r} has no input", path, system.inputs)
    for path in system.inputs:
        if path not in given and path not in log.series:
            raise ParameterError(
                f"{log.series.source} has no column for the input {path!r}. Give inputs={{{path!r}: ...}} with a "
                f"number or one of {listed(log.series.names)}."
            )
    return {path: given.get(path, path) for path in system.inputs}


def _measurements(system: System, log: Log, outputs: Mapping[str, str] | None) -> dict[str, Array]:
    if outputs is None:
        outputs = {path: path for path in system.outputs if path in log.series}
    if not isinstance(outputs, Mapping) or not outputs:
        raise ParameterError(
            f"Say what was measured, as outputs={{port: column}}. {system.name!r} has the outputs "
            f"{listed(system.outputs)}, and the log has {listed(log.series.names)}."
        )
    for path in outputs.keys() - system.signals.keys():
        raise unknown_name("There is no port or state", path, system.signals)
    return {path: log.signal(column, path, system.signals[path].type) for path, column in outputs.items()}


def _effective(match: Match) -> list[str]:
    return [path for path, effect in match.unknowns.named(match.effective).items() if np.any(effect)]


def _changes_sign(match: Match) -> bool:
    return bool((match.values * match.guess < 0)[match.is_wanted].any())


def _limited(match: Match) -> Any:
    """Whether each value has run into a limit that its block declares."""
    return (np.abs(match.values - match.limits) < 1e-6 * np.abs(match.guess)).any(axis=0)


def _is_more_plausible(other: Match, match: Match) -> bool:
    """Whether another match keeps the guesses' signs, and is as close where this one does not, or else far closer."""
    if _changes_sign(other) or other.explained.max() < _EXPLAINED:
        return False
    rounding = 1e-5 * match.spread
    ratio = np.max((other.scatter + rounding) / (match.scatter + rounding))
    return bool(ratio < (1.02 if _changes_sign(match) else 0.7))


def _estimates(match: Match, wanted: list[str]) -> str:
    values = match.unknowns.named(match.values)
    return ", ".join(f"{path} = {np.array2string(np.asarray(values[path]), precision=4)}" for path in wanted)


def _check_outcome(match: Match, errors: Array, wanted: list[str], owners: list[str]) -> None:
    """Refuse to return numbers that mean nothing. `owners` has the path of each of the match's columns."""
    if match.is_missed.any():
        column = match.is_missed.argmax()
        raise ParameterError(
            f"The model does not fit the log: at best, with {_estimates(match, wanted)}, it explains "
            f"{max(0, match.explained[column]):.0%} of the variance of {owners[column]!r}. Check the columns, their units "
            "and signs, and the first guesses. "
        )
    advice = "measure another output, or use a log with more movement."
    if idle := [path for path in wanted if not np.all(match.unknowns.named(match.effective)[path])]:
        raise ParameterError(
            f"The log cannot show {listed(idle)}, which has no effect on {listed(dict.fromkeys(owners))} at "
            f"{_estimates(match, wanted)}. Leave it out, {advice}"
        )
    unclear = [
        path
        for path, lost in match.unknowns.named(np.isinf(errors) & match.effective).items()
        if np.any(lost)
    ]
    if set(unclear) & set(wanted):
        raise ParameterError(
            f"The log cannot tell {listed(unclear)} apart. Set one with parameters=, {advice}"
        )
    if not match.converged:
        raise ParameterError(
            f"The fit was still moving at {_estimates(match, wanted)}. Start from those, or estimate fewer parameters."
        )
