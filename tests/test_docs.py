"""The manual's examples run. Code that cannot run here is fenced as `py` in place of `python`."""

import re
import runpy
import shutil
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
    if (data := ROOT / "docs" / "data").exists():
        shutil.copytree(data, tmp_path / "docs" / "data")
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        exec(example, vars(module))


def test_a_failing_example_is_reported_at_its_line(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("Text\n```python\nzero = 0\n```\n```py\nnot Python\n```\n```python\n1 / zero\n```\n")
    with pytest.raises(ZeroDivisionError) as caught:
        test_examples_run(page, tmp_path, monkeypatch)
    assert (caught.traceback[-1].path, caught.traceback[-1].lineno + 1) == (page, 9)


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT / "docs" / "make_block_reference.py"))


def test_every_block_has_a_docstring(generator):
    kinds = generator["public_blocks"]()
    assert {"Gain", "PythonBlock"} <= {kind.__name__ for kind in kinds}
    assert [kind.__name__ for kind in kinds if not kind.__doc__] == []


def test_the_block_reference_is_current(generator):
    is_current = generator["PAGE"].read_text(encoding="utf-8") == generator["reference"]()
    assert is_current, "Run python docs/make_block_reference.py"
