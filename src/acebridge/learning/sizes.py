"""Choosing problems. The rule: the hardest on which the budget buys enough runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from acebridge.heuristic import Heuristic
from acebridge.learning.measures import Scale
from acebridge.learning.problem_sets import ProblemSet
from acebridge.learning.racing import Racer
from acebridge.learning.task import Task, describe_sources, draw
from acebridge.solving import usual_solver
from acebridge.sources import Generated, Shuffled, Source, Stream
from acebridge_problems import InputError, Problem, ProblemClass, Table
from acebridge_problems.classes.base import FILTERS

_STEP = 1.23
"""Between one size of a class and the next."""
_SCOUTED, _SCOUTING_SHARE = 24, 0.015
_SET_BYTES = 2**28
_KAPPAS = np.arange(0.6, 1.11, 0.05).tolist()


@dataclass(frozen=True)
class Level:
    """Problems of one difficulty, and how the better of the scouting heuristics did on them."""

    sources: list[Source]
    largest: float = math.inf
    """Given problems with more variables are left out."""
    removed: float = 0.0
    work: float = math.inf
    setup: float = 0.0
    failures: float = 0.0
    satisfiable: float = 0.0

    @property
    def has_class(self) -> bool:
        return any(isinstance(each, ProblemClass) for each in self.sources)

    def __str__(self) -> str:
        text = describe_sources(self.sources)
        if self.largest < math.inf:
            text += f", up to {self.largest} variables"
        return f"{text}, without {self.removed:.0%} of the values" if self.removed else text


class Sets(NamedTuple):
    training: ProblemSet
    validation: ProblemSet
    largest: ProblemSet
    """The user's targets or given problems even if few runs are affordable, or `validation`."""
    tested: list[Source]
    """What the gain is measured on. A class has the size validated on, but is as constrained."""


def choose_sets(racer: Racer, scouts: Sequence[Heuristic]) -> Sets:
    task, budget, ladder = racer.task, racer.budget, _Ladder(racer, scouts)
    given = ladder.scouted(Level(task.sources))
    training = ladder.fitted(given, budget.training_runs, budget.training_growth)
    if task.targets or task.given:
        whole = ladder.scouted(Level(task.targets)) if task.targets else given
        validation = ladder.fitted(whole, budget.validation_runs, growth=0)
        tested = whole.sources
    else:
        whole = validation = ladder.grown(training, budget.validation_runs)
        tested = _enlarged(task.sources, whole.sources)
    largest = problem_set(racer, whole, Stream.VALIDATION)
    if task.targets:
        largest.scale = largest.scale._replace(projection=0)
    return Sets(
        problem_set(racer, training, Stream.TRAINING),
        largest if validation is whole else problem_set(racer, validation, Stream.VALIDATION),
        largest,
        tested,
    )


def problem_set(racer: Racer, level: Level, stream: Stream) -> ProblemSet:
    task, budget, sample = racer.task, racer.budget, sample_of(racer.task, level.sources)
    scopes = sum(len(c.scope) for c in sample.constraints)
    cells = sum(c.tuples.size for c in sample.constraints if isinstance(c, Table))
    count = min(budget.problems * task.effort, _SET_BYTES / (400 * scopes + 16 * cells + 1))
    instances = draw(level.sources, task.seed, stream, max(int(count), _SCOUTED), level.largest)
    if racer.solver != "ace" and usual_solver(sample) == racer.solver:
        # A solver's own model cannot be shuffled, so it comes round again with other seeds.
        instances = 3 * [each for each in instances if not isinstance(each, Shuffled)]
    overhead = 3e-4 if racer.solver == "ace" else 1e-3 + 2.5e-6 * scopes + 1e-6 * cells
    projection = 0.0
    if level.failures and (racer.solver == "ace" or not task.given):
        # As a class grows, the failures before a solution are raised to about the same power
        # under each heuristic. The gain on a refutation hardly grows.
        power = math.log(max(budget.horizon / level.work, 1)) / math.log(2 + level.failures)
        projection = level.satisfiable * min(power, budget.projection)
    names = [task.identities[each] if isinstance(each, Problem) else each for each in level.sources]
    return ProblemSet(
        str(level),
        repr((names, task.seed, stream, level.largest, level.removed, budget.perturbation)),
        instances,
        Scale(overhead, budget.work_per_failure, projection),
        limit=min(budget.longest_run * racer.total, budget.cutoff * level.work),
        work=level.work,
        power=0.5 if stream == Stream.TRAINING else 0.75,
        removed=level.removed,
        perturbation=0 if stream == Stream.REPORT else budget.perturbation,
    )


def sample_of(task: Task, sources: list[Source]) -> Problem:
    """The largest of the given problems, and of one problem of each class."""
    problems = [
        each if isinstance(each, Problem) else Generated(each, task.seed, 0).load(task.deadline)
        for each in sources
    ]
    return max(problems, key=lambda problem: len(problem.names))


def _changed(sources: list[Source], change: Callable[[ProblemClass], ProblemClass]) -> list[Source]:
    return [each if isinstance(each, Problem) else change(each) for each in sources]


