"""A heuristic as an order fixed before search, for solvers that cannot ask at each node.

The heuristic dives from the root, under our propagation. A dive never backtracks: a value that
fails at once is refuted, and if that fails too, it ends. A heuristic that orders values and learns
from failures then dives again. Every step and dead end is counted.
The variables that it did not choose follow, each as tightly linked to those before it as can be.
"""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from acebridge.engine.scorer import Scorer
from acebridge.heuristic import Beliefs, Heuristic, parse_heuristic
from acebridge.heuristic.notation import modified
from acebridge_problems import ConditionalLinear, Constraint, Linear, Opaque, Problem, limits
from acebridge_problems.domains import magnitude

CONNECTED = "max: 1.3*deg - ddeg"
"""Neighbours already listed, plus 0.3 for each neighbour."""
ORDERS = (
    CONNECTED,
    "max: 2*deg - ddeg",
    "max: 1.1*deg - ddeg + 0.02*nsum(1.3*deg - ddeg)",
    "max: (1.3*deg - ddeg)/dom",
    "min: index",
)
"""The orders without propagation that learning tries."""
MOST_FAILURES = 20
WIDEST = 256
"""A variable with more values is searched from one end of its domain."""
_LOCAL_FROM = 1000
_LONGEST = 500
"""A constraint on more variables is left out: each step of the dive would visit them all."""
_WORK_ALLOWED, _WORK_PER_LINK = 2 * 10**9, 10**4
"""The dive ends here too, so that a heuristic that rescores everything is not quadratic."""
_STEP_WORK = 1e-5
_FAR, _SHALLOW = 1.5, 0.25

Choice: TypeAlias = tuple[int, list[int]]
"""A variable, and values to try first. The rest follow from the smallest."""


@dataclass(frozen=True)
class Validated:
    variables: int
    """The size of the largest problem on which it won."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The user's, under which it won."""

    def rules_out(self, size: int, dived: float) -> bool:
        """Far beyond it, a shallow dive foretells a long search, which a static order slows."""
        return size > _FAR * self.variables and dived < _SHALLOW


@dataclass
class Order:
    choices: list[Choice] = field(default_factory=list)
    probes: int = 0
    probe_failures: int = 0
    work: float = 0.0
    """A repeatable estimate of the seconds that it took."""
    dived: float = 1.0
    """The share of the variables that the dive fixed."""


def static_order(
    problem: Problem,
    heuristic: Heuristic,
    seed: int = 0,
    dive: bool = True,
    rest: str = CONNECTED,
    again: bool = True,
    seconds: float | None = None,
) -> Order:
    """The dive's variables, then the others by the expression `rest`. No auxiliary one is listed.

    Without `dive`, `rest` orders all variables, and the dive only orders their values. Without
    `again`, no heuristic dives twice. After `seconds`, the dive ends where it is.
    """
    deadline = math.inf if seconds is None else time.perf_counter() + seconds
    held = _affordable(problem)
    diver = _Diver(held, heuristic, seed)
    if not diver.scorer.propagate():
        return Order()
    chosen = diver.dive(again, deadline)
    lister = Scorer(held, parse_heuristic(rest), seed, None)
    lister.propagate()
    variables = list(_listed(lister, list(chosen) if dive else []))
    s = diver.scorer.state
    # Values that lead straight to a solution need no second choices, which can enlarge the model.
    solved = not s.free_count and held is problem and Opaque not in map(type, held.constraints)
    by_size = all(
        metric.name == "value" for metric in heuristic.metrics() if metric.subject == "value"
    )
    largest_first = diver.ranks and by_size and _takes_largest(heuristic)
    choices: list[Choice] = []
    for x in variables:
        if x >= len(problem.names) or x in problem.auxiliary:
            continue
        ranked = (chosen.get(x) or diver.values_now(x)) if diver.ranks else []
        if ranked and len(problem.domains[x]) > WIDEST:
            ranked = [problem.domains[x][-1]] if largest_first else []
        choices.append((x, ranked[:1] if solved else ranked))
    work = (s.work + lister.state.work) / 1e9 + _STEP_WORK * (diver.probes + 2 * len(variables))
    dived = 1 - s.free_count / s.open_count
    probes, failures = diver.probes + s.probes, diver.failures + s.probe_failures
    return Order(choices, probes, failures, work, dived)


