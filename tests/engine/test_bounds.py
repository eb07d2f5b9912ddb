import os
import subprocess
import sys
from pathlib import Path


def test_no_index_is_out_of_bounds():
    """The kernel's own tests again, on a build that checks every index outside blocks."""
    folder = Path(__file__).parent
    names = "search", "propagators", "whole_constraints", "optimisation"
    files = [folder / f"test_{name}.py" for name in names]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-x",
            "-p",
            "no:cacheprovider",
            "-k",
            "not min: and not bitsets",
            *files,
        ],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
