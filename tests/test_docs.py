"""The manual's examples run. Code that cannot run here is fenced as `py` in place of `python`."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Each example, compiled so that a traceback gives its line in the page."""
    text = page.read_text(encoding="utf-8")
    for match in EXAMPLE.finditer(text):
        yield compile("\n" * text.count("\n", 0, match.start(1)) + match[1], str(page), "exec")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    module = ModuleType("manual_page")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # so that its classes can be pickled
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        exec(example, vars(module))


def test_a_failing_example_is_reported_at_its_line(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("Text\n```python\nzero = 0\n```\n```py\nnot Python\n```\n```python\n1 / zero\n```\n")
    with pytest.raises(ZeroDivisionError) as caught:
        test_examples_run(page, tmp_path, monkeypatch)
    assert (caught.traceback[-1].path, caught.traceback[-1].lineno + 1) == (page, 9)
