"""Problems and a limit at which the solver's default is unfinished, as it is in production.

Problems that get solved reward proofs, while large ones reward good early solutions.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from statistics import median

from acebridge.builders import Builder
from acebridge.heuristic import Heuristic
from acebridge.learning.racing import Racer
from acebridge.learning.sizes import Sets, problem_set
from acebridge.learning.task import FILES_TO_SPLIT, ProblemSet
from acebridge.solver import Run
from acebridge.sources import Source, Stream
from acebridge_problems import InputError, Problem

_STEP, _MOST_VARIABLES = 1.35, 12_000
_FEWEST_KEPT, _SHORTEST_SHARE, _LONGEST_SHARE = 15, 0.1, 0.06


def choose_sets(racer: Racer, default: Heuristic) -> Sets:
    task, budget, allowed = racer.task, racer.budget, racer.task.time_limit or inf
    limit = min(budget.longest_run * budget.work * max(task.effort, budget.least_effort), allowed)
    scout, sources = _Scout(racer, default, limit), task.targets or _largest(task.sources)
    if task.builder and not task.targets:
        sources = _grown(scout, task.builder) or sources
    runs = scout.runs(sources, 2)
    if all(run.status != "unknown" for run in runs):
        limit = max(0.7 * median(run.work or 0 for run in runs), _SHORTEST_SHARE * limit)
    elif all(run.objective is None for run in runs):
        limit = max(min(3 * limit, allowed, _LONGEST_SHARE * racer.total), limit)
    training = limited(racer, sources, Stream.TRAINING, limit, scout.pace)
    validation = limited(racer, sources, Stream.VALIDATION, min(2 * limit, allowed), scout.pace)
    return Sets(training, validation, validation)


def limited(
    racer: Racer, sources: list[Source], stream: Stream, limit: float, pace: float = 1.0
) -> ProblemSet:
    problems = problem_set(racer, sources, stream)
    problems.scale.limit = problems.work = limit
    problems.scale.pace = pace
    return problems


def _largest(sources: list[Source]) -> list[Source]:
    sizes = sorted((len(x.names) for x in sources if isinstance(x, Problem)), reverse=True)
    least = min(sizes[:_FEWEST_KEPT][-1], 0.7 * sizes[0])
    return [each for each in sources if isinstance(each, Problem) and len(each.names) >= least]


@dataclass
class _Scout:
    """It runs the default, and finds how far that overshoots a limit on work."""

    racer: Racer
    default: Heuristic
    limit: float
    pace: float = 1.0

    def runs(self, sources: list[Source], count: int) -> list[Run]:
        problems = limited(self.racer, sources, Stream.TRAINING, self.limit, self.pace)
        runs = [own[0] for own in self.racer.sample([self.default], problems, 0, count, count)]
        if works := [run.work or 0 for run in runs if run.status == "unknown"]:
            self.pace = max(self.pace * median(works) / self.limit, 1)
        return runs


def _grown(scout: _Scout, builder: Builder) -> list[Source]:
    """The builder's models at the largest size at which the default has a solution in time."""
    task, given = scout.racer.task, max(builder.sizes)
    size = chosen = given
    with suppress(InputError):  # the builder has no model of that size
        while size <= scout.racer.budget.validation_growth * given:
            probe, pace = task.read(replace(builder, sizes=[size]), count=1), scout.pace
            too_large = len(task.sample(probe).names) > _MOST_VARIABLES
            if too_large or scout.runs(probe, 1)[0].objective is None:
                scout.pace = pace
                break
            chosen, size = size, max(int(_STEP * size), size + 1)
        if chosen > given:
            models = task.read(replace(builder, sizes=[chosen]), count=3 * FILES_TO_SPLIT)
            task.notes.append(f"Judged on {builder}({chosen}), since small models reward proofs.")
            # Rules are tuned on many more problems, so on smaller ones.
            task.builder = replace(builder, sizes=[round((given * chosen) ** 0.5)])
            return models if len(models) >= FILES_TO_SPLIT else [*models, *_largest(task.sources)]
    return []
