"""The constraints that wait to be propagated: a first-in, first-out queue for each urgency.

Each queue is a ring through `later` and `earlier`, whose head is node `kind_count + urgency`. A
constraint that is not waiting is a ring of one.
"""

from acebridge.kernel.bits import lowest_bit
from acebridge.kernel.marks import inline
from acebridge.kernel.state import State

LAST, IDLE = 62, 63
"""Urgencies run from 0, which goes first, to LAST."""


@inline
def enqueue(s: State, c: int, urgency: int) -> None:
    """Also moves a constraint from the queue that it is in."""
    _unlink(s, c)
    head = s.kind_count + urgency
    s.earlier[c], s.later[c] = s.earlier[head], head
    s.later[s.earlier[c]] = s.earlier[head] = c
    s.urgency[c] = urgency
    s.urgencies |= 1 << urgency


@inline
def first_waiting(s: State) -> int:
    """Or -1."""
    while s.urgencies:
        head = s.kind_count + lowest_bit(s.urgencies)
        if s.later[head] != head:
            return s.later[head]
        s.urgencies &= s.urgencies - 1
    return -1


@inline
def dismiss(s: State, c: int) -> None:
    _unlink(s, c)
    s.earlier[c] = s.later[c] = c
    s.urgency[c] = IDLE


@inline
def _unlink(s: State, c: int) -> None:
    s.later[s.earlier[c]], s.earlier[s.later[c]] = s.later[c], s.earlier[c]
