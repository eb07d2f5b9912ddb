"""Metrics that see an allDifferent whole, although it propagates as pairs."""

from math import inf

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.bits import popcount
from acebridge.kernel.densities import density_at
from acebridge.kernel.domains import values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import metric
from acebridge.kernel.state import State
from acebridge.kernel.struct import Floats, Ints


class Places(State, need="places"):
    places: Floats  # at the `link_slots` of a clique's first member
    places_at: Ints

    def allocate(self) -> None:
        self.places, self.places_at = np.empty(self.member_slot_count), zeros(self.posted_count)


@inline
def cliques(s: State, x: int) -> range:
    return range(s.constraint_end[x], s.link_start[x + 1])


@compiled
def spare_values(s: State, c: int) -> int:
    """The values that a clique's unassigned variables have between them, less their number."""
    leader, spare = s.member[s.scope_start[c]], -s.size[s.variable_count + 1 + c]
    for word in range(s.word_start[leader + 1] - s.word_start[leader]):
        union = 0
        for member in range(s.scope_start[c], s.scope_start[c + 1]):
            x = s.member[member]
            union |= s.cells[s.word_start[x] + word] if s.size[x] > 1 else 0
        spare += popcount(union)
    return spare


@compiled
def _refresh_places(s: Places, c: int) -> None:
    if s.places_at[c] == s.clock:
        return
    s.places_at[c] = s.clock
    counts, spare = density_at(s, s.scope_start[c]), max(spare_values(s, c), 0)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        for a in values(s, s.member[member]):
            s.places[counts + a] = spare
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        s.work += 4 + 2 * s.size[s.member[member]]
        for a in values(s, s.member[member]):
            s.places[counts + a] += 1


@compiled
def _places(s: Places, x: int, a: int) -> float:
    fewest = float(s.size[x]) if s.constraint_end[x] == s.link_start[x + 1] else inf
    for link in cliques(s, x):
        c = s.link_constraint[link]
        _refresh_places(s, c)
        fewest = min(fewest, s.places[density_at(s, s.scope_start[c]) + a])
    return fewest


@metric(reach=1, name="places")
def places_of_value(s: Places, x: int, a: int) -> float:
    """The least, over its allDifferents, of variables that can take it + spare values; or dom."""
    return _places(s, x, a)


@metric(reach=1)
def places(s: Places, x: int) -> float:
    """The fewest places of any of its values."""
    fewest = inf
    for a in values(s, x):
        fewest = min(fewest, _places(s, x, a))
    return fewest


@metric(reach=1)
def overfull(s: State, x: int) -> float:
    """AllDifferents on it that have more unassigned variables than values left."""
    count = 0
    for link in cliques(s, x):
        s.work += 20
        count += spare_values(s, s.link_constraint[link]) < 0
    return count
