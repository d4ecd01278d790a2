"""Running OpenModelica's compiler, `omc`, which must be on the PATH."""

import shutil
import subprocess
from pathlib import Path


def run_omc(folder: Path, commands: list[str], makes: str) -> Path:
    """Run commands in a folder, beside copies of this example's models, and return the file that they make."""
    shutil.copytree(Path(__file__).parent, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.py*"))
    (folder / makes).unlink(missing_ok=True)
    (folder / "script.mos").write_text("".join(f"{command}; getErrorString();\n" for command in commands))
    done = subprocess.run(["omc", "script.mos"], cwd=folder, capture_output=True, text=True, timeout=600)
    if not (folder / makes).exists() or "execution failed" in done.stdout:
        raise RuntimeError(f"OpenModelica did not make {makes}:\n{done.stdout}{done.stderr}")
    return folder / makes
