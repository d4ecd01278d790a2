"""The elements of sliding mode steering."""

__all__: list[str] = []
