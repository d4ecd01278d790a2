"""The same work in other tools. Each module has `single(problem)`, which returns the run to time."""
