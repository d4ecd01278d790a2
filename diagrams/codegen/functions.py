"""A program's results as C functions, each in the form that suits its size and how often it runs."""

from collections.abc import Sequence
from dataclasses import replace

from .expressions import WIDTH, function
from .layout import Layout
from .loop_bodies import LoopBodies
from .looped import Looped
from .rewriting import quicker
from .straight import Lanes, OneRun
from .stride import stride_source

MOST_STRAIGHT = 3000
"""Operations in the largest straight-line function. Compile time grows faster than size."""

_MOST_STRIDE_STATES = 64  # as far as BT_EACH unrolls


class Functions:
    """Collects functions, which may use `workspace` doubles at `work`. One C file may hold several collections."""

    def __init__(self, layout: Layout, prefix: str = "model", work: str = "v + BT_AT_WORK") -> None:
        self.layout, self._work = layout, work
        self.workspace = 0
        self.has_loops = False
        self._texts: list[str] = []
        self._bodies = LoopBodies(f"{prefix}_loops")
        self._value = "v4" if layout.lanes > 1 else "double"

    def source(self) -> str:
        """The C for all the functions."""
        loops = self._bodies.source() if self.has_loops else ""
        return '#include "maths.h"\n#include "model.h"\n\n' + loops + "\n".join(self._texts)

    def add(
        self,
        name: str,
        results: Sequence[int],
        once: bool = False,
        hoisted: bool = True,
        scalars: int = 0,
        to: str = "results",
    ) -> bool:
        """Add a function of the type `Equations`, and return whether it is straight-line code.

        With lanes, each of the last `scalars` results is one number: the least of the lanes.
        """
        layout = self.layout if hoisted else replace(self.layout, hoisting=None)
        numbers = layout.program.needed(results, layout.is_leaf)
        is_straight = layout.lanes > 1 or len(numbers) + len(results) <= MOST_STRAIGHT
        if is_straight:
            lines = _straight(layout, results, scalars)
        else:
            looped = Looped(layout, numbers, results, self._bodies)
            self.workspace, self.has_loops = max(self.workspace, looped.workspace + WIDTH), True
            lines = looped.statements(self._work)
        head = (
            f"{'BT_ONCE' if once else 'static'} void {name}"
            "(double t, const double *states, double *v, const double *tables, double *results)"
        )
        casts = [f"const {self._value} *x = (const void *)states;", f"{self._value} *out = (void *)({to});"]
        self._texts.append(function(head, casts + lines))
        return is_straight

    def add_rates(self, results: Sequence[int], may_stride: bool) -> bool:
        """Add `model_rates` and, if it can, `model_stride`. Returns whether it did."""
        layout, states = self.layout, len(results) - 1
        assert layout.hoisting is not None
        is_one_small_run = layout.lanes == 1 and len(layout.program.operations) < MOST_STRAIGHT
        results = quicker(layout.hoisting, results, reorder=is_one_small_run)
        if not (
            self.add("model_rates", results, scalars=1) and may_stride and 0 < states <= _MOST_STRIDE_STATES
        ):
            return False
        text, workspace = stride_source(layout, results)
        self._texts.append(text)
        self.workspace = max(self.workspace, workspace)
        return True


def _straight(layout: Layout, results: Sequence[int], scalars: int) -> list[str]:
    writer = (Lanes if layout.lanes > 1 else OneRun)(layout, results, {}, is_hot=False)
    wide = len(results) - (scalars if layout.lanes > 1 else 0)
    return [
        *writer.lines,
        *(f"out[{i}] = {value};" for i, value in enumerate(writer.values[:wide])),
        *(f"results[{wide * WIDTH + i}] = bt_least_lane({v});" for i, v in enumerate(writer.values[wide:])),
    ]
