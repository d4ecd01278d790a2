"""The elements of dynamic surface path following. Equation numbers are doi:10.1177/1729881418786646's."""

from .disturbances import GaussMarkov, SumOfSines
from .laws import CourseKinematicLaw, DynamicLaw, KinematicLaw, TrackingErrors
from .paths import LineThenCircle, SCurve
from .vessels import SurfaceVessel, SurfaceVesselModel, VirtualVessel

__all__ = [
    "CourseKinematicLaw",
    "DynamicLaw",
    "GaussMarkov",
    "KinematicLaw",
    "LineThenCircle",
    "SCurve",
    "SumOfSines",
    "SurfaceVessel",
    "SurfaceVesselModel",
    "TrackingErrors",
    "VirtualVessel",
]
