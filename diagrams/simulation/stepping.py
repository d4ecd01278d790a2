"""A run that is stepped by hand."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, Self

from blocks import Block, ParameterError, SimulationError, WiringError
from blocks.errors import listed, unknown_name
from blocks.variables import DTYPES, Array

from ..lowering.parameters import by_name
from ..tracing.ledger import Region
from .kernel import kernel_of
from .options import Options, duration
from .run import Run, Saved


class Simulation:
    """Set inputs, advance, read, save and restore. It takes `simulate`'s solver options.

    `simulation[path]` reads any port or state at the present time. Assigning to it sets an input, a
    tunable parameter or a state. Inputs hold their values between calls, and a sampled block that ticks
    at the present time sees the values set at that time.
    """

    def __init__(
        self,
        diagram: Block,
        *,
        inputs: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        for name in options.keys() - Options.__annotations__.keys():
            raise unknown_name(
                "Simulation has no option", name, ["inputs", "parameters", *Options.__annotations__]
            )
        kernel = kernel_of(diagram)
        self._system = kernel.system
        self._run = Run(kernel, Options(**options), kernel.system.parameters.values(parameters))
        self._inputs = self._run.region(Region.INPUT)
        self._unset = dict.fromkeys(kernel.system.inputs)
        self._signals: Array | None = None
        self._refusal: str | None = None
        self._stride = (self.time, 0.0, 0)  # equal steps are counted from their beginning, not summed
        for name, value in by_name(inputs, "inputs").items():
            if name not in kernel.system.inputs:
                raise unknown_name(f"{kernel.system.name!r} has no input", name, kernel.system.inputs)
            self[name] = value

    @property
    def time(self) -> float:
        """The present time, in seconds."""
        return float(self._run.now.t)

    @property
    def finished(self) -> bool:
        """Whether a block has ended the run."""
        return bool(self._run.now.finished)

    def advance(self, until: float | str) -> None:
        """Run to the time `until`."""
        end = self._run.options.check_stop(until, "until")
        if end < (now := self.time) - 1e-13 * abs(now):
            raise ParameterError(
                f"The run is at {self.time:g} s and cannot go back to {end:g} s. Use restore()."
            )
        self._ready()
        self._signals = None
        self._run.now.max_step = self._run.options.longest_step(end)
        try:
            self._run.advance(end)
        except Exception:
            self._refusal = "The run has failed. Restore a saved moment, or begin a new Simulation."
            raise

    def step(self, length: float | str) -> None:
        """Run on for `length` seconds."""
        seconds = duration(length, "length")
        origin, last, count = self._stride
        if seconds != last or abs(origin + count * last - self.time) > 1e-9 * seconds:
            origin, count = self.time, 0
        self.advance(origin + (count + 1) * seconds)
        self._stride = origin, seconds, count + 1

    def __getitem__(self, path: str) -> Any:
        system = self._system
        if path not in system.signals:
            if path not in system.parameters.slots:
                raise unknown_name(
                    "There is no port, state or parameter", path, [*system.signals, *system.parameters.slots]
                )
            return system.parameters.slots[path].read(self._run.region(Region.PARAMETER)).copy()[()]
        if self._signals is None:
            self._ready()
            self._signals = self._run.signals()
        slot = system.signals[path]
        values = slot.read(self._signals) if slot.type.shape else self._signals[slot.start]
        return (
            values
            if slot.type.kind == "real" and not slot.type.shape
            else values.astype(DTYPES[slot.type.kind])
        )

    def __setitem__(self, path: str, value: Any) -> None:
        system, run = self._system, self._run
        self._signals = None
        if path in system.inputs:
            self._inputs[system.inputs[path].span] = system.inputs[path].convert(value, path)
            run.now.dirty = True
            self._unset.pop(path, None)
        elif path in system.states or path in system.memories:
            slot, region = (
                (system.states[path], Region.STATE)
                if path in system.states
                else (system.memories[path], Region.MEMORY)
            )
            numbers = slot.convert(value, path)
            self._ready()
            run.open_states()
            run.region(region)[slot.span] = numbers
        elif path in system.signals:
            raise ParameterError(
                f"{path!r} is worked out by the diagram. Only inputs, parameters and states can be set."
            )
        else:
            self._retune(path, value)

    def save(self) -> Saved:
        """The present moment, for `restore`."""
        self._ready()
        return self._run.save()

    def restore(self, saved: Saved) -> None:
        """Return to a moment saved by this simulation, or by another of the same diagram and options."""
        if not isinstance(saved, Saved) or (saved.kernel, saved.options) != (
            self._run.kernel,
            self._run.options,
        ):
            raise ParameterError("restore() takes what save() returned for the same diagram and options.")
        self._run.restore(saved)
        self._signals, self._refusal, self._unset = None, None, {}

    def close(self) -> None:
        """Release any imported FMUs. A `with` block does this."""
        self._run.__exit__()
        self._refusal = "The simulation is closed."

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ready(self) -> None:
        if self._refusal:
            raise SimulationError(self._refusal, self.time)
        if self._unset:
            raise WiringError(
                f"No value is set for {listed(self._unset)}. Write simulation[name] = value first."
            )

    def _retune(self, path: str, value: Any) -> None:
        system, run = self._system, self._run
        path = system.parameters.path_of(path)
        if path in system.foreign_parameters or (not run.now.fresh and path in system.fixed_parameters):
            raise ParameterError(
                f"{path!r} is fixed once a run begins. Give it in Simulation(parameters=...)."
            )
        values = run.region(Region.PARAMETER)
        values[:] = system.parameters.values({path: value}, base=values)
        run.now.retuned = True


def evaluate_diagram(diagram: Block, t: float, values: Mapping[str, Any]) -> Any:
    """What `Diagram.evaluate` returns."""
    system = kernel_of(diagram).system
    inputs = {name: value for name, value in values.items() if name in system.inputs}
    states = {
        name: value
        for name, value in values.items()
        if name in system.states and name not in system.parameters.slots
    }
    parameters = {name: value for name, value in values.items() if name not in inputs | states}
    for name in parameters.keys() - system.hierarchy.variables.keys():
        raise unknown_name(
            f"{system.name!r} has no input, parameter or state",
            name,
            [*system.inputs, *system.parameters.slots],
        )
    with Simulation(diagram, inputs=inputs, parameters=parameters, start=t) as simulation:
        if missing := system.inputs.keys() - inputs.keys():
            raise ParameterError(f"{system.name}.evaluate needs a value for {listed(sorted(missing))}.")
        for name, value in states.items():
            simulation[name] = value
        outputs = {name: simulation[name] for name in system.outputs}
        rates = simulation._run.rates()
    return SimpleNamespace(
        **outputs, der={name: slot.read(rates)[()] for name, slot in system.states.items()}
    )
