"""One symbolic hybrid system, with the names of all its parts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from blocks import Parameter
from blocks.variables import Array

from ..tracing.assumptions import Assumptions
from ..tracing.ledger import Event, Region, Role
from ..tracing.terms import SX
from .hierarchy import Hierarchy, Node
from .parameters import Parameters, Slot


class Foreign(NamedTuple):
    """A foreign block: its timer, and where its inputs begin in FOREIGN_INPUT and its outputs in MEMORY."""

    node: Node
    timer: int
    inputs: int
    outputs: int


@dataclass(frozen=True, eq=False)
class System:
    """Results, by role, as expressions of symbols, by region. Both are CasADi columns."""

    hierarchy: Hierarchy
    assumptions: Assumptions
    symbols: dict[Region, SX]
    results: dict[Role, SX]
    tables: Array
    parameters: Parameters
    bound_values: dict[str, SX]  # a column for each of `parameters.bound`
    inputs: dict[str, Slot]  # the root's, in the region INPUT
    outputs: dict[str, Slot]  # the root's, in the role SIGNAL
    signals: dict[str, Slot]  # every port and state, in the role SIGNAL
    states: dict[str, Slot]  # in the region STATE
    memories: dict[str, Slot]  # discrete states, in the region MEMORY
    clocks: list[bool]  # whether each timer is a sample period
    events: list[tuple[Node, Event]]
    checks: list[tuple[Node, str]]
    delays: list[Node]
    loops: list[str]  # for each unknown, its loop in words
    foreigners: list[Foreign]
    foreign_order: list[int]  # the calls that bring every foreign output up to date
    feedthrough: Any  # networkx graph of the blocks' outputs and the root's inputs
    output_order: list[str]
    start_passes: int  # enough for initial values that depend on each other to settle
    switching: set[Node]  # the blocks that compare signals

    @property
    def name(self) -> str:
        """The root's name."""
        return self.hierarchy.nodes[0].block.title

    def size(self, region: Region) -> int:
        """The number of symbols in a region."""
        return int(self.symbols[region].numel())

    def flowing(self, role: Role) -> SX:
        """A role's results between instants, when nothing ticks or fires."""
        flags = ca.vertcat(*(self.symbols[region] for region in (Region.INSTANT, Region.TICK, Region.FIRED)))
        return ca.substitute(self.results[role], flags, ca.SX.zeros(flags.numel()))

    def output_signals(self) -> SX:
        """The root's outputs between instants, end to end."""
        signals = self.flowing(Role.SIGNAL)
        return ca.vertcat(ca.SX(0, 1), *(signals[slot.span] for slot in self.outputs.values()))

    @cached_property
    def fixed_parameters(self) -> frozenset[str]:
        """The parameters that cannot change during a run: those declared so, and those that set its schedule."""
        schedule = ca.vertcat(*(self.results[role] for role in (Role.DUE, Role.DELAY_TIME, Role.DELAY_START)))
        symbols = self.symbols[Region.PARAMETER]
        used = {symbol.element_hash() for symbol in ca.symvar(schedule)}
        mask = np.array([symbol.element_hash() in used for symbol in symbols.nonzeros()])
        declared = (
            key for key, (_, v) in self.hierarchy.variables.items() if isinstance(v, Parameter) and v.fixed
        )
        scheduling = (path for path, slot in self.parameters.slots.items() if mask[slot.span].any())
        return frozenset(scheduling).union(*map(self.parameters.sources, declared))

    @cached_property
    def foreign_parameters(self) -> frozenset[str]:
        """The parameters that foreign blocks read once, when a run opens them."""
        keys = (node.key(name) for node, *_ in self.foreigners for name in node.block.settings)
        return frozenset().union(*map(self.parameters.sources, keys))

    def dependencies(self, results: SX, symbols: SX) -> Any:
        """Which results depend on which symbols between instants, loops included, as a SciPy CSR matrix."""
        direct = pattern(results, symbols)
        if not self.loops:
            return direct
        unknowns, residuals = self.symbols[Region.UNKNOWN], self.flowing(Role.RESIDUAL)
        reached, coupling = pattern(results, unknowns), pattern(residuals, unknowns)
        while (wider := reached + reached @ coupling).nnz > reached.nnz:
            reached = wider
        return (direct + reached @ pattern(residuals, symbols)).sorted_indices()


def pattern(results: SX, symbols: SX) -> Any:
    """Which results contain which symbols, as a boolean SciPy CSR matrix."""
    from scipy.sparse import csr_array

    shape = results.numel(), symbols.numel()
    rows, columns = ca.jacobian_sparsity(results, symbols).get_triplet() if all(shape) else ([], [])
    return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=shape)
