"""A program's results as C functions, each in the form that suits its size and how often it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .expressions import WIDTH
from .layout import Layout
from .looped import LoopCases, Looped
from .straight import Lanes, OneRun

MOST_STRAIGHT = 3000
"""Operations in the largest straight-line function. Compile time grows faster than size."""

_MOST_STRIDE_STATES = 64  # as far as BT_EACH unrolls
_POINTS = 64  # the times in a stride: 2·BT_STRIDE


class Functions:
    """Collects functions, which may use `workspace` doubles at `work`. One C file may hold several collections."""

    def __init__(self, layout: Layout, prefix: str = "model", work: str = "v + BT_AT_WORK") -> None:
        self.layout, self._work = layout, work
        self.workspace = 0
        self.has_loops = False
        self._texts: list[str] = []
        self._cases = LoopCases(f"{prefix}_loops")
        self._real = "v4" if layout.lanes > 1 else "double"

    def source(self) -> str:
        """The C for all the functions."""
        loops = self._cases.source() if self.has_loops else ""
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
            lines = self._straight(layout, results, {}, inline=False, scalars=scalars)
        else:
            looped = Looped(layout, numbers, results, self._cases)
            self.workspace, self.has_loops = max(self.workspace, looped.workspace + WIDTH), True
            lines = looped.statements(self._work)
        self._define(
            f"{'BT_ONCE' if once else 'static'} void {name}"
            "(double t, const double *states, double *v, const double *tables, double *results)",
            [
                f"const {self._real} *x = (const {self._real} *)states;",
                f"{self._real} *out = ({self._real} *)({to});",
                *lines,
            ],
        )
        return is_straight

    def add_rates(self, results: Sequence[int], may_stride: bool) -> bool:
        """Add `model_rates` and, if it can, `model_stride`. Returns whether it did."""
        layout, states = self.layout, len(results) - 1
        assert layout.hoisting is not None
        results = layout.hoisting.with_reciprocals(results)
        if not (
            self.add("model_rates", results, scalars=1) and may_stride and 0 < states <= _MOST_STRIDE_STATES
        ):
            return False
        times, sound = ("v4", "(test)") if layout.lanes == 1 else ("double", "BT_EVERY(test)")
        self._texts.append(f"typedef {self._real} Value;\ntypedef {times} Times;\n")

        terms = layout.hoisting.timed_terms(results)
        timed = Lanes(layout, terms, {}, inline=True)
        self._define(
            "BT_INLINE void model_timed(Times t, const double *v, const double *tables, Value *out)",
            timed.lines
            + [f"*(v4 *)(out + {i * _POINTS}) = {value};" for i, value in enumerate(timed.values)],
        )
        given = {number: f"timed[{i * _POINTS}]" for i, number in enumerate(terms)}
        self._define(
            "BT_INLINE void model_body"
            "(double t, const Value *x, const double *v, const double *tables, const Value *timed, Value *out)",
            self._straight(layout, results, given, inline=True, scalars=0),
        )
        self._texts.append(
            f'#define BT_STATES {states}\n#define BT_SOUND(test) {sound}\n#include "stride.h"\n'
        )
        self.workspace = max(self.workspace, len(terms) * _POINTS * layout.lanes)
        return True

    def _straight(
        self, layout: Layout, results: Sequence[int], given: Mapping[int, str], inline: bool, scalars: int
    ) -> list[str]:
        writer = (Lanes if layout.lanes > 1 else OneRun)(layout, results, given, inline)
        wide = len(results) - (scalars if layout.lanes > 1 else 0)
        return [
            *writer.lines,
            *(f"out[{i}] = {value};" for i, value in enumerate(writer.values[:wide])),
            *(
                f"results[{wide * WIDTH + i}] = bt_least_lane({v});"
                for i, v in enumerate(writer.values[wide:])
            ),
        ]

    def _define(self, head: str, lines: list[str]) -> None:
        self._texts.append(head + " {\n" + "".join(f"    {line}\n" for line in lines) + "}\n")
