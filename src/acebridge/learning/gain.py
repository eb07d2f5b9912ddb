"""What a learned heuristic gains, on problems that neither training nor selection has seen."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from acebridge.heuristic import Heuristic
from acebridge.learning.task import FILES_TO_SPLIT, Task, as_modelled, draw
from acebridge.solver import Options, Search, find_solver
from acebridge.solving import checked_run, label_of
from acebridge.sources import Instance, Shuffled, Source, Stream, loaded
from acebridge.study.statistics import paired_ratio
from acebridge.workers import Workers
from acebridge_problems import Problem

_BATCH = 10


class _Cost(NamedTuple):
    failures: int
    seconds: float
    stopped: bool
    charge: float
    """Against the allowance: the run's work where the solver counts it, else its seconds."""


def measure_gain(
    task: Task, learned: Heuristic, baseline: Search, sources: list[Source], workers: Workers
) -> dict[str, Any]:
    ours = task.solver == "ace"
    count = int(np.clip((200 if ours else 40) * task.effort, 10, 400))
    instances = as_modelled(draw(sources, task.seed, Stream.REPORT, count), task.solver)
    files = sum(isinstance(source, Problem) for source in sources)
    if files >= FILES_TO_SPLIT:  # copies of one file would narrow the interval falsely
        instances = [each for each in instances if not isinstance(each, Shuffled)]
    seconds = max(task.effort, 0.25) * (1 if ours else 3)
    # A solver that calls back counts no work, so only the clock stops it.
    patience = 1 if find_solver(task.solver).abilities.callback else 3
    limits = replace(task.options, work_limit=seconds, timeout=None if ours else patience * seconds)
    shared = task.solver, (baseline, learned), limits, instances
    rows: list[list[_Cost]] = []
    # Hard problems use the allowance up early, and the interval is wider for it.
    while len(rows) < len(instances) and sum(c.charge for row in rows for c in row) < 8 * seconds:
        task.advance("Measuring the gain", len(rows) / len(instances))
        rows += workers.map(
            _run_both, range(len(rows), min(len(rows) + _BATCH, len(instances))), shared
        )
    failures, time, stopped, _ = np.array(rows, float).T
    costs = time if task.objective == "time" else failures
    ratio = paired_ratio(costs[0], costs[1])
    unseen = not 0 < files < FILES_TO_SPLIT
    return {
        "measure": task.objective,
        "baseline": label_of(baseline),
        "problems": len(rows),
        "drawn from": describe_sources(sources),
        "unseen": unseen,
        "baseline mean": float(costs[0].mean()),
        "learned mean": float(costs[1].mean()),
        "baseline stopped": int(stopped[0].sum()),
        "learned stopped": int(stopped[1].sum()),
        # JSON has no infinity.
        "gain": [x if np.isfinite(x) else None for x in (ratio.value, ratio.low, ratio.high)],
    }


def _run_both(
    shared: tuple[str, tuple[Search, ...], Options, list[Instance]], index: int
) -> list[_Cost]:
    solver, searches, options, instances = shared
    problem = loaded(instances[index])
    turn = -1 if index % 2 else 1  # the second run finds the caches warm
    runs = [checked_run(find_solver(solver), problem, s, options) for s in searches[::turn]][::turn]
    return [_Cost(r.dead_ends, r.seconds, r.status == "unknown", r.work or r.seconds) for r in runs]


def describe_sources(sources: list[Source]) -> str:
    names = [source.name if isinstance(source, Problem) else str(source) for source in sources]
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


def describe_gain(result: dict[str, Any]) -> str:
    value, low, high = ("infinite" if x is None else f"{x:.3g}x" for x in result["gain"])
    unit = "seconds" if result["measure"] == "time" else "failures"
    kind = "unseen problems" if result["unseen"] else "shuffled copies (seen in learning)"
    text = (
        f"On {result['problems']} {kind} from {result['drawn from']}: "
        f"{result['learned mean']:.4g} {unit} a problem against {result['baseline mean']:.4g} "
        f"for {result['baseline']}. Gain {value} (95% interval {low} to {high})."
    )
    if result["baseline stopped"] or result["learned stopped"]:
        text += (
            f" A limit stopped {result['learned stopped']} of its runs and "
            f"{result['baseline stopped']} of the baseline's; they count at their figure so far."
        )
    return text
