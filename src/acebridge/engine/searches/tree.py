"""Complete search: restarts, counting, and branch and bound."""

import numpy as np

from acebridge.engine.searches.base import RESTART_WORK, Incumbent, Search
from acebridge.engine.start import restart
from acebridge.heuristic import Restarts
from acebridge.kernel.commands import Kernel
from acebridge.kernel.state import NO_LIMIT

_EASY = 10
"""A solution that follows the last within so many failures suggests that far better ones exist."""


class TreeSearch(Search):
    """Under an objective, each solution must beat the last.

    A run of easy solutions could creep through a wide range by steps of 1. So from the third on,
    it restarts, and its first decision demands twice the last gain.
    """

    def __init__(self, s: Kernel, incumbent: Incumbent, restarts: Restarts | None) -> None:
        super().__init__(s, incumbent)
        self._restarts = restarts
        self._cutoffs = restarts.cutoffs() if restarts else None
        self._allowed = self.cutoff = next(self._cutoffs) if self._cutoffs else NO_LIMIT
        self._easy_solutions = self._failures_then = 0

    def on_turn(self) -> None:
        if self.incumbent.values is not None:
            self.s.cost_limit = self.incumbent.cost - 1
            self.incumbent.show_to(self.s)

    def on_end(self, exhausted: bool) -> bool:
        s, best, before = self.s, self.incumbent, self.incumbent.cost
        self.take_solution()
        if exhausted or self.is_settled():
            return True
        self.on_turn()
        easy = s.failures - self._failures_then <= _EASY
        self._easy_solutions = self._easy_solutions + 1 if easy else 0
        self._failures_then = s.failures
        if self._easy_solutions >= 3:
            step = min(2 * (before - best.cost), (best.cost - best.bound) // 2)
            self._restart(_EASY * _EASY, best.cost - max(step, 1))
        elif self._restarts:
            self._restart(self._allowed)
        return False

    def on_cutoff(self) -> None:
        if self._cutoffs and self.s.cost_target == NO_LIMIT:
            self._allowed = next(self._cutoffs)
        self._restart(self._allowed)

    def _restart(self, failures: int, target: int = NO_LIMIT) -> None:
        s = self.s
        restart(s, bool(self._restarts and self._restarts.nogoods))
        s.work += RESTART_WORK
        s.cost_target, self.cutoff = target, s.failures + failures


class FirstSolution(TreeSearch):
    """It takes turns only until there is a solution."""

    @property
    def is_useful(self) -> bool:
        return self.incumbent.values is None


class Counting(Search):
    """It never restarts, since it would find solutions twice. An objective plays no part."""

    def __init__(self, s: Kernel, incumbent: Incumbent, limit: int) -> None:
        super().__init__(s, incumbent)
        s.objective, s.solution_limit = -1, limit
        self._copies = _set_aside_unconstrained(s)

    @property
    def solutions(self) -> int:
        return int(self.s.solutions) * self._copies

    def on_end(self, exhausted: bool) -> bool:
        return True


def _set_aside_unconstrained(s: Kernel) -> int:
    """Fix the variables that are in no constraint. Returns the factor of the count."""
    copies = 1
    for x in np.flatnonzero((np.diff(s.link_start) == 0) & (s.size[: s.variable_count] > 1)):
        if not s.wide[x]:
            words = s.cells[s.word_start[x] : s.word_start[x + 1]]
            word = words[np.flatnonzero(words)[0] :]
            word[1:], word[:1] = 0, word[:1] & -word[:1]
        copies *= int(s.size[x])
        s.size[x], s.bounds[2 * x + 1] = 1, s.bounds[2 * x]
    return copies
