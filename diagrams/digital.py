"""Continuous blocks and diagrams as the digital ones that would run on a computer."""

from collections.abc import Iterator
from typing import Any

from blocks import Block, BlockError, Offset, Parameter, ParameterError, Period
from blocks.errors import listed, unknown_name
from blocks.formulas import Formula

from .diagram import Diagram
from .solvers import ESDIRK4, EULER, RK4, Tableau

METHODS: dict[str, Tableau | None] = {"esdirk4": ESDIRK4, "rk4": RK4, "euler": EULER, "tustin": None}
_SUBSTEPS = Parameter(shape=(), kind="integer", at_least=1, at_most=100)


class Sampled(Block):
    """A continuous block or diagram that runs at the ticks of a period, as `sampled` makes it."""

    continuous: Block
    method: str
    substeps: int

    def __init__(self, block: Block, period: Any, method: str, offset: Any, substeps: int) -> None:
        # The values live on this block, so the inner one needs no parameter of an outer diagram.
        bound = {name: value.default for name, value in block.settings.items() if isinstance(value, Formula)}
        inner = block.replace(**bound) if bound else block
        inner = inner.snapshot() if isinstance(inner, Diagram) else inner
        vars(self).update(continuous=inner, method=method, substeps=substeps)
        self.declare(**block.variables)
        self._settings.update(block.settings)
        prefix = "sample_" if {"period", "offset"} & block.variables.keys() else ""
        self.declare(**{f"{prefix}period": Period(), f"{prefix}offset": Offset()})
        super().__init__(**{f"{prefix}period": period, f"{prefix}offset": offset})

    @property
    def title(self) -> str:
        return self.continuous.title

    evaluate = Diagram.evaluate

    def __repr__(self) -> str:
        period = getattr(self, next(iter(self.variables_of(Period))))
        return f"sampled({self.continuous!r}, {period}, method={self.method!r})"


def sampled(
    block: Block, period: Any, method: str = "esdirk4", *, offset: Any = 0.0, substeps: int = 1
) -> Block:
    """A continuous block or diagram as one sampled block, with the same ports, parameters and paths.

    At each tick it reads its inputs, writes its outputs and holds them. "esdirk4", "rk4" and "euler" then
    carry its states to the next tick in `substeps` steps, with the inputs held. "tustin" is the bilinear
    transform. The default stays stable however fast the block's own lags are.
    """
    if not isinstance(block, Block):
        raise ParameterError(f"sampled() takes a block or a diagram, not {block!r}.")
    if not isinstance(method, str) or method not in METHODS:
        raise unknown_name("There is no sampling method", method, METHODS)
    steps = int(_SUBSTEPS.convert(substeps, "substeps")[0])
    if method == "tustin" and steps > 1:
        raise ParameterError("The method 'tustin' takes no substeps. Leave them out, or use 'esdirk4'.")
    if ticking := list(_with_periods(block, block.title)):
        raise BlockError(
            f"sampled() takes continuous blocks, but {listed(ticking)} already has a period. "
            "Sample the continuous part alone, and wire the rest beside it."
        )
    return Sampled(block, period, method, offset, steps)


def _with_periods(block: Block, path: str) -> Iterator[str]:
    if block.variables_of(Period):
        yield path
    elif isinstance(block, Diagram):
        for name, inner in block.blocks.items():
            yield from _with_periods(inner, f"{path}.{name}")
