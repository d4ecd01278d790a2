"""The elements of sliding mode steering. Equation numbers are doi:10.1177/1687814018795523's."""

from .learning import FadingLearningErrors, HeadingFold, LearningErrors
from .ships import NorrbinModel, NorrbinShip, RudderLimiter
from .sliding import BoundaryLayer, SampledSign, SineHeading, SlidingModeLaw, SlidingSurface

__all__ = [
    "BoundaryLayer",
    "FadingLearningErrors",
    "HeadingFold",
    "LearningErrors",
    "NorrbinModel",
    "NorrbinShip",
    "RudderLimiter",
    "SampledSign",
    "SineHeading",
    "SlidingModeLaw",
    "SlidingSurface",
]
