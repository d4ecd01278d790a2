import os
from pathlib import Path

import pytest


@pytest.fixture
def hosts_on_path(monkeypatch):
    """The programs that `.ci/install-hosts` put in the folder BLOCKTACKLE_HOSTS."""
    assert "BLOCKTACKLE_HOSTS" in os.environ, "Run .ci/install-hosts DIR, and set BLOCKTACKLE_HOSTS=DIR."
    monkeypatch.setenv(
        "PATH", str(Path(os.environ["BLOCKTACKLE_HOSTS"], "bin").resolve()), prepend=os.pathsep
    )
