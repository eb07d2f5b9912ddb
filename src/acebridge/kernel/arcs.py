"""Arc consistency on binary constraints, one arc at a time.

The order is part of the search's definition, because it decides which constraint is blamed:
revise from the variable with the smallest domain, then the lowest index; blame the arc to the
lowest neighbour that this empties. On failure the domains are those before that revision.
"""

from acebridge.kernel.bits import set_bits
from acebridge.kernel.domains import remove_bits, schedule, undo, universe, values
from acebridge.kernel.heap import pop
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.state import NOT_EQUAL, State

_MANY = 16
"""With more values, it pays to look from the side of a neighbour that has few."""


@compiled
def revise_arcs(s: State) -> bool:
    while s.revision_count > 0:
        key = pop(s.revisions, s.revision_count)
        s.revision_count -= 1
        x, size = key & 0xFFFFFFFF, key >> 32
        if size != s.size[x]:  # it has shrunk since, and was revised then
            continue
        top = s.trail_top
        count_checks(s, x, size)
        s.work += 12 + (min(size, _MANY) + 1) * (s.arc_end[x] - s.link_start[x])
        arc = _revise_word(s, x) if s.one_word and size <= _MANY else _revise_words(s, x)
        note_pick(s, x, s.trail_top > top)
        if arc >= 0:
            undo(s, top)
            s.culprit, s.victim = s.link_constraint[arc], s.link_to[arc]
            return False
    return True


@inline
def count_checks(s: State, x: int, size: int) -> None:
    s.checks += size * (s.arc_end[x] - s.link_start[x])


@inline
def note_pick(s: State, x: int, removed: bool) -> None:
    s.picked[s.picked_count] = x
    s.picked_count += removed


@inline
def _revise_word(s: State, x: int) -> int:
    """`_revise_words` for domains of one word."""
    size = s.size[x]
    for arc in range(s.link_start[x], s.arc_end[x]):
        y, rows = s.link_to[arc], s.arc_rows[arc]
        if rows == NOT_EQUAL:
            lost = s.cells[y] & s.cells[x] if size == 1 else 0
        else:
            supported = 0
            for a in set_bits(s.cells, x, x + 1):
                supported |= s.rows[rows + a]
            lost = s.cells[y] & ~supported
        if lost:
            remove_bits(s, y, y, lost)
            if s.size[y] == 0:
                return arc
            schedule(s, y)
    return -1


@compiled
def _revise_words(s: State, x: int) -> int:
    """Remove the neighbours' values that x does not support. Returns a failed arc, or -1."""
    for arc in range(s.link_start[x], s.arc_end[x]):
        if s.size[x] > s.arc_slack[arc]:
            continue
        y, before = s.link_to[arc], s.trail_top
        for word in range(s.word_start[y + 1] - s.word_start[y]):
            lost = s.cells[s.word_start[y] + word]
            if s.arc_rows[arc] == NOT_EQUAL:
                lost &= s.cells[s.word_start[x] + word]
            elif s.size[y] * (s.word_start[x + 1] - s.word_start[x]) < s.size[x] >> 2:
                lost = _unsupported(s, x, s.arc_back[arc], y, word)
            else:
                rows = s.arc_rows[arc] + word * universe(s, x)
                for a in values(s, x):
                    lost &= ~s.rows[rows + a]
                    s.work += 1
                    if lost == 0:
                        break
            if lost:
                remove_bits(s, y, s.word_start[y] + word, lost)
        if s.size[y] == 0:
            return arc
        if s.trail_top > before:
            schedule(s, y)
    return -1


@inline
def _unsupported(s: State, x: int, back: int, y: int, word: int) -> int:
    """The values in one word of y that x does not support."""
    lost, cell = 0, s.word_start[y] + word
    for bit in set_bits(s.cells, cell, cell + 1):
        supports = 0
        for own in range(s.word_start[x + 1] - s.word_start[x]):
            row = s.rows[s.arc_rows[back] + own * universe(s, y) + 64 * word + bit]
            supports |= row & s.cells[s.word_start[x] + own]
        lost |= (supports == 0) << bit
    return lost
