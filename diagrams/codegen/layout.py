"""Where the generated functions find their operands."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Self

from ..lowering.system import System
from ..tracing.ledger import Region
from .hoisting import Hoisting
from .program import Program

SHARED_BY_LANES = (Region.TIME, Region.INPUT, Region.INSTANT, Region.COUNT, Region.TICK, Region.DIRECTION)


@dataclass(frozen=True)
class Layout:
    """The offset of each region in v. With several lanes, a value's copies lie side by side."""

    program: Program
    offsets: dict[Region, int]
    at_prepared: int
    lanes: int = 1
    hoisting: Hoisting | None = None

    @classmethod
    def of(cls, system: System, program: Program, lanes: int = 1, hoisting: Hoisting | None = None) -> Self:
        """A system's regions end to end, and then the prepared values."""
        regions = [region for region in Region if region not in (Region.TIME, Region.STATE, Region.STREAM)]
        *starts, end = accumulate((system.size(r) * copies(r, lanes) for r in regions), initial=0)
        return cls(program, dict(zip(regions, starts, strict=True)), end, lanes, hoisting)

    def is_steady(self, number: int) -> bool:
        """Whether an operation can be left to `prepare`."""
        return self.hoisting is not None and self.hoisting.is_steady(number)

    def is_leaf(self, number: int) -> bool:
        """Whether an operation is read from memory, in place of being computed."""
        return not self.program.operations[number].operands or self.is_steady(number)

    def prepared_at(self, *numbers: int) -> int:
        """The offset in v at which some steady values lie side by side."""
        assert self.hoisting is not None
        return self.at_prepared + self.lanes * self.hoisting.place(*numbers)

    def offset(self, region: Region, index: int) -> int:
        """The offset in v of an element of a region."""
        return self.offsets[region] + index * copies(region, self.lanes)


def copies(region: Region, lanes: int) -> int:
    """How many copies there are of each element of a region."""
    return 1 if region in SHARED_BY_LANES else lanes
