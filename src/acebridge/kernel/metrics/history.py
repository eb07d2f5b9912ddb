"""Metrics of what has happened to each variable in the search so far."""

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.domains import first, integer, mark_stale
from acebridge.kernel.registry import metric, on_flip, on_outcome
from acebridge.kernel.state import NO_LIMIT, State
from acebridge.kernel.struct import Floats, Ints


class Outcomes(State, need="outcomes"):
    tries: Floats  # by variable
    misses: Floats
    last_miss: Ints
    last_conflict: int

    def allocate(self) -> None:
        self.tries, self.misses = np.zeros((2, self.variable_count))
        self.last_miss, self.last_conflict = zeros(self.variable_count), -1


@on_outcome
def _count_outcome(s: Outcomes, consistent: bool) -> None:
    if not s.path_positive[s.depth - 1]:
        return
    x = s.path_variable[s.depth - 1]
    s.tries[x] += 1
    mark_stale(s, x)
    if not consistent:
        s.misses[x] += 1
        s.last_miss[x] = s.failures
        s.last_conflict = x if s.last_conflict < 0 else s.last_conflict
    elif s.last_conflict == x:
        s.last_conflict = -1


@metric()
def failrate(s: Outcomes, x: int) -> float:
    """The share of its assignments that failed at once, starting from 0.5 (Li et al.)."""
    return (s.misses[x] + 0.5) / (s.tries[x] + 1)


@metric(ages=True)
def recency(s: Outcomes, x: int) -> float:
    """1/(1 + failures since an assignment of it last failed)."""
    return 1 / (s.failures - s.last_miss[x] + 1)


@metric()
def lastmiss(s: Outcomes, x: int) -> float:
    """The number of the last failure that an assignment of it caused, or 0 (conflict ordering)."""
    return s.last_miss[x]


@metric()
def lastconflict(s: Outcomes, x: int) -> float:
    """1 from when an assignment of it fails until one succeeds; one variable at a time."""
    return x == s.last_conflict


class Picks(State, need="picks"):
    picks: Floats

    def allocate(self) -> None:
        self.picks = np.zeros(self.variable_count)


@on_outcome
def _share_picks(s: Picks, consistent: bool) -> None:
    for place in range(0 if consistent else s.picked_count):
        s.picks[s.picked[place]] += 1 / s.picked_count
        mark_stale(s, s.picked[place])


@metric()
def picks(s: Picks, x: int) -> float:
    """1 plus its share of the revisions that led to each failure (Audemard et al.)."""
    return 1 + s.picks[x]


class SavedValues(State, need="saved values"):
    saved_value: Ints

    def allocate(self) -> None:
        self.saved_value = np.full(self.variable_count, NO_LIMIT)


@on_flip
def _save_value(s: SavedValues, x: int, change: int) -> None:
    if s.size[x] == 1:
        s.saved_value[x] = integer(s, x, first(s, x))


@metric()
def saved(s: SavedValues, x: int, a: int) -> float:
    """1 if this was its value when a choice last found it newly assigned (phase saving)."""
    return integer(s, x, a) == s.saved_value[x]
