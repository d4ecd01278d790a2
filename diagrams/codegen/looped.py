"""Results as a table of loops over arrays, for looped.h: the form for large functions."""

from collections import defaultdict
from collections.abc import Sequence

from ..tracing.ledger import Region
from .expressions import WIDTH, literal
from .grouping import Run, runs_in_order
from .layout import Layout
from .loop_bodies import LoopBodies, Tree, fuse

_WORK, _V, _X, _CONSTANTS, _OUT, _TIME = range(6)
_STEP = 8  # an address is offset·8 + array
_GATHER_FROM_ONE, _GATHER_FROM_ANY = -1, -2


class Looped:
    """The statements of one function, and the room that it needs to work in."""

    def __init__(
        self, layout: Layout, numbers: list[int], results: Sequence[int], bodies: LoopBodies
    ) -> None:
        self.layout, self.operations, self.bodies = layout, layout.program.operations, bodies
        self.workspace = 0
        self._list: list[int] = []
        self._constants: list[str] = []
        self._addresses: dict[int, int] = {}
        self._free: dict[int, list[int]] = defaultdict(list)
        self._arrays: dict[Run, int] = {}
        self._gathered: dict[Run, int] = {}

        trees = fuse(layout.program, runs_in_order(layout.program, numbers, results), results, bodies.room)
        runs, operands = list(trees), [list(dict.fromkeys(tree.leaves())) for tree in trees.values()]
        owner = {number: i for i, run in enumerate(runs) for number in run}
        last_read = {column: i for i, each in enumerate(operands) for column in each}
        last_use = dict.fromkeys(range(len(runs)), 0)
        for column, i in [*last_read.items(), (tuple(results), len(runs))]:
            for source in {owner[number] for number in column if number in owner}:
                last_use[source] = max(last_use[source], i)
        expiring: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for i, run in enumerate(runs):
            expiring[last_use[i]].append((self._write(run, trees[run], operands[i]), len(run)))
            finished = [c for c in operands[i] if last_read[c] == i and c in self._gathered]
            for address, size in [*expiring.pop(i, ()), *((self._gathered[c], len(c)) for c in finished)]:
                self._free[size].append(address)
        if results:
            self._gather([self._address(number) for number in results], _OUT)

    def statements(self, work: str) -> list[str]:
        """The body of a function of the type `Equations`, which works in the memory at `work`."""
        return [
            f"static const int32_t list[] = {{{','.join(map(str, [*self._list, 0]))}}};",
            f"static const double constants[] = {{{','.join([*self._constants, *'0' * WIDTH])}}};",
            f"run_loops({self.bodies.table}, list, constants, t, x, v, tables, {work}, out);",
        ]

    def _write(self, run: Run, tree: Tree, operands: list[Run]) -> int:
        arrays = list(map(self._array, operands))
        address = self._allocate(len(run))
        self._list += len(run), self.bodies.number(tree, operands, len(run)), address, len(arrays), *arrays
        self._addresses.update(zip(run, range(address, address + _STEP * len(run), _STEP), strict=True))
        return address

    def _array(self, column: Run) -> int:
        """The address at which some operands lie in order. They are gathered there if need be."""
        if column in self._gathered:
            return self._gathered[column]
        if len(set(column)) == 1:
            return self._address(column[0])
        if all(self.operations[number].name == "const" for number in column):
            return self._constant_array(column)
        if all(map(self.layout.is_steady, column)):
            return self.layout.prepared_at(*column) * _STEP + _V
        addresses = [self._address(number) for number in column]
        if addresses == list(range(addresses[0], addresses[0] + _STEP * len(column), _STEP)):
            return addresses[0]
        self._gathered[column] = self._allocate(len(column))
        self._gather(addresses, self._gathered[column])
        return self._gathered[column]

    def _gather(self, addresses: list[int], to: int) -> None:
        kind = _GATHER_FROM_ONE if len({address % _STEP for address in addresses}) == 1 else _GATHER_FROM_ANY
        self._list += len(addresses), kind, to, len(addresses), *addresses

    def _address(self, number: int) -> int:
        if number in self._addresses:
            return self._addresses[number]
        name, _, value = self.operations[number]
        if name == "const":
            return self._constant_array((number,))
        if name != "input":
            return self.layout.prepared_at(number) * _STEP + _V
        region, index = value
        if region in (Region.TIME, Region.STATE):
            return _TIME if region is Region.TIME else index * _STEP + _X
        return self.layout.offset(region, index) * _STEP + _V

    def _constant_array(self, numbers: tuple[int, ...]) -> int:
        if numbers not in self._arrays:
            self._arrays[numbers] = len(self._constants) * _STEP + _CONSTANTS
            self._constants += (literal(self.operations[number].value) for number in numbers)
        return self._arrays[numbers]

    def _allocate(self, size: int) -> int:
        """Room in the workspace, reused where possible so that it stays in the processor's cache."""
        if self._free[size]:
            return self._free[size].pop()
        self.workspace += size + WIDTH - 1  # a vector loop may write past the end
        return (self.workspace - size - WIDTH + 1) * _STEP + _WORK
