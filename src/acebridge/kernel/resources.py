"""Reading a constraint with the trait RESOURCE: a no-overlap or a cumulative.

Its constant is the number of tasks, and its scope has a run of that length for each part.
"""

from acebridge.kernel.bounds import lower, upper
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import Trait
from acebridge.kernel.state import State

START, SIZE, PRESENCE, DEMAND = range(4)


@inline
def task_part(s: State, c: int, part: int, task: int) -> int:
    """A variable."""
    return s.member[s.scope_start[c] + part * s.constant[c] + task]


@inline
def task_at(s: State, link: int, part: int) -> int:
    """The task of which the link's variable is this part, or -1."""
    c = s.link_constraint[link]
    task = s.link_member[link] - s.scope_start[c] - part * s.constant[c]
    return task if s.traits[c] & Trait.RESOURCE and 0 <= task < s.constant[c] else -1


@compiled
def is_presence(s: State, x: int) -> bool:
    for link in range(s.arc_end[x], s.constraint_end[x]):  # noqa: SIM110
        if task_at(s, link, PRESENCE) >= 0:
            return True
    return False


@inline
def _has_demands(s: State, c: int) -> bool:
    return s.scope_start[c + 1] - s.scope_start[c] > DEMAND * s.constant[c]


@inline
def demand_of(s: State, c: int, task: int) -> int:
    return lower(s, task_part(s, c, DEMAND, task)) if _has_demands(s, c) else 1


@inline
def capacity_of(s: State, c: int) -> int:
    return max(upper(s, s.member[s.scope_start[c + 1] - 1]), 1) if _has_demands(s, c) else 1
