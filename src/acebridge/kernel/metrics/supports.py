"""Metrics that count supports in the current domains."""

import numpy as np

from acebridge.kernel import simd
from acebridge.kernel.bits import popcount
from acebridge.kernel.densities import Densities, refresh_densities
from acebridge.kernel.domains import block_count, domain_byte, has, universe, value_count, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.graph import is_live, links
from acebridge.kernel.registry import metric
from acebridge.kernel.state import NOT_EQUAL
from acebridge.kernel.struct import Floats


class Tightness(Densities, need="tightness"):
    tightness: Floats  # by link
    tightness_at: int

    def allocate(self) -> None:
        self.tightness = np.zeros(len(self.link_to))


@compiled
def share(s: Densities, x: int, link: int, a: int) -> float:
    """The share of the tuples of the constraint's other variables that support x=a."""
    s.work += 4
    if link >= s.arc_end[x]:
        refresh_densities(s, s.link_constraint[link])
        return s.density[s.link_slots[link] + a]
    y = s.link_to[link]
    if s.arc_rows[link] == NOT_EQUAL:
        return 1 - has(s, y, a) / s.size[y]
    count = 0
    for word in range(s.word_start[y + 1] - s.word_start[y]):
        row = s.rows[s.arc_rows[link] + word * universe(s, x) + a]
        count += popcount(row & s.cells[s.word_start[y] + word])
    return count / s.size[y]


@inline
def _allowed_pairs(s: Densities, x: int, arc: int) -> int:
    """For domains of one word."""
    y = s.link_to[arc]
    if s.arc_rows[arc] == NOT_EQUAL:
        return s.size[x] * s.size[y] - popcount(s.cells[x] & s.cells[y])
    pairs = 0
    for block in range(block_count(s, x)):
        rows = simd.load_from(s.rows, s.arc_rows[arc] + simd.LANES * block)
        pairs += simd.total(simd.pick(domain_byte(s, x, block), simd.sizes(rows & s.cells[y]), 0))
    return pairs


@compiled
def _total_share(s: Densities, x: int, link: int) -> float:
    total = 0.0
    for a in values(s, x):
        total += share(s, x, link, a)
    return total


@compiled
def refresh_tightness(s: Tightness) -> None:
    """For each link of a scored variable, the share of current tuples that it forbids, or 0."""
    if s.tightness_at == s.clock:
        return
    s.tightness_at = s.clock
    for place in range(s.scored_count):
        x = s.scored[place]
        counted_end = s.arc_end[x] if s.one_word else s.link_start[x]
        s.work += 2 * (counted_end - s.link_start[x])
        for arc in range(s.link_start[x], counted_end):
            y = s.link_to[arc]
            if y < x or s.incremental:
                pairs = s.size[x] * s.size[y]
                forbidden = (pairs - _allowed_pairs(s, x, arc)) / pairs if s.size[y] > 1 else 0.0
                s.tightness[arc] = s.tightness[s.arc_back[arc]] = forbidden
            else:
                s.tightness[arc] = 0  # y's own turn comes later, if it is unassigned
        for link in range(counted_end, s.constraint_end[x]):
            allowed = _total_share(s, x, link) / value_count(s, x) if is_live(s, link) else 1.0
            s.tightness[link] = max(1 - allowed, 0.0)


@metric(reach=1)
def tdeg(s: Tightness, x: int) -> float:
    """Sum over live constraints of their tightness: the share of current tuples they forbid."""
    refresh_tightness(s)
    total = 0.0
    for link in links(s, x):
        total += s.tightness[link]
    return total


@metric(reach=1)
def promise(s: Densities, x: int, a: int) -> float:
    """Product over live constraints of the share of tuples that support the value (Geelen)."""
    product = 1.0
    for link in links(s, x):
        if is_live(s, link):
            product *= share(s, x, link, a)
    return product


@metric(reach=1)
def conflicts(s: Densities, x: int, a: int) -> float:
    """Neighbours' values that conflict with it; for other constraints, that share of their size."""
    total = 0.0
    for link in links(s, x):
        if is_live(s, link):
            total += (1 - share(s, x, link, a)) * s.size[s.link_to[link]]
    return total


@metric(reach=1)
def maxsd(s: Densities, x: int) -> float:
    """The largest solution density of any of its values in any constraint (Pesant et al.)."""
    peak = 0.0
    for link in range(s.link_start[x], s.link_start[x + 1]):
        if s.link_slots[link] >= 0 and is_live(s, link):
            total = most = 0.0
            for a in values(s, x):
                own = share(s, x, link, a)
                total, most = total + own, max(most, own)
            peak = max(peak, most / total)
    return peak


@metric(reach=1)
def density(s: Densities, x: int, a: int) -> float:
    """The largest share of one constraint's solutions that use the value (Pesant et al.)."""
    peak = 0.0
    for link in range(s.link_start[x], s.link_start[x + 1]):
        if s.link_slots[link] >= 0 and is_live(s, link):
            if s.shares_at[link] != s.clock:
                s.shares_at[link], s.shares[link] = s.clock, _total_share(s, x, link)
            peak = max(peak, share(s, x, link, a) / s.shares[link])
    return peak
