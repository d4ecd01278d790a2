"""The cache of compiled libraries."""

import os
import subprocess
import sys

import pytest

from blocks import CompileError
from diagrams.codegen import cache

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and permissions")


def source(number):
    return f"int answer(void) {{ return {number}; }}\n"


def start(number, before=""):
    script = f"from diagrams.codegen import cache\n{before}\nprint(cache.load_library({source(number)!r}).answer())"
    return subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BLOCKTACKLE_CACHE", str(tmp_path))
    return tmp_path / "kernels"


# The compiler has written its library, and the entry is not yet in place.
PAUSE = """
compile = cache.run_zig
cache.run_zig = lambda *arguments: (compile(*arguments), print("compiled", flush=True), input())
"""


def test_two_processes_compile_the_same_source_at_once(folder):
    children = [start(1, PAUSE) for _ in range(2)]
    assert [child.stdout.readline() for child in children] == ["compiled\n"] * 2
    assert [child.communicate("\n")[0] for child in children] == ["1\n"] * 2
    assert len(list(folder.iterdir())) == 1


def test_killed_compile_leaves_no_entry_and_its_scraps_are_cleared(folder):
    with start(2, PAUSE) as child:
        assert child.stdout.readline() == "compiled\n"
        child.kill()
    (scraps,) = folder.iterdir()
    assert scraps.is_dir()
    os.utime(scraps, (0, 0))
    assert cache.load_library(source(2)).answer() == 2
    assert [path.suffix for path in folder.iterdir()] == [".so"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:900], lambda data: data[:99] + bytes(999) + data[1098:]]
)
def test_corrupt_entry_is_rebuilt(folder, damage):
    cache.load_library(source(3))
    (entry,) = folder.iterdir()
    damaged = damage(entry.read_bytes())
    entry.unlink()  # this process has the file mapped
    entry.write_bytes(damaged)
    assert cache.load_library(source(3)).answer() == 3
    assert entry.read_bytes() != damaged


def test_good_entry_is_reused(folder, monkeypatch):
    cache.load_library(source(4))
    monkeypatch.delattr(cache, "run_zig")
    assert cache.load_library(source(4)).answer() == 4


def test_folder_is_private(folder, monkeypatch):
    folder.mkdir(mode=0o777)
    assert cache.cache_folder().stat().st_mode & 0o777 == 0o700
    monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    with pytest.raises(CompileError, match=r"another user.*BLOCKTACKLE_CACHE"):
        cache.cache_folder()


def test_entries_used_longest_ago_make_room(folder, monkeypatch):
    cache.load_library(source(5))
    (used,) = folder.iterdir()
    for age in range(1, 5):
        (folder / f"{age}.so").write_bytes(bytes(100_000))
        os.utime(folder / f"{age}.so", (0, 1000 - age))
    os.utime(used, (0, 0))
    cache.load_library(source(5))
    monkeypatch.setattr(cache, "LIMIT", 250_000)
    cache.load_library(source(6))
    assert used.exists()
    assert sorted(path.name for path in folder.glob("?.so")) == ["1.so", "2.so"]
