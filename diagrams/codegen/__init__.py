"""From a symbolic system to C, and from C to a loaded library."""
