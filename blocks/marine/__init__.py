"""Vessels, their actuators, sensors and surroundings, guidance and autopilots."""

from .autopilot import HeadingReference, PidAutopilot
from .nomoto import NomotoShip, SecondOrderNomotoShip
from .rudder import RudderServo, ZigZagHelm
from .sensors import Compass, Gnss, RateGyro, SpeedLog
from .vessel import Vessel
from .waves import WaveFilter, WaveYaw

__all__ = [
    "Compass",
    "Gnss",
    "HeadingReference",
    "NomotoShip",
    "PidAutopilot",
    "RateGyro",
    "RudderServo",
    "SecondOrderNomotoShip",
    "SpeedLog",
    "Vessel",
    "WaveFilter",
    "WaveYaw",
    "ZigZagHelm",
]
