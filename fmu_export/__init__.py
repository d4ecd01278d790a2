"""Blocks and diagrams as FMI 2.0 FMUs that need no Python."""

from .export import export_fmu
from .platforms import PLATFORMS

__all__ = ["PLATFORMS", "export_fmu"]
