"""Arc consistency in the dense layout: the revisions of `arcs`, on all neighbours at once.

Each domain is one lane of a vector, and each value has a vector of what it supports in every
variable. A second vector flags the variables that wait for revision.
"""

from typing import Any

import numpy as np

from acebridge.kernel import simd
from acebridge.kernel.arcs import count_checks, note_pick
from acebridge.kernel.arrays import aligned
from acebridge.kernel.bits import as_word, lowest_bit, popcount
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.simd import lanes16, lanes32, load, store
from acebridge.kernel.state import State
from acebridge.kernel.struct import Const, Ints

INDEX_BITS = 10
"""A lane's key is its size above its index, so the layout holds 2**INDEX_BITS variables."""
_INDEX = 2**INDEX_BITS - 1
_LARGEST_KEY = 32 << INDEX_BITS | _INDEX


class Dense(State):
    lane_bits: Const[int]  # or 0 for the per-arc layout
    block_count: Const[int]
    dense_rows: Ints
    dense_index: Ints
    dense_domains: Ints
    dense_waiting: Ints
    dense_slack: Ints

    def allocate(self) -> None:
        if self.lane_bits:
            lanes = aligned(4 * simd.LANES * self.block_count, np.int64).reshape(4, -1)
            self.dense_domains, self.dense_waiting = lanes[:2], lanes[2]
            lanes[3].view(f"u{self.lane_bits // 8}")[: self.variable_count] = self.slack
            self.dense_slack = lanes[3]


@compiled
def revise_dense(s: Dense) -> bool:
    domains, waiting = s.dense_domains, s.dense_waiting
    rows, slack, index = s.dense_rows, s.dense_slack, s.dense_index
    if s.lane_bits == 16:
        return _fixpoint(
            s, lanes16(domains), lanes16(waiting), lanes16(rows), lanes16(slack), lanes16(index)
        )
    return _fixpoint(
        s, lanes32(domains), lanes32(waiting), lanes32(rows), lanes32(slack), lanes32(index)
    )


@inline
def _fixpoint(s: Dense, domains: Any, waiting: Any, rows: Any, slack: Any, index: Any) -> bool:
    blocks, lanes = s.block_count, simd.BLOCK_BITS // s.lane_bits
    for x in range(s.variable_count):
        domains[x], waiting[x] = s.cells[x], 0
    for place in range(s.revision_count):
        waiting[s.revisions[place] & _INDEX] = 1
    key = s.revisions[0] >> 32 << INDEX_BITS | s.revisions[0] & _INDEX
    s.revision_count = 0
    # A failed revision is thrown away, so each one writes to the other half of the array.
    now, spare = 0, blocks
    while key <= _LARGEST_KEY:
        x = key & _INDEX
        domain = as_word(domains[now * lanes + x])
        count_checks(s, x, key >> INDEX_BITS)
        s.work += 14 + 2 * blocks
        lowest, changes = simd.filled(load(index, 0), -1), simd.filled(load(index, 0), 0)
        for block in range(blocks):
            old, indices = load(domains, now + block), load(index, block)
            new = old & _supported(rows, s.slot_start[x] * blocks + block, blocks, domain)
            lost = old & ~new
            waits = (load(waiting, block) | lost) & ~simd.where_equal(indices, x)
            store(domains, spare + block, new)
            store(waiting, block, waits)
            changes = changes | lost
            lowest = simd.smaller(lowest, _keys(new, waits, load(slack, block), indices))
        note_pick(s, x, simd.any_set(changes))
        key = simd.smallest(lowest)
        if key <= _INDEX:
            _blame(s, x, key)
            if s.has_history:
                _write_back(s, domains, now)
            return False
        now, spare = spare, now
    _write_back(s, domains, now)
    return True


@inline
def _supported(rows: Any, start: int, stride: int, domain: int) -> Any:
    supported = load(rows, start + lowest_bit(domain) * stride)
    domain &= domain - 1
    while domain:
        supported = supported | load(rows, start + lowest_bit(domain) * stride)
        domain &= domain - 1
    return supported


@inline
def _keys(domains: Any, waiting: Any, slack: Any, indices: Any) -> Any:
    """Each lane's key, or all ones where it need not be revised."""
    sizes = simd.sizes(domains)
    idle = simd.where_equal(waiting, 0) | simd.where_greater(sizes, slack)
    return sizes << INDEX_BITS | indices | idle


@inline
def _blame(s: Dense, x: int, y: int) -> None:
    s.victim = y
    if s.has_history:
        arc = s.link_start[x]
        while s.link_to[arc] != y:
            arc += 1
        s.culprit = s.link_constraint[arc]


@inline
def _write_back(s: Dense, domains: Any, block: int) -> None:
    top, offset = s.trail_top, block * (simd.BLOCK_BITS // s.lane_bits)
    for x in range(s.variable_count):
        old, new = s.cells[x], as_word(domains[offset + x])
        s.trail_cell[top], s.trail_word[top] = x, old
        top += old != new
        s.cells[x], s.size[x] = new, popcount(new)
    s.trail_top = top
    s.work += 2 * s.variable_count
