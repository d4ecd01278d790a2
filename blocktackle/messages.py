"""What the commands print. Names in it are never read as markup."""

import sysconfig
import traceback
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

_PACKAGES = ("blocks", "diagrams", "fmu_export", "blocktackle")


def say(text: str = "") -> None:
    """Print a line at once, also into a pipe."""
    print(text, flush=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table, with numbers to six figures and on the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(h), overflow="fold") for h in headers), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(Text(c) if isinstance(c, str) else Text(f"{c:.6g}", justify="right") for c in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # so that a file or grep gets whole lines
    console.print(table)


def explain(error: Exception) -> str | None:
    """The message for a refusal, or for an error in the user's own code with its line. Otherwise None."""
    from blocks import BlocktackleError

    if isinstance(error, MemoryError):
        return "There is not enough memory. Ask for fewer runs, samples or signals."
    place = _users_line(error)
    if isinstance(error, BlocktackleError):
        return f"{error}\n{place}" if place else str(error)
    if isinstance(error, SyntaxError):
        return "".join(traceback.format_exception_only(error)).rstrip().replace("  File", "In the file", 1)
    return place and f"{type(error).__name__}: {error}\n{place}"


def _users_line(error: BaseException | None) -> str | None:
    """The innermost line of a traceback, or of its cause's, that is not in Python, a library or this program."""
    if error is None:
        return None
    libraries = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    libraries += [Path(__file__).parent.parent / package for package in _PACKAGES]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        is_library = "site-packages" in file.parts or any(map(file.is_relative_to, libraries))
        if frame.line and not is_library:
            return _users_line(error.__cause__) or f"  {file}, line {frame.lineno}:\n    {frame.line}"
    return _users_line(error.__cause__)
