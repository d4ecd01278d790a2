"""A compiled model, kept for as long as its diagram is unchanged."""

import threading
from concurrent.futures import ThreadPoolExecutor

from blocks import Block

from ..codegen.cache import load_library
from ..codegen.expressions import WIDTH
from ..codegen.model import model_source, tangent_source
from ..diagram import Diagram
from ..lowering.assembly import lower
from ..lowering.system import System
from .native import address, scheduler

SYMBOLIC_LOCK = threading.RLock()
"""Held while CasADi expressions are built or read, which two threads may not do at once."""


class Kernel:
    """A system with its generated C, loaded into this process."""

    def __init__(self, system: System, lanes: int = 1) -> None:
        self.system = system
        self.source = model_source(system, lanes)
        self.model = address(load_library(self.source.text), "bt_model")
        self.sizes = {region: system.size(region) for region in system.symbols}
        self._tangent: tuple[int, int] | None = None
        self._in_lanes: Kernel | None = None

    @property
    def tangent(self) -> tuple[int, int]:
        """The model's exact derivatives, compiled when first needed, and the cost of factoring its Jacobian."""
        with SYMBOLIC_LOCK:
            if self._tangent is None:
                source, cost = tangent_source(self.system)
                self._tangent = address(load_library(source), "bt_tangent"), cost
            return self._tangent

    @property
    def in_lanes(self) -> "Kernel":
        """The kernel that makes several runs at once, compiled when first needed."""
        with SYMBOLIC_LOCK:
            if self._in_lanes is None:
                self._in_lanes = Kernel(self.system, WIDTH)
            return self._in_lanes


def kernel_of(block: Block) -> Kernel:
    """The kernel of a block or diagram, built on first use."""
    root = block.snapshot() if isinstance(block, Diagram) else block
    kernel: Kernel | None = root.derived.get("kernel") if isinstance(root, Block) else None
    if kernel is None or not kernel.system.assumptions.still_hold():
        with SYMBOLIC_LOCK, ThreadPoolExecutor(1) as background:
            runtime = background.submit(scheduler)  # with an empty cache, the two compile side by side
            kernel = root.derived["kernel"] = Kernel(lower(root))
            runtime.result()
    return kernel
