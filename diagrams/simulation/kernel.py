"""A compiled model, kept for as long as its diagram is unchanged."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from blocks import Block

from ..codegen.cache import load_library
from ..codegen.model import model_source, tangent_source
from ..diagram import Diagram
from ..lowering.assembly import lower
from .native import address, scheduler


class Kernel:
    """A system with its generated C, loaded into this process."""

    def __init__(self, root: Block) -> None:
        with ThreadPoolExecutor(1) as background:  # with an empty cache, the two compile side by side
            runtime = background.submit(scheduler)
            self.system = lower(root)
            self.source = model_source(self.system)
            self.model = address(load_library(self.source.text), "bt_model")
            self.scheduler = runtime.result()

    @cached_property
    def tangent(self) -> tuple[int, int]:
        """The model's exact derivatives, compiled when first needed, and the cost of factoring its Jacobian."""
        source, cost = tangent_source(self.system)
        return address(load_library(source), "bt_tangent"), cost


def kernel_of(block: Block) -> Kernel:
    """The kernel of a block or diagram, built on first use."""
    root = block.snapshot() if isinstance(block, Diagram) else block
    if not isinstance(root, Block):
        return Kernel(root)  # which refuses it
    if "kernel" not in root.derived:
        root.derived["kernel"] = Kernel(root)
    kernel: Kernel = root.derived["kernel"]
    return kernel
