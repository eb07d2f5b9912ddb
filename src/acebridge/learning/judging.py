"""Learning for another solver, which races its own searches and our orders, and tunes both."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from acebridge.adapt import adapt
from acebridge.evaluation.evaluator import Evaluator
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.learning import seeds
from acebridge.learning.measures import MEASURES
from acebridge.learning.racing import Racer
from acebridge.learning.sizes import choose_sets, sample_of
from acebridge.learning.task import Task
from acebridge.solver import Native, Validation, find_solver, tuning_of
from acebridge.solving import label_of, own_search, search_for

_ANY_SIZE = 2**53
_CLIMBS = 3


def own_search_in_words(heuristic: Heuristic, solver: str) -> str:
    """What the solver does in place of the heuristic's order, or "" if it follows that."""
    if isinstance(search := search_for(heuristic, solver), Native):
        return f"{solver}'s own search: {label_of(search)}"
    settings = tuning_of(find_solver(solver)).own_search(heuristic)
    return settings and f"{solver}'s own search, with {settings}"


class Judging:
    def __init__(self, task: Task, evaluator: Evaluator) -> None:
        self.task, self.solver = task, find_solver(task.solver)
        self.tuning, self.default = tuning_of(self.solver), own_search(task.solver, "default")
        self.sample = sample_of(task, task.sources)
        objection = self.tuning.objection_to_failures(self.sample, task.options)
        if task.objective == "failures" and objection:
            task.objective = "time"
            task.notes.append(f"Judged by {task.solver}'s deterministic time, since {objection}.")
        problems = [sample_of(task, [source]) for source in task.sources + task.targets]
        kinds = frozenset(kind for each in problems for kind in self.tuning.kinds(each))
        optimises = any(each.objective for each in problems)
        self.validation = Validation(_ANY_SIZE, kinds, optimises, task.options.parameters)
        options, measure = self.tuning.repeatable(task.options), MEASURES[task.objective]
        budget = task.parameters.judging
        self.racer = Racer(task, evaluator, task.solver, options, measure, budget, self._validated)
        names = seeds.DYNAMIC_ORDERS if self.solver.abilities.callback else seeds.STATIC_ORDERS
        self.classics = self._permitted(map(parse_heuristic, names))
        self.sets = choose_sets(self.racer, [self.default, self.classics[0]])

    def learn(self, screen: Callable[[], list[Heuristic]]) -> Heuristic:
        """The solver's own searches and their settings come first, since they are cheap to try."""
        task, racer, sets, shares = self.task, self.racer, self.sets, self.task.parameters
        size = len(sample_of(task, sets.tested).names)
        racer.step = f"Tuning {task.solver}'s own search"
        natives = [own_search(task.solver, name) for name in ("default", *self.solver.natives)]
        native = natives[racer.challenge(natives, sets.training, shares.own_searches / 4)]
        plain = self._climb(native, 3 / 4 * shares.own_searches)
        task.best = self._validated(plain, len(self.sample.names))
        orders = self._permitted([*screen(), *self.classics])
        racer.step = f"Racing orders in {task.solver}"
        first = orders[racer.race(orders, sets.training, shares.orders)[0][0]]
        ordered = self._climb(first, shares.settings)
        finalists = self._permitted(self.tuning.finalists(plain, ordered))
        candidates = [self.default, native, plain, *finalists, ordered]
        best, *others = racer.select(candidates, sets.largest, sets.validation, sets.training)
        fallback = next(each for each in (best, *others) if own_search_in_words(each, task.solver))
        return self._validated(best, size, None if fallback is best else fallback)

    def _validated(
        self, heuristic: Heuristic, size: int = _ANY_SIZE, fallback: Heuristic | None = None
    ) -> Heuristic:
        if heuristic == self.default:
            return heuristic
        return self.tuning.validated(heuristic, replace(self.validation, variables=size), fallback)

    def _permitted(self, candidates: Iterable[Heuristic]) -> list[Heuristic]:
        return [
            adapt(each, self.solver.abilities)[0]
            for each in candidates
            if self.task.orders_values or not any(stage.values for stage in each.stages)
        ]

    def _climb(self, leader: Heuristic, share: float) -> Heuristic:
        """Move to a neighbour while one is clearly better."""
        for _ in range(_CLIMBS):
            field = [leader, *self._permitted(self.tuning.neighbours(leader, self.sample))]
            if not (place := self.racer.challenge(field, self.sets.training, share / 2)):
                break
            leader = field[place]
        return leader
