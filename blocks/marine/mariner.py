"""The Mariner class cargo ship."""

import math

import numpy as np

from ..signals import Signals
from ..variables import Input, Parameter, State
from .vessel import WATER_DENSITY, LoadedVessel

# Every number is in the prime system, times 1e5. Each term is named by the letters that it multiplies.
_MASS, _INERTIA, _CENTRE = 798, 39.2, -0.023
_M = np.array(
    [
        [_MASS + 42, 0, 0],
        [0, _MASS + 748, _MASS * _CENTRE + 9.354],
        [0, _MASS * _CENTRE - 4.646, _INERTIA + 43.8],
    ]
)
_X = {
    "u": -184, "uu": -110, "uuu": -215, "vv": -899, "rr": 18, "rv": 798,
    "dd": -95, "udd": -190, "vd": 93, "uvd": 93,
}  # fmt: skip
_Y = {
    "v": -1160, "r": -499, "vvv": -8078, "vvr": 15356, "vu": -1160, "ru": -499,
    "d": 278, "ddd": -90, "ud": 556, "uud": 278, "vdd": -4, "vvd": 1190,
    "": -4, "u": -8, "uu": -4,
}  # fmt: skip
_N = {
    "v": -264, "r": -166, "vvv": 1636, "vvr": -5483, "vu": -264, "ru": -166,
    "d": -139, "ddd": 45, "ud": -278, "uud": -139, "vdd": 13, "vvd": -489,
    "": 3, "u": 6, "uu": 3,
}  # fmt: skip


class Mariner(LoadedVessel):
    """A 161 m cargo ship at 15 knots: M·ν̇ = (X, Y, N), each a cubic polynomial in u − U, v, r and δ.

    Its single screw makes it turn to starboard with the rudder amidships. The polynomials hold for manoeuvres
    from the speed U with up to 40° of rudder. `RudderServo()` is its steering gear.
    It starts from `x0`, `y0`, `psi0`, `v0` and `r0`.
    `current=True` adds the inputs of a `Current`, and `loads=True` those of a `WindLoad`.
    Source: Chislett and Strøm-Tejsen (1965), report Hy-5 of the Hydro- and Aerodynamics Laboratory, Lyngby,
    with the numbers as in mariner.m of Fossen's Marine Systems Simulator.
    """

    U = Parameter(7.7175, unit="m/s", above=0, description="Speed on a straight course")
    L = Parameter(160.93, unit="m", above=0, description="Length; another gives a ship of the same shape")
    delta = Input(unit="rad", description="Rudder angle; positive turns to starboard")
    surge_change = State(0.0, unit="m/s", description="Surge velocity through the water, less U")

    def equations(self, s: Signals) -> None:
        s.require(
            np.abs(s.delta) < np.radians(40.01),
            "The model holds up to 40° of rudder. Limit it with a RudderServo.",
        )
        surge = s.U + s.surge_change
        speed = np.sqrt(surge**2 + s.sway**2)
        # The report's rudder angle is positive to port.
        prime = {
            "u": s.surge_change / speed,
            "v": s.sway / speed,
            "r": s.yaw_rate * s.L / speed,
            "d": -s.delta,
        }
        X, Y, N = (
            sum(math.prod((prime[letter] for letter in term), start=factor) for term, factor in terms.items())
            for terms in (_X, _Y, _N)
        )
        scale, arms = 1e-5 * WATER_DENSITY / 2 * s.L**2, np.array([1, 1, s.L])
        force = scale * speed**2
        self.move(s, surge, s.sway)
        s.der.surge_change, s.der.sway, s.der.yaw_rate = self.accelerations(
            s, scale * s.L * _M * np.outer(arms, arms), force * X, force * Y, force * s.L * N
        )
