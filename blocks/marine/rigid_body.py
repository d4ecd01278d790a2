"""A vessel in surge, sway and yaw, driven by forces."""

from typing import Any

import numpy as np

from ..signals import Signals
from ..variables import Input, Parameter, State
from .vessel import LoadedVessel


class RigidBody(LoadedVessel):
    """M·ν̇ + C(ν)·ν = τ, with ν through the water and C from M by Kirchhoff's equations."""

    surge = State("u0", unit="m/s", description="Surge velocity through the water")

    def __init__(self, *positional: Any, **named: Any) -> None:
        self.declare(
            u0=Parameter(0.0, unit="m/s", fixed=True, description="Surge through the water at the start")
        )
        super().__init__(*positional, **named)

    def drive(self, s: Signals, M: Any, X: Any, Y: Any, N: Any) -> None:
        """Set the outputs and the motion under the forces of the propellers and the water's drag."""
        u, v, r = s.surge, s.sway, s.yaw_rate
        forward, sideways = M[0][0] * u, M[1][1] * v + (M[1][2] + M[2][1]) / 2 * r  # momentum
        self.move(s, u, v)
        s.der.surge, s.der.sway, s.der.yaw_rate = self.accelerations(
            s, M, X + sideways * r, Y - forward * r, N + forward * v - sideways * u
        )


class Vessel3Dof(RigidBody):
    """M·ν̇ + C(ν)·ν + D·ν + D_q·|ν|·ν = τ + loads, where ν = (u, v, r) is the velocity through the water.

    M includes the added mass, and C follows from it. The matrices are in SI units and the order surge, sway, yaw.
    It starts from `x0`, `y0`, `psi0`, `u0`, `v0` and `r0`.
    `current=True` adds the inputs of a `Current`, and `loads=True` those of a `WindLoad`.
    Source: the manoeuvring model in relative velocity, Fossen (2021), "Handbook of Marine Craft Hydrodynamics
    and Motion Control".
    """

    M = Parameter(shape=(3, 3), description="Mass matrix, with no coupling of surge to sway or yaw")
    D = Parameter(shape=(3, 3), description="Linear damping matrix")
    Dq = Parameter(0.0, shape=3, at_least=0, description="Quadratic damping in surge, sway and yaw")
    tau_X = Input(unit="N", description="Control force, ahead")
    tau_Y = Input(unit="N", description="Control force, to starboard")
    tau_N = Input(unit="N*m", description="Control moment, to starboard")

    def equations(self, s: Signals) -> None:
        coupling = np.array([s.M[0, 1], s.M[0, 2], s.M[1, 0], s.M[2, 0]])
        s.require(coupling == 0, "M must not couple surge to sway or yaw. Put the origin on the centre line.")
        s.require(np.diag(s.D) >= 0, "D's diagonal must not be negative: it holds −X_u, −Y_v and −N_r.")
        nu = np.array([s.surge, s.sway, s.yaw_rate])
        self.drive(s, s.M, *(np.array([s.tau_X, s.tau_Y, s.tau_N]) - s.D @ nu - s.Dq * np.abs(nu) * nu))
