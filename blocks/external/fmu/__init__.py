"""Other tools' FMUs as blocks."""

from .block import Fmu

__all__ = ["Fmu"]
