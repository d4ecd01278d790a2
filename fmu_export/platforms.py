"""Cross-compiling an FMU's sources for each platform.

zig would spend up to minutes building a C runtime for each target. So nothing of one is linked: a library
imports the few maths and memory functions that it uses from the system's own.
"""

import importlib.util
import os
import platform
import struct
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from blocks import ParameterError
from blocks.errors import unknown_name
from diagrams.codegen.compiler import FLAGS, run_zig, zig_folder

from .sources import SOURCE

_APPLE_ARM = "aarch64-macos.11.0"
_TARGETS = {
    "linux64": ["x86_64-linux-gnu.2.17"],
    "win64": ["x86_64-windows-gnu"],
    "darwin64": ["x86_64-macos.11.0", _APPLE_ARM],  # hosts on Apple silicon look here too
    "aarch64-darwin": [_APPLE_ARM],
    "aarch64-linux": ["aarch64-linux-gnu.2.17"],
}
PLATFORMS = tuple(_TARGETS)
"""The folders that an FMU can hold binaries in."""

_SUFFIXES = {"linux": ".so", "windows": ".dll", "macos": ".dylib"}
_FROM_UCRT = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf exp exp2 expm1 fabs floor
fma fmax fmin fmod hypot ldexp log log10 log1p log2 nearbyint pow rint round sin sinh sqrt tan tanh trunc
memcmp memcpy memmove memset strcmp strlen"""


def choose_platforms(platforms: str | Iterable[str]) -> list[str]:
    """The folders that a user's choice stands for, in a fixed order."""
    chosen: set[str] = set()
    for name in [platforms] if isinstance(platforms, str) else platforms:
        if name not in (known := ["all", "native", *PLATFORMS]):
            raise unknown_name("There is no platform", name, known)
        chosen.update(PLATFORMS if name == "all" else [_native() if name == "native" else name])
    if not chosen:
        raise ParameterError("An FMU needs at least one platform, such as platforms='native'.")
    return [name for name in PLATFORMS if name in chosen]


def fmi_headers() -> Path:
    """The standard's headers, as FMPy ships them. Finding them spares the time of importing it."""
    spec = importlib.util.find_spec("fmpy")
    assert spec and spec.origin
    return Path(spec.origin).parent / "c-code"


def build_binaries(source: str, identifier: str, folders: list[str]) -> dict[str, bytes]:
    """Each platform's library, by its path in the FMU."""
    targets = list(dict.fromkeys(target for folder in folders for target in _TARGETS[folder]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = dict(
            zip(targets, pool.map(lambda t: _build_library(source, identifier, t), targets), strict=True)
        )
    binaries = {}
    for folder in folders:
        first, *others = (built[target] for target in _TARGETS[folder])
        name = identifier + _SUFFIXES[_system(_TARGETS[folder][0])]
        binaries[f"binaries/{folder}/{name}"] = _universal([first, *others]) if others else first
    return binaries


def _build_library(source: str, identifier: str, target: str) -> bytes:
    """Compile for a zig target, with its baseline instructions, and link it."""
    system = _system(target)
    output = "out/" + identifier + _SUFFIXES[system]
    with tempfile.TemporaryDirectory(prefix="blocktackle-") as scratch:
        folder = Path(scratch)
        (folder / "out").mkdir()
        (folder / SOURCE).write_text(source, encoding="utf-8")

        def zig(*arguments: str) -> None:
            run_zig(arguments, folder)

        cc = ("cc", "-target", target, "-mcpu=baseline", *FLAGS, "-O2", "-fPIC")
        no_x87 = "-D__CRT__NO_INLINE"  # MinGW's headers would put its assembly in place of fabs and the like
        zig(
            *cc,
            no_x87,
            "-DFMI2_OVERRIDE_FUNCTION_PREFIX",
            f"-I{fmi_headers()}",
            "-c",
            SOURCE,
            "-o",
            "model.o",
        )
        if (
            system == "linux"
        ):  # an empty stand-in is enough to make the loader bring in libm, and with it libc
            (folder / "empty.c").touch()
            zig(*cc, "-c", "empty.c", "-o", "empty.o")
            zig("ld.lld", "-shared", "empty.o", "-soname=libm.so.6", "-o", "libm.so")
            zig("ld.lld", "-shared", "-s", "--eh-frame-hdr", "-Bsymbolic", "model.o", "libm.so", "-o", output)
        elif system == "windows":
            (folder / "ucrt.def").write_text(
                f"LIBRARY ucrtbase.dll\nEXPORTS\n{_FROM_UCRT.replace(' ', chr(10))}\n"
            )
            zig("dlltool", "-m", "i386:x86-64", "-d", "ucrt.def", "-l", "ucrt.lib")
            zig(*cc, "-fno-builtin", "-c", str(Path(__file__).with_name("windows.c")), "-o", "windows.o")
            options = ("-lldmingw", "-dll", "-noentry", "-nodefaultlib", "-Brepro", f"-out:{output}")
            zig("lld-link", *options, "model.o", "windows.o", "ucrt.lib")
        else:
            stub = str(zig_folder() / "lib" / "libc" / "darwin" / "libSystem.tbd")
            zig(
                *cc,
                "-shared",
                "-nostdlib",
                "-s",
                "model.o",
                stub,
                "-install_name",
                Path(output).name,
                "-o",
                output,
            )
        return (folder / output).read_bytes()


def _system(target: str) -> str:
    return next(system for system in _SUFFIXES if system in target)


def _native() -> str:
    if sys.platform == "linux":
        return "aarch64-linux" if platform.machine() == "aarch64" else "linux64"
    return "darwin64" if sys.platform == "darwin" else "win64"


def _universal(libraries: list[bytes]) -> bytes:
    """Mach-O libraries as one: a big-endian index, then each library on a page boundary."""
    page_bits = 14
    page = 2**page_bits
    index, body = struct.pack(">II", 0xCAFEBABE, len(libraries)), b""
    for library in libraries:
        body += bytes(-len(body) % page)
        processor = struct.unpack_from("<II", library, 4)
        index += struct.pack(">5I", *processor, page + len(body), len(library), page_bits)
        body += library
    return index.ljust(page, b"\0") + body
