"""The loops that looped.h calls. One may do several operations, so that their values stay in registers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .expressions import KERNELS, VECTOR, WIDTH, function, kernel_call, scalar, vector
from .grouping import Run, columns
from .program import Program

_MOST_OPERANDS = 8  # as in looped.h
_LONG = 16  # fusing shorter runs gains too little to pay for compiling
_MOST_BODIES = 100


class Tree(NamedTuple):
    """An operation on whole runs. Each operand is a run in memory, or a tree that is fused into this one."""

    name: str
    operands: list["Tree | Run"]

    def leaves(self) -> Iterator[Run]:
        """The runs that it reads from memory."""
        for operand in self.operands:
            yield from operand.leaves() if isinstance(operand, Tree) else [operand]


def fuse(program: Program, runs: Sequence[Run], results: Sequence[int], room: int) -> dict[Run, Tree]:
    """The runs that are stored, in order. One that only another reads becomes part of that one's tree."""
    operands = {run: list(columns(program, run)) for run in runs}
    uses = Counter(number for each in operands.values() for column in each for number in column)
    uses.update(results)
    trees: dict[Run, Tree] = {}
    shapes: set[object] = set()
    for run in runs:
        tree = Tree(program.operations[run[0]].name, list(operands[run]))
        for i, column in enumerate(operands[run] if len(run) >= _LONG else ()):
            if column not in trees or any(uses[number] > 1 for number in column):
                continue
            wider = tree._replace(operands=[*tree.operands[:i], trees[column], *tree.operands[i + 1 :]])
            if len(set(wider.leaves())) <= _MOST_OPERANDS and (_shape(wider) in shapes or len(shapes) < room):
                shapes.add(_shape(tree := wider))
                del trees[column]
        trees[run] = tree
    return trees


def _shape(tree: Tree) -> object:
    return tree.name, *(_shape(operand) if isinstance(operand, Tree) else 0 for operand in tree.operands)


class LoopBodies:
    """The distinct loops of a model, numbered as they are met."""

    def __init__(self, table: str) -> None:
        self.table = table
        self._numbers: dict[tuple[str, ...], int] = {}

    @property
    def room(self) -> int:
        """How many more kinds of fused loop are worth compiling."""
        return _MOST_BODIES - len(self._numbers)

    def number(self, tree: Tree, operands: Sequence[Run], count: int) -> int:
        """The number of the loop that works out a tree from its distinct operands."""
        # A few values are quicker one by one, just after they have been stored.
        is_wide = tree.name in KERNELS or count >= _LONG or (tree.name in VECTOR and count >= WIDTH)
        kind, step = ("v4", WIDTH) if is_wide else ("double", 1)
        before, inside = [], []
        for i, operand in enumerate(operands):
            if len(set(operand)) == 1:
                before.append(f"{kind} a{i} = {f'BT_ALL(*in[{i}])' if is_wide else f'*in[{i}]'};")
            else:
                before.append(f"const double *p{i} = in[{i}];")
                inside.append(f"{kind} a{i} = *(const {kind} *)(p{i} + i);")

        def write(part: Tree | Run) -> str:
            if not isinstance(part, Tree):
                return f"a{operands.index(part)}"
            names = [write(operand) for operand in part.operands]
            if part.name == "table" and is_wide:  # past the end of the run, an index could be anything
                names = [f"BT_WITHIN({names[0]}, n - i)"]
            if part.name in KERNELS:
                text = kernel_call(part.name, names, inline=True)
                text += f".{part.name}" if KERNELS[part.name] == "circular" else ""
            else:
                text = (vector if is_wide else scalar)(part.name, names)
            inside.append(f"{kind} b{len(inside)} = {text};")
            return f"b{len(inside) - 1}"

        store = f"*({kind} *)(to + i) = {write(tree)};"
        lines = (
            *before,
            f"for (int64_t i = 0; i < n; i += {step}) {{",
            *(f"    {s}" for s in (*inside, store)),
            "}",
        )
        return self._numbers.setdefault(lines, len(self._numbers))

    def source(self) -> str:
        """C that defines the loops and the table of them."""
        head = "static void {}(int64_t n, double *restrict to, const double *const *in, const double *tables)"
        names = [f"{self.table}_{number}" for number in self._numbers.values()]
        bodies = [
            function(head.format(name), lines) for name, lines in zip(names, self._numbers, strict=True)
        ]
        table = f"static Loop *const {self.table}[] = {{{', '.join([*names, '0'])}}};\n\n"
        return "\n".join(['#include "looped.h"\n', *bodies, table])