def _enlarged(sources: list[Source], others: list[Source], factor: float = 1) -> list[Source]:
    """Each class at `factor` times the size of its counterpart, if that is larger."""
    return [
        each.resized(int(factor * other.size))
        if isinstance(each, ProblemClass)
        and isinstance(other, ProblemClass)
        and int(factor * other.size) > each.size
        else each
        for each, other in zip(sources, others, strict=True)
    ]


@dataclass
class _Ladder:
    """Easier and harder forms of the user's problems."""

    racer: Racer
    scouts: Sequence[Heuristic]

    def scouted(self, level: Level) -> Level:
        problems = problem_set(self.racer, level, Stream.TRAINING)
        runs = self.racer.sample(self.scouts, problems, _SCOUTING_SHARE, _SCOUTED)
        figures = [[(r.work, r.setup_work or 0, r.dead_ends) for r in own] for own in runs]
        works, setups, failures = np.mean(np.array(figures, float), axis=0).T
        works += problems.scale.overhead
        best = self.racer.costs(runs, problems).mean(axis=1).argmin()
        return replace(
            level,
            work=max(float(works[best]), geometric_mean(works.tolist())),  # the losers run too
            setup=float(setups.max()) + problems.scale.overhead,
            failures=float(failures.min()),
            satisfiable=sum(any(run.status == "sat" for run in own) for own in runs) / len(runs),
        )

    def fitted(self, given: Level, runs: int, growth: float) -> Level:
        """Easier if it is too hard for that many runs. Otherwise, unless `growth` is 0, that much
        larger, and harder still while it has too few failures to tell heuristics apart."""
        task, most, level = self.racer.task, self._affordable(runs), given
        enough, fault = task.parameters.enough_failures, ""
        if given.work - given.setup > task.parameters.room * most:
            fault = "too hard for this effort"
            for level in map(self.scouted, self._easier(given)):
                if level.work - level.setup <= most:
                    break
        elif growth and given.has_class:
            fault = "too easy to tell heuristics apart" if given.failures < enough else ""
            level = self.grown(given, runs, growth)
            for kappa in _KAPPAS if level.satisfiable >= 0.5 else _KAPPAS[:2:-1]:
                with suppress(InputError):  # the family has no such class
                    harder = level if level.failures >= enough else self._constrained(level, kappa)
                    if harder.failures > level.failures and harder.work - harder.setup <= most:
                        level = harder
        if fault and level is not given:
            task.notes.append(f"{given} is {fault} in {self.racer.solver}; used {level}.")
        return level

    def grown(self, level: Level, runs: int, wanted: float = math.inf) -> Level:
        task, limit = self.racer.task, self.racer.budget.validation_growth
        # A solver that is slow to start is expensive at any size, so its work may always grow.
        most = max(self._affordable(runs), 1.5 * level.setup)
        steps = math.ceil(math.log(limit) / math.log(_STEP))
        with suppress(InputError):  # the family has no class of that size
            for growth in np.geomspace(1, limit, steps + 1)[1:]:
                if growth > wanted and level.failures >= task.parameters.enough_failures:
                    break
                if (sources := _enlarged(level.sources, task.sources, growth)) != level.sources:
                    if (larger := self.scouted(Level(sources))).work > most:
                        break
                    level = larger
        return level

    def _affordable(self, runs: int) -> float:
        budget = self.racer.budget
        return budget.work * max(self.racer.task.effort, budget.least_effort) / runs

    def _easier(self, level: Level) -> Iterator[Level]:
        """Smaller classes, or the smaller of the given problems, and last with fewer values."""
        with suppress(InputError):  # the family has no class of that size
            while level.has_class:
                sources = _changed(level.sources, lambda each: each.resized(int(each.size / _STEP)))
                yield (level := Level(sources))
        sizes = {len(each.names) for each in level.sources if isinstance(each, Problem)}
        bound = max(sizes, default=0)
        while bound := max((size for size in sizes if size < bound / _STEP), default=0):
            yield (level := Level(level.sources, bound))
        removed = 0.05
        while removed <= self.racer.budget.removed:
            yield Level(level.sources, level.largest, removed)
            removed *= 1.5

    def _constrained(self, level: Level, kappa: float) -> Level:
        """The classes moved to `kappa`, if that is towards their phase transition."""
        towards = 1 if level.satisfiable >= 0.5 else -1

        def moved(each: ProblemClass) -> ProblemClass:
            new = each.with_kappa(kappa) if towards * (kappa - each.kappa) > 0.02 else None
            return replace(new, options=tuple(set(new.options) - set(FILTERS))) if new else each

        if (sources := _changed(level.sources, moved)) == level.sources:
            return level
        harder = self.scouted(Level(sources))
        if level.satisfiable < 0.8 or harder.satisfiable == 1:
            return harder
        if harder.satisfiable < 0.3:
            return level
        # Finding a solution and refuting call for different heuristics, so do not mix them.
        sources = _changed(
            harder.sources, lambda each: replace(each, options=(*each.options, "sat"))
        )
        return self.scouted(Level(sources))
