"""The Otter, a 2 m catamaran by Maritime Robotics, with the numbers in Fossen's MSS."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State
from .rigid_body import RigidBody
from .vessel import GRAVITY, WATER_DENSITY

_LENGTH = 2.0  # m
_HULL_MASS = 55.0  # kg
_HULL_CENTRE = 0.2  # m ahead of midships
_PONTOON_BEAM = 0.25  # m
_BLOCK_COEFFICIENT = 0.4
_TOP_SPEED = 6 * 0.5144  # m/s
_TIME_CONSTANT = 1.0  # s, in sway and in yaw
_STRIPS = 20
_ARM = 0.395  # m from the centre line to each propeller
_K_AHEAD, _K_ASTERN = 0.02216 / 2, 0.01289 / 2  # N·s²
_MOST_AHEAD, _MOST_ASTERN = 24.4 * GRAVITY / 2, 13.6 * GRAVITY / 2  # N, each propeller
# Hoerner's cross-flow drag coefficient against beam / (2·draught), over the draughts that a payload can give
_BEAM_RATIO = (0.493252, 0.558473, 0.646401, 0.833589, 0.988002)
_CROSS_FLOW = (1.21082, 1.08356, 0.998631, 0.87959, 0.828415)


class Otter(RigidBody):
    """The Otter USV in surge, sway and yaw, driven by the speeds of its two propellers.

    M·ν̇ + C(ν)·ν = (F_l + F_r, 0, 0.395·(F_l − F_r)) − (d_u·u, d_v·v, d_r·(1 + 10·|r|)·r) − cross-flow drag
    F = k·n·|n|, from −66.7 to 119.7 N, with k = 0.01108 ahead and 0.006445 astern;  T_n·ṅ + n = the order

    It starts from `x0`, `y0`, `psi0`, `u0`, `v0` and `r0`.
    `current=True` adds the inputs of a `Current`, and `loads=True` those of a `WindLoad`.
    Source: the horizontal part of the MATLAB model, otter.m of July 2026, in Fossen's Marine Systems Simulator.
    Its sway and yaw damping are estimates, not trial results.
    """

    payload = Parameter(25.0, unit="kg", at_least=0, at_most=45, description="Mass of the payload")
    payload_x = Parameter(0.05, unit="m", at_least=-1, at_most=1, description="Its place ahead of midships")
    T_n = Parameter(0.1, unit="s", above=0, description="The propellers' time constant")
    n_left = Input(unit="rad/s", description="Ordered speed of the port propeller")
    n_right = Input(unit="rad/s", description="Ordered speed of the starboard propeller")
    shafts = State(0.0, unit="rad/s", shape=2, description="The propellers' speeds, port first")

    def equations(self, s: Signals) -> None:
        u, v, r = s.surge, s.sway, s.yaw_rate
        mass = _HULL_MASS + s.payload
        centre = (_HULL_MASS * _HULL_CENTRE + s.payload * s.payload_x) / mass
        inertia = (
            _HULL_MASS * ((_LENGTH / 4) ** 2 + (_HULL_CENTRE - centre) ** 2)
            + s.payload * (s.payload_x - centre) ** 2
        )
        m11 = (
            mass + 2.7 * WATER_DENSITY * (_HULL_MASS / WATER_DENSITY) ** (5 / 3) / _LENGTH**2
        )  # Söding's formula
        m22, m23, m33 = mass + 1.5 * _HULL_MASS, mass * centre, (1 + 1.7) * inertia + mass * centre**2

        draught = mass / (WATER_DENSITY * 2 * _BLOCK_COEFFICIENT * _PONTOON_BEAM * _LENGTH)
        coefficient = np.interp(_PONTOON_BEAM / (2 * draught), _BEAM_RATIO, _CROSS_FLOW)
        stations = _LENGTH * np.linspace(-0.5, 0.5, _STRIPS + 1)
        flow = v + stations * r
        drag = WATER_DENSITY / 2 * draught * coefficient * _LENGTH / _STRIPS * (np.abs(flow) * flow)

        orders = np.clip(
            np.array([s.n_left, s.n_right]), _shaft_speed(-_MOST_ASTERN), _shaft_speed(_MOST_AHEAD)
        )
        s.der.shafts = (orders - s.shafts) / s.T_n
        left, right = np.where(s.shafts > 0, _K_AHEAD, -_K_ASTERN) * s.shafts**2
        self.drive(
            s,
            [[m11, 0, 0], [0, m22, m23], [0, m23, m33]],
            left + right - 2 * _MOST_AHEAD / _TOP_SPEED * u,
            -m22 / _TIME_CONSTANT * v - np.sum(drag),
            _ARM * (left - right) - m33 / _TIME_CONSTANT * (1 + 10 * np.abs(r)) * r - np.sum(stations * drag),
        )


class OtterAllocation(Block):
    """The propeller speeds that give an `Otter` a force and a moment: F = τ_X/2 ± τ_N/(2·0.395) = k·n·|n|.

    Where the propellers cannot give both, the moment comes first, so that the boat still steers.
    """

    tau_X = Input(unit="N", description="Wanted force, ahead")
    tau_N = Input(unit="N*m", description="Wanted moment, to starboard")
    n_left = Output(unit="rad/s", description="Speed of the port propeller")
    n_right = Output(unit="rad/s", description="Speed of the starboard propeller")

    def equations(self, s: Signals) -> None:
        most = (_MOST_AHEAD + _MOST_ASTERN) / 2
        apart = np.clip(s.tau_N / (2 * _ARM), -most, most)
        common = np.clip(s.tau_X / 2, np.abs(apart) - _MOST_ASTERN, _MOST_AHEAD - np.abs(apart))
        s.n_left, s.n_right = _shaft_speed(common + apart), _shaft_speed(common - apart)


def _shaft_speed(thrust: Any) -> Any:
    # The piconewton keeps the slope finite at no thrust, for the stiff solver.
    return thrust / np.sqrt(np.where(thrust > 0, _K_AHEAD, _K_ASTERN) * (np.abs(thrust) + 1e-12))
