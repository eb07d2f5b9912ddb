"""Tables of any arity, by Compact-Table (Demeulenaere et al., 2016): full arc consistency.

A table's cells are a bitset of the tuples that are still possible.
"""

from typing import Any

from acebridge.kernel.bits import set_bits
from acebridge.kernel.domains import (
    announce,
    overwrite,
    overwrite_if_changed,
    remove,
    strike,
    values,
)
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.simd import WIDE_LANES, any_set, filled, load_from, pick, sizes, store, total
from acebridge.kernel.state import Kind, State


@inline
def _live(s: State, c: int, word: int) -> Any:
    """The block of the table's cells that starts at this word, with zeros past their end."""
    lanes = (1 << min(s.table_words[c] - word, WIDE_LANES)) - 1
    return pick(lanes, load_from(s.cells, s.constant[c] + word), 0)


@inline
def _holding(s: State, c: int, member: int, a: int, word: int) -> Any:
    return load_from(s.masks, s.member_number[member] + a * s.table_words[c] + word)


@compiled
def update_table(s: State, c: int) -> int:
    """Drop the tuples that have lost a value. Returns the member that changed if only one did.

    Scratch holds a block, then the changed members.
    """
    changed_end = WIDE_LANES
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        s.scratch[changed_end] = member
        changed_end += s.size[s.member[member]] != s.cells[s.member_cell[member]]
        overwrite_if_changed(s, s.member_cell[member], s.size[s.member[member]])
    for word in range(0, s.table_words[c], WIDE_LANES):
        live = _live(s, c, word)
        s.work += 2
        if not any_set(live):
            continue
        for place in range(WIDE_LANES, changed_end):
            member, kept = s.scratch[place], filled(live, 0)
            for a in values(s, s.member[member]):
                kept = kept | _holding(s, c, member, a, word)
            live = live & kept
            s.work += 4 + s.size[s.member[member]]
        store(s.scratch, 0, live)
        for lane in range(min(s.table_words[c] - word, WIDE_LANES)):
            overwrite_if_changed(s, s.constant[c] + word + lane, s.scratch[lane])
    return s.scratch[WIDE_LANES] if changed_end == WIDE_LANES + 1 else -1


@inline
def live_tuples(s: State, c: int, member: int, a: int) -> int:
    count = 0
    for word in range(0, s.table_words[c], WIDE_LANES):
        count += total(sizes(_live(s, c, word) & _holding(s, c, member, a, word)))
    s.work += 2 + s.table_words[c] // 4
    return count


@inline
def combinations(s: State, c: int) -> float:
    """The tuples of the domains as the table last saw them."""
    product = 1.0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        product *= s.cells[s.member_cell[member]]
    return product


@inline
def _is_supported(s: State, c: int, member: int, a: int) -> bool:
    residue = s.link_slots[s.member_link[member]] + a
    if any_set(_live(s, c, s.residue[residue]) & _holding(s, c, member, a, s.residue[residue])):
        return True
    s.work += s.table_words[c] // 4
    for word in range(0, s.table_words[c], WIDE_LANES):
        if any_set(_live(s, c, word) & _holding(s, c, member, a, word)):
            s.residue[residue] = word
            return True
    return False


@inline
def _keep_supported(s: State, c: int, cause: int) -> bool:
    """`cause` is the only member that has changed, or -1. Its values keep their tuples."""
    first_block, words = _live(s, c, 0), s.table_words[c]
    alive = any_set(first_block)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x, masks = s.member[member], s.member_number[member]
        s.checks += s.size[x]
        s.work += 4 + 2 * s.size[x]
        if alive & ((member == cause) | (s.size[x] == 1)):
            continue
        for cell in range(s.word_start[x], s.word_start[x + 1]):
            lost, offset = 0, 64 * (cell - s.word_start[x])
            for bit in set_bits(s.cells, cell, cell + 1):
                holding = load_from(s.masks, masks + (offset + bit) * words)
                lost |= (not any_set(first_block & holding)) << bit
            if words > WIDE_LANES:
                for bit in set_bits(s.cells, cell, cell + 1):
                    if lost >> bit & 1 and _is_supported(s, c, member, offset + bit):
                        lost ^= 1 << bit
            if lost:
                strike(s, x, cell, lost)
                if not announce(s, x):
                    return False
                # No live tuple had these values, so the next update can skip them.
                overwrite(s, s.member_cell[member], s.size[x])
    return True


@compiled
def propagate_table(s: State, c: int) -> bool:
    cause = update_table(s, c)
    s.woken_top = s.trail_top  # that changed no domain, and all before it has been heard
    if s.kind[c] == Kind.SUPPORTS:
        return _keep_supported(s, c, cause)
    product = combinations(s, c)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        others = product / s.size[x]
        s.checks += s.size[x]
        s.work += 4 + 2 * s.size[x]
        if others > 64 * s.table_words[c]:  # more combinations than there are conflicts
            continue
        for a in values(s, x):
            if live_tuples(s, c, member, a) >= others and not remove(s, x, a):
                return False
    return True
