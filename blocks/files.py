"""Writing files so that a failure never damages the one that is there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FileError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch path of the same name to write to. It takes the place of `path` only on success."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():
            raise OSError("it is not a regular file")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".blocktackle-") as folder:
            scratch = Path(folder) / target.name
            yield scratch
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
    except OSError as error:
        raise FileError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}. Choose a file in a folder you can write to."
        ) from error
