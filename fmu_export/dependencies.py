"""Which of an FMU's variables each unknown depends on, read from the equations."""

from collections.abc import Sequence

import casadi as ca
import numpy as np

from diagrams.lowering.system import System, pattern
from diagrams.tracing.ledger import Region, Role

from .scalars import Scalar, Use

Dependencies = dict[int, list[int]]
"""For the position of each unknown among the scalars, the positions of its knowns, in ascending order."""

_LOOPS = [(Region.UNKNOWN, Role.RESIDUAL)]
_START = [
    *_LOOPS,
    (Region.STATE, Role.STATE_START),
    (Region.STATE, Role.STATE_AFTER),
    (Region.FIRED, Role.MARGIN),
    (Region.MEMORY, Role.MEMORY_START),
    (Region.COUNT, Role.DUE),
    (Region.DELAYED, Role.DELAY_START),
]


def while_running(system: System, scalars: Sequence[Scalar], unknown: Use) -> Dependencies:
    """On inputs and states. A sampled block that passes its input on at a tick counts."""
    return _dependencies(system, scalars, {unknown}, {Use.INPUT, Use.STATE}, _LOOPS)


def at_start(system: System, scalars: Sequence[Scalar]) -> Dependencies:
    """On inputs and parameters, through the initial values."""
    unknowns, knowns = {Use.STATE, Use.OUTPUT, Use.RATE}, {Use.INPUT, Use.TUNABLE, Use.FIXED}
    return _dependencies(system, scalars, unknowns, knowns, _START)


def _dependencies(
    system: System,
    scalars: Sequence[Scalar],
    unknowns: set[Use],
    knowns: set[Use],
    definitions: list[tuple[Region, Role]],
) -> Dependencies:
    """`definitions` pairs the regions that are worked out on the way with the results that give them."""
    from scipy.sparse import csr_array, eye_array

    rows = [i for i, scalar in enumerate(scalars) if scalar.use in unknowns]
    signals, symbols = system.results[Role.SIGNAL], ca.vertcat(*system.symbols.values())
    picked = [scalars[i].element + signals.numel() * (scalars[i].use is Use.RATE) for i in rows]
    reached = pattern(ca.vertcat(signals, system.results[Role.RATE]), symbols)[picked]

    sizes = [system.size(region) for region in system.symbols]
    first = dict(zip(system.symbols, np.cumsum([0, *sizes]), strict=False))
    links = csr_array((sum(sizes), sum(sizes)), dtype=bool)
    for region, role in definitions:
        if size := system.size(region):
            placing = eye_array(sum(sizes), size, k=-first[region], dtype=bool)
            links += placing @ pattern(system.results[role], symbols)
    while (wider := reached + reached @ links).nnz > reached.nnz:
        reached = wider

    columns = np.array([i for i, scalar in enumerate(scalars) if scalar.use in knowns], dtype=int)
    places = [
        first[s.region] + s.element if s.region else first[Region.STATE] + s.partial
        for s in (scalars[i] for i in columns)
    ]
    found = reached[:, places].tolil().rows
    return {row: sorted(columns[known].tolist()) for row, known in zip(rows, found, strict=True)}
