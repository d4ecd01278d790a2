"""A program's results as C functions."""

from collections.abc import Mapping

from ..tracing.ledger import Region
from .program import Program

_TEMPLATES = {
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}", "neg": "-{0}",
    "sq": "{0} * {0}", "twice": "2 * {0}", "inv": "1 / {0}", "lt": "{0} < {1}", "le": "{0} <= {1}",
    "eq": "{0} == {1}", "ne": "{0} != {1}", "not": "!{0}", "and": "{0} && {1}", "or": "{0} || {1}",
    "if_else_zero": "{0} ? {1} : 0", "fmin": "bt_min({0}, {1})", "fmax": "bt_max({0}, {1})",
    "sign": "({0} > 0) - ({0} < 0)", "table": "tables[(int64_t){0}]", "noise": "bt_noise({0}, {1})",
}  # fmt: skip
_SPECIAL = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}


def write_function(name: str, program: Program, results: list[int], offsets: Mapping[Region, int]) -> str:
    """A C function of the type `Equations`."""
    lines = [
        f"static void {name}(double t, const double *x, double *v, const double *tables, double *out) {{"
    ]
    for number in program.needed(results):
        op = program.operations[number]
        if op.name == "const":
            text = _SPECIAL.get(op.value, op.value)
        elif op.name == "input":
            region, i = op.value
            text = {Region.TIME: "t", Region.STATE: f"x[{i}]"}.get(region) or f"v[{offsets[region] + i}]"
        else:
            names = [f"a{i}" for i in op.operands]
            text = (
                _TEMPLATES[op.name].format(*names)
                if op.name in _TEMPLATES
                else f"{op.name}({', '.join(names)})"
            )
        lines.append(f"    double a{number} = {text};")
    lines += [f"    out[{i}] = a{number};" for i, number in enumerate(results)]
    return "\n".join([*lines, "}\n"])
