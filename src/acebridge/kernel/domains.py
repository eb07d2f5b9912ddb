"""Reading and narrowing domains, and the trail that undoes it."""

from collections.abc import Iterator

from acebridge.kernel.bits import highest_bit, lowest_bit, popcount, set_bits
from acebridge.kernel.heap import push
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.state import State


@inline
def values(s: State, x: int) -> Iterator[int]:
    if s.even_blocks:
        return set_bits(s.cells, x, x + 1)
    return set_bits(s.cells, s.word_start[x], s.word_start[x + 1])


@inline
def universe(s: State, x: int) -> int:
    return s.slot_start[x + 1] - s.slot_start[x]


@inline
def has(s: State, x: int, a: int) -> bool:
    return (s.cells[s.word_start[x] + (a >> 6)] >> (a & 63)) & 1 != 0


@inline
def first(s: State, x: int) -> int:
    """The domain must not be empty."""
    cell = s.word_start[x]
    while s.cells[cell] == 0:
        cell += 1
    return 64 * (cell - s.word_start[x]) + lowest_bit(s.cells[cell])


@inline
def last(s: State, x: int) -> int:
    cell = s.word_start[x + 1] - 1
    while s.cells[cell] == 0:
        cell -= 1
    return 64 * (cell - s.word_start[x]) + highest_bit(s.cells[cell])


@inline
def integer(s: State, x: int, a: int) -> int:
    return s.slot_value[s.slot_start[x] + a]


@inline
def symbol(s: State, x: int, a: int) -> int:
    return s.slot_symbol[s.slot_start[x] + a]


@compiled
def place_of(s: State, x: int, number: int) -> int:
    """The value of x that stands for `number`, or -1 if its domain has none."""
    low, high = 0, universe(s, x) - 1
    if integer(s, x, high) - integer(s, x, low) == high:  # no holes
        low = high = min(max(number - integer(s, x, 0), 0), high)
    while low < high:
        middle = (low + high) >> 1
        if integer(s, x, middle) < number:
            low = middle + 1
        else:
            high = middle
    return low if integer(s, x, low) == number and has(s, x, low) else -1


@inline
def overwrite(s: State, cell: int, word: int) -> None:
    s.trail_cell[s.trail_top] = cell
    s.trail_word[s.trail_top] = s.cells[cell]
    s.trail_top += 1
    s.cells[cell] = word


@inline
def overwrite_if_changed(s: State, cell: int, word: int) -> None:
    """Without a branch, which would often be mispredicted."""
    top, old = s.trail_top, s.cells[cell]
    s.trail_cell[top], s.trail_word[top], s.cells[cell] = cell, old, word
    s.trail_top = top + (old != word)


@inline
def strike(s: State, x: int, cell: int, removed: int) -> None:
    """Remove values that are present, and at least one. Follow it with `schedule`."""
    overwrite(s, cell, s.cells[cell] ^ removed)
    s.size[x] -= popcount(removed)


@inline
def schedule(s: State, x: int) -> None:
    if s.size[x] <= s.slack[x]:
        push(s.revisions, s.revision_count, s.size[x] << 32 | x)
        s.revision_count += 1


@compiled
def keep_between(s: State, x: int, low: int, high: int) -> bool:
    """Remove the values outside `low..high`. False if none is left."""
    before = s.size[x]
    for cell in range(s.word_start[x], s.word_start[x + 1]):
        offset = 64 * (cell - s.word_start[x])
        removed = s.cells[cell] & (_below(low - offset) | ~_below(high + 1 - offset))
        if removed:
            strike(s, x, cell, removed)
    return s.size[x] == before or announce(s, x)


@compiled
def remove(s: State, x: int, a: int) -> bool:
    """False if no value is left."""
    if not has(s, x, a):
        return True
    strike(s, x, s.word_start[x] + (a >> 6), 1 << (a & 63))
    return announce(s, x)


@inline
def _below(count: int) -> int:
    return 0 if count <= 0 else -1 if count >= 64 else (1 << count) - 1


@inline
def announce(s: State, x: int) -> bool:
    if s.size[x] == 0:
        s.victim = x
        return False
    schedule(s, x)
    return True


@inline
def mark_stale(s: State, x: int) -> None:
    if x < s.variable_count and not s.is_stale[x]:
        s.is_stale[x] = True
        s.stale[s.stale_count] = x
        s.stale_count += 1


@compiled
def undo(s: State, top: int) -> None:
    for entry in range(top, s.scored_top):
        mark_stale(s, s.cell_owner[s.trail_cell[entry]])
    for entry in range(s.trail_top - 1, top - 1, -1):
        cell, word = s.trail_cell[entry], s.trail_word[entry]
        s.size[s.cell_owner[cell]] += popcount(word ^ s.cells[cell])
        s.cells[cell] = word
    s.trail_top = top
    s.scored_top = min(s.scored_top, top)
    s.woken_top = min(s.woken_top, top)
    s.revision_count = 0


@inline
def domain_byte(s: State, x: int, block: int) -> int:
    """The low 8 bits say which of the values `8 * block` onwards are left."""
    return s.cells[x if s.even_blocks else s.word_start[x] + (block >> 3)] >> 8 * (block & 7)


@inline
def block_count(s: State, x: int) -> int:
    return s.even_blocks if s.even_blocks else s.belief_start[x + 1] - s.belief_start[x]


@inline
def first_block(s: State, x: int) -> int:
    return x * s.even_blocks if s.even_blocks else s.belief_start[x]
