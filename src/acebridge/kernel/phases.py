"""Which variables have their turn, and which stage of the program decides on them.

The program's stages are the heuristic's own, then its shortcut, then one for each phase.
"""

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.bounds import lower
from acebridge.kernel.marks import inline
from acebridge.kernel.state import State
from acebridge.kernel.struct import Bytes, Const, Ints


class Phases(State):
    stage_count: Const[int]  # without those of phases
    phase_count: Const[int]
    stage_groups: Ints  # stage i has variable groups from [2i], value groups from [2i + 1]
    stage: int  # for the variables of no phase
    phase: Ints  # by variable; `phase_count` for the rest, and more for those that come last
    is_first: Bytes  # by variable: its phase is 0, which is quicker to ask
    has_turns: Const[bool]  # false if only the phase counts
    can_wait: Bytes  # by variable
    refuted_at: Ints  # by variable, a step that may no longer be on the path
    is_late: Bytes  # by variable: it follows the others of its phase
    tie_rank: Ints
    shuffled: Ints  # the variables whose `tie_rank` is drawn

    def allocate(self) -> None:
        self.is_late = np.zeros(self.variable_count, np.int8)
        self.can_wait = np.zeros(self.variable_count, np.int8)
        self.refuted_at, self.tie_rank = zeros(self.variable_count), np.arange(self.variable_count)


@inline
def stage_of(s: Phases, x: int) -> int:
    return s.stage_count + s.phase[x] if s.phase[x] < s.phase_count else s.stage


@inline
def last_refutation(s: Phases, x: int) -> int:
    """A step of the path that refutes a decision on x, or -1."""
    step = s.refuted_at[x]
    return (
        step if step < s.depth and s.path_variable[step] == x and not s.path_positive[step] else -1
    )


@inline
def is_postponed(s: Phases, x: int) -> bool:
    """Its earliest start has been refuted, and nothing else has moved it since."""
    step = last_refutation(s, x)
    return step >= 0 and lower(s, x) == s.path_bound[step] + 1


@inline
def turn(s: Phases, x: int) -> int:
    """Only the unassigned variables with the lowest turn are options."""
    if not s.has_turns:
        return s.phase[x]
    postponed = s.can_wait[x] != 0 and is_postponed(s, x)
    return 4 * s.phase[x] + 2 * s.is_late[x] + postponed
