"""Block diagrams as pictures."""

from .drawing import Drawing, draw

__all__ = ["Drawing", "draw"]
