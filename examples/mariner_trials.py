"""The Mariner's steering trials against the IMO limits. Writes two plots to the working folder."""

from blocks import Mariner, RudderServo
from diagrams.manoeuvres import imo_trials, turning_circle, zigzag

for trial in imo_trials(Mariner(), servo=RudderServo()):
    print(trial)

turning_circle(Mariner(), "35 deg", servo=RudderServo()).plot("mariner-turning-circle.png")
zigzag(Mariner(), "20 deg", servo=RudderServo()).plot("mariner-zigzag.png")
