"""FMUs built from probe.c."""

import re
import tempfile
import zipfile
from pathlib import Path

import fmpy
import pytest

from diagrams.codegen.compiler import NATIVE_FLAGS, run_zig

HERE = Path(__file__).parent


def build_probe(version, folder):
    """Compile the probe. The FMI functions that it leaves out report an error."""
    source = (HERE / "probe.c").read_text()
    header = (Path(fmpy.__file__).parent / "c-code" / f"fmi{version}Functions.h").read_text()
    names = set(re.findall(rf"#define (fmi{version}\w+)\s+fmi{version}FullName", header))
    stubs = "".join(f"__attribute__((weak)) int {name}(void) {{ return 3; }}\n" for name in sorted(names))
    (folder / "probe.c").write_text(source)
    (folder / "stubs.c").write_text(stubs)
    run_zig(["cc", *NATIVE_FLAGS, "-O0", f"-DFMI={version}", "probe.c", "stubs.c", "-o", "library"], folder)
    platform = fmpy.platform if version == 2 else fmpy.platform_tuple
    with zipfile.ZipFile(folder / "probe.fmu", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(HERE / f"probe{version}.xml", "modelDescription.xml")
        archive.write(folder / "library", f"binaries/{platform}/probe{fmpy.sharedLibraryExtension}")
    return folder / "probe.fmu"


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    return {version: build_probe(version, tmp_path_factory.mktemp("probe")) for version in (2, 3)}


@pytest.fixture
def altered(probes, tmp_path):
    """Makes a copy of the FMI 2 probe, with each member's name and content passed through a function."""

    def alter(change):
        with zipfile.ZipFile(probes[2]) as source, zipfile.ZipFile(tmp_path / "altered.fmu", "w") as target:
            for name in source.namelist():
                target.writestr(*change(name, source.read(name)))
        return tmp_path / "altered.fmu"

    return alter


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path_factory, monkeypatch):
    """Every test must leave no unpacked FMU on disk or in memory, and the working directory as it was."""
    folder, before = tmp_path_factory.mktemp("unpacked"), Path.cwd()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert Path.cwd() == before
    assert not list(folder.glob("blocktackle-fmu-*"))
