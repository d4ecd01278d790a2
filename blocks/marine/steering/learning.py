"""What the networks of a neural sliding mode controller see and learn from."""

from typing import Any

import numpy as np

from ...basic.angles import wrap_angle
from ...block import Block
from ...signals import Signals
from ...variables import Input, Output, Parameter


class LearningErrors(Block):
    """The errors that train f_hat and Gamma: e_f = −s and e_g = −s·delta.

    Equation 32 of doi:10.1177/1687814018795523.
    """

    s = Input(unit="rad/s", description="Sliding variable")
    delta = Input(unit="rad", description="Applied rudder angle")
    e_f = Output(unit="rad/s", description="Error that trains f_hat")
    e_g = Output(unit="rad^2/s", description="Error that trains Gamma")

    def equations(self, s: Signals) -> None:
        s.e_f = -self._error(s)
        s.e_g = s.e_f * s.delta

    def _error(self, s: Signals) -> Any:
        return s.s


class FadingLearningErrors(LearningErrors):
    """`LearningErrors` times clip((limit − |delta|) / band, 0, 1), so that nothing is learnt with the rudder hard over."""

    limit = Parameter(0.61, unit="rad", above=0, description="Greatest rudder angle")
    band = Parameter(0.1, unit="rad", above=0, description="Distance from the limit at which learning fades")

    def _error(self, s: Signals) -> Any:
        return np.clip((s.limit - np.abs(s.delta)) / s.band, 0, 1) * s.s


class HeadingFold(Block):
    """y = asin(sin(psi)): psi itself within ±90°, and bounded and continuous however many turns it makes."""

    psi = Input(unit="rad", description="Heading")
    y = Output(unit="rad", description="Folded heading")

    def equations(self, s: Signals) -> None:
        s.y = np.abs(wrap_angle(s.psi + np.pi / 2)) - np.pi / 2
