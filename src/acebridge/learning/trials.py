"""Runs in the target solver, within a budget, and races between candidates."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acebridge.heuristic import Heuristic
from acebridge.learning.task import Task
from acebridge.solver import Options, Run, find_solver
from acebridge.solving import checked_run, search_for
from acebridge.sources import Generated, Instance, Shuffled, loaded
from acebridge.workers import Workers
from acebridge_problems import Problem, Table

BUDGET = 50.0
"""At effort 1. The unit, a price, is a repeatable estimate of a second on one core."""
MARGIN = 1.05
"""A change must gain this much to be kept."""
_WORK_PRICE = 2.0
_FAILURE_PRICE = 2e-4
"""In a solver that reports no work and calls back at each node. Its own searches are quicker."""
_STOPPED = 3.0
"""A run that a limit stopped counts as this many times the dearest run on its problem."""
_SETUP_SHARE, _STRETCH = 0.1, 0.1
"""As a class grows, what precedes search matters less and failures matter more."""


class Trial(NamedTuple):
    cost: float
    """In the measure that is judged."""
    price: float
    stopped: bool
    gap: float
    variables: int
    outlook: float = 1.0
    """Races multiply the cost by this, to foresee how candidates rank on larger problems."""


@dataclass
class Rung:
    """Problems of about one size."""

    label: str
    places: list[int]
    """In `Trials.instances`."""
    cap: float
    """The most that one run may cost, as a price."""


@dataclass
class Trials:
    task: Task
    workers: Workers
    instances: list[Instance] = field(default_factory=list)
    spent: float = 0.0
    _done: dict[tuple[object, int, float], Trial] = field(default_factory=dict)

    @property
    def budget(self) -> float:
        return BUDGET * self.task.effort

    def rung(self, label: str, instances: Sequence[Instance], cap: float) -> Rung:
        start = len(self.instances)
        self.instances = [*self.instances, *instances]  # a new list, since workers keep the old
        return Rung(label, list(range(start, len(self.instances))), cap)

    def run(self, candidates: Sequence[Heuristic], rung: Rung, count: int) -> list[list[Trial]]:
        """For each candidate, its runs on the first `count` problems. None is made twice."""
        task, places = self.task, rung.places[:count]
        jobs = {(key_of(c), place, rung.cap): (c, place) for place in places for c in candidates}
        missing = [key for key in jobs if key not in self._done]
        step = 8 * self.workers.count
        for start in range(0, len(missing), step):
            self._advance()
            keys, options = missing[start : start + step], self._limits(rung.cap)
            batch = [(*jobs[key], task.solver, task.objective, options) for key in keys]
            results = self.workers.map(_try, batch, self.instances)
            self._advance()  # the deadline may have cut these runs short
            self._done.update(zip(keys, results, strict=True))
            self.spent += sum(trial.price for trial in results)
        return [[self._done[key_of(c), place, rung.cap] for place in places] for c in candidates]

    def _advance(self) -> None:
        self.task.advance(f"Judging in {self.task.solver}", min(self.spent / self.budget, 1))

    def _limits(self, cap: float) -> Options:
        task = self.task
        left = max(task.deadline - time.monotonic(), 0)
        # Under the failures objective the clock is only a safety net, so that a seed repeats.
        limits = replace(task.options, timeout=min(30 * cap + 5, left))
        if not find_solver(task.solver).abilities.callback:
            return replace(limits, work_limit=cap / _WORK_PRICE)
        if task.objective == "time":
            return replace(limits, timeout=min(cap, left))
        return replace(limits, failure_limit=math.ceil(cap / _FAILURE_PRICE))

    def affordable(
        self, candidates: Sequence[Heuristic], rung: Rung, share: float, done: int
    ) -> int:
        """The number of problems that a share of the budget buys, after the first `done`."""
        runs = self.run(candidates, rung, max(done, 1))
        each = sum(trial.price for own in runs for trial in own) / len(runs[0])
        return min(max(done + int(share * self.budget / each), done + 1), len(rung.places))

    def race(
        self, candidates: Sequence[Heuristic], rung: Rung, share: float, kept: Sequence[Heuristic]
    ) -> tuple[list[Heuristic], list[float]]:
        """Successive halving. The survivors, with all of `kept`, best first, and their scores."""
        alive, count = distinct([*kept, *candidates]), 0
        protected = set(map(key_of, kept))
        rounds = max(math.ceil(math.log2(len(alive) / 2)), 1)
        for _ in range(rounds):
            least = min(2, self.affordable(alive, rung, share, count))
            count = max(self.affordable(alive, rung, share / rounds, count), least)
            # A few problems can only show what is far worse than the rest.
            scores = self.scores(self.run(alive, rung, count))
            bar = max(np.median(scores), min(scores) * (1 + 2 / count))
            ranked = sorted(zip(scores, range(len(alive)), alive, strict=True))
            ranked = [row for row in ranked if row[0] <= bar or key_of(row[2]) in protected]
            alive = [row[2] for row in ranked]
        return alive, [row[0] for row in ranked]

    def costs(self, runs: list[list[Trial]]) -> NDArray[np.float64]:
        """As they are judged: with the outlook, and a penalty for being stopped."""
        costs, _, stopped, gaps, _, outlooks = np.moveaxis(np.array(runs, float), 2, 0)
        if self.task.grows:
            costs = costs * outlooks
        return np.asarray(np.where(stopped, _STOPPED * costs.max(axis=0) * (1 + gaps), costs))

    def scores(self, runs: list[list[Trial]]) -> list[float]:
        """The square of the mean root of the cost: between the geometric mean and the mean."""
        shift = 1.0 if self.task.objective == "failures" else 1e-4
        return [float(score) for score in np.sqrt(self.costs(runs) + shift).mean(axis=1) ** 2]


def key_of(heuristic: Heuristic) -> tuple[Heuristic, str]:
    return replace(heuristic, settings={}), json.dumps(
        heuristic.settings, sort_keys=True, default=str
    )


def distinct(candidates: Sequence[Heuristic]) -> list[Heuristic]:
    first: dict[object, Heuristic] = {}
    for candidate in candidates:
        first.setdefault(key_of(candidate), candidate)
    return list(first.values())


@lru_cache(maxsize=16)
def _made(instance: Generated | Shuffled) -> Problem:
    return loaded(instance)


def _try(instances: list[Instance], job: tuple[Heuristic, int, str, str, Options]) -> Trial:
    candidate, place, name, objective, options = job
    instance, solver = instances[place], find_solver(name)
    problem = instance if isinstance(instance, Problem) else _made(instance)
    run = checked_run(solver, problem, candidate, options)
    cells = sum(c.tuples.size for c in problem.constraints if isinstance(c, Table))
    loading = 2e-3 + 5e-6 * sum(len(c.scope) for c in problem.constraints) + 2e-6 * cells
    outlook = 1.0
    if not solver.abilities.callback and run.work is not None:
        setup = run.setup_work or 0
        # A solver may limit only part of its work, and one overrun must not use up the budget.
        price = loading + _WORK_PRICE * min(run.work, 2 * setup + (options.work_limit or 0))
        time_cost = _SETUP_SHARE * loading + _WORK_PRICE * run.work
        if objective == "time":
            fading = (1 - _SETUP_SHARE) * _WORK_PRICE * setup
            outlook = (1 - fading / time_cost) * (1 + run.dead_ends) ** _STRETCH
    else:
        own = search_for(candidate, name) is not candidate
        estimate = _FAILURE_PRICE * run.nodes / (10 if own else 2)
        price = loading + (run.seconds if objective == "time" else estimate)
        time_cost = run.seconds
    cost = time_cost if objective == "time" else run.dead_ends
    return Trial(cost, price, run.status == "unknown", _gap(run), len(problem.names), outlook)


def _gap(run: Run) -> float:
    if run.objective is None or run.bound is None:
        return 1.0
    return abs(run.objective - run.bound) / max(abs(run.objective) + abs(run.bound), 1)
