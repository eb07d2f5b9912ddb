"""The problems that another solver judges on, from quick ones to the largest it affords."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from statistics import fmean, geometric_mean

from acebridge.heuristic import Heuristic
from acebridge.learning.task import Task, as_modelled, draw
from acebridge.learning.trials import Rung, Trials
from acebridge.sources import Instance, Source, Stream
from acebridge_problems import InputError, Problem, ProblemClass

GROWTHS = (1.25, 1.6, 2, 2.5, 3.2, 4, 5)
"""The sizes tried above that of a class, while the solver finds them easy."""
_MOST_PROBLEMS = 60
_RACED, _JUDGED = {"failures": 600, "time": 250}, 200
"""The budget must buy this many runs on the problems raced on, and on the largest. Time needs the
harder problems, since on easy ones it is all overhead."""


def choose_rungs(trials: Trials, scouts: list[Heuristic]) -> tuple[Rung, Rung]:
    """The problems to race on, and the largest."""
    task, cap = trials.task, trials.budget / 20
    ladder = _ladder(task)
    small = large = trials.rung(*next(ladder), cap)
    raced = prices = _prices(trials, scouts, small)
    # A solver that is slow to start is dear at any size, so prices may always grow somewhat.
    raceable = max(trials.budget / _RACED[task.objective], 1.3 * geometric_mean(prices))
    judgeable = max(trials.budget / _JUDGED, 1.7 * fmean(prices))
    generated = task.is_generated
    with suppress(InputError):  # the family has no class of that size
        while not generated or geometric_mean(prices) < min(judgeable, cap / 2) / 1.2:
            if (step := next(ladder, None)) is None:
                break
            prices = _prices(trials, scouts, rung := trials.rung(*step, cap))
            if not generated or fmean(prices) <= 1.5 * judgeable:
                large = rung
            if geometric_mean(prices) <= raceable:
                small, raced = rung, prices
    if task.targets:
        targets = _problems(task, task.targets, Stream.VALIDATION)
        large = trials.rung("the targets", targets, 2 * cap)
    elif large is small:  # begin with the problems that the races are least likely to reach
        large = replace(small, places=small.places[::-1])
    return replace(small, cap=min(cap, max(8 * min(raced), 2 * max(raced)))), large


def rung_beyond(trials: Trials, own: Heuristic, order: Heuristic, large: Rung) -> Rung | None:
    """The first size above `large` at which either is dear, if `order` is the cheaper there."""
    task, dear = trials.task, 2 * trials.budget / _JUDGED
    if not task.grows:
        return None
    with suppress(InputError):  # the family has no class of that size
        for label, instances in dropwhile(lambda step: step[0] != large.label, _ladder(task)):
            if label != large.label:
                rung = trials.rung(label, instances, 3 * dear)
                if max(prices := _prices(trials, [own, order], rung, 4)) > dear:
                    return rung if prices[0] > prices[1] else None
    return None


def _prices(trials: Trials, scouts: list[Heuristic], rung: Rung, count: int = 2) -> list[float]:
    return [fmean(trial.price for trial in own) for own in trials.run(scouts, rung, count)]


def _ladder(task: Task) -> Iterator[tuple[str, list[Instance]]]:
    if task.is_generated:
        for growth in (1, *GROWTHS):
            classes: list[Source] = [
                each.resized(round(growth * each.size)) if growth > 1 else each
                for each in task.sources
                if isinstance(each, ProblemClass)
            ]
            yield ", ".join(map(str, classes)), _problems(task, classes, Stream.VALIDATION)
        return
    instances = _problems(task, task.sources, Stream.VALIDATION)
    given = [each for each in instances if isinstance(each, Problem)]
    # Validation has only a fifth of the given problems, which is too few to race on.
    given += [p for p in _problems(task, task.sources, Stream.TRAINING) if isinstance(p, Problem)]
    given = list(dict.fromkeys(given))
    largest = max(len(problem.names) for problem in given)
    bands = [(0, 0.45), (0.45, 0.8), (0.8, 1)]
    for low, high in bands:
        band: list[Instance] = [p for p in given if low < len(p.names) / max(largest, 1) <= high]
        if high == 1:
            band += [each for each in instances if not isinstance(each, Problem)]
        if len(band) >= 2 or high == 1:
            yield f"up to {round(high * largest)} variables", band or instances


def _problems(task: Task, sources: list[Source], stream: Stream) -> list[Instance]:
    return as_modelled(draw(sources, task.seed, stream, _MOST_PROBLEMS), task.solver)
