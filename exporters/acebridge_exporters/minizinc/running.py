"""Running the `minizinc` program with Gecode, and reading what it prints."""

import json
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from acebridge_exporters.hosting.runs import Progress
from acebridge_problems import InputError, Problem, Table

_GECODE = "org.gecode.gecode"
_GRACE_SECONDS = 0.5
"""MiniZinc does not watch its time limit in every phase, so this long after it we end it."""


def _program() -> str:
    if (path := shutil.which("minizinc")) is None:
        raise InputError("minizinc is not on the PATH; install it, as with `apt install minizinc`")
    return path


def version() -> str:
    listing = subprocess.run([_program(), "--solvers-json"], capture_output=True, check=True)
    for solver in json.loads(listing.stdout):
        if solver["id"] == _GECODE:
            own = subprocess.run([_program(), "--version"], capture_output=True, text=True)
            number = own.stdout.split("version")[1].split()[0].rstrip(",")
            return f"{number} with Gecode {solver['version']}"
    raise InputError("MiniZinc has no Gecode; install it, as with `apt install minizinc`")


def estimated_work(problem: Problem, characters: int) -> tuple[float, float]:
    """The work to start and that for a node, since Gecode counts none."""
    places = sum(len(c.scope) * (8 if type(c) is Table else 1) for c in problem.constraints)
    return 0.04 + 5e-7 * characters, 2e-6 + 8e-9 * places


def execute(text: str, name: str, progress: Progress, most_nodes: float) -> bool:
    """Solve the model into `progress`, and say whether the search was exhausted."""
    progress.check_time()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        (model := Path(folder, "model.mzn")).write_text(text)
        seconds = min(progress.deadline - time.perf_counter(), 2**31 / 1000 - 1)
        flags = ["--time-limit", str(max(int(1000 * seconds), 1)), *_flags(progress, most_nodes)]
        command = [_program(), "--solver", _GECODE, "--statistics", *flags, str(model)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
            # Not kill: MiniZinc must pass the signal on to Gecode.
            watchdog = threading.Timer(seconds + _GRACE_SECONDS, process.terminate)
            try:
                watchdog.start()
                exhausted = _read(process.stdout or (), progress)
            except BaseException:
                process.terminate()
                raise
            finally:
                watchdog.cancel()
        if process.returncode:
            progress.check_time()
            errors.seek(0)
            raise InputError(f"{name}: MiniZinc failed: {' '.join(errors.read().split())[-300:]}")
    return exhausted


def _flags(progress: Progress, most_nodes: float) -> list[str]:
    options = progress.options
    flags = ["--random-seed", str(options.seed % 2**31)]
    for name, limit in {"-node": most_nodes, "-fail": options.failure_limit}.items():
        if limit is not None and limit < 2**31:
            flags += ["--fzn-flags", f"{name} {max(int(limit), 1)}"]  # Gecode takes 0 as no limit
    if options.count:
        limit = options.solution_limit
        flags += ["--non-unique", *(["-a"] if limit is None else ["-n", str(limit)])]
    elif progress.objective:
        flags.append("-a")
    return flags


def _read(lines: Iterable[str], progress: Progress) -> bool:
    exhausted, values = False, ""
    for line in lines:
        if line.startswith("["):
            values = line
        elif line.startswith("----------"):
            progress.add_solution(partial(json.loads, values))
        elif line.startswith("%%%mzn-stat: nodes="):
            progress.nodes = max(int(line.split("=")[1]) - 1, 0)  # the root is no decision
        elif line.startswith("%%%mzn-stat: failures="):
            progress.failures = int(line.split("=")[1])
        elif line.startswith(("==========", "=====UNSATISFIABLE")):
            exhausted = True
    if exhausted and not progress.solutions:  # flattening can find that out
        progress.failures = max(progress.failures, 1)
    return exhausted
