"""Comparing candidates on shared problems within a budget: the race, and the acceptance test."""

import hashlib
import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from acebridge.evaluation.evaluator import Evaluator, Request
from acebridge.evaluation.store import Record
from acebridge.heuristic import Heuristic
from acebridge.installation import code_digest
from acebridge.learning.measures import Measure, Time
from acebridge.learning.parameters import Budget
from acebridge.learning.problem_sets import ProblemSet
from acebridge.learning.result import Trial
from acebridge.learning.task import Task
from acebridge.solver import Options, Run, find_solver
from acebridge_problems import InputError

Costs: TypeAlias = NDArray[np.float64]
"""A row for each candidate and a column for each problem."""
Runs: TypeAlias = list[list[Run]]
"""For each problem, the run of each candidate."""

_NODE_WORK = 6e-5
"""In a solver that calls back at each node, and so has no work of its own to report."""
_BATCH_WORK = 0.03
_RUN_FIELDS = frozenset(each.name for each in fields(Run))


def beats(challenger: Costs, incumbent: Costs, margin: float, confidence: float) -> bool:
    """Whether paired costs are lower in total by the share `margin`, and on the typical problem.

    The total sees a heavy tail, and a one-sided t-test on the roots is not swayed by a lucky run.
    """
    differ = challenger != incumbent
    challenger, incumbent = challenger[differ], incumbent[differ]
    if len(challenger) < 2 or challenger.sum() * (1 + margin) >= incumbent.sum():
        return False
    gains = np.sqrt(incumbent) - np.sqrt(challenger)
    error = gains.std(ddof=1) / math.sqrt(len(gains))
    return bool(gains.mean() > error * stdtrit(len(gains) - 1, confidence))


