"""Design tools for any diagram: steady states, linear models, tuning and fitting."""

from .equilibrium import OperatingPoint, trim
from .estimates import Fit
from .fitting import fit
from .linear import linearize
from .tuning import Tuning, tune

__all__ = ["Fit", "OperatingPoint", "Tuning", "fit", "linearize", "trim", "tune"]
