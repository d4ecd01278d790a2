"""An underactuated vessel in surge, sway and yaw: as a plant, as a controller's model, and as a target."""

from typing import Any, Self

import numpy as np

from ...block import Block
from ...errors import ParameterError
from ...signals import Signals
from ...variables import Input, Output, Parameter, State


class _Hull(Block):
    """The defaults are the model ship Cybership II, with the origin where the rudder causes no sway."""

    m11 = Parameter(25.8, unit="kg", above=0, description="Mass in surge, with added mass")
    m22 = Parameter(33.8, unit="kg", above=0, description="Mass in sway, with added mass")
    m23 = Parameter(-0.5427, unit="kg*m", description="Inertial coupling of sway and yaw, also m32")
    m33 = Parameter(2.7384, unit="kg*m^2", above=0, description="Inertia in yaw, with added inertia")
    d11 = Parameter(2.0, unit="kg/s", description="Damping in surge")
    d22 = Parameter(7.0, unit="kg/s", description="Damping in sway")
    d23 = Parameter(-0.2219, unit="kg*m/s", description="Damping of sway by yaw rate")
    d32 = Parameter(-0.2219, unit="kg*m/s", description="Damping of yaw by sway speed")
    d33 = Parameter(0.5056, unit="kg*m^2/s", description="Damping in yaw")

    @classmethod
    def from_matrices(cls, M: Any, D: Any, **values: Any) -> Self:
        """The block for 3×3 mass and damping matrices, in the order surge, sway, yaw."""
        for name, given in (("M", M), ("D", D)):
            matrix = np.asarray(given)
            if matrix.shape != (3, 3) or matrix[0, 1:].any() or matrix[1:, 0].any():
                raise ParameterError(f"{name} must be 3 by 3, with no coupling of surge to sway or yaw.")
        if not np.isclose(M[1][2], M[2][1]):
            raise ParameterError(f"M must be symmetric, but m23 is {M[1][2]:g} and m32 is {M[2][1]:g}.")
        masses = M[0][0], M[1][1], M[1][2], M[2][2]
        return cls(*masses, D[0][0], D[1][1], D[1][2], D[2][1], D[2][2], **values)


def _unforced(s: Signals, u: Any, v: Any, r: Any, damping: Any = 1.0) -> tuple[Any, Any, Any]:
    """The accelerations −M⁻¹·(C + damping·D)·ν."""
    determinant = s.m22 * s.m33 - s.m23**2
    s.require(determinant > 0, "The mass matrix must be positive definite: m22·m33 must exceed m23².")

    def coefficient(coriolis: Any, drag: Any) -> Any:
        return coriolis / determinant * u + drag / determinant * damping

    munk = s.m22 - s.m11
    return (
        (s.m22 / s.m11 * v + s.m23 / s.m11 * r) * r - s.d11 / s.m11 * damping * u,
        coefficient(s.m23**2 - s.m11 * s.m33, s.d33 * s.m23 - s.d23 * s.m33) * r
        + coefficient(munk * s.m23, s.d32 * s.m23 - s.d22 * s.m33) * v,
        coefficient(-munk * s.m23, s.d23 * s.m23 - s.d33 * s.m22) * r
        + coefficient(-munk * s.m22, s.d22 * s.m23 - s.d32 * s.m22) * v,
    )


class _MovingHull(_Hull):
    x0 = Parameter(0.0, unit="m", fixed=True, description="Position north at the start")
    y0 = Parameter(0.0, unit="m", fixed=True, description="Position east at the start")
    psi0 = Parameter(0.0, unit="rad", fixed=True, description="Heading at the start")
    v0 = Parameter(0.0, unit="m/s", fixed=True, description="Sway speed at the start")
    north = State("x0", unit="m", description="Position north")
    east = State("y0", unit="m", description="Position east")
    heading = State("psi0", unit="rad", description="Heading, not wrapped")
    sway = State("v0", unit="m/s", description="Sway speed")


