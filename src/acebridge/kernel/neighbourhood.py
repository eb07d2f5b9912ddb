"""Entering a neighbourhood of the guide: a step on the path that has no alternative.

A kept variable takes its value in the guide. A kept task keeps its order on each resource, not
its time (Godard, Laborie and Nuijten, 2005).
"""

from enum import IntEnum

import numpy as np

from acebridge.kernel.arrays import empty, pieces
from acebridge.kernel.bounds import HUGE, fix, lower, upper
from acebridge.kernel.domains import checkpoint, report, undo
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.precedences import add_precedence
from acebridge.kernel.propagation import Propagation, propagate
from acebridge.kernel.registry import Event, Trait
from acebridge.kernel.resources import (
    PRESENCE,
    SIZE,
    START,
    capacity_of,
    demand_of,
    task_at,
    task_part,
)
from acebridge.kernel.sorting import sort_by
from acebridge.kernel.struct import Bytes, Const, Ints


class Kept(IntEnum):
    NOTHING = 0
    VALUE = 1
    ORDER = 2


class Neighbourhood(Propagation, need="neighbourhood"):
    kept_of: Bytes  # by variable
    is_start: Bytes  # by variable: it is on a resource itself
    in_neighbourhood: Const[bool]
    settled_at: int  # the failures when `settle_kept_tasks` last failed
    guide_order: Ints  # by member, a resource's tasks in the order of their starts in the guide

    def allocate(self) -> None:
        self.in_neighbourhood = True
        self.kept_of = np.zeros(self.variable_count, np.int8)
        c, self.guide_order = pieces(np.diff(self.scope_start))
        starts = (self.traits[c] & Trait.RESOURCE > 0) & (self.guide_order < self.constant[c])
        self.is_start = np.zeros(self.variable_count, np.int8)
        self.is_start[self.member[starts]] = 1
        # A precedence uses up either what one task gives back or what another needs.
        most = 2 * int(self.constant[self.traits & Trait.RESOURCE > 0].sum())
        self.precedence_size, self.first_entry = empty(most), empty(self.variable_count)
        self.precedence_task, self.next_entry = empty(2 * most), empty(2 * most)


@compiled
def enter_neighbourhood(s: Neighbourhood) -> None:
    """From the root. The guide must be a solution, so nothing here can fail."""
    s.path_variable[0], s.path_positive[0], s.path_trail[0] = -1, False, checkpoint(s)
    s.depth, s.settled_at, orders = 1, -1, False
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
        report(s, x, Event.LOWER.value)


@compiled
def settle_kept_tasks(s: Neighbourhood) -> bool:
    """Start them all as early as they can, which saves a node for each. False if that fails."""
    if s.settled_at == s.failures:
        return False
    top = checkpoint(s)
    for x in range(s.variable_count):
        if s.kept_of[x] == Kept.ORDER:
            fix(s, x, lower(s, x))
    s.probes += 1
    if propagate(s):
        return True
    s.probe_failures += 1
    undo(s, top)
    s.settled_at = s.failures
    return False


@compiled
def next_useful_start(s: Neighbourhood, x: int) -> int:
    """A task is only worth delaying until one that competes with it can have ended.

    That holds for the usual objectives but not for all, so only a neighbourhood relies on it.
    """
    start = HUGE
    for link in range(s.arc_end[x], s.constraint_end[x]):
        c, own = s.link_constraint[link], task_at(s, link, START)
        if own >= 0 and upper(s, task_part(s, c, PRESENCE, own)):
            end = lower(s, x) + lower(s, task_part(s, c, SIZE, own))
            s.work += 3 * s.constant[c]
            for task in range(s.constant[c]):
                begins = lower(s, task_part(s, c, START, task))
                ends = begins + lower(s, task_part(s, c, SIZE, task))
                competes = task != own and begins < end and ends > lower(s, x)
                if competes and upper(s, task_part(s, c, PRESENCE, task)):
                    start = min(start, ends)
    return start
