"""Repeated dives: short searches for one solution each, which know nothing of the others."""

from acebridge.engine.searches.base import RESTART_WORK, Incumbent, Search
from acebridge.engine.start import begin_again, send
from acebridge.heuristic import Dives
from acebridge.kernel.commands import Command, Kernel


class DivingSearch(Search):
    """No dive has to beat the incumbent, so each ends in a solution where the rule leads to one."""

    def __init__(self, s: Kernel, incumbent: Incumbent, dives: Dives) -> None:
        super().__init__(s, incumbent)
        self._dives, self._left = dives, dives.count
        self.cutoff = dives.failures

    @property
    def is_useful(self) -> bool:
        return self._left > 0

    def on_end(self, exhausted: bool) -> bool:
        self.take_solution()
        if exhausted or self.is_settled():  # it stops at its first solution, so there is no other
            return True
        self.on_cutoff()
        return False

    def on_cutoff(self) -> None:
        send(self.s, Command.LEAVE)
        begin_again(self.s)
        self.s.work += RESTART_WORK + 30 * self.s.variable_count
        self._left -= 1
        self.cutoff = self.s.failures + self._dives.failures
