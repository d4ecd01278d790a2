"""From the target's position to the accelerations that chase it."""

from typing import Any

import numpy as np

from ...block import Block
from ...signals import Signals
from ...variables import Input, Output, Parameter

_TINY = 1e-300  # under a root, it keeps a direction finite where a length is zero
_UNLIMITED = 1e12  # stands in for an infinite limit, which would make ∞·tanh(0)
_LEAST_COSINE = 0.01


class TrackingErrors(Block):
    """Range z_e and bearing psi_r to a moving target, and the errors in them.

    psi_e = psi_r − psi, wrapped to ±π. e_z = z_e − exp(−standoff_decay·z_e) is zero a little behind the
    target (0.265 m by default), where the bearing is still defined. ż_e = opening − u·cos(psi_e).
    Equations 17 and 18 of doi:10.1177/1729881418786646.
    """

    standoff_decay = Parameter(5.0, unit="1/m", above=0, description="Larger values follow closer behind")
    x = Input(unit="m", start=-15.0, description="Position north")
    y = Input(unit="m", start=10.0, description="Position east")
    psi = Input(unit="rad", description="Heading")
    u = Input(unit="m/s", description="Surge speed")
    v = Input(unit="m/s", description="Sway speed")
    x_d = Input(unit="m", description="Target's position north")
    y_d = Input(unit="m", description="Target's position east")
    x_d_dot = Input(unit="m/s", start=1.5, description="Target's velocity north")
    y_d_dot = Input(unit="m/s", description="Target's velocity east")
    e_z = Output(unit="m", description="Range error")
    psi_e = Output(unit="rad", description="Bearing of the target from the bow")
    cos_psi_e = Output(unit="1", description="Cosine of psi_e")
    psi_r_dot = Output(unit="rad/s", description="Rate of the target's bearing from north")
    opening = Output(unit="m/s", description="How fast the range would grow with no surge")
    z_e = Output(unit="m", description="Range to the target")
    cross_track = Output(unit="m", description="Offset to starboard of the target's line of travel")

    def equations(self, s: Signals) -> None:
        cos, sin = np.cos(s.psi), np.sin(s.psi)
        x_e, y_e = s.x_d - s.x, s.y_d - s.y
        ahead, abeam = x_e * cos + y_e * sin, y_e * cos - x_e * sin
        s.z_e = np.sqrt(_TINY + x_e * x_e + y_e * y_e)
        inverse = 1 / s.z_e
        s.e_z = s.z_e - np.exp(-s.standoff_decay * s.z_e)
        s.psi_e = np.arctan2(abeam, ahead)
        s.cos_psi_e = ahead * inverse
        across = x_e * s.y_d_dot - y_e * s.x_d_dot
        s.psi_r_dot = (across + s.u * abeam - s.v * ahead) * (inverse * inverse)
        s.opening = (x_e * s.x_d_dot + y_e * s.y_d_dot - s.v * abeam) * inverse
        s.cross_track = across / np.sqrt(_TINY + s.x_d_dot**2 + s.y_d_dot**2)


class KinematicLaw(Block):
    """The surge speed and yaw rate that close on the target.

    alpha_u = (U_a·tanh(k1·e_z / U_a) + opening) / cos(psi_e) and alpha_r = k2·psi_e + psi_r_dot.
    With U_a = inf this is equation 21 of doi:10.1177/1729881418786646 as printed, which is safe only
    near the target. The run stops if the target comes abeam.
    """

    k1 = Parameter(1.2, unit="1/s", above=0, description="Gain on the range error")
    k2 = Parameter(2.0, unit="1/s", above=0, description="Gain on the bearing error")
    U_a = Parameter(1.0, unit="m/s", above=0, description="Closing-speed limit; inf gives the printed law")
    e_z = Input(unit="m", description="Range error")
    psi_e = Input(unit="rad", description="Bearing of the target from the bow")
    cos_psi_e = Input(unit="1", start=1.0, description="Cosine of psi_e")
    psi_r_dot = Input(unit="rad/s", description="Rate of the target's bearing from north")
    opening = Input(unit="m/s", description="How fast the range would grow with no surge")
    alpha_u = Output(unit="m/s", description="Surge speed to aim for")
    alpha_r = Output(unit="rad/s", description="Yaw rate to aim for")

    def equations(self, s: Signals) -> None:
        limit = np.minimum(s.U_a, _UNLIMITED)
        s.alpha_u = (limit * np.tanh(s.k1 / limit * s.e_z) + s.opening) * self._secant(s)
        s.alpha_r = self._yaw_rate(s)

    def _secant(self, s: Signals) -> Any:
        s.require(
            s.cos_psi_e > _LEAST_COSINE,
            "The kinematic law has a singularity where the target is abeam or the range is zero: alpha_u "
            "divides by cos(psi_e). Start with the target ahead and keep the closing-speed limit U_a near "
            "1 m/s, or use the ESO controller, which has no such singularity.",
        )
        return 1 / s.cos_psi_e

    def _yaw_rate(self, s: Signals) -> Any:
        return s.k2 * s.psi_e + s.psi_r_dot


class CourseKinematicLaw(KinematicLaw):
    """`KinematicLaw` that points the course at the target, not the bow, and works at any bearing.

    Near the target it allows for sideslip: alpha_r = k2·(psi_e − exp(−e_z²)·slip) + psi_r_dot, where
    slip = clip(atan(v / u_d), ±slip_max).
    Beyond a bearing of `cone`, alpha_u fades to zero abeam, so the vessel turns before it drives.
    """

    u_d = Parameter(1.5, unit="m/s", above=0, description="Cruising speed, for the sideslip angle")
    cone = Parameter(0.8, unit="rad", above=0, below=1.5, description="Bearing beyond which surge fades")
    slip_max = Parameter(np.pi / 2, unit="rad", at_least=0, description="Greatest sideslip to allow for")
    v = Input(unit="m/s", description="Sway speed")

    def _secant(self, s: Signals) -> Any:
        return np.maximum(s.cos_psi_e, 0) / np.maximum(s.cos_psi_e, np.cos(s.cone)) ** 2

    def _yaw_rate(self, s: Signals) -> Any:
        sideslip = np.exp(-s.e_z * s.e_z) * np.clip(np.arctan(s.v / s.u_d), -s.slip_max, s.slip_max)
        return s.k2 * (s.psi_e - sideslip) + s.psi_r_dot


class DynamicLaw(Block):
    """The acceleration that makes a velocity follow a filtered demand: tau = beta_dot − k·e − f_hat.

    Equations 31, 54 and 55 of doi:10.1177/1729881418786646, which differ in k and in what gives f_hat.
    """

    k = Parameter(1.0, unit="1/s", above=0, description="Gain on the velocity error")
    beta_dot = Input(like="tau", description="Rate of the demand")
    e = Input(shape="tau", description="Velocity less its demand")
    f_hat = Input(like="tau", description="Acceleration to cancel")
    tau = Output(description="Commanded acceleration")

    def equations(self, s: Signals) -> None:
        s.tau = s.beta_dot - (s.k * s.e + s.f_hat)
