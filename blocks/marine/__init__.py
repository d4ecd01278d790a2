"""Vessels, their actuators, sensors and surroundings, guidance and autopilots."""

from .autopilot import HeadingReference, PidAutopilot
from .guidance import AdaptiveLineOfSight, IntegralLineOfSight, LineOfSight, RoutePilot
from .mariner import Mariner
from .nomoto import NomotoShip, SecondOrderNomotoShip
from .otter import Otter, OtterAllocation
from .rigid_body import Vessel3Dof
from .rudder import RudderServo, VirtualRudder, ZigZagHelm
from .sensors import Compass, Gnss, RateGyro, SpeedLog
from .vessel import DeadReckoning
from .waves import JonswapWaves, WaveFilter, WaveYaw
from .weather import Current, Wind, WindLoad

__all__ = [
    "AdaptiveLineOfSight",
    "Compass",
    "Current",
    "DeadReckoning",
    "Gnss",
    "HeadingReference",
    "IntegralLineOfSight",
    "JonswapWaves",
    "LineOfSight",
    "Mariner",
    "NomotoShip",
    "Otter",
    "OtterAllocation",
    "PidAutopilot",
    "RateGyro",
    "RoutePilot",
    "RudderServo",
    "SecondOrderNomotoShip",
    "SpeedLog",
    "Vessel3Dof",
    "VirtualRudder",
    "WaveFilter",
    "WaveYaw",
    "Wind",
    "WindLoad",
    "ZigZagHelm",
]
