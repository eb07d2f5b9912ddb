"""Loopy belief propagation: an estimate of the share of solutions that use each value.

Each node starts from its parent's messages, so a few rounds are enough. Where those are no longer
saved it starts from the latest, in which a removed value keeps the last that it had. A clique is
one factor for each value: at most one variable takes it, and exactly one if no value is spare.
Other constraints send their solution densities.
"""

from typing import Any

import numpy as np

from acebridge.kernel.arrays import aligned, zeros
from acebridge.kernel.densities import Densities, density_at, refresh_densities
from acebridge.kernel.domains import block_count, domain_byte, first, first_block, universe, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.cliques import cliques, spare_values
from acebridge.kernel.metrics.graph import is_live
from acebridge.kernel.reals import log
from acebridge.kernel.registry import metric
from acebridge.kernel.simd import LANES, filled, larger, load, pick, store, total
from acebridge.kernel.state import NOT_EQUAL
from acebridge.kernel.struct import Const, Floats, Ints
from acebridge_problems.limits import Limit

_FLOOR = 1e-9
_FACTORS = 30
"""So many messages can be multiplied without underflow."""
_SNAPSHOT_FLOATS = 2**23
_MESSAGES = Limit(2**28, "messages; use a heuristic without belief propagation")


class Beliefs(Densities, need="beliefs"):
    belief_rounds: Const[int]
    belief_damping: Const[float]
    message: Floats  # by `link_slots`
    belief: Floats
    belief_at: int
    belief_round: int
    belief_depth: int  # of the node that the messages are for
    snapshot_count: Const[int]
    snapshots: Floats  # the messages and beliefs of the latest nodes on the path, as a ring
    snapshot_depth: Ints
    clique_at: Ints
    product: Floats
    odds: Floats

    def allocate(self) -> None:
        _MESSAGES.check(self.link_slot_count, "the problem")
        room = LANES * np.diff(self.belief_start)
        widest = int(room.max(initial=LANES))
        largest_clique = int((np.diff(self.scope_start) * self.is_clique).max(initial=0))
        self.message = aligned(self.link_slot_count, float, 1)
        self.belief = aligned(room.sum(), float)
        self.belief[:] = (1 / np.maximum(self.size[: self.variable_count], 1)).repeat(room)
        self.product = aligned(widest, float)
        self.odds = aligned(widest * (largest_clique + 1), float)
        width = len(self.message) + len(self.belief)
        self.snapshot_count = 0 if self.incremental else min(_SNAPSHOT_FLOATS // max(width, 1), 32)
        self.snapshots = aligned(self.snapshot_count * width, float, None)
        self.snapshot_depth, self.belief_depth = np.full(self.snapshot_count, -1), -1
        self.clique_at = zeros(self.posted_count)


@compiled
def refresh_beliefs(s: Beliefs) -> None:
    if s.belief_at == s.clock:
        return
    s.belief_at = s.clock
    if s.belief_depth >= s.depth and s.snapshot_count:
        _copy_snapshot(s, max(s.depth - 1, 0), False)
    # Three copies: in the first two, LLVM knows the number of blocks and drops the loops over them.
    if s.even_blocks == 1:  # noqa: SIM114
        _pass_messages(s)
    elif s.even_blocks == 2:
        _pass_messages(s)
    else:
        _pass_messages(s)
    s.belief_depth = s.depth
    if s.snapshot_count:
        _copy_snapshot(s, s.depth, True)


@compiled
def _copy_snapshot(s: Beliefs, depth: int, save: bool) -> None:
    place = depth % s.snapshot_count
    if save:
        s.snapshot_depth[place] = depth
    if s.snapshot_depth[place] != depth:
        return
    messages, beliefs = s.link_slot_count // LANES, s.belief_start[s.variable_count]
    start = place * (messages + beliefs)
    for own, count in ((s.message, messages), (s.belief, beliefs)):
        for block in range(count):
            if save:
                store(s.snapshots, start + block, load(own, block))
            else:
                store(own, block, load(s.snapshots, start + block))
        start += count
    s.work += 2 * (messages + beliefs)


@inline
def _pass_messages(s: Beliefs) -> None:
    """A variable sends all its messages together, so the loops over its values are predictable."""
    sent = 0
    for _ in range(s.belief_rounds):
        s.belief_round += 1
        for place in range(s.scored_count):
            y = s.scored[place]
            for listed in range(_listen(s, y)):
                if s.listed[listed] < s.arc_end[y]:
                    _send(s, y, s.listed[listed])
                    sent += 1
        for place in range(s.scored_count):
            for link in cliques(s, s.scored[place]):
                c = s.link_constraint[link]
                if s.clique_at[c] != s.belief_round:
                    s.clique_at[c] = s.belief_round
                    _update_clique(s, c)
    for place in range(s.scored_count if sent else 0):
        _listen(s, s.scored[place])


@inline
def _listen(s: Beliefs, x: int) -> int:
    """Set the beliefs of x from the messages on its live links. Returns how many it `listed`."""
    count, blocks = 0, block_count(s, x)
    for link in range(s.link_start[x], s.link_start[x + 1]):
        s.listed[count] = link
        count += (s.link_slots[link] >= 0) & is_live(s, link)
    for link in range(s.arc_end[x], s.constraint_end[x]):
        if s.link_slots[link] >= 0 and is_live(s, link):
            refresh_densities(s, s.link_constraint[link])
            for at in range(s.link_slots[link] >> 3, (s.link_slots[link] >> 3) + blocks):
                store(s.message, at, larger(load(s.density, at), _FLOOR))
    start = 0
    while True:
        end = min(start + _FACTORS, count)
        for block in range(blocks):
            product = load(s.product, block) if start else filled(load(s.product, 0), 1.0)
            for place in range(start, end):
                product = product * load(s.message, (s.link_slots[s.listed[place]] >> 3) + block)
            store(s.product, block, product)
        if end == count:
            break
        _normalise(s, x, s.product, 0)
        start = end
    _normalise(s, x, s.belief, first_block(s, x))
    s.work += 16 + s.link_start[x + 1] - s.link_start[x] + count * blocks
    return count


@inline
def _normalise(s: Beliefs, x: int, target: Any, start: int) -> None:
    """Scale `product` to sum to 1 over the domain, and write those values to `target`."""
    mass = 0.0
    for block in range(block_count(s, x)):
        mass += total(pick(domain_byte(s, x, block), load(s.product, block), 0.0))
    for block in range(block_count(s, x)):
        scaled = larger(load(s.product, block) * (1 / mass), _FLOOR * _FLOOR)
        store(
            target,
            start + block,
            pick(domain_byte(s, x, block), scaled, load(target, start + block)),
        )


@inline
def _send(s: Beliefs, y: int, back: int) -> None:
    """The message to x: for each value, y's belief in its supports, x's own voice apart."""
    x, arc = s.link_to[back], s.arc_back[back]
    mass = 0.0
    for block in range(block_count(s, y)):
        heard = load(s.message, (s.link_slots[back] >> 3) + block)
        cavity = pick(
            domain_byte(s, y, block), load(s.belief, first_block(s, y) + block) / heard, 0.0
        )
        store(s.odds, block, cavity)
        mass += total(cavity)
    for block in range(block_count(s, x)):
        at = (s.link_slots[arc] >> 3) + block
        old = load(s.message, at)
        if s.arc_rows[arc] == NOT_EQUAL:
            supported = filled(old, mass) - load(s.odds, block)
        else:
            supported, rows = filled(old, 0.0), s.arc_rows[back] + (block >> 3) * universe(s, y)
            for b in values(s, y):
                row = s.rows[rows + b] >> LANES * (block & 7)
                supported = pick(row, supported + s.odds[b], supported)
        new = old * s.belief_damping + supported * ((1 - s.belief_damping) / mass)
        store(s.message, at, pick(domain_byte(s, x, block), larger(new, _FLOOR), old))
    s.work += 10 + block_count(s, x) * (3 + s.size[y])


@inline
def _update_clique(s: Beliefs, c: int) -> None:
    """A message is 1/(the other variables' odds of taking the value, + 1 if it may go unused)."""
    start, end = s.scope_start[c], s.scope_start[c + 1]
    blocks = block_count(s, s.member[start])
    unused = 1.0 if spare_values(s, c) > 0 else 0.0
    for block in range(blocks):
        store(s.odds, block, filled(load(s.odds, 0), unused))
    for member in range(start, end):
        x = s.member[member]
        for block in range(blocks if s.size[x] > 1 else 0):
            belief = load(s.belief, first_block(s, x) + block)
            heard = load(s.message, density_at(s, member) // LANES + block)
            rest = larger(filled(belief, 1.0) - belief, _FLOOR)
            odds = pick(domain_byte(s, x, block), belief / (heard * rest), 0.0)
            store(s.odds, (1 + member - start) * blocks + block, odds)
            store(s.odds, block, load(s.odds, block) + odds)
    for member in range(start, end):
        x = s.member[member]
        if s.size[x] <= 1:
            continue
        for block in range(blocks):
            at = density_at(s, member) // LANES + block
            old = load(s.message, at)
            rivals = load(s.odds, block) - load(s.odds, (1 + member - start) * blocks + block)
            change = larger(rivals, _FLOOR) * old * (1 - s.belief_damping) + s.belief_damping
            store(s.message, at, pick(domain_byte(s, x, block), larger(old / change, _FLOOR), old))
            store(s.product, block, load(s.belief, first_block(s, x) + block) / change)
        _normalise(s, x, s.belief, first_block(s, x))
        s.work += 14 + 10 * blocks


@inline
def _belief(s: Beliefs, x: int, a: int) -> float:
    return s.belief[LANES * first_block(s, x) + a]


@metric(reach=1)
def belief(s: Beliefs, x: int, a: int) -> float:
    """Its share of the solutions, as belief propagation estimates it."""
    refresh_beliefs(s)
    return _belief(s, x, a)


@metric(reach=1)
def confidence(s: Beliefs, x: int) -> float:
    """The largest belief of its values."""
    refresh_beliefs(s)
    most = 0.0
    for a in values(s, x):
        most = max(most, _belief(s, x, a))
    return most


@metric(reach=1)
def entropy(s: Beliefs, x: int) -> float:
    """The entropy of its values' beliefs, in nats."""
    refresh_beliefs(s)
    s.work += 6 * s.size[x]
    nats = 0.0
    for a in values(s, x):
        nats -= _belief(s, x, a) * log(_belief(s, x, a))
    return max(nats, 0.0)


@metric(reach=1)
def firstbelief(s: Beliefs, x: int) -> float:
    """The belief of its smallest value."""
    refresh_beliefs(s)
    return _belief(s, x, first(s, x))
