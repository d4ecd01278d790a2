"""The two headline loops as flat functions, for the peers to run.

They are the same equations as the diagrams', with the same shortcuts. Each factory takes a namespace of
maths functions, so that one text serves numba, JAX, CasADi and plain Python. `late` is 1 after the jump.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

CENTRES = np.linspace(-1, 1, 21)
HEIGHT_SQUARED = 1 / (8 * math.pi)

M11, M22, M23, M33 = 25.8, 33.8, -0.5427, 2.7384
D11, D22, D23, D32, D33 = 2.0, 7.0, -0.2219, -0.2219, 0.5056
DET = M22 * M33 - M23**2
X_U, X_0 = (M23**2 - M11 * M33) / DET, (D33 * M23 - D23 * M33) / DET
Y_U, Y_0 = (M22 - M11) * M23 / DET, (D32 * M23 - D22 * M33) / DET
RV_U, RV_0 = -M22 * (M22 - M11) / DET, (M23 * D22 - M22 * D32) / DET
RR_U, RR_0 = M23 * (M11 - M22) / DET, (M23 * D23 - M22 * D33) / DET


def path_following(m: Any) -> Callable[..., Any]:
    """Case 1 with sine disturbances and CNDSC. `gain` is k1."""
    sin, cos, exp, sqrt, tanh, atan2, squared_bumps = (
        m.sin,
        m.cos,
        m.exp,
        m.sqrt,
        m.tanh,
        m.atan2,
        m.squared_bumps,
    )

    def rates(t: Any, state: Any, late: Any, gain: Any) -> Any:
        x, y, psi, u, v, r, x_d, y_d, psi_d, v_d, beta_u, beta_r, u_hat, r_hat, theta_u, theta_r = state
        r_d, c, s, c_d, s_d = 0.03 * late, cos(psi), sin(psi), cos(psi_d), sin(psi_d)
        x_d_dot, y_d_dot = 1.5 * c_d - v_d * s_d, 1.5 * s_d + v_d * c_d
        x_e, y_e = x_d - x, y_d - y
        ahead, abeam, z_e = x_e * c + y_e * s, y_e * c - x_e * s, sqrt(x_e * x_e + y_e * y_e)
        inverse = 1 / z_e
        opening = (x_e * x_d_dot + y_e * y_d_dot - v * abeam) * inverse
        alpha_u = (tanh(gain * (z_e - exp(-5 * z_e))) + opening) / (ahead * inverse)
        alpha_r = (
            2 * atan2(abeam, ahead) + (x_e * y_d_dot - y_e * x_d_dot + u * abeam - v * ahead) * inverse**2
        )
        beta_u_dot, beta_r_dot = 20 * (alpha_u - beta_u), 20 * (alpha_r - beta_r)
        half_hh = 0.5 * HEIGHT_SQUARED * squared_bumps(u, v, r)
        u_e, r_e, z_u, z_r = u - beta_u, r - beta_r, u - u_hat, r - r_hat
        tau_u = beta_u_dot - (4.5 + theta_u * half_hh) * u_e
        tau_r = beta_r_dot - (10.5 + theta_r * half_hh) * r_e
        d_u = 0.10 * sin(0.2 * t) + 0.05 * sin(0.7 * t + 1.0)
        d_v = 0.04 * sin(0.1 * t + 0.5) + 0.02 * sin(0.5 * t + 2.0)
        d_r = 0.10 * sin(0.3 * t + 1.5) + 0.05 * sin(0.9 * t + 0.3)
        return (
            u * c - v * s,
            u * s + v * c,
            r,
            (M22 / M11 * v + M23 / M11 * r) * r - D11 / M11 * u + tau_u + d_u,
            (X_U * u + X_0) * r + (Y_U * u + Y_0) * v + d_v,
            (RV_U * u + RV_0) * v + (RR_U * u + RR_0) * r + tau_r + d_r,
            x_d_dot,
            y_d_dot,
            r_d,
            (X_U * 1.5 + X_0) * r_d + (Y_U * 1.5 + Y_0) * v_d,
            beta_u_dot,
            beta_r_dot,
            tau_u + (10 + theta_u * half_hh) * z_u,
            tau_r + (50 + theta_r * half_hh) * z_r,
            (u_e**2 + 3 * z_u**2) * half_hh - theta_u,
            (r_e**2 + 3 * z_r**2) * half_hh - theta_r,
        )

    return rates


def path_start(gain: float) -> tuple[float, ...]:
    """The initial state, in which each filter starts at its input."""
    z_e = math.hypot(15, 10)
    alpha_u = (math.tanh(gain * (z_e - math.exp(-5 * z_e))) + 22.5 / z_e) * z_e / 15
    return (-15.0, 10.0, *[0.0] * 8, alpha_u, 2 * math.atan2(-10, 15) + 15 / z_e**2, *[0.0] * 4)


def steering(m: Any) -> Callable[..., Any]:
    """The disturbed ship under NSMC. `gain` is gamma."""
    sin, cos, exp, clip = m.sin, m.cos, m.exp, m.clip

    def rates(t: Any, state: Any, late: Any, gain: Any) -> Any:
        psi, r, f0, f1, f2, f3, f4, g0, g1, g2, g3, g4 = state
        h0 = exp(-0.04 * ((psi + 1) ** 2 + (r + 1) ** 2))
        h1 = exp(-0.04 * ((psi + 0.5) ** 2 + (r + 0.5) ** 2))
        h2 = exp(-0.04 * (psi**2 + r**2))
        h3 = exp(-0.04 * ((psi - 0.5) ** 2 + (r - 0.5) ** 2))
        h4 = exp(-0.04 * ((psi - 1) ** 2 + (r - 1) ** 2))
        psi_d, e_dot = 0.5 * sin(0.2 * t), 0.1 * cos(0.2 * t) - r
        s = e_dot + gain * (psi_d - psi)
        f_hat = f0 * h0 + f1 * h1 + f2 * h2 + f3 * h3 + f4 * h4
        gamma_hat = g0 * h0 + g1 * h1 + g2 * h2 + g3 * h3 + g4 * h4
        delta = clip((-0.04 * psi_d - f_hat + gain * e_dot + 0.5 * clip(5 * s, 1.0)) / gamma_hat, 0.61)
        g = 0.366 / 0.24 + late * (0.266 / 0.29 - 0.366 / 0.24)
        r_dot = g * (delta - (0.35 + 0.05 * late) * r - (0.3 + 0.05 * late) * r * r * r) + 0.2 * sin(t)
        a, b = -10 * s, -10 * s * delta
        return r, r_dot, a * h0, a * h1, a * h2, a * h3, a * h4, b * h0, b * h1, b * h2, b * h3, b * h4

    return rates


class Problem(NamedTuple):
    """A loop, with its fixed step. Every peer records 3,001 samples, and the first state is compared."""

    name: str
    equations: Callable[[Any], Callable[..., Any]]
    start: Callable[[float], tuple[float, ...]]
    gain: float
    step: float
    jump: float

    @property
    def stop(self) -> float:
        """The length of a run."""
        return SAMPLES * STEPS_A_SAMPLE * self.step


SAMPLES, STEPS_A_SAMPLE = 3000, 10
PATH = Problem("path following", path_following, path_start, gain=1.2, step=0.01, jump=100)
STEERING = Problem(
    "steering", steering, lambda _: (0.0, 0.0, *[0.12] * 5, *[0.1] * 5), gain=5.0, step=0.001, jump=10
)


def squared_bumps(exp: Callable[..., Any]) -> Callable[..., Any]:
    """The sum of the squares of the 21 Gaussians, as a plain loop."""

    def total(u: Any, v: Any, r: Any) -> Any:
        result = 0.0
        for j in range(21):
            c = -1 + j / 10
            bump = exp(-0.125 * ((u - 2 * c) ** 2 + (v - c) ** 2 + (r - c) ** 2))
            result += bump * bump
        return result

    return total
