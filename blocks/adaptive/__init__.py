"""Function approximators, observers and adaptive laws."""

__all__: list[str] = []
