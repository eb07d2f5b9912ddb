"""A solution from our own solver, as a hint for CP-SAT."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from acebridge.engine.network import network_of
from acebridge.engine.searches.base import Search
from acebridge.engine.searches.turns import Turns
from acebridge.heuristic import Heuristic, Restarts
from acebridge.solver import Options, Run
from acebridge_problems import Problem

_PATIENCE, _PATIENCE_PER_VARIABLE = 0.02, 1e-5
"""Work without a better solution that is always allowed, in the unit of `Run.work`."""
_FOR_FIRST_SOLUTION = 4
"""So many times that is allowed before there is any."""
_FAILURES_ON_THEIR_HINT = 100
_SECONDS_WITHOUT_LIMIT = 2.0


@dataclass(frozen=True)
class Allowance:
    """What steering may spend: seconds from the time `began`, and repeatable work."""

    began: float
    seconds: float = math.inf
    work: float = math.inf

    def seconds_left(self) -> float:
        return max(self.began + self.seconds - time.perf_counter(), 0)


def allowance_for(solver: Any, began: float) -> Allowance:
    """A fifth of the solver's limit. Under a deterministic limit, steering repeats too."""
    seconds, work = solver.parameters.max_time_in_seconds, solver.parameters.max_deterministic_time
    if math.isfinite(work):
        return Allowance(began, seconds / 5, work / 5)
    return Allowance(began, seconds / 5 if math.isfinite(seconds) else _SECONDS_WITHOUT_LIMIT)


def search_for_hint(
    problem: Problem, heuristic: Heuristic, seed: int, allowance: Allowance, share: float
) -> Run:
    """The search may spend the whole allowance on a first solution, and `share` on better ones.

    It also ends when it has gone as long without a better solution as the last one took, so that
    a model that CP-SAT solves at once loses little.
    """
    heuristic = replace(
        heuristic, guided=True, restarts=Restarts(nogoods=True), shortcut=None, branching="binary"
    )
    network = network_of(problem, None)
    options = Options(timeout=allowance.seconds_left(), work_limit=allowance.work, seed=seed)
    turns = Turns(network, options)
    best, patience = turns.incumbent, _PATIENCE + _PATIENCE_PER_VARIABLE * len(problem.names)

    def searches() -> Iterator[Search]:
        if problem.hint:  # the user's own comes first, so that ours is no worse
            theirs = turns.tree(Heuristic(guided=True))
            while best.values is None and theirs.s.failures < _FAILURES_ON_THEIR_HINT:
                yield theirs
        yield from turns.of(heuristic)

    def while_worthwhile() -> Iterator[Search]:
        spent, improvements, last = 0.0, 0, _FOR_FIRST_SOLUTION * patience
        for search in searches():
            before = search.s.work
            yield search
            spent += (search.s.work - before) / 1e9
            if len(best.improvements) > improvements:
                improvements, last = len(best.improvements), 2 * spent + patience
            used = spent >= share * allowance.work or turns.elapsed() >= share * allowance.seconds
            if spent > last or (improvements and used):
                return

    return turns.run(while_worthwhile())
