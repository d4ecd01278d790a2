"""Many runs of one diagram."""

__all__: list[str] = []
