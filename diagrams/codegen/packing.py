"""Finds operations of one run that can share a vector.

Calls of one kernel that do not wait for each other are packed four at a time. Packs then spread to the
arithmetic before and after them, after Larsen and Amarasinghe (2000), and end in sums.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .expressions import KERNELS, VECTOR, WIDTH
from .program import Program

Pack = tuple[int, ...]


@dataclass
class Packing:
    """What `pack` found, by operation. All of a pack share a rank, so no pack waits for itself."""

    ranks: dict[int, tuple[int, int]]
    calls: dict[int, tuple[Pack, ...]] = field(default_factory=dict)  # the operands in each lane of its call
    packs: dict[int, Pack] = field(default_factory=dict)
    sums: dict[int, tuple[list[Pack], list[int]]] = field(default_factory=dict)  # its packed and other terms


def rank(program: Program, numbers: Sequence[int]) -> dict[int, tuple[int, int]]:
    """For each operation, the longest chain of kernel calls up to it, and of other operations since the last."""
    ranks: dict[int, tuple[int, int]] = {}
    for number in numbers:
        name, operands, _ = program.operations[number]
        calls, height = max(ranks.get(i, (0, 0)) for i in operands)
        ranks[number] = (calls + 1, 0) if name in KERNELS else (calls, height + 1)
    return ranks


def pack(program: Program, numbers: Sequence[int], results: Sequence[int]) -> Packing:
    """Pack the operations `numbers`, whose operands are all either among them or leaves."""
    return _Packer(program, numbers, results).packing


class _Packer:
    def __init__(self, program: Program, numbers: Sequence[int], results: Sequence[int]) -> None:
        self.operations, self.results = program.operations, set(results)
        self.packing = Packing(rank(program, numbers))
        self.users: dict[int, list[int]] = defaultdict(list)
        for number in numbers:
            for operand in self.operations[number].operands:
                self.users[operand].append(number)
        pending = list(self._pack_calls(numbers))
        while pending:
            pending += self._spread(pending.pop(0))
        for number in numbers:
            if self._is_sum(number) and not self._is_inner_sum(number):
                self._pack_sum(number)

    def _pack_calls(self, numbers: Sequence[int]) -> Iterator[Pack]:
        groups: dict[tuple[str, tuple[int, int]], dict[Pack, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for number in numbers:
            name, operands, _ = self.operations[number]
            if name in KERNELS:
                groups[KERNELS[name], self.packing.ranks[number]][operands].append(number)
        for group in groups.values():
            alike: dict[object, list[Pack]] = defaultdict(list)
            for operands in group:
                alike[self.packing.ranks.get(operands[0]), self.operations[operands[0]].name].append(operands)
            families = sorted(alike.values(), key=len, reverse=True)
            whole = [o for family in families for o in family[: len(family) - len(family) % WIDTH]]
            ordered = whole + [o for family in families for o in family[len(family) - len(family) % WIDTH :]]
            for start in range(0, len(ordered), WIDTH):
                lanes = tuple(ordered[start : start + WIDTH])
                members = [number for operands in lanes for number in group[operands]]
                self.packing.calls |= dict.fromkeys(members, lanes)
                for name in dict.fromkeys(self.operations[number].name for number in members):
                    full = tuple(number for number in members if self.operations[number].name == name)
                    if len(full) == WIDTH:
                        self.packing.packs |= dict.fromkeys(full, full)
                        yield full

    def _spread(self, members: Pack) -> Iterator[Pack]:
        for operands in self._operands(members):
            if self._can_pack(operands):
                yield self._take(operands)
        for first in self.users[members[0]]:
            place = self.operations[first].operands.index(members[0])
            users = (first, *(self._like(first, member, place) for member in members[1:]))
            if self._can_pack(users) and all(map(self._is_cheap, self._operands(users))):
                yield self._take(users)

    def _like(self, model: int, operand: int, place: int) -> int:
        """The free user of `operand` that most resembles `model`, or -1."""
        name, wanted, _ = self.operations[model]
        candidates = [
            (-sum(a == b for a, b in zip(operands, wanted, strict=True)), user)
            for user in self.users[operand]
            if user not in self.packing.packs
            and self.operations[user].name == name
            and (operands := self.operations[user].operands)[place] == operand
        ]
        return min(candidates)[1] if candidates else -1

    def _operands(self, members: Pack) -> Iterator[Pack]:
        return zip(*(self.operations[member].operands for member in members), strict=True)

    def _can_pack(self, members: Pack) -> bool:
        ranks = self.packing.ranks
        if len(set(members)) < WIDTH or any(m not in ranks or m in self.packing.packs for m in members):
            return False
        kinds = {(self.operations[member].name, ranks[member]) for member in members}
        return len(kinds) == 1 and self.operations[members[0]].name in VECTOR

    def _is_cheap(self, operands: Pack) -> bool:
        """Whether a vector of these costs little to make."""
        return (
            len(set(operands)) == 1
            or self.packing.packs.get(operands[0]) == operands
            or all(operand not in self.packing.ranks for operand in operands)
            or self._can_pack(operands)
        )

    def _take(self, members: Pack) -> Pack:
        self.packing.packs |= dict.fromkeys(members, members)
        return members

    def _is_sum(self, number: int) -> bool:
        return (
            number in self.packing.ranks
            and number not in self.packing.packs
            and self.operations[number].name == "add"
        )

    def _is_inner_sum(self, number: int) -> bool:
        users = self.users[number]
        return (
            self._is_sum(number) and number not in self.results and len(users) == 1 and self._is_sum(users[0])
        )

    def _pack_sum(self, root: int) -> None:
        """Add whole packs as vectors. This reorders a sum of like terms, as NumPy's own sum does."""
        terms, pending = [], list(self.operations[root].operands)
        while pending:
            number = pending.pop()
            if self._is_inner_sum(number):
                pending += self.operations[number].operands
            else:
                terms.append(number)
        whole = []
        for members in dict.fromkeys(
            self.packing.packs[term] for term in terms if term in self.packing.packs
        ):
            if all(member in terms for member in members):
                whole.append(members)
                for member in members:
                    terms.remove(member)
        if whole:
            self.packing.sums[root] = whole, terms
