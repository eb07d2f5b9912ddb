"""Precedences that hold for one neighbourhood only: `before + size <= after`.

Each is two entries, 2p in the list of its earlier task and 2p + 1 in that of its later one.
"""

from acebridge.kernel.bounds import at_least, at_most, lower, upper
from acebridge.kernel.heap import push
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import Event
from acebridge.kernel.state import State
from acebridge.kernel.struct import Ints


class Precedences(State):
    precedence_count: int
    precedence_task: Ints  # by entry, the start variable whose list it is in
    precedence_size: Ints  # by precedence, a variable
    time_rank: Ints  # by variable, its place in the order of the guide's values
    first_entry: Ints  # by variable, or -1
    next_entry: Ints


@compiled
def add_precedence(s: Precedences, before: int, size: int, after: int) -> None:
    entry = 2 * s.precedence_count
    s.precedence_size[s.precedence_count] = size
    s.precedence_task[entry], s.precedence_task[entry + 1] = before, after
    s.next_entry[entry], s.first_entry[before] = s.first_entry[before], entry
    s.next_entry[entry + 1], s.first_entry[after] = s.first_entry[after], entry + 1
    s.precedence_count += 1


@inline
def wait_for_its_time(s: Precedences, x: int) -> None:
    """Lower bounds travel forwards in time, and then upper bounds backwards.

    Each variable is then visited about once a wave, where a queue would visit it once a path.
    """
    rank = s.time_rank[x] if s.events[x] & Event.LOWER else 2 * s.variable_count - s.time_rank[x]
    push(s.timed, s.timed_count, rank << 32 | x)
    s.timed_count += 1


@compiled
def follow_precedences(s: Precedences, x: int) -> bool:
    """Push the tasks after x, and pull those before it."""
    entry = s.first_entry[x]
    while entry >= 0:
        other, size = s.precedence_task[entry ^ 1], lower(s, s.precedence_size[entry >> 1])
        s.work += 6
        if entry & 1:
            if not at_most(s, other, upper(s, x) - size):
                return False
        elif not at_least(s, other, lower(s, x) + size):
            return False
        entry = s.next_entry[entry]
    return True
