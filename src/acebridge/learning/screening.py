"""Learning in our kernel: race the starting points, then climb from the winner."""

import math
from dataclasses import replace
from functools import partial

from acebridge.adapt import adapt
from acebridge.evaluation.evaluator import Evaluator
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.heuristic.algebra import simplified
from acebridge.heuristic.model import RAPID_RESTARTS
from acebridge.heuristic.storage import to_document
from acebridge.learning import candidates, seeds
from acebridge.learning.forr.automatic import learn_advisors, promising_advisors
from acebridge.learning.racing import Racer
from acebridge.learning.sizes import choose_sets
from acebridge.learning.task import Task
from acebridge.solver import Options, find_solver

_FINALISTS = _PROPOSALS = 4


class Screening:
    def __init__(self, task: Task, evaluator: Evaluator) -> None:
        # In another solver a node costs far more than scoring it, so failures stand for time.
        objective = task.objective if task.solver == "ace" else "failures"
        self.task, self.timed = task, objective == "time"
        budget = task.parameters.timing if self.timed else task.parameters.screening
        options = task.options if task.solver == "ace" else Options(propagation=task.propagation)
        racer = self.racer = Racer(task, evaluator, "ace", options, objective, budget, False)
        racer.prepared = lambda candidate: adapt(candidate, find_solver(task.solver).abilities)[0]
        self.sets = choose_sets(racer, list(map(parse_heuristic, seeds.SCOUTS)))
        racer.step, classics = "Racing the classics", map(parse_heuristic, seeds.BASELINES)
        self.baseline = racer.race(classics, self.sets.validation, budget.baselines)[0]
        task.best = task.best or self.baseline

    def best(self) -> Heuristic:
        # Whoever asks for the papers' learner gets its result, and is told how a classic compares.
        if self.task.method == "advisors":
            return self.finalists()[0]
        return self.racer.select([self.baseline, *self.finalists()], self.sets)[0]

    def finalists(self) -> list[Heuristic]:
        """The simplest first, since each must beat those before it."""
        task, racer, budget = self.task, self.racer, self.racer.budget
        if task.method == "advisors":
            return [learn_advisors(task)]
        racer.step, share = "Racing starting points", budget.starts / 2
        starts = candidates.starting_points(task.orders_values, self.timed)
        leaders = racer.race(starts, self.sets.training, share)[:_FINALISTS]
        found = [start := racer.race(leaders, self.sets.validation, share)[0]]
        task.best, racer.step = start, "Choosing restarts, values and shortcuts"
        switched = partial(candidates.switched, orders_values=task.orders_values, timed=self.timed)
        found.append(racer.climb(start, switched, self.sets.validation, budget.switches))
        multiplied = partial(candidates.multiplied, factors=self._factors())
        task.best, racer.step = found[-1], "Trying factors"
        found.append(racer.climb(found[-1], multiplied, self.sets.training, budget.factors))
        if task.targets and task.orders_values:
            decimation = candidates.ordering(*seeds.DECIMATION)
            found.append(candidates.restarting(decimation, RAPID_RESTARTS))
        history = {"start": to_document(simplified(start)), "curve": racer.curve}
        return [replace(simplified(each), provenance=history) for each in found]

    def _factors(self) -> list[str]:
        """FORR's weight learning proposes a few more from the whole catalogue of Advisors."""
        if self.task.method != "best" or not self.racer.budget.factors:
            return list(seeds.FACTORS)
        advisors = promising_advisors(self.task, math.ceil(30 * self.task.effort))
        names = dict.fromkeys(a.expression for subject, a in advisors if subject == "variable")
        new = [f"1 + {x}" for x in names if x not in seeds.FACTORS and "-" not in x]  # positive
        return [*seeds.FACTORS, *new[:_PROPOSALS]]
