"""What a value would do to the neighbours' domains, now and in the problem as it was given."""

from math import inf

import numpy as np

from acebridge.kernel.bits import popcount, set_bits
from acebridge.kernel.bounds import contains
from acebridge.kernel.densities import Densities
from acebridge.kernel.domains import integer, universe
from acebridge.kernel.marks import compiled
from acebridge.kernel.metrics.graph import is_live, links
from acebridge.kernel.metrics.supports import share
from acebridge.kernel.registry import metric
from acebridge.kernel.state import NOT_EQUAL, State
from acebridge.kernel.struct import Ints


@metric(reach=1)
def smallest(s: Densities, x: int, a: int) -> float:
    """The smallest domain that it leaves an unassigned neighbour in a binary constraint."""
    fewest = inf
    for arc in range(s.link_start[x], s.arc_end[x]):
        if is_live(s, arc):
            fewest = min(fewest, share(s, x, arc, a) * s.size[s.link_to[arc]])
    return fewest


@metric(reach=1)
def forces(s: Densities, x: int, a: int) -> float:
    """Unassigned neighbours in binary constraints that it leaves one value."""
    count = 0
    for arc in range(s.link_start[x], s.arc_end[x]):
        count += is_live(s, arc) and share(s, x, arc, a) * s.size[s.link_to[arc]] < 1.5
    return count


@metric(reach=1)
def touches(s: Densities, x: int, a: int) -> float:
    """Live constraints in which it conflicts with something."""
    count = 0
    for link in links(s, x):
        count += is_live(s, link) and share(s, x, link, a) < 1
    return count


@metric("everything")
def demand(s: State, x: int, a: int) -> float:
    """Unassigned variables that can still take this value."""
    count = 0
    for y in range(s.variable_count):
        if s.size[y] > 1:
            s.work += 2 + min(s.size[y], 20)
            count += contains(s, y, integer(s, x, a))
    return count


@metric("everything")
def unassigned(s: State, x: int, a: int) -> float:
    """Unassigned variables in the problem."""
    return s.free_count


class StaticConflicts(State, need="static conflicts"):
    static_conflicts: Ints  # by slot, or -1 until it is asked for

    def allocate(self) -> None:
        self.static_conflicts = np.full(len(self.slot_value), -1)


@compiled
def _static_conflicts(s: StaticConflicts, x: int, a: int) -> float:
    slot = s.slot_start[x] + a
    if s.static_conflicts[slot] < 0:
        s.static_conflicts[slot] = 0
        for arc in range(s.link_start[x], s.arc_end[x]):
            y = s.link_to[arc]
            s.work += 4
            for word in range(s.word_start[y + 1] - s.word_start[y]):
                if s.arc_rows[arc] == NOT_EQUAL:
                    conflicts = 1 << (a & 63) if word == a >> 6 else 0
                else:
                    conflicts = ~s.rows[s.arc_rows[arc] + word * universe(s, x) + a]
                given = s.initial_cells[s.word_start[y] + word]
                s.static_conflicts[slot] += popcount(conflicts & given)
    return s.static_conflicts[slot]


@metric()
def sconflicts(s: StaticConflicts, x: int, a: int) -> float:
    """Static conflicts: its forbidden pairs in binary constraints, before search."""
    return _static_conflicts(s, x, a)


@metric()
def spairs(s: StaticConflicts, x: int) -> float:
    """The forbidden pairs of its binary constraints, before search."""
    total = 0.0
    for a in set_bits(s.initial_cells, s.word_start[x], s.word_start[x + 1]):
        total += _static_conflicts(s, x, a)
    s.work += universe(s, x)
    return total


@metric()
def sdom(s: State, x: int) -> float:
    """Static domain size: its values before search."""
    return s.initial_size[x]