def order_variants(heuristic: Heuristic, solver: str) -> Iterator[Heuristic]:
    """Other static orders near this one. `dive` and `rest` are settings of every such solver."""
    settings = heuristic.settings.get(solver, {})
    changes: list[dict[str, object]] = [{"dive": not settings.get("dive", True)}]
    changes += [{"dive": False, "rest": rest} for rest in ORDERS[1:]]
    for change in changes:
        yield replace(heuristic, settings={**heuristic.settings, solver: {**settings, **change}})
    yield from (modified(heuristic, values) for values in ("bp", "promise", "largest"))
    yield replace(heuristic, stages=tuple(replace(s, values=()) for s in heuristic.stages))
    if any("beliefs" in metric.needs for metric in heuristic.metrics()):
        yield replace(heuristic, beliefs=Beliefs(rounds=10, damping=0.2))


def _affordable(problem: Problem) -> Problem:
    """Without the longest constraints, and with sums that could overflow as opaque ones."""
    largest = max(map(magnitude, set(problem.domains)), default=0)

    def overflows(c: Constraint) -> bool:
        if not isinstance(c, Linear | ConditionalLinear):
            return False
        return abs(c.bound) + largest * sum(map(abs, c.coefficients)) > limits.MAGNITUDE.most

    constraints = [
        Opaque(tuple(dict.fromkeys(c.scope))) if overflows(c) else c
        for c in problem.constraints
        if len(c.scope) <= _LONGEST
    ]
    if constraints == problem.constraints:
        return problem
    held = problem.copy()
    held.constraints = constraints
    return held


def _takes_largest(heuristic: Heuristic) -> bool:
    """For a heuristic that orders values by their size alone."""
    two_values = Problem("two values", ["x"], [range(2)])
    stages = tuple(replace(stage, variables=()) for stage in heuristic.stages)
    return Scorer(two_values, Heuristic(stages)).choose() == (0, 1)


class _Diver:
    def __init__(self, problem: Problem, heuristic: Heuristic, seed: int) -> None:
        # Scores are kept between steps sooner than in search, or beliefs would be quadratic.
        self.scorer = Scorer(problem, replace(heuristic, shortcut=None), seed, None, _LOCAL_FROM)
        self.scorer.approximate()
        self.ranks = heuristic.deliberates or any(stage.values for stage in heuristic.all_stages)
        self.probes, self.failures, self.dives = 0, 0, 1

    def dive(self, again: bool, deadline: float) -> dict[int, list[int]]:
        """The variables that the last dive chose, in order, each with its values as ranked then."""
        scorer, s = self.scorer, self.scorer.state
        allowed = _WORK_ALLOWED + _WORK_PER_LINK * len(s.link_to)
        chosen: dict[int, list[int]] = {}
        while self.failures < MOST_FAILURES and s.work < allowed and (choice := scorer.choose()):
            if time.perf_counter() > deadline:
                break
            ranked = scorer.ranked_values(*choice)
            if self._holds(*choice, assign=True):
                chosen[choice[0]] = ranked
            elif not self._holds(*choice, assign=False):
                # A new dive needs room for as many dead ends as an average one has met.
                room = self.failures * (self.dives + 1) <= MOST_FAILURES * self.dives
                if not (again and room and chosen and self.ranks and s.has_history):
                    break
                scorer.restart()
                chosen, self.dives = {}, self.dives + 1
        scorer.choose()
        return chosen

    def _holds(self, x: int, value: int, assign: bool) -> bool:
        scorer, depth = self.scorer, self.scorer.state.depth
        branch = scorer.assign if assign else scorer.refute
        branch(x, value)
        self.probes += 1
        if scorer.propagate():
            return True
        self.failures += 1
        scorer.backtrack(depth)
        if scorer.state.has_history:  # which hears of a dead end as it does from any other solver
            branch(x, value)
            scorer.fail()
            scorer.backtrack(depth)
        return False

    def values_now(self, x: int) -> list[int]:
        """The values of x where the dive ended."""
        if self.scorer.state.size[x] == 1:
            return self.scorer.values(x)
        choice = self.scorer.choose_again(x)
        return self.scorer.ranked_values(*choice) if choice else []


def _listed(lister: Scorer, first: list[int]) -> Iterator[int]:
    """Assigning without propagation marks a variable as listed."""
    for x in first:
        lister.assign(x, lister.values(x)[0])
        yield x
    while choice := lister.choose():
        lister.assign(*choice)
        yield choice[0]
