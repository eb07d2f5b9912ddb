"""Sums over a variable's unassigned neighbours, each once for every constraint that they share.

`spread` is where the summand's values begin, by variable.
"""

import numpy as np

from acebridge.kernel import simd
from acebridge.kernel.arrays import aligned, zeros
from acebridge.kernel.domains import block_count, domain_byte, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.graph import is_live, links
from acebridge.kernel.metrics.supports import Tightness, refresh_tightness, share
from acebridge.kernel.metrics.weights import Weights
from acebridge.kernel.state import NOT_EQUAL
from acebridge.kernel.struct import Const, Floats, Ints


class Neighbours(Tightness, Weights):
    sum_count: Const[int]
    spread: Floats  # by sum over neighbours, its operand for each variable and constraint
    spread_at: Ints
    squeezed: Floats

    def allocate(self) -> None:
        self.spread = np.zeros(self.sum_count * len(self.size))
        self.spread_at, self.squeezed = zeros(len(self.spread)), aligned(self.register_width, float)


@inline
def spread_start(s: Neighbours, number: int) -> int:
    return number * (s.variable_count + 1 + s.posted_count)


@compiled
def sum_neighbours(
    s: Neighbours, spread: int, tight: bool, weighted: bool, subjects: Ints, count: int, out: int
) -> None:
    if tight:
        refresh_tightness(s)
    for place in range(count):
        x, total = subjects[place], 0.0
        for link in links(s, x):
            term = _across(s, x, link, spread)
            if tight:
                term *= s.tightness[link]
            elif weighted:
                term *= s.weight[s.link_constraint[link]]
            total += term if is_live(s, link) else 0.0
        s.registers[out + place] = total


@compiled
def squeeze(s: Neighbours, x: int, spread: int) -> None:
    """For each value, into `squeezed`: the sum, weighted by values removed for each value kept."""
    arc_end = s.arc_end[x] if s.one_word else s.link_start[x]
    count = 0
    for arc in range(s.link_start[x], arc_end):
        s.listed[count] = arc
        count += is_live(s, arc)
    s.work += 10 + arc_end - s.link_start[x]
    for block in range(block_count(s, x)):
        total = simd.filled(simd.load(s.squeezed, 0), 0.0)
        s.work += 3 * count
        for place in range(count):
            arc = s.listed[place]
            y = s.link_to[arc]
            size, term = s.size[y], s.spread[spread + y]
            if s.arc_rows[arc] == NOT_EQUAL:
                total = simd.pick(domain_byte(s, y, block), total + term / (size - 1), total)
            else:
                rows = simd.load_from(s.rows, s.arc_rows[arc] + simd.LANES * block)
                kept = simd.floats(simd.sizes(rows & s.cells[y]))
                total = total + (simd.filled(kept, float(size)) - kept) / kept * term
        simd.store(s.squeezed, block, total)
    for link in range(arc_end, s.constraint_end[x]):
        if is_live(s, link):
            term = _across(s, x, link, spread)
            term /= 1 if link < s.arc_end[x] else s.size[s.link_to[link]] - 1
            for a in values(s, x):
                s.squeezed[a] += (1 / share(s, x, link, a) - 1) * term


@inline
def _across(s: Neighbours, x: int, link: int, spread: int) -> float:
    if link < s.arc_end[x]:
        return s.spread[spread + s.link_to[link]]
    return _scope_sum(s, s.link_constraint[link], spread) - s.spread[spread + x]


@compiled
def _scope_sum(s: Neighbours, c: int, spread: int) -> float:
    at = spread + s.variable_count + 1 + c
    if s.spread_at[at] != s.clock:
        s.spread_at[at], s.spread[at] = s.clock, 0
        for member in range(s.scope_start[c], s.scope_start[c + 1]):
            if s.size[s.member[member]] > 1:
                s.spread[at] += s.spread[spread + s.member[member]]
    return s.spread[at]
