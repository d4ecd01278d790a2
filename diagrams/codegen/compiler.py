"""Compiles C with the zig toolchain that pip installs."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from blocks import CompileError

RUNTIME = Path(__file__).parent.parent / "runtime"

# Fused multiply-add is allowed, since it only removes roundings. Fast-math is not.
FLAGS = (
    "-std=gnu11",
    "-g0",
    "-fno-slp-vectorize",
    "-fno-math-errno",
    "-ffp-contract=fast",
    "-fno-stack-protector",
    "-fno-sanitize=all",
)

# The C says for itself what to inline, unroll and vectorise. Leaving that to the compiler doubles its time.
_AS_WRITTEN = ("-O2", "-finline-hint-functions", "-fno-unroll-loops", "-fno-vectorize")

# On Linux, Python has already loaded the C library, and zig would take 5 s to build stubs for it.
NATIVE_FLAGS = (
    *FLAGS,
    *_AS_WRITTEN,
    "-march=native",
    "-shared",
    "-fPIC",
    *["-nostdlib"] * (sys.platform == "linux"),
)


def zig_folder() -> Path:
    """Where the toolchain is installed."""
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise CompileError("The C compiler is missing. Install it with: pip install ziglang")
    return Path(spec.origin).parent


def run_zig(arguments: Sequence[str], folder: Path) -> None:
    """Run zig in a scratch folder, which also takes its object files so that they do not pile up."""
    environment = os.environ | {"ZIG_LOCAL_CACHE_DIR": str(folder / "zig")}
    command = [str(zig_folder() / "zig"), *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise CompileError(f"The C compiler failed with status {done.returncode}:\n{done.stderr[-2000:]}")
