"""`acebridge.learn`."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from acebridge.engine.mac import SYMMETRY
from acebridge.engine.network import network_of
from acebridge.engine.start import load_kernel
from acebridge.engine.symmetry import interchangeable_values
from acebridge.heuristic import Heuristic
from acebridge.heuristic.model import require
from acebridge.installation import code_digest
from acebridge.learning.arena import Arena
from acebridge.learning.default import Screening, screen
from acebridge.learning.gain import describe_sources, measure_gain
from acebridge.learning.journal import Journal
from acebridge.learning.target import judge
from acebridge.learning.task import OutOfTime, Task, draw
from acebridge.solver import Native, Options, Propagation, find_solver
from acebridge.solving import own_search, solve, usual_solver
from acebridge.sources import Stream, loaded, read_sources
from acebridge.workers import Workers
from acebridge_problems import Opaque, Problem, fingerprint

METHODS = ("best", "advisors", "expressions")
MOST_EFFORT = 10_000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `learn`. `best` is the best heuristic so far, if there was one."""

    def __init__(self, best: Heuristic | None) -> None:
        self.best = best


def learn(
    sources: object,
    solver: str | None = None,
    *,
    target: object = None,
    method: str = "best",
    objective: Literal["failures", "time"] = "failures",
    effort: float = 1.0,
    timeout: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    colours: int | None = None,
    smallest_value: bool = False,
    propagation: Propagation | None = None,
    parameters: Mapping[str, object] | None = None,
    journal: str | PathLike[str] | None = None,
    on_progress: Callable[[str, float], None] | None = None,
) -> Heuristic:
    """Learn a heuristic for `solver` from classes, files, folders, Problems or a solver's models.

    Its `provenance` holds what it gains ("result") and what else you should know ("notes").
    With `journal`, a path, the same call after an interrupt skips what was already measured.
    """
    require(method in METHODS, f"the method must be one of {', '.join(METHODS)}, not {method!r}")
    require(objective in ("failures", "time"), "the objective must be failures or time")
    require(0 < effort <= MOST_EFFORT, f"the effort must be above 0 and at most {MOST_EFFORT}")
    effort, seed = float(effort), int(seed)  # numpy's numbers cannot be saved
    options = Options(timeout, seed=seed, propagation=propagation, parameters=parameters or {})
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    # A builder's seeds are apart from the first few, which `compare` and users take.
    seeds = range(first := 1000 * (1 + seed % 10**6), first + 10)
    task = Task(
        read_sources(sources, colours, seeds), objective=objective, effort=effort, seed=seed
    )
    task.targets = [] if target is None else read_sources(target, colours, seeds)
    given = [source for source in task.sources + task.targets if isinstance(source, Problem)]
    task.solver = solver or (usual_solver(given[0]) if given else "ace")
    task.options, task.deadline = replace(options, timeout=None), deadline
    task.orders_values, task.on_progress = not smallest_value, on_progress or task.on_progress
    if options.parameters:  # one that the solver refuses must not wait for the end to say so
        solve(Problem("trial", ["x"], [range(2)]), solver=task.solver, parameters=parameters)
    record: dict[str, Any] = {
        "sources": describe_sources(task.sources),
        "target": describe_sources(task.targets) or None,
        "solver": f"{task.solver} {find_solver(task.solver).version()}",
        "method": method,
        "objective": objective,
        "effort": effort,
        "seed": seed,
        "acebridge": version("acebridge"),
        "fingerprints": [fingerprint(problem) for problem in given],
    }
    context = (dict(record), code_digest())
    measurements = Journal(Path(journal) if journal else None, context)

    def recorded(heuristic: Heuristic) -> Heuristic:
        provenance = {**record, "notes": task.notes, **heuristic.provenance}
        return replace(heuristic, name="learned", provenance=provenance)

    try:
        with Workers(workers, cluster, prepare=load_kernel) as pool:
            record["result"] = _learn(Arena(task, pool, measurements), method)
    except OutOfTime:
        task.notes.append(
            "Time ran out. This is the best so far, and its gain was not measured."
            if task.best
            else "Time ran out before anything was learned. This is the solver's default."
        )
    except KeyboardInterrupt:
        task.notes.append("Interrupted. This is the best so far, and its gain was not measured.")
        raise Interrupted(task.best and recorded(task.best)) from None
    measurements.discard()
    return recorded(task.best or own_search(task.solver, "default"))


def _learn(arena: Arena, method: str) -> dict[str, Any]:
    """Leaves the heuristic in `task.best`, and returns its gain."""
    task = arena.task
    models = [source for source in task.sources + task.targets if isinstance(source, Problem)]
    if task.solver != "ace" and any(type(c) is Opaque for m in models for c in m.constraints):
        screening = Screening([])
    else:
        screening = screen(arena, method)
    finalists, sources = screening.finalists, screening.sources or task.targets or task.sources
    task.sources = screening.telling or task.sources
    task.best = finalists[0] if task.solver == "ace" else judge(task, finalists, arena.workers)
    baseline = screening.baseline if task.solver == "ace" else None
    gain = measure_gain(task, task.best, baseline or Native("default"), sources, arena.workers)
    allowed = task.options.parameters.get("symmetry", True)
    if task.counts_work and allowed and _has_interchangeable_values(task):
        task.best = replace(task.best, settings=SYMMETRY)
        task.notes.append(
            "The values are interchangeable, so the result also sets ace's symmetry parameter, "
            "which shortens refutations. The gain is that of the order alone."
        )
    return gain


def _has_interchangeable_values(task: Task) -> bool:
    samples = draw(task.targets or task.sources, task.seed, Stream.VALIDATION, 3)
    return any(interchangeable_values(network_of(loaded(each))) for each in samples)
