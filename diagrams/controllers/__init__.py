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

ESO_ON_BOARD = {"T": 0.1, "k2": 1.0, "k_r": 8.0, "w": 5.0, "U_a": 0.4, "slip_max": 0.15}
"""Parameters for `eso` with noisy sensors, sampling and delay. Give it the actuators' limits too."""

RNSMC_ON_BOARD = {"tau1": 4.0, "w2_0": 0.2, "floor": 0.15}
"""Parameters for `rnsmc` with noisy sensors, sampling and delay."""

__all__ = [
    "CONTROLLERS",
    "ESO_ON_BOARD",
    "PATH_FOLLOWING",
    "RNSMC_ON_BOARD",
    "STEERING",
    "bdsc",
    "cndsc",
    "eso",
    "ndsc",
    "nsmc",
    "rnsmc",
    "smc",
]
