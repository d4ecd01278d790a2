"""The two papers' controllers, and an improvement on each, as diagrams.

Each function takes its diagram's parameters by name, as in `cndsc(k1=2)`. A diagram's
`communication_step` is a co-simulation step that its loop tolerates.
"""

from collections.abc import Callable

from ..diagram import Diagram
from .dynamic_surface import bdsc, cndsc, eso, ndsc
from .sliding_mode import nsmc, rnsmc, smc

STEERING: dict[str, Callable[..., Diagram]] = {"smc": smc, "nsmc": nsmc, "rnsmc": rnsmc}
PATH_FOLLOWING: dict[str, Callable[..., Diagram]] = {"bdsc": bdsc, "ndsc": ndsc, "cndsc": cndsc, "eso": eso}
CONTROLLERS = STEERING | PATH_FOLLOWING

__all__ = [
    "CONTROLLERS",
    "PATH_FOLLOWING",
    "STEERING",
    "bdsc",
    "cndsc",
    "eso",
    "ndsc",
    "nsmc",
    "rnsmc",
    "smc",
]
