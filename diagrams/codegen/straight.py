"""Results as straight-line C statements: the fastest form, for functions that are not large."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from ..tracing.ledger import Region
from .expressions import KERNELS, WIDTH, gathered, kernel_call, literal, scalar, vector
from .layout import SHARED_BY_LANES, Layout
from .packing import Pack, pack, rank

_MANY = 4  # exponentials; this many at once share a loop
_MOST_INLINED = 48  # kernel calls; more would be slow to compile, and would crowd the instruction cache


class _Writer:
    """Statements that give `results`. `given` has the C for operations that the caller has worked out."""

    def __init__(
        self, layout: Layout, results: Sequence[int], given: Mapping[int, str], is_hot: bool
    ) -> None:
        self.layout, self.operations = layout, layout.program.operations
        self.names = dict(given)
        self.lines: list[str] = []
        self._defined: dict[str, str] = {}
        self.numbers = layout.program.needed(results, self.is_leaf)
        calls = sum(self.operations[number].name in KERNELS for number in self.numbers)
        self.inline = is_hot and calls <= _MOST_INLINED

    def is_leaf(self, number: int) -> bool:
        return number in self.names or self.layout.is_leaf(number)

    def define(self, kind: str, text: str) -> str:
        if text not in self._defined:
            self._defined[text] = name = f"a{len(self._defined)}"
            self.lines.append(f"{kind} {name} = {text};")
        return self._defined[text]

    def call(self, name: str, operands: Sequence[str]) -> str:
        """The vector that a kernel gives."""
        if KERNELS[name] == "circular":
            return f"{self.define('Circular4', kernel_call(name, operands, self.inline))}.{name}"
        return self.define("v4", kernel_call(name, operands, self.inline))

    def leaf(self, number: int, load: Callable[[int], str]) -> str:
        """A constant or an input. `load` reads from an offset in v what differs between lanes."""
        name, _, value = self.operations[number]
        if name == "const":
            return literal(value)
        if name != "input":
            return load(self.layout.prepared_at(number))
        region, index = value
        if region in (Region.TIME, Region.STATE):
            return "t" if region is Region.TIME else f"x[{index}]"
        offset = self.layout.offset(region, index)
        return f"v[{offset}]" if region in SHARED_BY_LANES else load(offset)


class OneRun(_Writer):
    """Doubles, with like operations packed into vectors."""

    def __init__(
        self, layout: Layout, results: Sequence[int], given: Mapping[int, str], is_hot: bool
    ) -> None:
        super().__init__(layout, results, given, is_hot)
        self.packing = pack(layout.program, self.numbers, results)
        self.vectors: dict[Pack, str] = {}
        for number in sorted(self.numbers, key=self.packing.ranks.__getitem__):
            if number not in self.names:
                self._write(number)
        self.values = [self._scalar(number) for number in results]

    def _write(self, number: int) -> None:
        name, operands, _ = self.operations[number]
        members = self.packing.packs.get(number)
        if name in KERNELS:
            lanes = self.packing.calls[number]
            padded = (*lanes, *[lanes[0]] * (WIDTH - len(lanes)))
            result = self.call(name, [self._vector(column) for column in zip(*padded, strict=True)])
            self.names[number] = f"{result}[{lanes.index(operands)}]"
        elif members:
            columns = zip(*(self.operations[member].operands for member in members), strict=True)
            result = self.define("v4", vector(name, [self._vector(column) for column in columns]))
            self.names |= {member: f"{result}[{lane}]" for lane, member in enumerate(members)}
        elif number in self.packing.sums:
            packs, others = self.packing.sums[number]
            total = self.define("v4", _by_halves([self.vectors[members] for members in packs]))
            # The other terms join the first lane, which is at hand while the rest are being moved.
            first = _by_halves([*map(self._scalar, others), f"{total}[0]"])
            self.names[number] = self.define("double", f"({first} + {total}[2]) + ({total}[1] + {total}[3])")
        else:
            self.names[number] = self.define("double", scalar(name, [self._scalar(i) for i in operands]))
        if members:
            self.vectors[members] = result

    def _scalar(self, number: int) -> str:
        return self.names.get(number) or self.leaf(number, "v[{}]".format)

    def _vector(self, members: Pack) -> str:
        if members in self.vectors:
            return self.vectors[members]
        varied = len(set(members)) > 1 and any(self.operations[member].name != "const" for member in members)
        if varied and all(map(self.layout.is_steady, members)):
            return self.define("v4", f"*(const v4 *)(v + {self.layout.prepared_at(*members)})")
        return self.define("v4", gathered([self._scalar(member) for member in members]))


class Lanes(_Writer):
    """Vectors whose lanes are four runs or, in a layout of one run, four times."""

    def __init__(
        self, layout: Layout, results: Sequence[int], given: Mapping[int, str], is_hot: bool
    ) -> None:
        super().__init__(layout, results, given, is_hot)
        self.wide = set(given)
        ranks = rank(layout.program, self.numbers)
        calls = [number for number in self.numbers if self.operations[number].name in KERNELS]
        awaited = set(layout.program.needed(i for number in calls for i in self.operations[number].operands))

        def turn(number: int) -> tuple[bool, tuple[int, int], str]:
            """Exponentials that no call waits for go last, where their loop overlaps the longer chains."""
            name = self.operations[number].name
            return name == "exp" and number not in awaited, ranks[number], name

        for (*_, name), group in groupby(sorted(calls, key=turn), turn):
            self._write_calls(name, list(group))
        self._write(results)
        self.values = [self._vector(number) for number in results]

    def _write_calls(self, name: str, numbers: list[int]) -> None:
        """Many calls go in one loop, which keeps the kernel's constants in registers and compiles quickly."""
        operands = [self.operations[number].operands for number in numbers]
        self._write([operand for each in operands for operand in each])
        vectors = [[self._vector(operand) for operand in each] for each in operands]
        if name == "exp" and len(numbers) >= _MANY:
            array = f"e{numbers[0]}"
            self.lines.append(f"v4 {array}[] = {{{', '.join(text for (text,) in vectors)}}};")
            self.lines.append(f"bt_exp4_each({array}, {len(numbers)});")
            self.names |= {number: f"{array}[{i}]" for i, number in enumerate(numbers)}
        else:
            self.names |= {n: self.call(name, each) for n, each in zip(numbers, vectors, strict=True)}
        self.wide.update(numbers)

    def _write(self, wanted: Sequence[int]) -> None:
        for number in self.layout.program.needed(wanted, self.is_leaf):
            name, operands, _ = self.operations[number]
            if any(map(self._is_wide, operands)):
                self.names[number] = self.define("v4", vector(name, [self._vector(i) for i in operands]))
                self.wide.add(number)
            else:
                self.names[number] = self.define("double", scalar(name, [self._text(i) for i in operands]))

    def _is_wide(self, number: int) -> bool:
        if number in self.names:
            return number in self.wide
        name, _, value = self.operations[number]
        if self.layout.lanes == 1:
            return name == "input" and value[0] is Region.TIME
        return name != "const" and not (name == "input" and value[0] in SHARED_BY_LANES)

    def _text(self, number: int) -> str:
        load = "v[{}]" if self.layout.lanes == 1 else "(*(const v4 *)(v + {}))"
        return self.names.get(number) or self.leaf(number, load.format)

    def _vector(self, number: int) -> str:
        return self._text(number) if self._is_wide(number) else f"BT_ALL({self._text(number)})"


def _by_halves(terms: Sequence[str]) -> str:
    half = (len(terms) + 1) // 2
    return terms[0] if len(terms) == 1 else f"({_by_halves(terms[:half])} + {_by_halves(terms[half:])})"
