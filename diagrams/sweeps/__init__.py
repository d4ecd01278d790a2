"""Many runs of one diagram, across SIMD lanes, cores and clusters."""

from .cases import grid, random_samples
from .metrics import Metric, final_value, peak, rms, settling_time, total_variation
from .runs import Runs
from .study import sweep

__all__ = [
    "Metric",
    "Runs",
    "final_value",
    "grid",
    "peak",
    "random_samples",
    "rms",
    "settling_time",
    "sweep",
    "total_variation",
]
