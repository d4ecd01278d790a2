"""Current and wind."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter
from .vessel import rotate

AIR_DENSITY = 1.224  # kg/m³
_GUSTS = 16


class Current(Block):
    """Water that moves as one: (current_x, current_y) = speed·cos(2π·t / tide)·(cos towards, sin towards)."""

    speed = Parameter(unit="m/s", at_least=0, description="Speed, at its strongest")
    towards = Parameter(unit="rad", description="The direction that it flows to, clockwise from north")
    tide = Parameter(
        np.inf, unit="s", above=0, fixed=True, description="The tide's period; infinite if steady"
    )
    current_x = Output(unit="m/s", description="The water's velocity north")
    current_y = Output(unit="m/s", description="The water's velocity east")

    def equations(self, s: Signals) -> None:
        s.current_x, s.current_y = rotate(s.speed * np.cos(2 * np.pi / s.tide * s.t), 0.0, s.towards)


class Wind(Block):
    """Wind from one direction, at speed + gust·√(2/n)·Σ cos(ωᵢ·t + φᵢ).

    The n = 16 frequencies split the spectrum 1/(1 + (ω·T)²) into parts of equal energy. The phases come from
    the run's seed.
    """

    speed = Parameter(unit="m/s", at_least=0, description="Mean speed")
    coming_from = Parameter(unit="rad", description="The direction that it blows from, clockwise from north")
    gust = Parameter(0.0, unit="m/s", at_least=0, description="Standard deviation of the speed")
    T = Parameter(20.0, unit="s", above=0, fixed=True, description="The gusts' correlation time")
    wind_x = Output(unit="m/s", description="The air's velocity north")
    wind_y = Output(unit="m/s", description="The air's velocity east")

    def equations(self, s: Signals) -> None:
        omega = np.tan(np.pi / 2 * (np.arange(_GUSTS) + 0.5) / _GUSTS) / s.T
        gust = s.gust * np.sqrt(2 / _GUSTS) * np.sum(np.cos(omega * s.t + random_phases(s, _GUSTS)))
        s.wind_x, s.wind_y = rotate(-(s.speed + gust), 0.0, s.coming_from)


class WindLoad(Block):
    """The force of the wind on a vessel that moves at (u_w, v_w) through the air, at speed V and angle γ.

    X = −q·C_l·A_F·cos γ,  Y = −q·C_t·A_L·sin γ,  N = Y·(s_L − 0.18·L·(|γ| − π/2))
    q = ½ρ·V² / (1 − ½·cross·(1 − C_l·A_F / (C_t·A_L))·sin² 2γ),  C_l = C_bow from ahead, else C_stern

    Source: Blendermann (1994), "Parameter identification of wind loads on ships". The default coefficients are
    his loaded cargo vessel's, as in Fossen's Marine Systems Simulator.
    """

    front_area = Parameter(unit="m^2", above=0, description="A_F, the area above water seen from ahead")
    side_area = Parameter(unit="m^2", above=0, description="A_L, the area above water seen from the side")
    L = Parameter(unit="m", above=0, description="Length overall")
    centre = Parameter(0.0, unit="m", description="s_L, the centre of the side area ahead of midships")
    C_t = Parameter(0.85, above=0, description="Drag coefficient in wind from the side")
    C_bow = Parameter(0.65, above=0, description="Drag coefficient in wind from ahead")
    C_stern = Parameter(0.55, above=0, description="Drag coefficient in wind from astern")
    cross = Parameter(0.4, at_least=0, at_most=1, description="Cross-force parameter")
    wind_x = Input(unit="m/s", description="The air's velocity north")
    wind_y = Input(unit="m/s", description="The air's velocity east")
    psi = Input(unit="rad", description="Heading")
    u = Input(unit="m/s", description="Surge velocity over the ground")
    v = Input(unit="m/s", description="Sway velocity over the ground")
    load_X = Output(unit="N", description="Force, ahead")
    load_Y = Output(unit="N", description="Force, to starboard")
    load_N = Output(unit="N*m", description="Moment, to starboard")

    def equations(self, s: Signals) -> None:
        along, across = rotate(s.wind_x, s.wind_y, -s.psi)
        u, v = s.u - along, s.v - across
        gamma = np.arctan2(v, u + 1e-100)  # which has no slope at (0, 0)
        front, side = np.where(u >= 0, s.C_bow, s.C_stern) * s.front_area, s.C_t * s.side_area
        q = AIR_DENSITY / 2 * (u**2 + v**2) / (1 - s.cross / 2 * (1 - front / side) * np.sin(2 * gamma) ** 2)
        s.load_X, s.load_Y = -q * front * np.cos(gamma), -q * side * np.sin(gamma)
        s.load_N = s.load_Y * (s.centre - 0.18 * s.L * (np.abs(gamma) - np.pi / 2))


def random_phases(s: Signals, count: int) -> Any:
    """Angles spread evenly round the circle, drawn once from the run's seed."""
    return np.arctan2(s.random(count), s.random(count))
