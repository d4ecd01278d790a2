"""Marine control loops and steering trials."""

from .reports import Index, Trial, TurningCircle, ZigZag
from .trials import imo_trials, turning_circle, zigzag
from .wiring import control_loop

__all__ = [
    "Index",
    "Trial",
    "TurningCircle",
    "ZigZag",
    "control_loop",
    "imo_trials",
    "turning_circle",
    "zigzag",
]
