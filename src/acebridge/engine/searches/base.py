"""What the searches of one run share: the best solution, and a loop over the kernel's search."""

from collections.abc import Callable

from acebridge.engine.start import make_room, send
from acebridge.kernel.commands import Command, Kernel
from acebridge.kernel.state import NO_LIMIT
from acebridge.kernel.struct import Ints

RESTART_WORK = 50_000
"""What Python's part of a restart costs."""


class Incumbent:
    """The best solution so far. A cost is the objective's variable, negated if it is maximised."""

    def __init__(self, elapsed: Callable[[], float], limit: int) -> None:
        self.values: Ints | None = None
        self.cost, self.bound = NO_LIMIT, -NO_LIMIT
        self.improvements: list[tuple[float, int]] = []
        self.improvement_work: list[int] = []
        self.work_of_others = 0
        """What the run has spent outside the search whose turn it is."""
        self._elapsed, self._limit = elapsed, limit

    @property
    def is_enough(self) -> bool:
        return len(self.improvements) >= self._limit

    def offer(self, s: Kernel) -> bool:
        """Take the search's solution unless it is worse. True if it is better."""
        cost = int(s.objective_sign * s.solution[s.objective]) if s.objective >= 0 else 0
        better = cost < self.cost
        if cost <= self.cost:
            self.values, self.cost = s.solution.copy(), cost
        if better:
            self.improvements.append((self._elapsed(), cost))
            self.improvement_work.append(self.work_of_others + int(s.work))
        return better

    def show_to(self, s: Kernel) -> None:
        if self.values is not None and s.guide.base is not self.values:
            s.guide, s.all_stale = self.values, True


class Search:
    """A record, and what to do when its search finds a solution, ends or meets its cutoff."""

    def __init__(self, s: Kernel, incumbent: Incumbent) -> None:
        self.s, self.incumbent = s, incumbent
        self.cutoff = NO_LIMIT
        """The count of failures at which `on_cutoff` is called."""
        s.solution_limit = 1

    @property
    def is_useful(self) -> bool:
        """Whether it wants a turn now."""
        return True

    def advance(self, nodes: int, failures: int, work: int) -> bool:
        """Search until it has spent one of these. True if the run has its answer."""
        s = self.s
        s.node_limit, s.work_limit, last = s.nodes + nodes, s.work + work, s.failures + failures
        self.on_turn()
        while self.is_useful:
            s.failure_limit = min(self.cutoff, last)
            exhausted = send(s, Command.SEARCH)
            if s.solutions >= s.solution_limit or exhausted:
                if self.on_end(exhausted):
                    return True
                if s.work >= s.work_limit or s.failures >= last or self.incumbent.is_enough:
                    return False
            elif not s.paused and self.cutoff <= s.failures < last:
                self.on_cutoff()
            elif not make_room(s):
                return False
        s.work_limit = s.work  # it gives up the rest of its turn, and has met no limit
        return False

    def take_solution(self) -> bool:
        """Offer the solution at which the search has stopped, if it has. True if it is better."""
        s = self.s
        if s.solutions < s.solution_limit:
            return False
        s.solution_limit = s.solutions + 1
        return self.incumbent.offer(s)

    def is_settled(self) -> bool:
        """Whether the incumbent is known to be the answer."""
        best = self.incumbent
        best.bound = max(best.bound, min(self.s.root_cost, best.cost))
        return best.values is not None and (self.s.objective < 0 or best.bound >= best.cost)

    def on_turn(self) -> None:
        """Other searches may have improved the incumbent."""

    def on_end(self, exhausted: bool) -> bool:
        """It has a solution, or has searched its tree, or both. True if the run has its answer."""
        raise NotImplementedError

    def on_cutoff(self) -> None:
        raise NotImplementedError
