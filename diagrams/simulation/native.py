"""The scheduler as a library. Its structs and statuses are read from run.h, so they are written once."""

import ctypes
import re
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

from ..codegen.cache import load_library
from ..codegen.compiler import RUNTIME

_HEADER = re.sub(r"/\*.*?\*/", "", (RUNTIME / "run.h").read_text(encoding="utf-8"), flags=re.DOTALL)


def _body(name: str) -> str:
    return str(re.findall(rf"{{([^{{}}]*)}} {name};", _HEADER)[0])


def _struct(name: str, **nested: Any) -> Any:
    types = {"double": ctypes.c_double, "int64_t": ctypes.c_int64, **nested}
    fields = re.findall(r"(\w+) (\*?)(\w+);", _body(name))
    members = [(field, ctypes.c_void_p if pointer else types[kind]) for kind, pointer, field in fields]
    return type(name, (ctypes.Structure,), {"_fields_": members})


def _enum(name: str) -> Any:
    make: Any = IntEnum
    return make(name, re.findall(r"BT_(\w+)", _body(name)), start=0)


Status = _enum("Status")
RunStruct = _struct("Run", Progress=_struct("Progress"))


@cache
def scheduler() -> ctypes.CDLL:
    """The runtime, compiled once for all models."""
    library = load_library('#include "scheduler.c"\n')
    types = {"double": ctypes.c_double, "int64_t": ctypes.c_int64, "Status": ctypes.c_int, "void": None}
    source = (RUNTIME / "scheduler.c").read_text(encoding="utf-8")
    for result, name, arguments in re.findall(r"BT_API (\w+) (\w+)\((.*?)\)", source):
        function = getattr(library, name)
        function.restype = types[result]
        function.argtypes = [
            ctypes.c_void_p if "*" in a else types[a.split()[0]] for a in arguments.split(",")
        ]
    return library


@cache
def load_bridge(source: Path) -> ctypes.CDLL:
    """The C through which the scheduler calls a kind of foreign block."""
    return load_library(source.read_text(encoding="utf-8"))


def address(library: ctypes.CDLL, name: str) -> int:
    """Where a library keeps a variable."""
    return ctypes.addressof(ctypes.c_char.in_dll(library, name))
