"""Checks on output files, made before the work that fills them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from blocks import FileError

PICTURES = (".png", ".svg", ".pdf")


def check_outputs(paths: Iterable[Path], suffixes: Sequence[str], sources: Iterable[Path] = ()) -> None:
    """Refuse a file of the wrong type, one that cannot be written, and one that the command reads."""
    read = {source.resolve() for source in sources}
    for path in paths:
        if problem := _problem(path, suffixes, read):
            raise FileError(f"Cannot write {str(path)!r}: {problem}.")


def _problem(path: Path, suffixes: Sequence[str], read: set[Path]) -> str | None:
    if path.suffix.lower() not in suffixes:
        return f"its name must end in {' or '.join(suffixes)}"
    target = path.resolve()
    if target in read:
        return "it is an input of this command. Choose another name"
    try:
        if not target.parent.is_dir():
            return f"there is no folder {str(path.parent)!r}"
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            return "it is read-only, or not a regular file"
        TemporaryFile(dir=target.parent).close()
    except OSError as error:
        return f"{error.strerror}. Choose a file in a folder you can write to"
    return None
