"""A progress bar that appears only when work turns out to be long."""

import time
from typing import Any, Self

_PATIENCE = 1.0  # seconds


class ProgressBar:
    """Call it with the work done so far. With `shown` None, it draws only in a terminal or a notebook."""

    def __init__(self, title: str, total: float, shown: bool | None = None) -> None:
        self._title, self._total, self._shown = title, total, shown
        self._began = time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def __call__(self, done: float) -> None:
        if self._shown is False or time.monotonic() - self._began < _PATIENCE:
            return
        if self._bar is None:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            console = Console(stderr=True, force_terminal=self._shown)
            visible = console.is_terminal or console.is_jupyter
            self._bar = Progress(console=console, transient=True, disable=not visible, redirect_stdout=False)
            self._task = self._bar.add_task(escape(self._title), total=self._total)
            self._bar.start()
        self._bar.update(self._task, completed=done)