@dataclass
class Racer:
    """Spends one budget in one solver. A run is charged even if it was stored, so seeds repeat."""

    task: Task
    evaluator: Evaluator
    solver: str
    options: Options
    measure: Measure
    budget: Budget
    prepared: Callable[[Heuristic], Heuristic] | None = None
    """Gives a candidate the form in which it runs."""
    checked: bool = True
    step: str = "Choosing problems"
    spent: float = 0.0

    def __post_init__(self) -> None:
        solver = find_solver(self.solver)
        self.total = self.budget.work * self.task.effort
        self._counts_work = self.solver == "ace" or not solver.abilities.callback
        self._versions = self.solver, solver.version(), code_digest()

    def race(
        self, candidates: Sequence[Heuristic], problems: ProblemSet, share: float, kept: int = 0
    ) -> tuple[list[int], Costs]:
        """Successive halving, in which the first `kept` candidates run to the end.

        Returns the places of the survivors, best first, and their costs.
        """
        alive = [place for place, each in enumerate(candidates) if each not in candidates[:place]]
        rounds, runs = max(math.ceil(math.log2(len(alive))) - 1, 1), Runs()
        for left in range(rounds, 0, -1):
            most = math.ceil((len(problems.instances) - len(runs)) / left)
            runs += self.sample([candidates[i] for i in alive], problems, share / rounds, most)
            scores = (self.costs(runs, problems) ** problems.power).mean(axis=1)
            # A few problems can only show what is far worse than the best.
            bar = max(np.median(scores), scores.min() * (1 + 2 / len(runs)) ** problems.power)
            order = np.argsort(scores, kind="stable").tolist()
            rows = [row for row in order if scores[row] <= bar or alive[row] < kept]
            alive, runs = [alive[row] for row in rows], [[own[row] for row in rows] for own in runs]
        return alive, self.costs(runs, problems)

    def challenge(self, candidates: Sequence[Heuristic], problems: ProblemSet, share: float) -> int:
        """The place of a race's winner, if it beats the first candidate; otherwise 0."""
        if not share or len(set(candidates)) == 1:
            return 0
        alive, costs = self.race(candidates, problems, share, kept=1)
        return alive[0] if self.beats(costs[0], costs[alive.index(0)]) else 0

    def select(self, candidates: Sequence[Heuristic], *sets: ProblemSet) -> list[Heuristic]:
        """The last comparison, in which each must beat the best before it. The winner is first,
        and those that it displaced follow.

        `sets` begin with the largest problems, and the next is added while those tell too little.
        """
        self.step = "Validating"
        candidates, parts, telling = list(dict.fromkeys(candidates)), [], 0
        for problems in dict.fromkeys(sets):
            if telling < self.task.parameters.enough_problems:
                share = self.budget.selection / (1 + 2 * len(parts))
                parts.append(self.costs(self.sample(candidates, problems, share), problems))
                telling += min(np.ptp(parts[-1], axis=0).nonzero()[0].size, problems.originals)
        costs, best = np.hstack(parts), [0]
        for row in range(1, len(candidates)):
            if self.beats(costs[row], costs[best[0]]):
                best.insert(0, row)
        return [candidates[row] for row in best]

    def beats(self, challenger: Costs, incumbent: Costs) -> bool:
        return beats(challenger, incumbent, self.budget.margin, self.task.parameters.confidence)

    def costs(self, runs: Runs, problems: ProblemSet) -> Costs:
        return np.array([self.measure.costs(own, problems.scale) for own in runs]).T

    def sample(
        self,
        candidates: Sequence[Heuristic],
        problems: ProblemSet,
        share: float,
        most: float = math.inf,
    ) -> Runs:
        """Run all candidates on as many fresh problems as a share of the budget buys."""
        runs, start, most = Runs(), self.spent, min(most, len(problems.instances))
        count = min(self.budget.fewest, most)
        while count >= 1:
            runs += self.run(candidates, problems, problems.deal(int(count)))
            affordable = len(runs) * share * self.total / (self.spent - start)
            count = min(affordable, most, 5 * len(runs)) - len(runs)
        return runs

    def run(self, candidates: Sequence[Heuristic], problems: ProblemSet, places: list[int]) -> Runs:
        limits = self._limits(problems.limit)
        searches = list(map(self.prepared, candidates)) if self.prepared else candidates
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
        records: dict[tuple[int, int], Record] = {}
        with closing(self.evaluator.run(problems, requests, batch)) as results:
            for index, record in results:
                if len(records) % batch == 0:
                    self.task.advance(self.step, self.spent / self.total)
                records[cells[index]] = record
        errors = [records[cell]["error"] for cell in cells if "error" in records[cell]]
        if len(errors) == len(cells) and errors[0].startswith("refused: "):
            raise InputError(errors[0].removeprefix("refused: "))
        if errors and (note := f"A run in {self.solver} {errors[0]}.") not in self.task.notes:
            self.task.notes.append(note)
        runs = [[self._as_run(records[place, i]) for i in range(len(keys))] for place in places]
        for candidate, own in zip(candidates, zip(*runs, strict=True), strict=True):
            key = self.step, self.solver, problems.label, candidate
            self.task.trials.setdefault(key, Trial(*key)).add(own)
            for run in own:  # a solver may overrun its limit, which must not use up the budget
                most = problems.limit + 2 * (run.setup_work or 0)
                self.spent += problems.scale.overhead + min(run.work or 0, most)
        return runs

    def _limits(self, work: float) -> Options:
        # Unless it is the only measure of time, the clock is a mere safety net.
        options = replace(self.options, timeout=None if self.solver == "ace" else 60 * work + 10)
        if self._counts_work:
            return replace(options, work_limit=work)
        if isinstance(self.measure, Time):
            return replace(options, timeout=work)
        return replace(options, failure_limit=math.ceil(work / _NODE_WORK / 2))

    def _as_run(self, record: Record) -> Run:
        run = Run(**{name: record[name] for name in record.keys() & _RUN_FIELDS})
        if run.work is None or not self._counts_work:
            run.work = run.seconds if isinstance(self.measure, Time) else _NODE_WORK * run.nodes
        return run
