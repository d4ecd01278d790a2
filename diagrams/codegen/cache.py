"""Compiled libraries, kept on disk by the hash of their source.

An entry is a library followed by its own checksum, and appears by an atomic rename. So processes need
no lock, a killed compile leaves no entry, and a damaged one is rebuilt and never loaded.
"""

import ctypes
import hashlib
import os
import platform
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from blocks import CompileError

from .compiler import NATIVE_FLAGS, RUNTIME, run_zig, zig_folder

LIMIT = 256 * 2**20
"""The most bytes that the cache keeps. The entries that were used longest ago go first."""

_SUFFIX = ".dll" if os.name == "nt" else ".so"


def cache_folder() -> Path:
    """The folder, made if need be. Libraries in it get run, so nobody else may write there."""
    folder = (
        Path(os.environ.get("BLOCKTACKLE_CACHE") or platformdirs.user_cache_dir("blocktackle")) / "kernels"
    )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.name == "posix" and folder.stat().st_uid != os.getuid():
            raise PermissionError("it belongs to another user")
        folder.chmod(0o700)
    except OSError as error:
        raise CompileError(
            f"The cache {folder} cannot be used ({error}). Set BLOCKTACKLE_CACHE to a folder of your own."
        ) from error
    return folder


def load_library(source: str) -> ctypes.CDLL:
    """The library for some C source, which may include the runtime's files."""
    entry = cache_folder() / (hashlib.sha256(_toolchain() + source.encode()).hexdigest()[:40] + _SUFFIX)
    with suppress(OSError):  # no entry, or another process has just evicted it
        content, checksum = (data := entry.read_bytes())[:-32], data[-32:]
        if hashlib.sha256(content).digest() == checksum:
            os.utime(entry)
            return ctypes.CDLL(str(entry))
    _evict(entry.parent)
    _compile(source, entry)
    return ctypes.CDLL(str(entry))


def _compile(source: str, entry: Path) -> None:
    with tempfile.TemporaryDirectory(dir=entry.parent, prefix="build-") as scratch:
        folder = Path(scratch)
        (folder / "source.c").write_text(source, encoding="utf-8")
        run_zig(["cc", *NATIVE_FLAGS, f"-I{RUNTIME}", "source.c", "-o", entry.name], folder)
        built = folder / entry.name
        content = built.read_bytes()
        built.write_bytes(content + hashlib.sha256(content).digest())
        with suppress(PermissionError):  # Windows: another process was first, and has it loaded
            built.replace(entry)


def _evict(folder: Path) -> None:
    entries = []
    for path in folder.iterdir():
        with suppress(OSError):
            status = path.stat()
            if path.suffix == _SUFFIX:
                entries.append((status.st_mtime, status.st_size, path))
            elif time.time() - status.st_mtime > 3600:  # left by a compile that was killed
                shutil.rmtree(path)
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > LIMIT:
            with suppress(OSError):
                path.unlink()


@cache
def _toolchain() -> bytes:
    """All but the source that shapes a library. A home folder may be shared by unlike processors."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    compiler = [path.stat().st_size for path in sorted(zig_folder().glob("zig*"))]
    runtime = [path.read_bytes() for path in sorted(RUNTIME.glob("*.[ch]"))]
    return hashlib.sha256(
        repr((NATIVE_FLAGS, platform.machine(), features, compiler, runtime)).encode()
    ).digest()
