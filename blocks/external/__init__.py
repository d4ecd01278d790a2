"""Blocks whose code is not equations."""
