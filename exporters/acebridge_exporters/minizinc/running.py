"""Running the `minizinc` program or one of its solvers, and reading what it prints."""

import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from acebridge_exporters.hosting.runs import Progress
from acebridge_problems import InputError, Problem, Table
from acebridge_problems.formats.flatzinc.program import program

_GECODE = "org.gecode.gecode"
_MOST_SECONDS = 2_000_000
_GRACE_SECONDS = 0.5
"""MiniZinc does not watch its time limit in every phase, so this long after it we end it."""


def version() -> str:
    listing = subprocess.run([program(), "--solvers-json"], capture_output=True, check=True)
    for solver in json.loads(listing.stdout):
        if solver["id"] == _GECODE:
            own = subprocess.run([program(), "--version"], capture_output=True, text=True)
            number = own.stdout.split("version")[1].split()[0].rstrip(",")
            return f"{number} with Gecode {solver['version']}"
    raise InputError("MiniZinc has no Gecode; install it, as with `apt install minizinc`")


def estimated_work(problem: Problem, characters: int) -> tuple[float, float]:
    """The work to start and that for a node, since Gecode counts none."""
    places = sum(len(c.scope) * (8 if type(c) is Table else 1) for c in problem.constraints)
    return 0.04 + 5e-7 * characters, 2e-6 + 8e-9 * places


def solve_text(text: str, progress: Progress, most_nodes: float) -> bool:
    """Solve a model of our own writing, which prints each solution as a list."""
    command = [program(), "--solver", _GECODE, "--statistics", *_flags(progress, most_nodes)]
    command += ["--time-limit", milliseconds(progress.deadline - time.perf_counter())]
    return execute(command, "model.mzn", text, progress, json.loads).exhausted


def milliseconds(seconds: float) -> str:
    """For a time limit, where 0 would mean none."""
    return str(max(int(1000 * min(seconds, _MOST_SECONDS)), 1))


class Outcome(NamedTuple):
    exhausted: bool
    start_seconds: float
    """What the solver says that it took to load the model."""


def execute(
    command: list[str],
    file_name: str,
    text: str,
    progress: Progress,
    values_of: Callable[[str], list[int]],
) -> Outcome:
    """Run the command on a file with that text. `values_of` reads what is printed of a solution."""
    progress.check_time()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        (model := Path(folder, file_name)).write_text(text, "utf-8")
        seconds = min(progress.deadline - time.perf_counter(), _MOST_SECONDS)
        with subprocess.Popen(
            [*command, str(model)], stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process:
            # Not kill: MiniZinc must pass the signal on to its solver.
            watchdog = threading.Timer(seconds + _GRACE_SECONDS, process.terminate)
            try:
                watchdog.start()
                outcome = _read(process.stdout or (), progress, values_of)
            except BaseException:
                process.terminate()
                raise
            finally:
                watchdog.cancel()
        if process.returncode:
            progress.check_time()
            errors.seek(0)
            raise InputError(f"MiniZinc failed: {' '.join(errors.read().split())[-300:]}")
    return outcome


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


def _read(
    lines: Iterable[str], progress: Progress, values_of: Callable[[str], list[int]]
) -> Outcome:
    exhausted, start_seconds, solution = False, 0.0, list[str]()
    for line in lines:
        if line.startswith("----------"):
            progress.add_solution(partial(values_of, "".join(solution)))
            solution.clear()
        elif not line.startswith(("%", "=====")):
            solution.append(line)
        elif line.startswith("%%%mzn-stat: nodes="):
            progress.nodes = max(int(line.split("=")[1]) - 1, 0)  # the root is no decision
        elif line.startswith("%%%mzn-stat: failures="):
            progress.failures = int(line.split("=")[1])
        elif line.startswith("%%%mzn-stat: initTime="):
            start_seconds = float(line.split("=")[1])
        elif line.startswith(("==========", "=====UNSATISFIABLE")):
            exhausted = True
    if exhausted and not progress.solutions:  # flattening can find that out
        progress.failures = max(progress.failures, 1)
    return Outcome(exhausted, start_seconds)
