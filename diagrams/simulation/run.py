"""One run of a kernel: the memory that the scheduler works in, and the calls that drive it."""

import ctypes
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from blocks import Input, Output, SimulationError
from blocks.foreign import ForeignBlock, Session
from blocks.variables import Array

from ..codegen.layout import copies
from ..solvers import SOLVERS
from ..tracing.ledger import Region
from ..tracing.trace import Indices
from .faults import explain
from .kernel import Kernel
from .native import RunStruct, Status, load_bridge, scheduler
from .options import Options

_PAUSE = 0.05  # seconds between returns to Python, for progress and Ctrl-C
MOST_FACTORING = 3e9  # operations; beyond it one stiff step takes seconds
_MOST_HISTORY = 2**28  # doubles
_MOST_STEPS = 1e12
_PACE_STEPS = 50_000  # enough that the scheduler has had its say on chatter


class Saved(NamedTuple):
    """Everything that a run remembers at one moment."""

    kernel: Kernel
    options: Options
    memory: bytes
    history: Array
    sessions: list[Any]


class Run:
    """A kernel with values and a solver. Use it in a `with` block, so that foreign blocks are released."""

    def __init__(self, kernel: Kernel, options: Options, parameters: Array) -> None:
        self.kernel, self.system, self.options = kernel, kernel.system, options
        self._scheduler = scheduler()
        self._memory = np.zeros(self._scheduler.bt_size(kernel.model) // 8)
        self._address = self._memory.ctypes.data
        self._scheduler.bt_open(self._address, kernel.model, self.system.tables.ctypes.data)
        self.c = RunStruct.from_address(self._address)
        self.now = now = self.c.now
        self._held: dict[str, Any] = {}
        self._history = np.zeros(0)
        self._budget = 1 if self.system.foreigners else max(1, 10**6 // (kernel.source.operations + 100))

        nonstiff, stiff = SOLVERS[options.solver]
        self._point("nonstiff", nonstiff and nonstiff.packed)
        self._point("stiff", stiff and stiff.packed)
        now.use_stiff = nonstiff is None
        now.t = now.start = now.horizon = now.window_start = options.start
        now.step, now.rtol, now.atol = options.step or 0, options.rtol, options.atol
        now.max_step = options.max_step or np.inf
        self.region(Region.PARAMETER)[:] = parameters
        self.region(Region.SEED)[:] = options.seed
        if options.step and not stiff:
            self.region(Region.STEP)[:] = options.step

        self.sessions: list[Session] = []
        self._closing = ExitStack()
        if self.system.foreigners:
            self._open_sessions(parameters)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def array(self, field: str, size: int, offset: int = 0) -> Array:
        """A view of one of the scheduler's arrays."""
        start = (getattr(self.c, field) - self._address) // 8 + offset
        return self._memory[start : start + size]

    def region(self, region: Region) -> Array:
        """A view of a region's values. After changing them, set `now.dirty` or, for parameters, `now.retuned`."""
        source = self.kernel.source
        size = self.kernel.sizes[region] * copies(region, source.lanes)
        return (
            self.array("x", size) if region is Region.STATE else self.array("v", size, source.offsets[region])
        )

    def record(self, times: Array, signals: Indices, into: Array) -> None:
        """Record elements of the role SIGNAL at the given times, into `into[time, lane, signal]`."""
        lanes = self.kernel.source.lanes
        columns = np.add.outer(np.arange(lanes), lanes * self.kernel.source.signal_index[signals]).ravel()
        self._point("record_times", times)
        self._point("record_signals", columns.astype(np.int64))
        self._point("record", into)
        self.c.record_rows, self.c.record_columns, self.c.recorded = len(times), len(columns), 0

    def advance(self, until: float, on_pause: Callable[[float], None] | None = None) -> None:
        """Run to `until`, or until a block ends the run."""
        self._check(self._advance(until, on_pause))

    def try_advance(self, until: float, on_pause: Callable[[float], None] | None = None) -> bool:
        """Whether the run reaches `until`. It spends no time on saying why not."""
        return bool(self._advance(until, on_pause) == Status.OK)

    def bookmark(self) -> Callable[[], None]:
        """A quick way back to this moment, for a run without delays or foreign blocks."""
        return partial(np.copyto, self._memory, self._memory.copy())

    def _advance(self, until: float, on_pause: Callable[[float], None] | None) -> int:
        while True:
            began, since = time.perf_counter(), self.now.t
            status = self._scheduler.bt_advance(self._address, until, self._budget)
            if status == Status.PAUSED:
                self._check_pace(self.now.t - since, until)
                self._budget = max(1, int(self._budget * min(8, _PAUSE / (time.perf_counter() - began))))
                if on_pause:
                    on_pause(self.now.t)
            elif status == Status.NEEDS_TANGENT:
                self._give_tangent()
            elif status == Status.NEEDS_HISTORY:
                self._grow_history(2 * self.c.history_capacity + 1024)
            else:
                return int(status)

    def _check_pace(self, covered: float, until: float) -> None:
        """Give up if ticks, jumps or delays cut the steps so short that the run would never end."""
        if self._budget >= _PACE_STEPS and covered * _MOST_STEPS < self._budget * (until - self.now.t):
            raise SimulationError(
                f"At t = {self.now.t:.6g} s, the steps are {covered / self._budget:.1g} s long, so the run would "
                f"take over {_MOST_STEPS:g} of them. Look for a period or a delay that is too short.",
                self.now.t,
            )

    def settle(self) -> None:
        """Bring the present moment up to date with its inputs and parameters."""
        self._check(self._scheduler.bt_settle(self._address))

    def signals(self) -> Array:
        """The role SIGNAL at the present moment."""
        self._check(self._scheduler.bt_signals(self._address))
        return self._signals_in_out()

    def fault_signals(self) -> Array:
        """The role SIGNAL at the point where the run failed."""
        self._scheduler.bt_fault_values(self._address)
        return self._signals_in_out()

    def fault_rates(self) -> Array:
        """The states' derivatives at the point where the run failed."""
        self._scheduler.bt_fault_values(self._address)
        size = self.kernel.sizes[Region.STATE]
        return self.array("k", size, size + 1)

    def rates(self) -> Array:
        """The states' derivatives at the present moment."""
        self.settle()
        return self.array("k", self.kernel.sizes[Region.STATE]).copy()

    def differentiate(self, direction: Array) -> Array:
        """The exact derivatives of the rates, then the outputs, along a change of the states, then the inputs."""
        self.settle()
        if not self.c.tangent:
            self._give_tangent()
        self.region(Region.DIRECTION)[: len(direction)] = direction
        self._check(self._scheduler.bt_differentiate(self._address))
        return self.array("out", self.kernel.sizes[Region.STATE] + self.kernel.source.outputs).copy()

    def open_states(self) -> None:
        """Close the present instant, so that states written now are kept."""
        self.settle()
        self.now.fresh = self.now.pending = False
        self.now.dirty = True

    def save(self) -> Saved:
        """A copy of all that the run remembers."""
        self.settle()
        memory = ctypes.string_at(ctypes.addressof(self.now), self.c.saved_size)
        history = self._history[: self.now.history_rows].copy()
        return Saved(
            self.kernel, self.options, memory, history, [session.save() for session in self.sessions]
        )

    def restore(self, saved: Saved) -> None:
        """Return to a saved moment of a run of the same kernel and options."""
        for session, state in zip(self.sessions, saved.sessions, strict=True):
            session.restore(state)
        if len(saved.history):
            self._grow_history(max(self.c.history_capacity, 2 * len(saved.history) + 1024))
            self._history[: len(saved.history)] = saved.history
        ctypes.memmove(ctypes.addressof(self.now), saved.memory, len(saved.memory))
        self.c.jacobian_age = -1

    def _signals_in_out(self) -> Array:
        index = self.kernel.source.signal_index
        return self.array("out", len(index))[index]

    def _check(self, status: int) -> None:
        if status not in (Status.OK, Status.FINISHED):
            raise explain(self, Status(status))

    def _point(self, field: str, array: Any) -> None:
        """Give the scheduler an array, and keep it alive."""
        self._held[field] = array
        setattr(self.c, field, None if array is None else array.ctypes.data)

    def _give_tangent(self) -> None:
        tangent, cost = self.kernel.tangent
        size = self._scheduler.bt_matrices_size(tangent)
        if cost > MOST_FACTORING and self.c.nonstiff:
            size = self._scheduler.bt_tangent_size(tangent)
            self.c.stiff, self.now.use_stiff = None, False
        elif cost > MOST_FACTORING:
            raise SimulationError(
                f"The stiff solver would need {cost:.1g} operations to factor this model's Jacobian, and the "
                f"limit is {MOST_FACTORING:.1g}. Use solver='dopri5', or couple fewer states.",
                self.now.t,
            )
        self._point("matrices", np.zeros(size + 1))
        self.c.tangent = tangent

    def _grow_history(self, rows: int) -> None:
        width = self._scheduler.bt_history_width(self.kernel.model)
        if rows * width > _MOST_HISTORY:
            raise SimulationError(
                f"At t = {self.now.t:.6g} s the delays hold more than {_MOST_HISTORY * 8 / 2**30:g} GiB of history. "
                "Use longer steps or shorter delays.",
                self.now.t,
            )
        history = np.zeros((rows, width))
        if kept := self.now.history_rows:
            history[:kept] = self._history[:kept]
        self._history = history
        self._point("history", history)
        self.c.history_capacity = rows

    def _open_sessions(self, parameters: Array) -> None:
        with self._closing:
            for node, *_ in self.system.foreigners:
                block = node.block
                assert isinstance(block, ForeignBlock)
                values = dict(block.settings)
                for name, variable in block.variables.items():
                    key = node.key(name)
                    if isinstance(variable, Input | Output):
                        values[name] = np.zeros(self.system.signals[key].type.shape)
                    elif not getattr(variable, "structural", False):
                        values[name] = self.system.parameters.compute(key, lambda slot: slot.read(parameters))
                arrays = {name: np.asarray(value) for name, value in values.items()}
                self.sessions.append(block.open(node.path or block.title, arrays, self.options.start))
                self._closing.callback(self.sessions[-1].close)
                if bridge := self.sessions[-1].bridge:
                    self.sessions[-1].bind(load_bridge(bridge))
            self._closing = self._closing.pop_all()
        self._point("foreign", np.array([(s.address, s.context or 0) for s in self.sessions], dtype=np.uintp))
