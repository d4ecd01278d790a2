"""Speeds and yaw rates that make a virtual vessel draw a path."""

import numpy as np

from ...block import Block
from ...signals import Signals
from ...variables import Output, Parameter


class _Path(Block):
    speed = Parameter(1.5, unit="m/s", description="Surge speed along the path")
    time = Parameter(100.0, unit="s", fixed=True, description="When the second part of the path begins")
    u_d = Output(unit="m/s", description="Desired surge speed")
    r_d = Output(unit="rad/s", description="Desired yaw rate")


class LineThenCircle(_Path):
    """r_d = 0 before `time`, then `yaw_rate`. Equation 56 of doi:10.1177/1729881418786646."""

    yaw_rate = Parameter(0.03, unit="rad/s", description="Yaw rate on the circle")

    def equations(self, s: Signals) -> None:
        s.u_d = s.speed
        s.r_d = np.where(s.t >= s.time, s.yaw_rate, 0.0)


class SCurve(_Path):
    """r_d = 0.1·(exp(0.004·t) − 1) before `time`, then 0.03·(tanh(0.01·(t − time)) − 1).

    Equation 57 of doi:10.1177/1729881418786646.
    """

    def equations(self, s: Signals) -> None:
        s.u_d = s.speed
        tightening, easing = 0.1 * (np.exp(0.004 * s.t) - 1), 0.03 * (np.tanh(0.01 * (s.t - s.time)) - 1)
        s.r_d = np.where(s.t >= s.time, easing, tightening)
