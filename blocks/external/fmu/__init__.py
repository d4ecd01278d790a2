"""Other tools' FMUs as blocks."""

__all__: list[str] = []
