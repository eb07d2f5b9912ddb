"""`acebridge.compare`."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from acebridge.engine.start import load_kernel
from acebridge.solver import Options, Propagation
from acebridge.solving import HeuristicLike, label_of, usual_solver
from acebridge.sources import Sources
from acebridge.study.best import BestValues, best_known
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
    sources: Sources,
    heuristics: Iterable[HeuristicLike] | HeuristicLike = (),
    solvers: Iterable[str] | str = (),
    *,
    instances: int | None = None,
    timeout: float | None = TIMEOUT,
    node_limit: int | None = None,
    failure_limit: int | None = None,
    work_limit: float | None = None,
    memory: float | None = None,
    seed: int = 0,
    seeds: int = 1,
    baseline: HeuristicLike | None = None,
    best: BestValues | None = None,
    sweep: Sweep | None = None,
    count: bool = False,
    solution_limit: int | None = None,
    colours: int | None = None,
    propagation: Propagation | None = None,
    parameters: Mapping[str, object] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: str | PathLike[str] | None = None,
    on_progress: Callable[[str, float], None] = lambda step, done: None,
) -> Study:
    """Run each heuristic in each solver on each instance, and compare them.

    Args:
        sources: Files, folders, classes, Builders, Problems or solvers' own models.
        heuristics: As for `solve`. By default "default", "dom" and "dom/wdeg".
        solvers: Their names. By default ours, or the solver whose models these are.
        instances: How many to take of each class (20 by default) and of each folder (all).
        timeout: Seconds for each run, or None for no limit.
        node_limit: Decisions for each run.
        failure_limit: Dead ends for each run.
        work_limit: The solver's deterministic time for each run, in about seconds.
        memory: Gigabytes for each run.
        seed: It decides the problems of a class, and seeds the searches.
        seeds: Runs of each instance. Those after the first shuffle it.
        baseline: The heuristic that gains refer to. By default the first that was not learned.
        best: The best known objectives, as a CSV file or a mapping from instance names.
        sweep: One parameter of the classes and its values, such as `{"n": [20, 30, 40]}`.
        count: Whether to count all the solutions.
        solution_limit: Stop a count, or our solver's optimisation, at this many solutions.
        colours: The number of colours, for DIMACS graphs.
        propagation: "forward", "arc" or "global". By default the solver's usual strength.
        parameters: The solver's own settings; with several solvers, a mapping for each by name.
        workers: Processes to use. By default one a core.
        cluster: The address of a Dask scheduler to run on.
        out: A folder for each run as it ends, and the report. Runs that it holds are not repeated.
        on_progress: Called with a description of the step and the share done.

    Raises:
        InputError: For bad input, or if a file cannot be written.
        WrongAnswer: If a solution fails the checker, or two runs contradict each other.
    """
    seed = int(seed)  # numpy's numbers cannot be saved
    limits = Options(
        timeout=None if timeout in (None, math.inf) else float(timeout or 0),
        node_limit=node_limit,
        failure_limit=failure_limit,
        work_limit=work_limit,
        count=count,
        solution_limit=solution_limit,
        seed=seed,
        propagation=propagation,
        parameters=parameters or {},
    )
    for name, number in (("instances", instances), ("seeds", seeds)):
        if number is not None and not (isinstance(number, Integral) and number >= 1):
            raise InputError(f"the number of {name} must be 1 or more, not {number!r}")
    if memory is not None and not 0 < memory < math.inf:
        raise InputError(f"the memory must be above 0 gigabytes, not {memory}")
    cases = read_cases(sources, instances, seed, sweep, colours)
    listed = _listed(heuristics) or list(HEURISTICS)
    if baseline is not None and label_of(baseline) not in map(label_of, listed):
        listed.insert(0, baseline)
    names = list(dict.fromkeys(_listed(solvers))) or _usual_solvers(cases)
    entrants, notes = read_entrants(listed, names, limits)
    baselines = choose_baselines(entrants, None if baseline is None else label_of(baseline))
    known = {} if best is None else best_known(best, cases)
    plan = Plan(cases, entrants, baselines, seeds, limits, memory, tuple(notes), known)
    RUNS.check(math.prod(plan.shape), "the study")
    folder = None if out is None else Path(out)
    with Workers(workers, cluster, prepare=load_kernel) as pool:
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
