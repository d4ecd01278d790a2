"""Function approximators, observers and adaptive laws."""

from .laws import BoundedWeightLaw, CompositeAdaptiveLaw, WeightAdaptiveLaw
from .networks import RbfNetwork
from .observers import ExtendedStateObserver, Predictor

__all__ = [
    "BoundedWeightLaw",
    "CompositeAdaptiveLaw",
    "ExtendedStateObserver",
    "Predictor",
    "RbfNetwork",
    "WeightAdaptiveLaw",
]
