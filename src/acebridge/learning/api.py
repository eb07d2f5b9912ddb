"""`acebridge.learn`."""

import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from acebridge.builders import Builder
from acebridge.engine.default import SYMMETRY
from acebridge.engine.network import network_of
from acebridge.engine.start import load_kernel
from acebridge.engine.symmetry import interchangeable_values
from acebridge.evaluation.evaluator import Evaluator
from acebridge.evaluation.store import Store
from acebridge.heuristic import Heuristic
from acebridge.heuristic.model import require
from acebridge.learning.final_test import final_test
from acebridge.learning.judging import Judging, own_search_in_words
from acebridge.learning.measures import MEASURES
from acebridge.learning.parameters import LearnerParameters
from acebridge.learning.quality.screening import RuleScreening
from acebridge.learning.result import Learned, Result
from acebridge.learning.screening import Screening
from acebridge.learning.stepping import Stepping, declared_steps
from acebridge.learning.task import Objective, Task, describe_sources
from acebridge.solver import Options, Propagation, find_solver, tuning_of
from acebridge.solving import own_search, usual_solver
from acebridge.sources import Sources
from acebridge.workers import Workers
from acebridge_problems import FileKind, Problem, check_writable, fingerprint

Method: TypeAlias = Literal["best", "advisors", "expressions"]
MOST_EFFORT = 10_000
_JOURNAL = FileKind("a journal of learning", re.compile(rb'\{"key": "|\n\["|\W*\w{0,3}"?$').match)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `learn`. `best` is the best heuristic so far, if there was one."""

    def __init__(self, best: Learned | None) -> None:
        self.best = best


def learn(
    sources: Sources,
    solver: str | None = None,
    *,
    target: Sources | None = None,
    method: Method = "best",
    objective: Objective | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    timeout: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    colours: int | None = None,
    smallest_value: bool = False,
    propagation: Propagation | None = None,
    parameters: Mapping[str, object] | None = None,
    learner: LearnerParameters | None = None,
    journal: str | PathLike[str] | None = None,
    keep_journal: bool = False,
    on_progress: Callable[[str, float], None] | None = None,
) -> Learned:
    """Learn a heuristic. It also has `notes`, its final test as `result`, and all its `trials`.

    Args:
        sources: Classes, files, folders, Builders, Problems or a solver's own models.
        solver: The solver that will use it. By default the models' own, or else ours.
        target: The large problems that it is for, in any form that `sources` takes.
        method: "best"; "expressions", without FORR's proposals; or "advisors", FORR alone.
        objective: What to minimise. By default "quality" if the models optimise, else "failures".
        time_limit: The seconds that one solve gets in production, for "quality".
        effort: Scales the budget, which counts work. 1 is about a minute on two cores.
        timeout: Seconds, after which the best so far is returned, with no `result`.
        seed: The same seed gives the same heuristic on any number of workers.
        workers: The processes to use. By default, one for each core.
        cluster: The address of a Dask scheduler, to run on its workers.
        colours: For DIMACS graphs.
        smallest_value: Learn a variable order only.
        propagation: The strength to learn under. By default, the solver's usual one.
        parameters: Your own settings for the solver, which learning never overrides.
        learner: How to spend the effort.
        journal: A file for the runs, so that the same call resumes after being cut short.
        keep_journal: Keep that file even when learning finishes.
        on_progress: Called with the name of the step and the share that is done.
    """
    require(method in get_args(Method), f"the method must be one of {', '.join(get_args(Method))}")
    require(objective in (None, *MEASURES), f"the objective must be one of {', '.join(MEASURES)}")
    require(0 < effort <= MOST_EFFORT, f"the effort must be above 0 and at most {MOST_EFFORT}")
    require(time_limit is None or time_limit > 0, "the time limit must be above 0")
    effort, seed = float(effort), int(seed)  # numpy's numbers cannot be saved
    options = Options(timeout, seed=seed, propagation=propagation, parameters=parameters or {})
    task = Task([], orders_values=not smallest_value, effort=effort, seed=seed)
    task.options, task.parameters = replace(options, timeout=None), learner or task.parameters
    task.deadline = math.inf if timeout is None else time.time() + timeout
    task.method, task.on_progress = method, on_progress
    task.sources = task.read(sources, colours)
    task.targets = [] if target is None else task.read(target, colours)
    task.solver = solver or (usual_solver(task.given[0]) if task.given else "ace")
    _set_objective(task, objective, time_limit)
    only = sources[0] if isinstance(sources, list | tuple) and len(sources) == 1 else sources
    task.builder = only if isinstance(only, Builder) else None
    if journal:
        check_writable(journal, _JOURNAL)
    record = {
        "sources": describe_sources(task.sources),
        "target": describe_sources(task.targets) or None,
        "solver": f"{task.solver} {find_solver(task.solver).version()}",
        "method": method,
        "objective": task.objective,
        "time limit": task.time_limit,
        "effort": effort,
        "seed": seed,
        "acebridge": version("acebridge"),
        "fingerprints": [fingerprint(problem) for problem in task.given],
    }
    try:
        with Workers(workers, cluster, prepare=load_kernel) as pool:
            store = Store(Path(journal) if journal else None)
            best, result = _learn(task, Evaluator(pool, store, until=task.deadline))
    except TimeoutError:
        task.notes.append(
            "Time ran out. This is the best so far, and its gain was not measured."
            if task.best
            else "Time ran out before anything was learned. This is the solver's default."
        )
        return _learned(task, task.best or own_search(task.solver, "default"), record)
    except KeyboardInterrupt:
        task.notes.append("Interrupted. This is the best so far, and its gain was not measured.")
        raise Interrupted(_learned(task, task.best, record) if task.best else None) from None
    if journal and not keep_journal:
        Path(journal).unlink(missing_ok=True)
    return _learned(task, best, record, result)


def _set_objective(task: Task, objective: Objective | None, time_limit: float | None) -> None:
    problems = task.sources + task.targets
    found = [each.objective if isinstance(each, Problem) else None for each in problems]
    optimises = {each and each.maximise for each in found} in ({True}, {False})
    advisors = task.method == "advisors"
    task.objective = objective or ("quality" if optimises and not advisors else "failures")
    if task.objective == "quality":
        require(optimises, "quality needs models that all minimise or all maximise")
        require(not advisors, "the method advisors learns for failures or time only")
    time_limit = time_limit or tuning_of(find_solver(task.solver)).time_limit(task.options)
    task.time_limit = float(time_limit) if time_limit and time_limit < math.inf else None


def _learn(task: Task, evaluator: Evaluator) -> tuple[Heuristic, Result]:
    ours = RuleScreening if task.objective == "quality" else Screening
    stage: Screening | RuleScreening | Judging | Stepping
    if steps := declared_steps(task):
        stage = Stepping(task, evaluator, steps)
    else:
        stage = ours(task, evaluator) if task.solver == "ace" else Judging(task, evaluator)
    task.best = stage.best()
    if task.best == stage.baseline:
        task.notes.append(f"Nothing learned beat {stage.baseline.name}, so that is the result.")
    best, result = final_test(stage.racer, task.best, stage.baseline, stage.sets.largest)
    free = (task.solver, task.objective) == ("ace", "time") and not task.options.parameters
    if free and interchangeable_values(network_of(task.sample(task.targets or task.sources))):
        best = replace(best, settings=SYMMETRY)
        task.notes.append(
            "The values are interchangeable, so the result also sets ace's symmetry parameter, "
            "which shortens refutations. The figures are those of the order alone."
        )
    return best, result


def _learned(
    task: Task, best: Heuristic, record: dict[str, Any], result: Result | None = None
) -> Learned:
    provenance = {**record, "notes": list(dict.fromkeys(task.notes)), **best.provenance}
    if words := own_search_in_words(best, task.solver):
        provenance["own search"] = words
    if result:
        provenance["result"] = {name.replace("_", " "): x for name, x in vars(result).items()}
        provenance["result"]["gain"] = list(result.gain)
    learned = Learned(**vars(replace(best, name="learned", provenance=provenance)))
    learned.result, learned.trials = result, tuple(task.trials.values())
    return learned
