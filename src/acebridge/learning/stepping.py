"""Learning the search of a solver's own model, in the steps that its tuning declares."""

import math
from dataclasses import replace
from statistics import median

from acebridge.evaluation.evaluator import Evaluator
from acebridge.heuristic import Heuristic
from acebridge.learning.racing import Racer
from acebridge.learning.sizes import Sets, problem_set
from acebridge.learning.task import FILES_TO_SPLIT, ProblemSet, Task, draw
from acebridge.solver import Run, Step, find_solver, tuning_of
from acebridge.solving import own_search
from acebridge.sources import Source, Stream
from acebridge_problems import Problem

_MOST_PROBLEMS = 3
_FIRST_SOLUTIONS, _MOST_LENGTHENED = 5, 4  # factors on the first solution's time and on the limit
_SEEDS = 40  # for each problem, at most
_VALIDATION_FACTOR = 3  # the last comparison has runs this many times as long


def declared_steps(task: Task) -> list[Step]:
    if not task.given:
        return []
    tuning = tuning_of(find_solver(task.solver))
    return tuning.steps(task.sample([*task.given]), task.options, task.time_limit)


class Stepping:
    def __init__(self, task: Task, evaluator: Evaluator, steps: list[Step]) -> None:
        self.task, self.steps, self.baseline = task, steps, own_search(task.solver, "default")
        budget, allowed = task.parameters.stepping, task.time_limit or math.inf
        self.racer = Racer(task, evaluator, task.solver, task.options, task.objective, budget)
        limit = budget.longest_run * budget.work * max(task.effort, budget.least_effort)
        training = self._problems(task.sources, Stream.TRAINING, min(limit, allowed))
        hard = self._unfinished(training) if task.objective == "quality" else {}
        if hard:
            # A run that is mostly spent on the way to its first solution tells nothing of the rest.
            first = median(min(run.improvement_work, default=limit) for run in hard.values())
            limit = min(max(limit, _FIRST_SOLUTIONS * first), _MOST_LENGTHENED * limit)
            training.scale.limit = training.work = min(limit, allowed)
            training.instances = [*list(hard) * _SEEDS]
            training.key += " unfinished"
        longer = min(_VALIDATION_FACTOR * limit, allowed)
        validation = self._problems(task.targets or task.sources, Stream.VALIDATION, longer)
        if hard and not task.targets:
            validation.instances, validation.key = training.instances, f"{training.key} longer"
        self.sets = Sets(training, validation, validation)

    def best(self) -> Heuristic:
        racer, leaders = self.racer, [self.baseline]
        for step in self.steps:
            if racer.spent > 1.5 * racer.total:  # a low effort does not buy every step
                break
            racer.step = f"Racing {step.title}"
            rivals = [leaders[-1], *step.neighbours(leaders[-1])]
            share = step.share * (1 - racer.budget.selection - racer.budget.test)
            self.task.best = racer.race(rivals, self.sets.training, share, held=True)[0]
            if self.task.best is not leaders[-1]:
                leaders.append(self.task.best)
        # Each change must win again in longer runs, or it was luck or only a quick start.
        best = racer.select(leaders, [self.sets.validation])[0]
        self.task.notes += tuning_of(find_solver(self.task.solver)).caveats(best)
        return best

    def _unfinished(self, problems: ProblemSet) -> dict[Problem, Run]:
        """The largest that the default does not finish. The others would reward proofs."""
        given = [each for each in dict.fromkeys(problems.instances) if isinstance(each, Problem)]
        scouted = replace(problems, _loaded={})
        runs = self.racer.sample([self.baseline], scouted, 0, len(given), len(given))
        hard = [(x, run) for x, [run] in zip(given, runs, strict=True) if run.status == "unknown"]
        return dict(sorted(hard, key=lambda pair: -len(pair[0].names))[:_MOST_PROBLEMS])

    def _problems(self, sources: list[Source], stream: Stream, limit: float) -> ProblemSet:
        """There are few files, so all but those of the final test serve in every race."""
        problems = problem_set(self.racer, sources, stream)
        tested = draw(sources, self.task.seed, Stream.REPORT, len(sources))
        used = [each for each in sources if len(sources) < FILES_TO_SPLIT or each not in tested]
        problems.instances = [each for each in used * _SEEDS if isinstance(each, Problem)]
        problems.scale.limit = problems.work = limit
        return problems
