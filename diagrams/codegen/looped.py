"""Results as a table of loops over arrays, for looped.h: the form for large functions.

Operations whose whole expressions have the same shape, as in the copies of a block or the nodes of a
network, make one loop. Sorted by where their operands lie, they mostly read those in order.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..tracing.ledger import Region
from .expressions import KERNELS, VECTOR, WIDTH, kernel_call, literal, scalar, vector
from .layout import Layout

_WORK, _V, _X, _CONSTANTS, _OUT, _TIME = range(6)
_ARRAY_BITS, _REPEATED, _STEP = 7, 8, 16  # an address is offset·16 + array
_GATHER_ONE, _GATHER_ANY = 0, 1
_LONG = 16  # a loop of this length is worth its overhead


class LoopCases:
    """The operations that a model's loops use, numbered as they are met."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._codes: dict[tuple[str, int, bool], int] = {}

    def code(self, name: str, arity: int, count: int) -> int:
        """The number of an operation's case. A few values are quicker one by one, just after they are stored."""
        as_vector = name in KERNELS or (name in VECTOR and count >= WIDTH)
        return self._codes.setdefault((name, arity, as_vector), len(self._codes) + 2)

    def source(self) -> str:
        """C that defines the function that runs the loops."""
        cases = []
        for (name, arity, as_vector), code in self._codes.items():
            operands = "abc"[:arity]
            if name in KERNELS:
                value = kernel_call(name, operands, inline=True) + (
                    f".{name}" if name in ("sin", "cos") else ""
                )
            else:
                value = (vector if as_vector else scalar)(name, operands)
            cases.append(
                f" \\\n    case {code}: BT_{'VECTOR' if as_vector else 'SCALAR'}_LOOP({value}) break;"
            )
        return f'#define BT_RUN_LOOPS {self.name}\n#define BT_LOOPS{"".join(cases)}\n#include "looped.h"\n\n'


class Looped:
    """The statements of one function, and the room that it needs to work in."""

    def __init__(self, layout: Layout, numbers: list[int], results: Sequence[int], cases: LoopCases) -> None:
        self.layout, self.operations, self.cases = layout, layout.program.operations, cases
        self.workspace = 0
        self._loops: list[Sequence[int]] = []
        self._indices: list[int] = []
        self._constants: list[str] = []
        self._addresses: dict[int, int] = {}
        self._free: dict[int, list[int]] = defaultdict(list)
        self._arrays: dict[tuple[int, ...], int] = {}

        groups = list(self._groups(numbers))
        owner = {number: i for i, group in enumerate(groups) for number in group}
        last_use = {
            owner[o]: i
            for i, g in enumerate(groups)
            for n in g
            for o in self.operations[n].operands
            if o in owner
        }
        last_use |= {owner[number]: len(groups) for number in results if number in owner}
        expiring: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for i, group in enumerate(groups):
            expiring[last_use[i]].append((self._write_group(group), len(group)))
            for address, size in expiring.pop(i, ()):
                self._release(address, size)
        if results:
            self._gather([self._address(number) for number in results], _OUT)

    def statements(self, work: str) -> list[str]:
        """The body of a function of the type `Equations`, which works in the memory at `work`."""
        loops = ",".join(
            f"{{{','.join(map(str, loop[:3]))},{{{','.join(map(str, loop[3:]))}}}}}" for loop in self._loops
        )
        return [
            f"static const Loop loops[] = {{{loops}{',' * bool(loops)}{{0}}}};",
            f"static const int32_t indices[] = {{{','.join(map(str, [*self._indices, 0]))}}};",
            f"static const double constants[] = {{{','.join([*self._constants, *'0' * WIDTH])}}};",
            f"{self.cases.name}(loops, indices, constants, t, x, v, tables, {work}, out);",
        ]

    def _groups(self, numbers: list[int]) -> Iterator[list[int]]:
        """Operations that can run as one loop, in an order in which they can run."""
        shapes: dict[tuple[object, ...], int] = {}
        shape_of: dict[int, int] = {}
        members: list[list[int]] = []
        heights: list[int] = []
        for number in numbers:
            name, operands, _ = self.operations[number]
            parts = [shape_of.get(i, -1) for i in operands]
            shape = shape_of[number] = shapes.setdefault((name, *parts), len(shapes))
            if shape == len(members):
                members.append([])
                heights.append(1 + max(heights[part] if part >= 0 else 0 for part in parts))
            members[shape].append(number)
        merged: dict[tuple[int, str, int], list[int]] = defaultdict(list)
        for shape, group in enumerate(members):
            name = self.operations[group[0]].name
            merged[heights[shape], name, shape if len(group) >= WIDTH else -1] += group
        return (merged[key] for key in sorted(merged))

    def _write_group(self, group: list[int]) -> int:
        operations, addresses = self.operations, self._addresses
        name, first, _ = operations[group[0]]
        varying = [k for k, operand in enumerate(first) if not self._is_steady(operand)] or [0]

        def order(number: int) -> list[int]:
            return [
                addresses.get(o, -1) if self._is_steady(o) else self._address(o)
                for o in operations[number].operands
            ]

        group.sort(key=order)
        runs = [
            list(run) for _, run in groupby(group, lambda number: operations[number].operands[varying[0]])
        ]
        start = address = self._allocate(len(group))
        for run in runs if len(group) >= _LONG * len(runs) else [group]:
            columns = list(zip(*(operations[number].operands for number in run), strict=True))
            operands, borrowed = zip(*map(self._array, columns), strict=True)
            self._loops.append(
                (
                    self.cases.code(name, len(first), len(run)),
                    len(run),
                    address,
                    *operands,
                    *[_TIME | _REPEATED] * (3 - len(first)),
                )
            )
            addresses.update(zip(run, range(address, address + _STEP * len(run), _STEP), strict=True))
            address += _STEP * len(run)
            for operand, is_borrowed in zip(operands, borrowed, strict=True):
                if is_borrowed:
                    self._release(operand, len(run))
        return start

    def _array(self, column: tuple[int, ...]) -> tuple[int, bool]:
        """The address at which some operands lie in order, and whether they were gathered there just now."""
        if len(set(column)) == 1:
            return self._address(column[0]) | _REPEATED, False
        if all(self.operations[number].name == "const" for number in column):
            return self._constant_array(column), False
        if all(map(self._is_steady, column)):
            return self.layout.prepared_at(*column) * _STEP + _V, False
        addresses = [self._address(number) for number in column]
        if addresses == list(range(addresses[0], addresses[0] + _STEP * len(column), _STEP)):
            return addresses[0], False
        address = self._allocate(len(column))
        self._gather(addresses, address)
        return address, True

    def _gather(self, addresses: list[int], to: int) -> None:
        arrays = {address & _ARRAY_BITS for address in addresses}
        kind, array = (_GATHER_ONE, arrays.pop()) if len(arrays) == 1 else (_GATHER_ANY, _WORK)
        self._loops.append((kind, len(addresses), to, array, len(self._indices), 0))
        self._indices += [address // _STEP for address in addresses] if kind == _GATHER_ONE else addresses

    def _is_steady(self, number: int) -> bool:
        return self.operations[number].name == "const" or self.layout.is_steady(number)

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

    def _release(self, address: int, size: int) -> None:
        self._free[size].append(address)
