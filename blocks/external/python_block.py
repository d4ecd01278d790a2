"""A sampled block that calls Python."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..basic.function import arguments_of
from ..errors import BlockError, ParameterError, listed, unknown_name
from ..foreign import ForeignBlock, Phase, Session
from ..variables import DTYPES, Array, Input, Offset, Output, Parameter, describe_shape, fit_shape


class PythonBlock(ForeignBlock):
    """Calls any Python function at each tick, and holds what it returns. It cannot be exported.

    Arguments are as for `Function`: `t` is the time, one given a value here is a parameter, and the other
    required ones are inputs, which `inputs` may declare. `outputs` names or declares the outputs; for
    several, return a tuple or a dict. They are `initial` (a value, or a dict) until the first tick.

    With `feedthrough=False`, what the function returns appears one tick later, so the block can close any
    feedback loop. Given `state`, each run hands its own deep copy to the argument `state`, to change in place.

    The function is called once a tick. If the tick's inputs then change, as initial values settle or a
    `Simulation` sets them, it is called again from a copy of the state before. So keep the state small, and
    logs and connections outside it. Its exceptions reach the caller as they are.
    """

    offset = Offset()

    def __init__(
        self,
        function: Callable[..., Any],
        period: Any,
        *,
        inputs: Mapping[str, Input] | None = None,
        outputs: str | Iterable[str] | Mapping[str, Output] = "y",
        state: Any = None,
        feedthrough: bool = True,
        initial: Any = 0.0,
        offset: Any = 0.0,
        **parameters: Any,
    ) -> None:
        inputs = inputs or {}
        if not isinstance(outputs, Mapping):
            outputs = dict.fromkeys([outputs] if isinstance(outputs, str) else outputs, Output())
        for role, ports in ((Input, inputs), (Output, outputs)):
            if not isinstance(ports, Mapping) or not all(isinstance(port, role) for port in ports.values()):
                raise ParameterError(
                    f"Declare ports like {{'name': {role.__name__}(unit='m')}}, not {ports!r}."
                )
        self._function, self._has_feedthrough = function, feedthrough
        self._positional, self._named = arguments_of(
            function, [*inputs, *parameters, *(["state"] if state is not None else [])]
        )
        try:
            self._state = deepcopy(state)
        except Exception as error:
            raise ParameterError(
                f"PythonBlock's state cannot be copied ({error}). Keep files and connections outside it."
            ) from error
        for name in self._positional + self._named:
            if name == "state" and state is None and name not in inputs:
                raise ParameterError("The function takes a state. Give its first value, such as state={}.")
            if name in inputs or name in parameters or name not in ("t", "state", "period", "offset"):
                self.declare(
                    **{name: Parameter() if name in parameters else inputs.get(name, Input(kind="any"))}
                )
        if clashes := outputs.keys() & {*self.variables, *self._positional, *self._named}:
            raise ParameterError(f"{listed(clashes)} cannot also name an output. Give outputs= other names.")
        self.declare(**outputs)
        starts = initial if isinstance(initial, Mapping) else dict.fromkeys(outputs, initial)
        for name in starts.keys() - outputs.keys():
            raise unknown_name("PythonBlock has no output", name, outputs)
        self._initial = {
            name: port.convert(starts.get(name, 0.0), f"The initial {name!r}")[0]
            for name, port in outputs.items()
        }
        super().__init__(period=period, offset=offset, **parameters)

    def feedthrough(self, output: str) -> Collection[str]:
        return super().feedthrough(output) if self._has_feedthrough else ()

    def open(self, path: str, values: Mapping[str, Array], start: float) -> Session:
        return _Calls(self, path, values, start)


@dataclass
class _Memory:
    """All that a run of a PythonBlock remembers."""

    state: Any
    returned: Array
    earlier: Array  # what was returned at the tick before
    time: float = math.nan
    seen: bytes | None = None  # the inputs with which the function was called at that time
    state_before: Any = None


class _Calls(Session):
    def __init__(self, block: PythonBlock, path: str, values: Mapping[str, Array], start: float) -> None:
        self._block, self._path = block, path
        self._inputs, input_size = _lay_out(block.variables_of(Input), values)
        self._outputs, output_size = _lay_out(block.variables_of(Output), values)
        super().__init__(input_size, output_size)
        self._parameters = {name: values[name].copy()[()] for name in block.variables_of(Parameter)}
        ticks = float((start - values["offset"]) / values["period"])
        self._ticks_at_start = math.isclose(ticks, max(round(ticks), 0), rel_tol=1e-14, abs_tol=1e-14)
        initial = np.zeros(output_size)
        for name, (span, shape, _) in self._outputs.items():
            initial[span] = fit_shape(
                block._initial[name], shape, f"The initial {name!r} of {path!r}"
            ).ravel()
        self._memory = _Memory(deepcopy(block._state), initial, initial)

    def call(self, phase: Phase, t: float, inputs: Array, outputs: Array) -> None:
        memory, direct = self._memory, self._block._has_feedthrough
        if t != memory.time:
            memory.time, memory.seen, memory.earlier = t, None, memory.returned
        is_tick = phase is not Phase.INITIAL or self._ticks_at_start
        if is_tick and (direct or phase is Phase.LATCH) and inputs.tobytes() != memory.seen:
            if memory.seen is not None:
                memory.state = memory.state_before
            memory.seen, memory.state_before = inputs.tobytes(), deepcopy(memory.state)
            memory.returned = self._flatten(self._evaluate(t, inputs))
        outputs[:] = memory.returned if direct else memory.earlier

    def failure(self, t: float) -> BaseException:
        error = super().failure(t)
        error.add_note(f"In the PythonBlock {self._path!r}, at t = {t:.6g} s.")
        return error

    def save(self) -> Any:
        return deepcopy(self._memory)

    def restore(self, saved: Any) -> None:
        self._memory = deepcopy(saved)

    def _evaluate(self, t: float, inputs: Array) -> Any:
        values = {"t": t, "state": self._memory.state, **self._parameters}
        for name, (span, shape, dtype) in self._inputs.items():
            value: Any = inputs[span].astype(dtype)
            values[name] = value.reshape(shape) if shape else value.item()
        block = self._block
        return block._function(
            *(values[n] for n in block._positional), **{n: values[n] for n in block._named}
        )

    def _flatten(self, returned: Any) -> Array:
        names, flat = self._outputs.keys(), np.empty(len(self._memory.earlier))
        if not names:
            return flat
        if not isinstance(returned, Mapping):
            items = [returned] if len(names) == 1 else list(returned) if np.iterable(returned) else []
            returned = dict(zip(names, items, strict=True)) if len(items) == len(names) else returned
        if not isinstance(returned, Mapping) or returned.keys() != names:
            raise BlockError(
                f"{self._path!r} must return a value for each of {listed(names)}, not {returned!r}."
            )
        for name, (span, shape, dtype) in self._outputs.items():
            value = np.asarray(returned[name])
            if value.dtype.kind not in "biuf":
                raise BlockError(f"{self._path!r} must return numbers for {name!r}, not {returned[name]!r}.")
            if value.shape != shape:
                raise BlockError(
                    f"{self._path!r} returned the shape {value.shape} for {name!r}, which is "
                    f"{describe_shape(shape)}. Declare it with outputs={{{name!r}: Output(shape={value.shape})}}."
                )
            flat[span] = value.ravel()
            if dtype is not float:
                self._block.variables[name].check(flat[span], f"{self._path}.{name}")
        return flat


def _lay_out(
    ports: Mapping[str, Any], values: Mapping[str, Array]
) -> tuple[dict[str, tuple[slice, Any, type]], int]:
    """Each port's place in a flat array, shape and type of number, and the size of that array."""
    places, size = {}, 0
    for name, port in ports.items():
        dtype = DTYPES[port.kind] if port.kind in ("integer", "boolean") else float
        places[name] = slice(size, size := size + values[name].size), values[name].shape, dtype
    return places, size
