"""The tests keep their kernels apart from the user's, and open no windows."""

import os
from pathlib import Path

# xdist's workers and the tests' subprocesses inherit both.
os.environ.setdefault(
    "BLOCKTACKLE_CACHE", str(Path(__file__).parent.parent / ".pytest_cache" / "blocktackle")
)
os.environ["MPLBACKEND"] = "Agg"
