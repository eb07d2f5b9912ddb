"""Learning for another solver, which races its own searches and our orders, and tunes both."""

from collections.abc import Iterable
from dataclasses import replace

from acebridge.adapt import adapt
from acebridge.evaluation.evaluator import Evaluator
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.learning import seeds
from acebridge.learning.quality import sizes as quality_sizes
from acebridge.learning.quality.rules import NO_RULE
from acebridge.learning.quality.screening import RuleScreening
from acebridge.learning.racing import Racer
from acebridge.learning.screening import Screening
from acebridge.learning.sizes import choose_sets
from acebridge.learning.task import Task
from acebridge.solver import Native, Validation, find_solver, tuning_of
from acebridge.solving import label_of, own_search, search_for
from acebridge_problems import Opaque

_ANY_SIZE = 2**53


def own_search_in_words(heuristic: Heuristic, solver: str) -> str:
    """What the solver does in place of the heuristic's order, or "" if it follows that."""
    if isinstance(search := search_for(heuristic, solver), Native):
        return f"{solver}'s own search: {label_of(search)}"
    settings = tuning_of(find_solver(solver)).own_search(heuristic)
    return settings and f"{solver}'s own search, with {settings}"


class Judging:
    def __init__(self, task: Task, evaluator: Evaluator) -> None:
        self.task, self.solver = task, find_solver(task.solver)
        self.tuning, self.baseline = tuning_of(self.solver), own_search(task.solver, "default")
        self.sample = task.sample(task.sources)
        objection = self.tuning.objection_to_failures(self.sample, task.options)
        if task.objective == "failures" and objection:
            task.objective = "time"
            task.notes.append(f"Judged by {task.solver}'s deterministic time, since {objection}.")
        problems = [task.sample([source]) for source in task.sources + task.targets]
        kinds = frozenset(kind for each in problems for kind in self.tuning.kinds(each))
        optimises = any(each.objective for each in problems)
        self.validation = Validation(_ANY_SIZE, kinds, optimises, task.options.parameters)
        self.for_quality, options = (
            task.objective == "quality",
            self.tuning.repeatable(task.options),
        )
        budget = task.parameters.judging_quality if self.for_quality else task.parameters.judging
        self.racer = Racer(task, evaluator, task.solver, options, task.objective, budget)
        self.racer.prepared = self._validated
        names = seeds.DYNAMIC_ORDERS if self.solver.abilities.callback else seeds.STATIC_ORDERS
        self.classics = self._permitted(map(parse_heuristic, names))
        if self.for_quality:
            self.sets = quality_sizes.choose_sets(self.racer, self.baseline)
        else:
            self.sets = choose_sets(self.racer, [self.baseline, self.classics[0]])

    def best(self) -> Heuristic:
        """The solver's own searches and their settings come first, since they are cheap to try."""
        task, racer, budget, training = self.task, self.racer, self.racer.budget, self.sets.training
        racer.step = f"Tuning {task.solver}'s own search"
        natives = (own_search(task.solver, name) for name in ("default", *self.solver.natives))
        native = racer.race(natives, training, budget.baselines / 4, held=True)[0]
        plain = racer.climb(native, self._neighbours, training, 3 / 4 * budget.baselines)
        task.best = self._validated(plain, len(self.sample.names))
        orders, racer.step = self._orders(plain), f"Racing orders in {task.solver}"
        finalists, sets = [self.baseline, native, plain], list(self.sets)
        if self.for_quality:  # only the large problems are like production's
            training, sets = self.sets.validation, sets[1:]
        if orders:
            first = racer.race(orders, training, budget.starts, held=self.for_quality)[0]
            ordered = racer.climb(first, self._neighbours, training, budget.switches)
            finalists += [*self._permitted(self.tuning.finalists(plain, ordered)), first, ordered]
        leaders = racer.select(finalists, sets)
        fallback = next(each for each in leaders if own_search_in_words(each, task.solver))
        size = len(task.sample(self.sets.largest.sources).names)
        return self._validated(leaders[0], size, None if fallback is leaders[0] else fallback)

    def _orders(self, plain: Heuristic) -> list[Heuristic]:
        task, evaluator = self.task, self.racer.evaluator
        opaque = any(Opaque in map(type, problem.constraints) for problem in task.given)
        if self.for_quality:
            if opaque or not list(self.tuning.transplant(NO_RULE, plain)):
                return []
            rules = RuleScreening(task, evaluator, self.sets).finalists()
            return self._permitted(x for rule in rules for x in self.tuning.transplant(rule, plain))
        # Screening ranks complete searches in our kernel, which foretell nothing of these models.
        if opaque or self.validation.optimises:
            return self.classics
        screening = Screening(task, evaluator)
        return self._permitted([*screening.finalists(), screening.baseline, *self.classics])

    def _neighbours(self, heuristic: Heuristic) -> list[Heuristic]:
        return self._permitted(self.tuning.neighbours(heuristic, self.sample))

    def _validated(
        self, heuristic: Heuristic, size: int = _ANY_SIZE, fallback: Heuristic | None = None
    ) -> Heuristic:
        if heuristic == self.baseline:
            return heuristic
        return self.tuning.validated(heuristic, replace(self.validation, variables=size), fallback)

    def _permitted(self, candidates: Iterable[Heuristic]) -> list[Heuristic]:
        return [
            adapt(each, self.solver.abilities)[0]
            for each in candidates
            if self.task.orders_values or not any(stage.values for stage in each.stages)
        ]
