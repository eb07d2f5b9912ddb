"""Learning a rule in our kernel: by its dives first, and then with the search around them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from acebridge.evaluation.evaluator import Evaluator
from acebridge.heuristic import Advisor, Heuristic, Restarts
from acebridge.heuristic.model import Dives, Lns
from acebridge.learning.quality.rules import NO_RULE, RuleSpace
from acebridge.learning.quality.sizes import choose_sets, limited
from acebridge.learning.racing import Racer
from acebridge.learning.sizes import Sets
from acebridge.learning.task import Task
from acebridge.solver import Options
from acebridge.solving import own_search
from acebridge.sources import Stream

_DIVE_WORK, _MOVES, _LEADERS = 0.05, 12, 2


class RuleScreening:
    """`sets` are another solver's, if the rule is to give that solver its first solutions."""

    def __init__(self, task: Task, evaluator: Evaluator, sets: Sets | None = None) -> None:
        options = task.options if task.solver == "ace" else Options(propagation=task.propagation)
        self.task, self.baseline = task, own_search("ace", "default")
        self.racer = Racer(task, evaluator, "ace", options, "quality", task.parameters.rules)
        self.sets = sets or choose_sets(self.racer, self.baseline)
        self._share = 1.0 if sets is None else 0.2  # of a run's limit, which is ours to spend

    def best(self) -> Heuristic:
        return self.racer.select([self.baseline, *self.finalists()], self.sets[1:])[0]

    def finalists(self) -> list[Heuristic]:
        racer, large, budget = self.racer, self.sets.validation, self.racer.budget
        rules = [_searching(rule) for rule in self._by_dives()]
        problems = limited(racer, large.sources, Stream.TRAINING, self._share * large.scale.limit)
        racer.step = "Choosing dives and neighbourhoods"
        leader = racer.race([*rules, _searching(NO_RULE)], problems, budget.baselines)[0]
        self.task.best = self.task.best or leader
        leader = racer.climb(leader, _other_searches, problems, budget.switches)
        return [replace(leader, provenance={"curve": racer.curve})]

    def _by_dives(self) -> list[Heuristic]:
        """The best rule on the user's own problems, the seed that it grew from, and its rivals."""
        task, budget = self.task, self.racer.budget
        sources = task.sources
        options = replace(self.racer.options, solution_limit=1, failure_limit=Dives().failures)
        racer = replace(self.racer, options=options, checked=False, step="Racing rules by dives")
        problems = limited(
            racer,
            sources,
            Stream.TRAINING,
            max(_DIVE_WORK, self._share * self.sets.validation.scale.limit),
        )
        problems.instances = list(dict.fromkeys(problems.instances))
        problems.scale.anytime, problems.work = False, _DIVE_WORK / 10
        space, leaders = RuleSpace(task.sample(sources), task.orders_values), []
        for roles in space.members:
            share = budget.starts / len(space.members)
            leaders += racer.race(space.seeds(roles), problems, share)[:_LEADERS]
        seeds = racer.race([NO_RULE, *leaders], problems, budget.starts / 2)
        neighbours = partial(space.neighbours, leaders=leaders)
        racer.step = "Tuning the rule"
        tuned = racer.climb(seeds[0], neighbours, problems, budget.factors, _MOVES)
        return [tuned, *seeds[:3]]


def _searching(rule: Heuristic) -> Heuristic:
    return replace(rule, lns=Lns(), guided=True, restarts=Restarts(nogoods=True))


def _other_searches(heuristic: Heuristic) -> Iterator[Heuristic]:
    lns, dives = heuristic.lns or Lns(), heuristic.dives or Dives()
    yield replace(heuristic, lns=None if heuristic.lns else lns)
    yield replace(heuristic, ties="random" if heuristic.ties == "lexical" else "lexical")
    for failures in (max(lns.failures // 4, 1), 4 * lns.failures):
        yield replace(heuristic, lns=replace(lns, failures=failures))
    yield from (replace(heuristic, lns=replace(lns, sideways=share)) for share in (0, 1))
    for one in lns.neighbourhoods:
        yield replace(heuristic, lns=replace(lns, neighbourhoods=(one,)))
        if heuristic.phases:
            own = replace(one, roles=heuristic.phases[0].roles[-1:])
            yield replace(heuristic, lns=replace(lns, neighbourhoods=(own,)))
    for count, noise in ((1, 3), (1, 30), (20, 3)):
        yield replace(heuristic, dives=replace(dives, count=count, noise=noise))
    if heuristic.phases:  # noise in proportion to the score, whatever its unit
        first, *others = heuristic.phases
        noisy = Advisor("min", f"({first.variables[0][0].expression})*(1 + 0.3*jitter)")
        yield replace(heuristic, phases=(replace(first, variables=((noisy,),)), *others))
