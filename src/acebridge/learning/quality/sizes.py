"""Problems and a limit at which the solver's default is unfinished, as it is in production.

Problems that get solved reward proofs, while large ones reward good early solutions.
"""

from contextlib import suppress
from dataclasses import replace
from math import inf
from statistics import median

from acebridge.builders import Builder
from acebridge.heuristic import Heuristic
from acebridge.learning.racing import Racer
from acebridge.learning.sizes import Sets, problem_set
from acebridge.learning.task import FILES_TO_SPLIT, ProblemSet, Task
from acebridge.sources import Source, Stream
from acebridge_problems import InputError, Problem

_STEP, _MOST_VARIABLES, _LARGE_MODELS = 1.25, 8000, 15
_ALL_VARIABLES, _MOST_MODELS = 50_000, 150  # of the mid-sized models
_SHORTEST_SHARE = 0.1


def choose_sets(racer: Racer, default: Heuristic) -> Sets:
    """Mid-sized problems, on which a solver's own settings show what they are worth in a short run;
    large ones to race on; and other large ones, with twice the limit, to validate on."""
    task = racer.task
    task.sources = _largest(task.sources)
    large = task.targets or task.sources
    if task.builder and not task.targets:
        with suppress(InputError):  # the builder fails at a size that the user did not name
            task.sources, large = _built(task, task.builder, racer.budget.validation_growth)
    middle = racing = _calibrated(racer, default, task.sources, patient=True)
    if large != task.sources:
        racing = _calibrated(racer, default, large, patient=False)
    limit = min(2 * racing.scale.limit, task.time_limit or inf)
    return Sets(middle, racing, limited(racer, large, Stream.VALIDATION, limit, racing.scale.pace))


def limited(
    racer: Racer, sources: list[Source], stream: Stream, limit: float, pace: float = 1.0
) -> ProblemSet:
    problems = problem_set(racer, sources, stream)
    problems.scale.limit = problems.work = limit
    problems.scale.pace = pace
    return problems


def _calibrated(
    racer: Racer, default: Heuristic, sources: list[Source], patient: bool
) -> ProblemSet:
    """The limit is cut if the default finishes. If `patient`, it doubles if that finds nothing."""
    budget, allowed = racer.budget, racer.task.time_limit or inf
    usual = budget.longest_run * budget.work * max(racer.task.effort, budget.least_effort)
    problems = limited(racer, sources, Stream.TRAINING, limit := min(usual, allowed))
    runs = [own[0] for own in racer.sample([default], problems, 0, 2, 2)]
    if stopped := [run.work or 0 for run in runs if run.status == "unknown"]:
        problems.scale.pace = max(median(stopped) / limit, 1)
        if patient and all(run.objective is None for run in runs):
            problems.scale.limit = min(2 * limit, allowed)
    else:
        finished = median(run.work or 0 for run in runs)
        problems.scale.limit = max(min(0.7 * finished, limit), _SHORTEST_SHARE * limit)
    return problems


def _largest(sources: list[Source]) -> list[Source]:
    sizes = sorted((len(x.names) for x in sources if isinstance(x, Problem)), reverse=True)
    least = min(sizes[:_LARGE_MODELS][-1], 0.7 * sizes[0])
    return [each for each in sources if isinstance(each, Problem) and len(each.names) >= least]


def _built(task: Task, builder: Builder, growth: float) -> tuple[list[Source], list[Source]]:
    """Many models somewhat larger than the user's, and a few much larger."""

    def models(size: int, count: int) -> list[Source]:
        return task.read(replace(builder, sizes=[size]), count=count)

    def variables(size: int) -> int:
        return len(task.sample(models(size, 1)).names)

    size = given = max(builder.sizes)
    with suppress(InputError):
        while (larger := max(int(_STEP * size), size + 1)) <= growth * given:
            task.advance("Building models", 0)
            if variables(larger) > _MOST_VARIABLES:
                break
            size = larger
    if size == given:
        return task.sources, task.sources
    middle = int((given * size) ** 0.5)
    count = min(max(_ALL_VARIABLES // variables(middle), _LARGE_MODELS), _MOST_MODELS)
    many, large = models(middle, count), models(size, _LARGE_MODELS)
    task.notes.append(f"Judged on {builder}({size}), since small models reward proofs.")
    return many if len(many) >= FILES_TO_SPLIT else task.sources + many, large
