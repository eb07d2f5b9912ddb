"""The constraints that wait to be propagated: a first-in, first-out queue for each urgency.

Each queue is a ring through `later` and `earlier`, whose head is node `posted_count + urgency`. A
constraint that is not waiting is a ring of one.
"""

import numpy as np

from acebridge.kernel.bits import lowest_bit
from acebridge.kernel.marks import inline
from acebridge.kernel.registry import Trait
from acebridge.kernel.state import State
from acebridge.kernel.struct import Bytes, Ints

LAST, IDLE = 62, 63
"""Urgencies run from 0, which goes first, to LAST."""


class Agenda(State):
    urgency: Ints  # by constraint
    urgencies: int  # a bit for each queue that may hold a constraint
    earlier: Ints
    later: Ints
    # For an incremental propagator, the members that changed: a stack in its piece of the scopes.
    changes: Ints
    change_count: Ints
    has_changed: Bytes  # by member

    def allocate(self) -> None:
        """At the root everything waits, and every member counts as changed."""
        count = self.posted_count
        waiting = np.flatnonzero((self.is_clique == 0) | bool(self.whole_cliques))
        self.urgency, self.urgencies = np.full(count, IDLE), 1
        self.earlier, self.later = np.arange(count + IDLE), np.arange(count + IDLE)
        ring = np.concatenate([[count], waiting, [count]])
        self.later[ring[:-1]], self.earlier[ring[1:]] = ring[1:], ring[:-1]
        self.urgency[waiting] = 0
        self.changes = np.arange(len(self.member))
        self.has_changed = np.ones(len(self.member), np.int8)
        self.change_count = np.diff(self.scope_start) * (self.traits & Trait.INCREMENTAL > 0)


@inline
def wake(s: Agenda, link: int, size: int) -> None:
    """A constraint is as urgent as its smallest changed domain, unless it is deferred."""
    c, urgency = s.link_constraint[link], min(size, LAST - 1)
    traits = s.traits[c]
    if traits & (Trait.INCREMENTAL + Trait.DEFERRED):
        member = s.link_member[link]
        if traits & Trait.INCREMENTAL and not s.has_changed[member]:
            s.has_changed[member] = True
            s.changes[s.scope_start[c] + s.change_count[c]] = member
            s.change_count[c] += 1
        if traits & Trait.DEFERRED:
            urgency = LAST
    if urgency < s.urgency[c]:
        _unlink(s, c)
        head = s.posted_count + urgency
        s.earlier[c], s.later[c] = s.earlier[head], head
        s.later[s.earlier[c]] = s.earlier[head] = c
        s.urgency[c] = urgency
        s.urgencies |= 1 << urgency


@inline
def next_change(s: Agenda, c: int) -> int:
    """A member that has changed since this incremental propagator last ran, or -1."""
    if s.change_count[c] == 0:
        return -1
    s.change_count[c] -= 1
    member = s.changes[s.scope_start[c] + s.change_count[c]]
    s.has_changed[member] = False
    s.work += 6
    return member


@inline
def first_waiting(s: Agenda) -> int:
    """Or -1."""
    while s.urgencies:
        head = s.posted_count + lowest_bit(s.urgencies)
        if s.later[head] != head:
            return s.later[head]
        s.urgencies &= s.urgencies - 1
    return -1


@inline
def dismiss(s: Agenda, c: int) -> None:
    _unlink(s, c)
    s.earlier[c] = s.later[c] = c
    s.urgency[c] = IDLE
    while s.traits[c] & Trait.INCREMENTAL and next_change(s, c) >= 0:
        pass


@inline
def _unlink(s: Agenda, c: int) -> None:
    s.later[s.earlier[c]], s.earlier[s.later[c]] = s.later[c], s.earlier[c]
