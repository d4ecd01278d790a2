"""Vessels, actuators, guidance, the sea and sensors."""

__all__: list[str] = []
