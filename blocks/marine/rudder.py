"""The steering gear, and the helm orders of a trial."""

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State

HARD_OVER = np.radians(35)


class RudderServo(Block):
    """Steering gear: δ̇ = clip((clip(δ_c, ±limit) − δ) / T, ±rate_limit).

    Source: the steering gear of the Mariner in Fossen's Marine Systems Simulator, whose lag and rate are the defaults.
    """

    T = Parameter(1.0, unit="s", above=0, description="Time constant")
    rate_limit = Parameter(np.radians(5), unit="rad/s", above=0, description="The fastest the rudder turns")
    limit = Parameter(HARD_OVER, unit="rad", above=0, at_most=np.pi, description="The largest rudder angle")
    delta_c = Input(unit="rad", description="Commanded rudder angle")
    delta = Output(unit="rad", description="Rudder angle")
    angle = State(0.0, unit="rad", description="δ")

    def equations(self, s: Signals) -> None:
        order = np.clip(s.delta_c, -s.limit, s.limit)
        s.delta = s.angle
        s.der.angle = np.clip((order - s.angle) / s.T, -s.rate_limit, s.rate_limit)


class VirtualRudder(Block):
    """Lets a rudder's autopilot steer a vessel that takes forces: τ_X = thrust, τ_N = gain·δ."""

    thrust = Parameter(unit="N", description="Constant force, ahead")
    gain = Parameter(unit="N*m/rad", above=0, description="Moment for each radian of rudder")
    delta = Input(unit="rad", description="Rudder angle")
    tau_X = Output(unit="N", description="Force, ahead")
    tau_Y = Output(unit="N", description="Force, to starboard: none")
    tau_N = Output(unit="N*m", description="Moment, to starboard")

    def equations(self, s: Signals) -> None:
        s.tau_X, s.tau_Y, s.tau_N = s.thrust, 0.0, s.gain * s.delta


class ZigZagHelm(Block):
    """δ = ±rudder from `start` on, reversed each time that the heading has changed by `change` to that side.

    A rudder angle below zero goes to port first. The run ends at reversal number `reversals`.
    Source: Kempf's manoeuvre, as in IMO resolution MSC.137(76).
    """

    rudder = Parameter(np.radians(10), unit="rad", above=-np.pi, below=np.pi, description="The first order")
    change = Parameter(np.radians(10), unit="rad", above=0, description="The heading change that reverses it")
    start = Parameter(0.0, unit="s", at_least=0, fixed=True, description="The time of the first order")
    reversals = Parameter(np.inf, at_least=1, description="The reversal that ends the run")
    r = Input(unit="rad/s", description="Yaw rate")
    delta = Output(unit="rad", description="Commanded rudder angle")
    turned = State(0.0, unit="rad", description="The change of heading since `start`")
    count = State(0, kind="integer", description="Reversals so far")

    def equations(self, s: Signals) -> None:
        begun = s.t >= s.start
        order = np.where(s.count % 2 == 0, s.rudder, -s.rudder)
        s.delta = np.where(begun, order, 0.0)
        s.der.turned = np.where(begun, s.r, 0.0)
        s.when(np.sign(order) * s.turned > s.change, count=s.count + 1)
        s.require(
            np.sign(order) * s.turned > -s.change - 2 * np.pi,
            "The vessel has swung a full turn against its rudder. A positive rudder angle must turn it to "
            "starboard, and an unstable ship needs enough rudder to check its swing.",
        )
        s.finish(s.count >= s.reversals)
