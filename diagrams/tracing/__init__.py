"""Runs a block's NumPy equations on symbols, to learn them as CasADi expressions."""
