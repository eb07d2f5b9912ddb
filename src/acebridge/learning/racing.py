"""Comparing candidates on shared problems within a budget: the race, and the acceptance test."""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from acebridge.evaluation.evaluator import Evaluator, Request
from acebridge.heuristic import Heuristic
from acebridge.installation import code_digest
from acebridge.learning.measures import MEASURES, Scale
from acebridge.learning.parameters import Budget
from acebridge.learning.result import Trial
from acebridge.learning.task import ProblemSet, Task
from acebridge.solver import Options, Run, find_solver, tuning_of
from acebridge.sources import Stream
from acebridge_problems import InputError

Costs: TypeAlias = NDArray[np.float64]  # by candidate, then by problem
Runs: TypeAlias = list[list[Run]]  # by problem, then by candidate
Neighbours: TypeAlias = Callable[[Heuristic], Iterable[Heuristic]]

_NODE_WORK = 6e-5  # in a solver that calls back at each node, and so reports no work of its own
_BATCH_WORK, _ENOUGH_PROBLEMS = 0.03, 8


def beats(challenger: Costs, incumbent: Costs, budget: Budget) -> bool:
    """Whether paired costs are lower both in total, which sees a heavy tail, and by a one-sided
    t-test on their roots, which one lucky run cannot pass."""
    differ = challenger != incumbent
    challenger, incumbent = challenger[differ], incumbent[differ]
    if len(challenger) < 2 or challenger.sum() * (1 + budget.margin) >= incumbent.sum():
        return False
    gains = np.sqrt(incumbent) - np.sqrt(challenger)
    error = gains.std(ddof=1) / math.sqrt(len(gains))
    return bool(gains.mean() > error * stdtrit(len(gains) - 1, budget.confidence))


