"""Running candidate heuristics in our kernel on shared problems, within a budget of work."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from acebridge.adapt import adapt
from acebridge.engine.mac import solve_network
from acebridge.engine.network import network_of
from acebridge.heuristic import Heuristic
from acebridge.learning.journal import Journal
from acebridge.learning.task import Task
from acebridge.solver import Options, find_solver
from acebridge.sources import Source
from acebridge.workers import Workers
from acebridge_problems import Problem

Matrix = NDArray[np.float64]

BUDGET = 50.0
"""The work that effort 1 buys, in the kernel's unit of about a second."""
_SET_UP = 3e-4
"""The work of starting a run, which the kernel does not count."""
_CAP = 40
"""A run stops at this many times the incumbent's mean cost, and is charged double."""
_SLICE = 1.0


@dataclass
class Pool:
    """Problems that are dealt in a ring, so that each comparison gets the least recently used."""

    name: str
    sources: list[Source]
    problems: list[Problem]
    cost: float = math.inf
    """The incumbent's mean cost, which sets the cap."""
    work: float = math.inf
    """Its mean work, which sizes the batches."""
    stretch: float = 0.0
    """Time is multiplied by this power of the failures, to foresee larger problems."""
    removed: float = 0.0
    """The share of values that the problems lack, to make them affordable."""
    stands_for: "Pool | None" = None
    """A few of the targets, if they are too hard to race on."""
    dealt: int = 0

    def deal(self, count: int) -> list[int]:
        start, self.dealt = self.dealt, self.dealt + min(count, len(self.problems))
        return [place % len(self.problems) for place in range(start, self.dealt)]


@dataclass
class Outcomes:
    """A row for each heuristic and a column for each problem."""

    costs: Matrix
    works: Matrix
    finished: Matrix
    solved: Matrix


@dataclass
class Arena:
    task: Task
    workers: Workers
    journal: Journal = field(default_factory=Journal)
    step: str = "Choosing problems"
    spent: float = 0.0

    @property
    def budget(self) -> float:
        return BUDGET * self.task.effort

    def run(self, heuristics: Sequence[Heuristic], pool: Pool, places: list[int]) -> Outcomes:
        abilities, timed = find_solver(self.task.solver).abilities, self.task.counts_work
        followed = [adapt(heuristic, abilities)[0] for heuristic in heuristics]
        options = Options(
            failure_limit=None if timed or math.isinf(pool.cost) else int(_CAP * (pool.cost + 2)),
            work_limit=min(_CAP * (pool.work if timed else 10 * pool.work), self.budget / 200),
            propagation=self.task.options.propagation or abilities.propagation,
        )
        typical = min(pool.work, self.budget / 1000) * len(heuristics)
        batch, parts = max(int(_SLICE / typical), 4), []
        for start in range(0, len(places), batch):
            self.task.advance(self.step, self.spent / self.budget)
            parts.append(self._run_batch(followed, pool, places[start : start + batch], options))
            self.spent += float((parts[-1][1] + _SET_UP).sum())
        failures, works, finished, solved = np.concatenate(parts, axis=2)
        # Work settles ties between heuristics that hardly fail: 20 ms count as a failure.
        costs = 1e3 * works * (1 + failures) ** pool.stretch if timed else failures + 50 * works
        # A slow heuristic that runs out of work after few failures has not earned a low cost.
        costs = np.where(finished, costs, 2 * costs.max(axis=0))
        return Outcomes(costs, works + _SET_UP, finished, solved)

    def _run_batch(
        self, heuristics: list[Heuristic], pool: Pool, places: list[int], options: Options
    ) -> Matrix:
        def compute() -> Matrix:
            pieces = np.array_split(places, min(len(places), 6 * self.workers.count))
            jobs = [(heuristics, piece.tolist(), options) for piece in pieces]
            return np.concatenate(self.workers.map(_measure, jobs, pool.problems), axis=2)

        return self.journal.recall((pool.name, heuristics, places, options), compute)

    def race(
        self, heuristics: Sequence[Heuristic], pool: Pool, share: float, power: float = 0.5
    ) -> tuple[list[int], Matrix]:
        """Successive halving on the mean of `cost**power`; the first heuristic runs to the end.

        Returns the last survivors, best first, and their costs.
        """
        rounds = max(math.ceil(math.log2(len(heuristics))) - 1, 1)
        alive = list(range(len(heuristics)))
        costs, works = np.zeros((2, len(alive), 0))
        for left in range(rounds, 0, -1):
            each = float(works.mean()) if works.size else 2 * pool.work
            count = max(int(share * self.budget / rounds / len(alive) / each), 3)
            places = pool.deal(min(count, (len(pool.problems) - costs.shape[1]) // left + 1))
            outcomes = self.run([heuristics[index] for index in alive], pool, places)
            costs, works = np.hstack([costs, outcomes.costs]), np.hstack([works, outcomes.works])
            order = np.argsort((costs**power).mean(axis=1), kind="stable").tolist()
            kept = [
                row for rank, row in enumerate(order) if rank <= len(order) // 2 or alive[row] == 0
            ]
            alive, costs, works = [alive[row] for row in kept], costs[kept], works[kept]
        pool.cost, pool.work = float(costs[0].mean()), float(works[0].mean())
        return alive, costs

    def challenge(
        self,
        heuristics: Sequence[Heuristic],
        pool: Pool,
        share: float,
        power: float = 0.5,
        proof: float = 1,
    ) -> int:
        """The winner of a race; but the first heuristic, unless it loses by `proof` errors."""
        alive, costs = self.race(heuristics, pool, share, power)
        lead = evidence(costs[alive.index(0)] ** power, costs[0] ** power)
        return alive[0] if lead > proof else 0


def evidence(higher: Matrix, lower: Matrix) -> float:
    """By how many standard errors the paired costs `higher` exceed `lower`."""
    differences = higher - lower
    return float(differences.mean() * math.sqrt(len(differences)) / (differences.std() + 1e-12))


def _measure(problems: list[Problem], job: tuple[list[Heuristic], list[int], Options]) -> Matrix:
    heuristics, places, options = job
    measured = np.zeros((4, len(heuristics), len(places)))
    for column, place in enumerate(places):
        network, seeded = network_of(problems[place]), replace(options, seed=place)
        for row, heuristic in enumerate(heuristics):
            run = solve_network(network, heuristic, seeded)
            measured[:, row, column] = (
                run.dead_ends,
                run.work,
                run.status != "unknown",
                run.status == "sat",
            )
    return measured
