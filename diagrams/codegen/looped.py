"""Results as a table of loops over arrays, for looped.h: the form for large functions."""

from collections import defaultdict
from collections.abc import Sequence

from ..tracing.ledger import Region
from .expressions import KERNELS, VECTOR, WIDTH, kernel_call, literal, scalar, vector
from .grouping import Run, columns, runs_in_order
from .layout import Layout

_WORK, _V, _X, _CONSTANTS, _OUT, _TIME = range(6)
_ARRAY_BITS, _REPEATED, _STEP = 7, 8, 16  # an address is offset·16 + array
_GATHER_ONE, _GATHER_ANY = 0, 1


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
        self._arrays: dict[Run, int] = {}
        self._gathered: dict[Run, int] = {}

        runs = runs_in_order(layout.program, numbers, results)
        operands = [list(columns(layout.program, run)) for run in runs]
        owner = {number: i for i, run in enumerate(runs) for number in run}
        last_read = {column: i for i, each in enumerate(operands) for column in each}
        last_use = dict.fromkeys(range(len(runs)), 0)
        for column, i in [*last_read.items(), (tuple(results), len(runs))]:
            for source in {owner[number] for number in column if number in owner}:
                last_use[source] = max(last_use[source], i)
        expiring: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for i, run in enumerate(runs):
            expiring[last_use[i]].append((self._write(run, operands[i]), len(run)))
            finished = [c for c in dict.fromkeys(operands[i]) if last_read[c] == i and c in self._gathered]
            for address, size in [*expiring.pop(i, ()), *((self._gathered[c], len(c)) for c in finished)]:
                self._free[size].append(address)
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

    def _write(self, run: Run, operands: list[Run]) -> int:
        arrays = [*map(self._array, operands), *[_TIME | _REPEATED] * (3 - len(operands))]
        address = self._allocate(len(run))
        code = self.cases.code(self.operations[run[0]].name, len(operands), len(run))
        self._loops.append((code, len(run), address, *arrays))
        self._addresses.update(zip(run, range(address, address + _STEP * len(run), _STEP), strict=True))
        return address

    def _array(self, column: Run) -> int:
        """The address at which some operands lie in order. They are gathered there if need be."""
        if column in self._gathered:
            return self._gathered[column]
        if len(set(column)) == 1:
            return self._address(column[0]) | _REPEATED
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
        arrays = {address & _ARRAY_BITS for address in addresses}
        kind, array = (_GATHER_ONE, arrays.pop()) if len(arrays) == 1 else (_GATHER_ANY, _WORK)
        self._loops.append((kind, len(addresses), to, array, len(self._indices), 0))
        self._indices += [address // _STEP for address in addresses] if kind == _GATHER_ONE else addresses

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
