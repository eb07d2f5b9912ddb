"""Entering a neighbourhood of the guide: a step on the path that has no alternative.

A kept variable takes its value in the guide. A kept task keeps its order on each resource, not
its time (Godard, Laborie and Nuijten, 2005).
"""

from enum import IntEnum

import numpy as np

from acebridge.kernel.arrays import empty, pieces
from acebridge.kernel.bounds import fix, lower
from acebridge.kernel.domains import checkpoint, report
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.precedences import add_precedence
from acebridge.kernel.propagation import Propagation, propagate
from acebridge.kernel.registry import Trait
from acebridge.kernel.resources import PRESENCE, SIZE, START, capacity_of, demand_of, task_part
from acebridge.kernel.sorting import sort_by
from acebridge.kernel.struct import Bytes, Ints


class Kept(IntEnum):
    NOTHING = 0
    VALUE = 1
    ORDER = 2


class Neighbourhood(Propagation, need="neighbourhood"):
    kept_of: Bytes  # by variable
    guide_order: Ints  # by member, a resource's tasks in the order of their starts in the guide

    def allocate(self) -> None:
        self.kept_of = np.zeros(self.variable_count, np.int8)
        self.guide_order = pieces(np.diff(self.scope_start))[1]
        # A precedence uses up either what one task gives back or what another needs.
        most = 2 * int(self.constant[self.traits & Trait.RESOURCE > 0].sum())
        self.precedence_size, self.first_entry = empty(most), empty(self.variable_count)
        self.precedence_task, self.next_entry = empty(2 * most), empty(2 * most)


@compiled
def enter_neighbourhood(s: Neighbourhood) -> None:
    """From the root. The guide must be a solution, so nothing here can fail."""
    s.path_variable[0], s.path_positive[0], s.path_trail[0] = -1, False, checkpoint(s)
    s.depth, orders = 1, False
    for x in range(s.variable_count):
        s.first_entry[x] = -1
        orders |= s.kept_of[x] == Kept.ORDER
        if s.kept_of[x] == Kept.VALUE:
            fix(s, x, s.guide[x])
    s.work += 3 * s.variable_count
    if orders:
        propagate(s)  # which decides the optional tasks that the kept values imply
        for c in range(s.posted_count):
            if s.traits[c] & Trait.RESOURCE:
                _chain(s, c)


@inline
def _chain(s: Neighbourhood, c: int) -> None:
    """Each kept task takes unused capacity, and then that of the tasks that end first.

    Scratch has rows by task, and a list of the tasks that still hold some capacity.
    """
    count, w = s.constant[c], s.scratch
    starts, ends, units, holders = 0, count, 2 * count, 3 * count
    for task in range(count):
        w[starts + task] = s.guide[task_part(s, c, START, task)]
        w[ends + task] = w[starts + task] + s.guide[task_part(s, c, SIZE, task)]
    sort_by(s, s.guide_order, s.scope_start[c], count, starts)
    unused, held = capacity_of(s, c), 0
    for rank in range(count):
        task = s.guide_order[s.scope_start[c] + rank]
        x, present = task_part(s, c, START, task), lower(s, task_part(s, c, PRESENCE, task))
        w[units + task] = demand_of(s, c, task) * (w[ends + task] > w[starts + task])
        if s.kept_of[x] != Kept.ORDER or present == 0 or w[units + task] == 0:
            continue
        needed, unused = max(w[units + task] - unused, 0), max(unused - w[units + task], 0)
        while needed > 0 and held > 0:
            first = 0
            for place in range(1, held):
                if w[ends + w[holders + place]] < w[ends + w[holders + first]]:
                    first = place
            giver = w[holders + first]
            add_precedence(s, task_part(s, c, START, giver), task_part(s, c, SIZE, giver), x)
            taken = min(needed, w[units + giver])
            needed, w[units + giver] = needed - taken, w[units + giver] - taken
            if w[units + giver] == 0:
                held -= 1
                w[holders + first] = w[holders + held]
            s.work += 10 + held
        w[holders + held] = task
        held += 1
        report(s, x, 0)
