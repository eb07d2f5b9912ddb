"""Reading a constraint with the trait RESOURCE: a no-overlap or a cumulative.

Its constant is the number of tasks, and its scope has a run of that length for each part.
"""

from acebridge.kernel.bounds import lower, upper
from acebridge.kernel.marks import inline
from acebridge.kernel.state import State

START, SIZE, PRESENCE, DEMAND = range(4)


@inline
def task_part(s: State, c: int, part: int, task: int) -> int:
    """A variable."""
    return s.member[s.scope_start[c] + part * s.constant[c] + task]


@inline
def _has_demands(s: State, c: int) -> bool:
    return s.scope_start[c + 1] - s.scope_start[c] > DEMAND * s.constant[c]


@inline
def demand_of(s: State, c: int, task: int) -> int:
    return lower(s, task_part(s, c, DEMAND, task)) if _has_demands(s, c) else 1


@inline
def capacity_of(s: State, c: int) -> int:
    return max(upper(s, s.member[s.scope_start[c + 1] - 1]), 1) if _has_demands(s, c) else 1
