"""The one way in for code that cannot be traced: opaque sampled blocks with declared dependencies."""

import ctypes
from collections.abc import Collection, Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from .block import Block
from .variables import Array, Input, Period

_ADDRESS = ctypes.c_void_p
Callback = ctypes.CFUNCTYPE(ctypes.c_int, _ADDRESS, ctypes.c_int, ctypes.c_double, _ADDRESS, _ADDRESS)


class Phase(IntEnum):
    """Why the scheduler calls. Each may be repeated at one time, with other inputs: the last call counts."""

    INITIAL = 0  # write the outputs, while the diagram's initial values settle
    OUTPUT = 1  # write the outputs at a tick; only the inputs that they depend on are final
    LATCH = 2  # every input at this tick is final


_PHASES = tuple(Phase)


class Session:
    """A foreign block during one run. Ports are flat arrays, in order of declaration and in their units.

    Override `call`, or name a C file as `bridge` and have `bind` point `address` and `context` into it.
    """

    bridge: Path | None = None

    def __init__(self, inputs: int, outputs: int) -> None:
        self.error: BaseException | None = None
        self._sizes = inputs, outputs
        self._views: dict[tuple[Any, ...], list[Array]] = {}
        self._callback = Callback(self._call_from_c)
        self.address: int | None = ctypes.cast(self._callback, ctypes.c_void_p).value
        self.context: int | None = None

    def bind(self, library: ctypes.CDLL) -> None:
        """Take the compiled `bridge`, which has a function of the type `Callback`."""
        raise NotImplementedError

    def call(self, phase: Phase, t: float, inputs: Array, outputs: Array) -> None:
        """Do one phase. The arrays are only valid during the call."""
        raise NotImplementedError

    def failure(self, t: float) -> BaseException:
        """What to raise after a call has failed."""
        assert self.error is not None
        return self.error

    def save(self) -> Any:
        """What `restore` needs to return to this moment."""
        raise NotImplementedError

    def restore(self, saved: Any) -> None:
        """Return to a saved moment."""
        raise NotImplementedError

    def close(self) -> None:
        """Release what the session holds."""

    def _call_from_c(self, _: Any, phase: int, t: float, *pointers: Any) -> int:
        try:
            if pointers not in self._views:
                buffers = zip(pointers, self._sizes, strict=True)
                self._views[pointers] = [
                    np.ctypeslib.as_array((ctypes.c_double * n).from_address(p)) for p, n in buffers
                ]
            self.call(_PHASES[phase], t, *self._views[pointers])
        except BaseException as error:  # nothing may unwind through C; the run raises it afterwards
            self.error = error
            return 1
        return 0


class ForeignBlock(Block):
    """A sampled block whose outputs come from a `Session` in place of equations."""

    period = Period()

    def feedthrough(self, output: str) -> Collection[str]:
        """The inputs on which an output depends at the same tick."""
        return self.variables_of(Input)

    def is_thread_safe(self) -> bool:
        """Whether sessions of this block may run side by side."""
        return False

    def open(self, path: str, values: Mapping[str, Array], start: float) -> Session:
        """Begin a run at time `start`. `values` has each parameter, and zeros in the shape of each port."""
        raise NotImplementedError
