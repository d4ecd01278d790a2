"""Sorts a large function's operations into runs, each of which becomes one loop over arrays.

Operations whose whole expressions have the same shape, as in the copies of a block or the nodes of a network,
can share a loop. Working back from the results, each is put in the order in which its users want it, so that
most operands lie side by side without being gathered.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .expressions import WIDTH
from .program import Program

Run = tuple[int, ...]

# Each loop has an overhead, so runs are joined until they are long. But that breaks up the order of their
# operands, so a run that is wide by nature, such as one over the copies of a block, is left alone.
_LONG, _WIDE = 64, 16


def runs_in_order(program: Program, numbers: Sequence[int], results: Sequence[int]) -> list[Run]:
    """Runs that hold each of `numbers` once, in an order that keeps few values alive."""
    groups = _groups(program, numbers)
    group_of = {number: i for i, group in enumerate(groups) for number in group}
    whole: list[list[Run]] = [[] for _ in groups]
    pieces: list[list[list[int]]] = [[] for _ in groups]

    def request(column: Iterable[int], is_joined: bool) -> None:
        parts: dict[int, list[int]] = defaultdict(list)
        for number in column:
            if number in group_of:
                parts[group_of.pop(number)].append(number)  # the first to ask decides its place
        for group, part in parts.items():
            if len(part) >= _WIDE and not is_joined:
                whole[group].append(tuple(part))
            else:
                pieces[group].append(part)

    request(results, is_joined=False)
    runs: list[Run] = []
    for group in reversed(range(len(groups))):
        for is_joined, made in ((False, whole[group]), (True, list(_joined(pieces[group])))):
            runs += made
            for column in (column for run in made for column in columns(program, run)):
                request(column, is_joined)
    return _depth_first(program, runs)


def columns(program: Program, run: Run) -> Iterator[Run]:
    """A run's first operands, its second operands, and so on."""
    operations = program.operations
    return zip(*[operations[number].operands for number in run], strict=True)


def _groups(program: Program, numbers: Sequence[int]) -> list[list[int]]:
    """Operations that do not wait for each other, lowest first. Rare shapes are pooled by height and name."""
    shapes: dict[tuple[object, ...], int] = {}
    shape_of: dict[int, int] = {}
    members: list[list[int]] = []
    heights: list[int] = []
    for number in numbers:
        name, operands, _ = program.operations[number]
        parts = [shape_of.get(i, -1) for i in operands]
        shape = shape_of[number] = shapes.setdefault((name, *parts), len(shapes))
        if shape == len(members):
            members.append([])
            heights.append(1 + max(heights[part] if part >= 0 else 0 for part in parts))
        members[shape].append(number)
    groups: dict[tuple[int, str, int], list[int]] = defaultdict(list)
    for shape, group in enumerate(members):
        groups[heights[shape], program.operations[group[0]].name, shape if len(group) >= WIDTH else -1] += (
            group
        )
    return [groups[key] for key in sorted(groups)]


def _joined(parts: list[list[int]]) -> Iterator[Run]:
    run: list[int] = []
    for part in parts:
        if len(run := run + part) >= _LONG:
            yield tuple(run)
            run = []
    if run:
        yield tuple(run)


def _depth_first(program: Program, runs: list[Run]) -> list[Run]:
    """Each run straight after those that it reads, so that its operands are still in the processor's cache."""
    owner = {number: i for i, run in enumerate(runs) for number in run}
    opened: set[int] = set()
    ordered: dict[int, Run] = {}
    pending = list(reversed(range(len(runs))))
    while pending:
        i = pending[-1]
        if i in opened:
            ordered.setdefault(pending.pop(), runs[i])
        else:
            opened.add(i)
            read = {owner[n]: None for column in columns(program, runs[i]) for n in column if n in owner}
            pending += (j for j in reversed(read) if j not in opened)
    return list(ordered.values())
