"""Measuring the result against the baseline, on problems that learning has not used."""

from dataclasses import astuple, replace
from itertools import product

import numpy as np

from acebridge.heuristic import Heuristic
from acebridge.learning.measures import MEASURES
from acebridge.learning.racing import Racer, beats
from acebridge.learning.result import Gain, Result
from acebridge.learning.sizes import enlarged, problem_set
from acebridge.learning.task import FILES_TO_SPLIT, ProblemSet, draw
from acebridge.solver import find_solver, tuning_of
from acebridge.solving import label_of
from acebridge.sources import Shuffled, Stream
from acebridge.study.statistics import paired_ratio
from acebridge_problems import Problem

_MOST_PROBLEMS, _FEWEST_FOR_INTERVAL = 200, 5


def final_test(
    racer: Racer, best: Heuristic, baseline: Heuristic, largest: ProblemSet
) -> tuple[Heuristic, Result]:
    """The result and its figures. One that clearly loses gives way to the baseline."""
    task, name = racer.task, label_of(baseline)
    # It runs as the user will run it. Their options may not repeat, and then must not decide.
    may_reject = racer.options == task.options and (task.method, task.solver) != ("advisors", "ace")
    racer = replace(racer, options=task.options, prepared=None, checked=True, step="Testing")
    for_quality = task.objective == "quality"
    sources = (
        largest.sources if for_quality else task.targets or enlarged(task.sources, largest.sources)
    )
    problems = problem_set(racer, sources, Stream.REPORT)
    # A result that was chosen for larger problems is held to that.
    limit = (
        largest.scale.limit
        if for_quality
        else 3 * max(0.25 / task.effort, 1) * problems.scale.limit
    )
    problems.scale = replace(largest.scale, limit=limit)
    problems.instances = list(dict.fromkeys(problems.instances))
    if sum(isinstance(each, Problem) for each in sources) >= FILES_TO_SPLIT:
        problems.instances = [each for each in problems.instances if not isinstance(each, Shuffled)]
    used = product((task.sources, task.targets), (Stream.TRAINING, Stream.VALIDATION))
    seen = {task.identities.get(x) for own, s in used for x in draw(own, task.seed, s, len(own))}
    parts = tuning_of(find_solver(task.solver)).parts(best) if for_quality else {}
    rivals = list(dict.fromkeys([baseline, *(x for x in parts.values() if x != best), best]))
    runs = racer.sample(rivals, problems, racer.budget.test, _FEWEST_FOR_INTERVAL, _MOST_PROBLEMS)
    figures = np.array([MEASURES[task.objective].figures(own, problems.scale) for own in runs]).T
    unfinished = [[run.status == "unknown" and not for_quality for run in own] for own in runs]
    stopped = np.sum(unfinished, axis=0).tolist()
    costs, means, row = racer.costs(runs, problems), figures.mean(axis=1).tolist(), -1
    costlier = costs[-1].sum() > costs[0].sum()
    clearly = beats(costs[0], costs[-1], racer.budget) or (costlier and stopped[-1] > stopped[0])
    if may_reject and clearly:
        best, row = baseline, 0
        task.notes.append(f"What was learned lost the final test, so the result is {name}.")
    elif costlier or (means[-1] > means[0] and not stopped[0]):
        task.notes.append(f"The result lost the final test to {name}; compare them before use.")
    if parts and best != baseline:
        each = "; ".join(f"{words} {means[rivals.index(x)]:.3g}" for words, x in parts.items())
        task.notes.append(f"The primal integral of the whole is {means[-1]:.3g}; {each}.")
    gain = Gain(*(x if np.isfinite(x) else None for x in astuple(paired_ratio(*figures[[0, row]]))))
    # Copies of a few problems would narrow the interval falsely.
    if min(len(runs), problems.originals) < _FEWEST_FOR_INTERVAL or gain.low == gain.high:
        gain = Gain(gain.value)
    facts = task.objective, name, best == baseline, len(runs), problems.label
    unseen = seen.isdisjoint(task.identities.get(each, "") for each in problems.instances)
    return best, Result(*facts, unseen, means[0], means[row], stopped[0], stopped[row], gain)
