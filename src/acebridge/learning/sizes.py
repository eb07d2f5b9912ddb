"""Choosing problems. The rule: the hardest on which the budget buys enough runs."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from acebridge.heuristic import Heuristic
from acebridge.learning.measures import Scale
from acebridge.learning.racing import Racer
from acebridge.learning.task import ProblemSet, describe_sources, draw
from acebridge.solving import usual_solver
from acebridge.sources import Shuffled, Source, Stream
from acebridge_problems import InputError, Problem, ProblemClass, Table
from acebridge_problems.classes.base import FILTERS

_STEP = 1.23  # from one size to the next
_SCOUTED, _SCOUTING_SHARE, _SET_BYTES = 24, 0.015, 2**28
_KAPPAS = np.arange(0.6, 1.11, 0.05).tolist()


class Sets(NamedTuple):
    training: ProblemSet
    validation: ProblemSet
    largest: ProblemSet  # the targets or given problems even if they are hard; else `validation`


def choose_sets(racer: Racer, scouts: Sequence[Heuristic]) -> Sets:
    task, budget = racer.task, racer.budget
    ladder = _Ladder(racer, scouts, Stream.TRAINING, budget.training_runs)
    given = ladder.scouted(task.sources)
    if (training := ladder.eased(given)) is given:
        training = ladder.hardened(ladder.grown(given, budget.training_growth))
        if given.failures < budget.enough_failures and training is not given:
            task.notes.append(
                f"{given.label} is too easy in {racer.solver}; used {training.label}."
            )
    ladder = _Ladder(racer, scouts, Stream.VALIDATION, budget.validation_runs)
    if not (task.targets or task.given):
        validation = ladder.grown(ladder.scouted(training.sources), math.inf)
        return Sets(training, validation, validation)
    largest = ladder.scouted(task.targets or task.sources)
    if task.targets:
        largest.scale.projection = 0
    return Sets(training, ladder.eased(largest), largest)


def problem_set(
    racer: Racer, sources: list[Source], stream: Stream, largest: float = math.inf
) -> ProblemSet:
    task, sample = racer.task, racer.task.sample(sources)
    scopes = sum(len(c.scope) for c in sample.constraints)
    cells = sum(c.tuples.size for c in sample.constraints if isinstance(c, Table))
    count = min(_SCOUTED * racer.total, _SET_BYTES / (400 * scopes + 16 * cells + 1))
    instances = draw(sources, task.seed, stream, max(int(count), _SCOUTED), largest)
    if racer.objective == "quality" or usual_solver(sample) == racer.solver != "ace":
        # Shuffling would lose the model's structure, so it comes round again with other seeds.
        instances = [each for each in 3 * instances if not isinstance(each, Shuffled)]
    overhead = 3e-4 if racer.solver == "ace" else 1e-3 + 2.5e-6 * scopes + 1e-6 * cells
    label = describe_sources(sources) + (
        f", up to {largest} variables" if largest < math.inf else ""
    )
    key = repr(([task.identities.get(each, each) for each in sources], task.seed, stream, largest))
    scale = Scale(racer.budget.longest_run * racer.total, overhead, racer.budget.work_per_failure)
    scale.maximise = bool(sample.objective and sample.objective.maximise)
    return ProblemSet(label, key, sources, stream, instances, scale)


def enlarged(sources: list[Source], others: list[Source], factor: float = 1) -> list[Source]:
    """Each class at `factor` times the size of its counterpart, if that is larger."""
    sizes = {a: int(factor * getattr(b, "size", 0)) for a, b in zip(sources, others, strict=True)}
    return _changed(sources, lambda c: c.resized(sizes[c]) if sizes[c] > c.size else c)


def _changed(sources: list[Source], change: Callable[[ProblemClass], ProblemClass]) -> list[Source]:
    return [each if isinstance(each, Problem) else change(each) for each in sources]


@dataclass
class _Ladder:
    """Easier and harder forms of the user's problems. InputError means that a family has none."""

    racer: Racer
    scouts: Sequence[Heuristic]
    stream: Stream
    runs: float

    def __post_init__(self) -> None:
        self.task, self.budget = self.racer.task, self.racer.budget
        self.most = self.budget.work * max(self.task.effort, self.budget.least_effort) / self.runs

    def scouted(self, sources: list[Source], largest: float = math.inf) -> ProblemSet:
        found, budget = problem_set(self.racer, sources, self.stream, largest), self.budget
        runs = self.racer.sample(self.scouts, found, _SCOUTING_SHARE, 3, _SCOUTED)
        figures = [[(r.work, r.setup_work or 0, r.dead_ends) for r in own] for own in runs]
        works, setups, failures = np.mean(np.array(figures, float), axis=0).T.tolist()
        best, overhead = self.racer.costs(runs, found).mean(axis=1).argmin(), found.scale.overhead
        # Most candidates are no better than the better scout, and they must be run too.
        found.work = overhead + max(works[best], geometric_mean(w + 1e-9 for w in works))
        found.setup, found.failures = overhead + max(setups), min(failures)
        found.satisfiable = sum(any(r.status == "sat" for r in own) for own in runs) / len(runs)
        found.scale.limit = min(found.scale.limit, budget.cutoff * found.work)
        if self.racer.solver == "ace" or not self.task.given:
            # As a class grows, the failures before a solution are raised to about the same power
            # under each heuristic. The gain on a refutation hardly grows.
            power = math.log(max(budget.horizon / found.work, 1)) / math.log(2 + found.failures)
            found.scale.projection = found.satisfiable * min(power, budget.projection)
        return found

    def eased(self, given: ProblemSet) -> ProblemSet:
        """If it is too hard: smaller classes, and the smaller of the given problems."""
        found, most = given, self.budget.room * self.most
        sizes = {len(each.names) for each in given.sources if isinstance(each, Problem)}
        with suppress(InputError):
            while found.work - found.setup > most:
                sources = _changed(found.sources, lambda c: c.resized(int(c.size / _STEP)))
                sizes = {size for size in sizes if size * _STEP < max(sizes)}
                if sources == found.sources and not sizes:
                    break
                found, most = self.scouted(sources, max(sizes, default=math.inf)), self.most
        if found is not given:
            where = f"for this effort in {self.racer.solver}"
            self.task.notes.append(f"{given.label} is too hard {where}; used {found.label}.")
        return found

    def grown(self, found: ProblemSet, wanted: float) -> ProblemSet:
        """Up to `wanted` times the user's size, or more while there are too few failures."""
        # A solver that is slow to start is expensive at any size, so its work may always grow.
        most, limit = max(self.most, 1.5 * found.setup), self.budget.validation_growth
        with suppress(InputError):
            for growth in np.geomspace(1, limit, math.ceil(math.log(limit, _STEP)) + 1):
                if growth > wanted and found.failures >= self.budget.enough_failures:
                    break
                if (sources := enlarged(found.sources, self.task.sources, growth)) != found.sources:
                    if (larger := self.scouted(sources)).work > most:
                        break
                    found = larger
        return found

    def hardened(self, found: ProblemSet) -> ProblemSet:
        """Towards the phase transition, while too few failures tell heuristics apart."""
        towards, satisfiable = 1 if found.satisfiable >= 0.5 else -1, found.satisfiable >= 0.8

        def moved(each: ProblemClass) -> ProblemClass:
            new = each.with_kappa(kappa) if towards * (kappa - each.kappa) > 0.02 else None
            return replace(new, options=tuple(set(new.options) - set(FILTERS))) if new else each

        for kappa in _KAPPAS[::towards]:  # noqa: B007
            with suppress(InputError):
                sources = _changed(found.sources, moved)
                if found.failures >= self.budget.enough_failures or sources == found.sources:
                    continue
                harder = self.scouted(sources)
                if satisfiable and harder.satisfiable < 1:
                    if harder.satisfiable < 0.3:
                        break
                    # Finding a solution and refuting call for different heuristics.
                    harder = self.scouted(
                        _changed(sources, lambda c: replace(c, options=(*c.options, "sat")))
                    )
                if harder.failures > found.failures and harder.work - harder.setup <= self.most:
                    found = harder
        return found
