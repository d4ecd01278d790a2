"""Trim, linearise, tune and fit."""

__all__: list[str] = []
