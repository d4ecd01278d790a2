"""How long an export takes, how large it is, and how long its FMU takes for a step.

Run `python -m benchmarks.fmu_export` on Linux.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fmpy

from diagrams import controllers
from diagrams.codegen.compiler import run_zig
from fmu_export import export_fmu
from fmu_export.platforms import fmi_headers

_EXPORT = (
    "from diagrams import controllers as c; from fmu_export import export_fmu; export_fmu(c.{}(), 'a.fmu')"
)
_PORTS = ("psi_d", "psi_d_dot", "psi_d_ddot", "psi", "r", "delta")


def cold_export(name: str) -> tuple[float, int]:
    """The seconds from a new process with empty caches to an FMU for all platforms, and its size."""
    with tempfile.TemporaryDirectory() as folder:
        empty = {"ZIG_GLOBAL_CACHE_DIR": f"{folder}/zig", "BLOCKTACKLE_CACHE": f"{folder}/kernels"}
        environment = os.environ | empty | {"PYTHONPATH": str(Path(__file__).parents[1])}
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", _EXPORT.format(name)], cwd=folder, env=environment, check=True)
        return time.perf_counter() - began, Path(folder, "a.fmu").stat().st_size


def step_times(folder: Path, **options: object) -> list[float]:
    """The seconds for NSMC's step of 1 ms from a C host: alone, and with its inputs set and its output read."""
    path = export_fmu(controllers.nsmc(), folder / "nsmc.fmu", platforms="native", **options)
    description = fmpy.read_model_description(fmpy.extract(path, folder))
    references = {variable.name: str(variable.valueReference) for variable in description.modelVariables}
    library, source = next(folder.glob("binaries/*/*")), Path(__file__).with_suffix(".c")
    run_zig(["cc", "-O2", f"-I{fmi_headers()}", str(source), str(library), "-lm", "-o", "host"], folder)
    command = [str(folder / "host"), description.guid, *(references[port] for port in _PORTS)]
    return [float(word) for word in subprocess.check_output(command).split()]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for label, options in {"RK4 at 1 ms": {"solver": "rk4", "step": 1e-3}, "error control": {}}.items():
            alone, cycle = step_times(folder, **options)
            print(f"nsmc, {label}: fmi2DoStep {alone * 1e6:.2f} us; set, get and step {cycle * 1e6:.2f} us")
        for name, make in controllers.CONTROLLERS.items():
            size = export_fmu(make(), folder / "one.fmu", platforms="native").stat().st_size
            print(f"{name}, one platform: {size / 1000:.0f} kB")
    for name in ("nsmc", "cndsc"):
        seconds, size = cold_export(name)
        print(f"{name}, all platforms, empty caches: {seconds:.1f} s, {size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
