"""A block's equations on plain NumPy values, with no diagram and no compiler."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import BlockError, ParameterError, UnknownNameError, unknown_name
from .formulas import Formula
from .signals import Signals, assigned, run_equations
from .variables import DTYPES, Output, State, fit_shape

if TYPE_CHECKING:
    from .block import Block


def evaluate_block(block: "Block", t: float, values: dict[str, Any]) -> Signals:
    """The signals after one call of the block's equations."""
    readable = {name: v for name, v in block.variables.items() if not isinstance(v, Output)}
    given: dict[str, Any] = {
        name: value.default if isinstance(value, Formula) else value for name, value in block.settings.items()
    }
    for name, value in values.items():
        if name not in readable:
            raise unknown_name(f"{block.title} has no input, parameter or state", name, readable)
        given[name], _ = readable[name].convert(value, f"{block.title}.{name}")
    for name in block.variables_of(State):
        if holder := block.initial_parameter(name):
            given.setdefault(name, given[holder])
    if missing := [name for name in readable if name not in given]:
        raise ParameterError(f"{block.title}.evaluate needs a value for {', '.join(missing)}.")

    for name, variable in readable.items():
        model = variable.shape if isinstance(variable.shape, str) else variable.like
        if isinstance(variable, State) and model in given:
            given[name] = fit_shape(given[name], np.shape(given[model]), f"{block.title}.{name}")
        elif variable.literal_shape is not None:
            given[name] = fit_shape(given[name], variable.literal_shape, f"{block.title}.{name}")
        given[name] = np.asarray(given[name], DTYPES.get(str(variable.kind), float))[()]

    s = _run(block, t, given)
    starts = {name: value for name, value in assigned(s.initial).items() if name not in values}
    return _run(block, t, given | starts) if starts else s


def _run(block: "Block", t: float, given: dict[str, Any]) -> Signals:
    s = Signals(block, np.float64(t), given)
    try:
        run_equations(s, block.equations)
    except (BlockError, UnknownNameError) as error:
        error.args = (f"{block.title}: {error}",)
        raise
    return s
