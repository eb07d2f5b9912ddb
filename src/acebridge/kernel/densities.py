"""For a constraint that is not an arc: the share of the other variables' tuples that support x=a.

It is exact for clauses and for tables without `*`, and an estimate for some others. A propagator
that registers none gives every value one half.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acebridge.kernel.arrays import aligned, empty, longest, zeros
from acebridge.kernel.domains import value_count, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import PROPAGATORS, dispatcher
from acebridge.kernel.state import State
from acebridge.kernel.struct import Floats, Ints


class Densities(State, need="densities"):
    density: Floats  # by `link_slots`
    density_at: Ints  # by constraint
    shares: Floats  # by link: the sum over its variable's values
    shares_at: Ints
    by_symbol: Floats
    listed: Ints  # some links of one variable

    def allocate(self) -> None:
        self.density = aligned(self.member_slot_count, float, 1)
        self.density_at = zeros(self.posted_count)
        self.shares, self.shares_at = np.empty(len(self.link_to)), zeros(len(self.link_to))
        self.by_symbol = np.empty(self.slot_symbol.max(initial=0) + 1)
        self.listed = empty(longest(self.link_start))


@inline
def density_at(s: State, member: int) -> int:
    return s.link_slots[s.member_link[member]]


@compiled
def refresh_densities(s: Densities, c: int) -> None:
    if s.density_at[c] == s.clock:
        return
    s.density_at[c] = s.clock
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        s.work += 10 + 6 * value_count(s, s.member[member])
        for a in values(s, s.member[member]):
            s.density[density_at(s, member) + a] = 0.5
    _estimate(s, c)


def _branches() -> Iterator[tuple[str, Any]]:
    for number, each in enumerate(PROPAGATORS.values()):
        if each.density:
            yield f"if s.propagator[c] == {number}: entry(s, c)", each.density


@dispatcher(_branches)
def _estimate(s: Densities, c: int) -> None:
    """Run the density function of c, if it has one."""