def _move(s: Signals, u: Any, r: Any) -> None:
    cos, sin = np.cos(s.heading), np.sin(s.heading)
    s.der.north = u * cos - s.sway * sin
    s.der.east = u * sin + s.sway * cos
    s.der.heading = r


class SurfaceVessel(_MovingHull):
    """A vessel driven in surge and yaw: ν̇ = −M⁻¹·(C(ν) + D)·ν + (tau_u, 0, tau_r) + d, with ν = (u, v, r).

    The inputs are accelerations. From `change_time`, D is multiplied by `damping_factor`.
    Equations 8 to 12 of doi:10.1177/1729881418786646. `from_matrices(M, D)` takes the two matrices.
    """

    u0 = Parameter(0.0, unit="m/s", fixed=True, description="Surge speed at the start")
    r0 = Parameter(0.0, unit="rad/s", fixed=True, description="Yaw rate at the start")
    damping_factor = Parameter(1.0, unit="1", at_least=0, description="Factor on D after the change")
    change_time = Parameter(100.0, unit="s", fixed=True, description="When the damping changes")
    tau_u = Input(unit="m/s^2", description="Surge control")
    tau_r = Input(unit="rad/s^2", description="Yaw control")
    d = Input(shape=3, description="Disturbing accelerations in surge, sway and yaw")
    x = Output(unit="m", description="Position north")
    y = Output(unit="m", description="Position east")
    psi = Output(unit="rad", description="Heading, not wrapped")
    u = Output(unit="m/s", description="Surge speed")
    v = Output(unit="m/s", description="Sway speed")
    r = Output(unit="rad/s", description="Yaw rate")
    surge = State("u0", unit="m/s", description="Surge speed")
    yaw_rate = State("r0", unit="rad/s", description="Yaw rate")

    def equations(self, s: Signals) -> None:
        s.x, s.y, s.psi, s.u, s.v, s.r = s.north, s.east, s.heading, s.surge, s.sway, s.yaw_rate
        _move(s, s.u, s.r)
        f_u, f_v, f_r = _unforced(s, s.u, s.v, s.r, np.where(s.t >= s.change_time, s.damping_factor, 1.0))
        s.der.surge = f_u + s.d[0] + s.tau_u
        s.der.sway = f_v + s.d[1]
        s.der.yaw_rate = f_r + s.d[2] + s.tau_r


class SurfaceVesselModel(_Hull):
    """The unforced accelerations of a `SurfaceVessel`, (f_u, f_v, f_r) = −M⁻¹·(C(ν) + D)·ν, for a controller to cancel."""

    u = Input(unit="m/s", description="Surge speed")
    v = Input(unit="m/s", description="Sway speed")
    r = Input(unit="rad/s", description="Yaw rate")
    f_u = Output(unit="m/s^2", description="Unforced acceleration in surge")
    f_v = Output(unit="m/s^2", description="Unforced acceleration in sway")
    f_r = Output(unit="rad/s^2", description="Unforced acceleration in yaw")

    def equations(self, s: Signals) -> None:
        s.f_u, s.f_v, s.f_r = _unforced(s, s.u, s.v, s.r)


class VirtualVessel(_MovingHull):
    """The target to follow. It moves at u_d and turns at r_d, and sways as an undisturbed `SurfaceVessel` would.

    Equation 16 of doi:10.1177/1729881418786646.
    """

    u_d = Input(unit="m/s", description="Desired surge speed")
    r_d = Input(unit="rad/s", description="Desired yaw rate")
    x_d = Output(unit="m", description="Target's position north")
    y_d = Output(unit="m", description="Target's position east")
    x_d_dot = Output(unit="m/s", description="Target's velocity north")
    y_d_dot = Output(unit="m/s", description="Target's velocity east")
    psi_d = Output(unit="rad", description="Target's heading")

    def equations(self, s: Signals) -> None:
        _move(s, s.u_d, s.r_d)
        s.der.sway = _unforced(s, s.u_d, s.sway, s.r_d)[1]
        s.x_d, s.y_d, s.psi_d = s.north, s.east, s.heading
        s.x_d_dot, s.y_d_dot = s.der.north, s.der.east
