"""The largest model that is built. Every scalar operation becomes a line of C, so time and memory set these."""

from blocks import WiringError

LIMITS = {"blocks": 100_000, "values in its ports, parameters and states": 1_000_000, "operations": 1_000_000}


def check_size(what: str, count: int) -> None:
    """Refuse a model that has too many of something in `LIMITS`."""
    if count > LIMITS[what]:
        raise WiringError(
            f"The model is too large: it has over {LIMITS[what]:,} {what}. Simulate it in parts, "
            "or move its large arrays into a PythonBlock."
        )