@dataclass
class Racer:
    """Spends one budget in one solver. A stored run is charged like a new one, so seeds repeat."""

    task: Task
    evaluator: Evaluator
    solver: str
    options: Options
    objective: str
    budget: Budget
    checked: bool = True
    prepared: Callable[[Heuristic], Heuristic] | None = None  # gives the form in which one runs
    step: str = "Choosing problems"
    spent: float = 0.0
    curve: list[list[float]] = field(default_factory=lambda: [[0, 1]])  # relative cost by climb

    def __post_init__(self) -> None:
        self.total = self.budget.work * self.task.effort
        self._counts_work = self.solver == "ace" or not find_solver(self.solver).abilities.callback
        self._versions = self.solver, find_solver(self.solver).version(), code_digest()

    def race(
        self, rivals: Iterable[Heuristic], problems: ProblemSet, share: float, held: bool = False
    ) -> list[Heuristic]:
        """Successive halving, which returns the survivors, best first. If the lead is `held` by
        the first candidate, that runs to the end, and stays first unless the winner beats it."""
        alive, runs = list(dict.fromkeys(rivals)), Runs()
        if len(alive) == 1:
            return alive
        holder, rounds = alive[0] if held else None, max(math.ceil(math.log2(len(alive))) - 1, 1)
        # Larger problems are there to show the tail, so it weighs more on them.
        power = 0.5 if problems.stream == Stream.TRAINING else 0.75
        for left in range(rounds, 0, -1):
            most = math.ceil((len(problems.instances) - len(runs)) / left)
            runs += self.sample(alive, problems, share / rounds, 1 if rounds > 1 else 2, most)
            scores = (self.costs(runs, problems) ** power).mean(axis=1)
            # A few problems can only show what is far worse than the best.
            near = scores < min(scores.min() * (1 + 2 / len(runs)) ** power, scores.max())
            order = np.argsort(scores, kind="stable").tolist()
            half = order[: len(order) // 2 + 1]
            rows = [row for row in order if row in half or near[row] or alive[row] is holder]
            alive, runs = [alive[row] for row in rows], [[own[row] for row in rows] for own in runs]
            if self.spent > 2 * self.total:  # even the fewest runs cost too much
                break
        if holder:
            winner, incumbent = self.costs(runs, problems)[[0, alive.index(holder)]]
            if not beats(winner, incumbent, self.budget):
                return [holder]
            self.curve.append([len(self.curve), self.curve[-1][1] * winner.sum() / incumbent.sum()])
        return alive

    def climb(
        self,
        leader: Heuristic,
        neighbours: Neighbours,
        problems: ProblemSet,
        share: float,
        moves: int = 3,
    ) -> Heuristic:
        """Move to the best neighbour for as long as it beats the leader."""
        for _ in range(moves if share else 0):
            if self.spent > 1.5 * self.total:
                break
            best = self.race([leader, *neighbours(leader)], problems, 1.5 * share / moves, True)[0]
            if best is leader:
                break
            leader = best
        return leader

    def select(self, rivals: list[Heuristic], sets: Sequence[ProblemSet]) -> list[Heuristic]:
        """Each candidate must beat the best before it. Returns the winner, then those it displaced.

        The last of `sets` decides, with the help of earlier ones while it tells too little.
        """
        self.step, rivals, telling = "Validating", list(dict.fromkeys(rivals)), 0
        parts: list[Costs] = []
        for problems in dict.fromkeys(reversed(sets)):
            if telling < _ENOUGH_PROBLEMS:
                share = self.budget.selection / (1 + 2 * len(parts))
                runs = self.sample(rivals, problems, share, 2, len(problems.instances))
                parts.append(self.costs(runs, problems))
                telling += min(int(np.count_nonzero(np.ptp(parts[-1], axis=0))), problems.originals)
        costs, leaders = np.hstack(parts), [0]
        for row in range(1, len(rivals)):
            if beats(costs[row], costs[leaders[0]], self.budget):
                leaders.insert(0, row)
        return [rivals[row] for row in leaders]

    def costs(self, runs: Runs, problems: ProblemSet) -> Costs:
        return np.array([MEASURES[self.objective].costs(own, problems.scale) for own in runs]).T

    def sample(
        self, rivals: Sequence[Heuristic], problems: ProblemSet, share: float, least: int, most: int
    ) -> Runs:
        """Run all on as many of the least recently used problems as a share of the budget buys."""
        runs, start, most = Runs(), self.spent, min(most, len(problems.instances))
        count: float = min(least, most)
        while count >= 1:
            runs += self._run(rivals, problems, problems.deal(int(count)))
            affordable = len(runs) * share * self.total / (self.spent - start)
            count = min(affordable, most, 5 * len(runs)) - len(runs)
        return runs

    def _run(self, rivals: Sequence[Heuristic], problems: ProblemSet, places: list[int]) -> Runs:
        limits = self._limits(problems.scale)
        searches = list(map(self.prepared, rivals)) if self.prepared else rivals
        context = repr((self._versions, problems.key, limits, self.checked))
        keys = [hashlib.sha256(f"{context}{each!r}".encode()).hexdigest()[:24] for each in searches]
        # The candidates take turns to go first, so that none always meets cold caches.
        cells = [(place, (place + i) % len(keys)) for place in places for i in range(len(keys))]
        seeded = {place: replace(limits, seed=self.task.seed + place) for place in places}
        requests = [
            Request(f"{keys[i]}-{p}", p, 0, self.solver, searches[i], seeded[p], self.checked)
            for p, i in cells
        ]
        batch = 1 if self.checked else math.ceil(_BATCH_WORK / min(problems.work, _BATCH_WORK))
        runs, errors = {}, []
        with closing(self.evaluator.run(problems, requests, batch)) as results:
            for index, record in results:
                self.task.advance(self.step, self.spent / self.total)
                if "error" in record:
                    errors.append(record["error"])
                fields = {name: record[name] for name in record.keys() - {"error", "workers"}}
                run = runs[cells[index]] = Run(**fields)
                if run.work is None or not self._counts_work:
                    run.work = (
                        _NODE_WORK * run.nodes if self.objective == "failures" else run.seconds
                    )
                    run.improvement_work = tuple(seconds for seconds, _ in run.improvements)
        if len(errors) == len(cells) and errors[0].startswith("refused: "):
            raise InputError(errors[0].removeprefix("refused: "))
        if errors and (note := f"A run in {self.solver} {min(errors)}.") not in self.task.notes:
            self.task.notes.append(note)
        for i, rival in enumerate(rivals):
            key = self.step, self.solver, problems.label, rival
            trial = self.task.trials.setdefault(key, Trial(*key))
            for run in (runs[place, i] for place in places):
                trial.add(run)
                # A solver may overrun its limit, which must not use up the budget.
                most = problems.scale.limit + 2 * (run.setup_work or 0)
                self.spent += problems.scale.overhead + min(run.work or 0, most)
        return [[runs[place, i] for i in range(len(rivals))] for place in places]

    def _limits(self, scale: Scale) -> Options:
        work, tuning = scale.limit, tuning_of(find_solver(self.solver))
        # Unless it is the only measure of time, the clock is a mere safety net.
        options = replace(self.options, timeout=None if self.solver == "ace" else 60 * work + 10)
        if self._counts_work:
            return tuning.paced(replace(options, work_limit=work), scale.pace)
        if self.objective != "failures":
            return replace(options, timeout=work)
        return replace(options, failure_limit=math.ceil(work / _NODE_WORK / 2))
