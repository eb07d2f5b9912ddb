"""Measuring the result against the baseline, on problems that learning has not used."""

from dataclasses import replace

import numpy as np

from acebridge.heuristic import Heuristic
from acebridge.learning.racing import Racer
from acebridge.learning.result import Gain, Result
from acebridge.learning.sizes import Level, problem_set
from acebridge.learning.task import FILES_TO_SPLIT, draw
from acebridge.solving import label_of, search_for
from acebridge.sources import Shuffled, Source, Stream
from acebridge.study.statistics import paired_ratio
from acebridge_problems import Problem

_MOST_PROBLEMS, _FEWEST_FOR_INTERVAL = 200, 5


def final_test(
    racer: Racer, best: Heuristic, baseline: Heuristic, sources: list[Source], may_reject: bool
) -> tuple[Heuristic, Result]:
    """The result and its figures. With `may_reject`, one that clearly loses gives way."""
    task, name = racer.task, label_of(search_for(baseline, racer.solver))
    # It runs as the user will run it. Their options may not repeat, and then must not decide.
    may_reject = may_reject and racer.options == task.options
    budget = replace(racer.budget, fewest=_FEWEST_FOR_INTERVAL)
    racer = replace(racer, options=task.options, budget=budget, prepared=None, checked=True)
    racer.step, problems = "Measuring the gain", problem_set(racer, Level(sources), Stream.REPORT)
    problems.limit *= 3 * max(0.25 / task.effort, 1)
    used = {
        each
        for given in (task.sources, task.targets)
        for stream in (Stream.TRAINING, Stream.VALIDATION)
        for each in draw(given, task.seed, stream, len(given))
    }
    unseen = used.isdisjoint(each for each in problems.instances if isinstance(each, Problem))
    if sum(isinstance(each, Problem) for each in sources) >= FILES_TO_SPLIT:
        problems.instances = [each for each in problems.instances if not isinstance(each, Shuffled)]
    problems.instances = list(dict.fromkeys(problems.instances))
    runs = racer.sample(
        list(dict.fromkeys([baseline, best])), problems, budget.test, _MOST_PROBLEMS
    )
    figures = np.array([[racer.measure.figure(run) for run in own] for own in runs]).T
    stopped = np.sum([[run.status == "unknown" for run in own] for own in runs], axis=0)
    costs, means, row = racer.costs(runs, problems), figures.mean(axis=1), -1
    if may_reject and racer.beats(costs[0], costs[-1]):
        best, row = baseline, 0
        task.notes.append(f"What was learned lost the final test, so the result is {name}.")
    elif means[-1] > means[0] or stopped[-1] > stopped[0]:
        task.notes.append(f"The result lost the final test to {name}; compare them before use.")
    ratio = paired_ratio(figures[0], figures[row])
    gain = Gain(*(x if np.isfinite(x) else None for x in (ratio.value, ratio.low, ratio.high)))
    # Copies of a few problems would narrow the interval falsely.
    if min(len(runs), problems.originals) < _FEWEST_FOR_INTERVAL or gain.low == gain.high:
        gain = Gain(gain.value)
    return best, Result(
        *(task.objective, name, best == baseline, len(runs), problems.label, unseen),
        *(float(means[0]), float(means[row]), int(stopped[0]), int(stopped[row]), gain),
    )
