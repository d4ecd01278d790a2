"""The elements of dynamic surface path following."""

__all__: list[str] = []
