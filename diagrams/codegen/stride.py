"""The definitions that stride.h needs from a model."""

from collections.abc import Sequence

from .expressions import function, gathered
from .layout import Layout
from .straight import Lanes, OneRun

_POINTS = 64  # the times in a stride: 2·BT_STRIDE


def stride_source(layout: Layout, results: Sequence[int]) -> tuple[str, int]:
    """C that defines `model_stride` for the rates and the requirement flag, and the workspace that it needs."""
    assert layout.hoisting is not None
    terms = layout.hoisting.timed_terms(results)
    timed = Lanes(layout, terms, {}, is_hot=True)
    given = {number: f"timed[{i * _POINTS}]" for i, number in enumerate(terms)}
    states = range(len(results) - 1)
    body: OneRun | Lanes
    if layout.lanes == 1:
        body = OneRun(layout, results, given, is_hot=True)
        wide = _state_packs(results, body)
        narrow = sorted(set(states).difference(*wide))
        fields = {i: f"wide[{p}][{lane}]" for p, pack in enumerate(wide) for lane, i in enumerate(pack)}
        fields |= {i: f"narrow[{n}]" for n, i in enumerate(narrow)}
        vectors = [gathered([f"x[{i}]" for i in pack]) for pack in wide]
    else:
        body, narrow = Lanes(layout, results, given, is_hot=True), []
        fields, vectors = {i: f"wide[{i}]" for i in states}, [f"x[{i}]" for i in states]

    value, times = ("double", "v4") if layout.lanes == 1 else ("v4", "double")
    point = f"(Point){{{{{', '.join(vectors) or '{0}'}}}, {{{', '.join(f'x[{i}]' for i in narrow) or '0'}}}}}"
    parts = [
        f"enum {{ BT_STATES = {len(states) * layout.lanes}, BT_WIDE = {len(vectors)}, BT_NARROW = {len(narrow)} }};",
        f"typedef {value} Value;\ntypedef {times} Times;",
        f"typedef struct {{ v4 wide[{len(vectors) or 1}]; double narrow[{len(narrow) or 1}]; }} Point;\n",
        function(
            "BT_INLINE Point model_load(const void *from)", ["const Value *x = from;", f"return {point};"]
        ),
        function(
            "BT_INLINE void model_store(void *to, Point p)",
            [f"((Value *)to)[{i}] = p.{fields[i]};" for i in states],
        ),
        function(
            "BT_INLINE void model_timed(Times t, const double *v, const double *tables, Value *out)",
            timed.lines + [f"*(v4 *)(out + {i * _POINTS}) = {text};" for i, text in enumerate(timed.values)],
        ),
        function(
            "BT_INLINE Point model_body"
            "(double t, Point y, const double *v, const double *tables, const Value *timed, Value *met)",
            [
                f"Value x[{len(states)}];",
                "model_store(x, y);",
                *body.lines,
                f"*met *= {body.values[-1]};",
                f"return model_load((Value[]){{{', '.join(body.values[:-1])}}});",
            ],
        ),
        '#include "stride.h"\n',
    ]
    return "\n".join(parts), len(terms) * _POINTS * layout.lanes


def _state_packs(results: Sequence[int], writer: OneRun) -> list[list[int]]:
    """The states whose rates come out of the equations together in a vector, and so are best kept in one."""
    state_of = {number: i for i, number in enumerate(results[:-1])}
    packs = dict.fromkeys(
        writer.packing.packs[number] for number in state_of if number in writer.packing.packs
    )
    return [
        [state_of[number] for number in pack] for pack in packs if all(number in state_of for number in pack)
    ]
