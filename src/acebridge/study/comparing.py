"""`acebridge.compare`."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from acebridge.solver import Options
from acebridge.solving import HeuristicLike, label_of, usual_solver
from acebridge.study.cases import RUNS, Case, Sweep, read_cases
from acebridge.study.folder import claim
from acebridge.study.plan import Plan, choose_baselines, read_entrants
from acebridge.study.results import Study
from acebridge.study.running import run_plan
from acebridge.workers import Workers
from acebridge_problems import InputError, Problem

HEURISTICS = ("default", "dom", "dom/wdeg")
TIMEOUT = 60.0


def compare(
    sources: object,
    heuristics: Iterable[HeuristicLike] | HeuristicLike = (),
    solvers: Iterable[str] | str = (),
    *,
    instances: int | None = None,
    timeout: float | None = TIMEOUT,
    seed: int = 0,
    seeds: int = 1,
    baseline: HeuristicLike | None = None,
    sweep: Sweep | None = None,
    colours: int | None = None,
    memory: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: str | PathLike[str] | None = None,
    on_progress: Callable[[str, float], None] = lambda step, done: None,
    **options: Any,
) -> Study:
    """Run each heuristic in each solver on each instance, once for each of `seeds`.

    `sources` are files, folders, classes, Problems or solvers' own models. `instances` is how many
    to take of each class (20) and folder (all). Seeds after the first shuffle the instance.
    `timeout` is in seconds and `memory` in gigabytes, for each run; `options` are those of
    `Options`. The folder `out` gets each run as it ends, and the report; runs that it already
    holds are not repeated.
    """
    seed = int(seed)  # numpy's numbers cannot be saved
    limits = Options(
        timeout=None if timeout in (None, math.inf) else float(timeout or 0), seed=seed, **options
    )
    for name, count in (("instances", instances), ("seeds", seeds)):
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise InputError(f"the number of {name} must be 1 or more, not {count!r}")
    if memory is not None and not 0 < memory < math.inf:
        raise InputError(f"the memory must be above 0 gigabytes, not {memory}")
    cases = read_cases(sources, instances, seed, sweep, colours)
    listed = _listed(heuristics) or list(HEURISTICS)
    if baseline is not None and label_of(baseline) not in map(label_of, listed):
        listed.insert(0, baseline)
    names = list(dict.fromkeys(_listed(solvers))) or _usual_solvers(cases)
    entrants, notes = read_entrants(listed, names, limits)
    baselines = choose_baselines(entrants, None if baseline is None else label_of(baseline))
    plan = Plan(cases, entrants, baselines, seeds, limits, memory, tuple(notes))
    RUNS.check(math.prod(plan.shape), "the study")
    folder = None if out is None else Path(out)
    with Workers(workers, cluster) as pool:
        if folder:
            claim(folder)
        study = Study(plan, run_plan(plan, pool, folder, on_progress))
    if all(run.get("error", "").startswith("refused: ") for run in study.runs):
        raise InputError(study.runs[0]["error"].removeprefix("refused: "))
    if folder:
        on_progress("Writing the report", 1)
        study.save(folder)
    return study


def _listed(given: Any) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def _usual_solvers(cases: list[Case]) -> list[str]:
    usual = (usual_solver(c.instance) if isinstance(c.instance, Problem) else "ace" for c in cases)
    return list(dict.fromkeys(usual))
