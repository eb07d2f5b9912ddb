"""Reading and narrowing bitset domains, and the trail that undoes every change."""

from collections.abc import Iterator

from acebridge.kernel.bits import highest_bit, lowest_bit, popcount, set_bits
from acebridge.kernel.heap import push
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import Event
from acebridge.kernel.state import State


@inline
def is_wide(s: State, x: int) -> bool:
    return s.has_wide & s.wide[x] != 0


@inline
def values(s: State, x: int) -> Iterator[int]:
    if s.even_blocks:
        return set_bits(s.cells, x, x + 1)
    return set_bits(s.cells, s.word_start[x], s.word_start[x + 1])


@inline
def value_count(s: State, x: int) -> int:
    """How many `values` yields."""
    return 2 if is_wide(s, x) else s.size[x]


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
    return s.bounds[2 * x + a] if is_wide(s, x) else s.slot_value[s.slot_start[x] + a]


@inline
def symbol(s: State, x: int, a: int) -> int:
    return s.slot_symbol[s.slot_start[x] + a]


@compiled
def place_from(s: State, x: int, number: int) -> int:
    """The first place of a bitset's universe with `number` or more, or the size of the universe."""
    start, low, high = s.slot_start[x], 0, universe(s, x)
    least, most = s.slot_value[start], s.slot_value[start + high - 1]
    if most - least == high - 1:  # no holes
        return min(max(number, least), most + 1) - least
    while low < high:
        middle = (low + high) >> 1
        if s.slot_value[start + middle] < number:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def place_of(s: State, x: int, number: int) -> int:
    """The value of a bitset that stands for `number`, or -1 if its domain has none."""
    a = place_from(s, x, number)
    if a < universe(s, x) and s.slot_value[s.slot_start[x] + a] == number and has(s, x, a):
        return a
    return -1


@inline
def overwrite(s: State, cell: int, word: int) -> None:
    """Set a cell until backtracking. Every call takes room on the trail."""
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


@compiled
def write(s: State, cell: int, number: int) -> None:
    """Set a cell until backtracking. It goes on the trail once a node, however often it changes."""
    if s.saved_in[cell] != s.epoch:
        s.saved_in[cell] = s.epoch
        overwrite(s, cell, number)
    s.cells[cell] = number


@inline
def remove_bits(s: State, x: int, cell: int, removed: int) -> None:
    """Remove values that are present, and at least one. Follow it with `notify`."""
    overwrite(s, cell, s.cells[cell] ^ removed)
    s.size[x] -= popcount(removed)


@inline
def schedule(s: State, x: int) -> None:
    """Have the arcs of x revised."""
    if s.size[x] <= s.slack[x]:
        push(s.revisions, s.revision_count, s.size[x] << 32 | x)
        s.revision_count += 1


@compiled
def keep_between(s: State, x: int, low: int, high: int) -> bool:
    """Remove the values of a bitset outside the places `low..high`. False if none is left."""
    before = s.size[x]
    for cell in range(s.word_start[x], s.word_start[x + 1]):
        offset = 64 * (cell - s.word_start[x])
        removed = s.cells[cell] & (_below(low - offset) | ~_below(high + 1 - offset))
        if removed:
            remove_bits(s, x, cell, removed)
    return s.size[x] == before or notify(s, x)


@compiled
def remove(s: State, x: int, a: int) -> bool:
    """Remove a value of a bitset. False if none is left."""
    if not has(s, x, a):
        return True
    remove_bits(s, x, s.word_start[x] + (a >> 6), 1 << (a & 63))
    return notify(s, x)


@inline
def _below(count: int) -> int:
    return 0 if count <= 0 else -1 if count >= 64 else ~(-1 << count)


@compiled
def notify(s: State, x: int) -> bool:
    """Tell the arcs and the other constraints that a bitset has lost values. False if all."""
    if s.size[x] == 0:
        s.victim = x
        return False
    schedule(s, x)
    if s.listens:
        report_loss(s, x)
    return True


@inline
def report_loss(s: State, x: int) -> None:
    """Bring the bounds of a bitset up to date, and record its events."""
    events = 0
    if s.keeps_bounds:
        start = s.slot_start[x]
        low, high = s.slot_value[start + first(s, x)], s.slot_value[start + last(s, x)]
        events = set_bounds(s, x, low, high)
        s.work += 10
    report(s, x, events)


@inline
def set_bounds(s: State, x: int, low: int, high: int) -> int:
    """Returns the events."""
    events = 0
    if low != s.bounds[2 * x]:
        write(s, s.word_count + 2 * x, low)
        events += Event.LOWER
    if high != s.bounds[2 * x + 1]:
        write(s, s.word_count + 2 * x + 1, high)
        events += Event.UPPER
    return events


@inline
def report(s: State, x: int, events: int) -> None:
    if s.events[x] == 0:
        s.changed[s.changed_end & s.ring_mask] = x
        s.changed_end += 1
    s.events[x] |= events + Event.DOMAIN + Event.FIXED * (s.size[x] == 1)


@compiled
def drop_events(s: State) -> None:
    for place in range(s.changed_first, s.changed_end):
        s.events[s.changed[place & s.ring_mask]] = 0
    for place in range(s.timed_count):
        s.events[s.timed[place] & 0xFFFFFFFF] = 0
    s.changed_first = s.changed_end
    s.revision_count = s.timed_count = 0


@inline
def mark_stale(s: State, x: int) -> None:
    if x < s.variable_count and not s.is_stale[x]:
        s.is_stale[x] = True
        s.stale[s.stale_count] = x
        s.stale_count += 1


@inline
def values_lost(s: State, cell: int, before: int) -> int:
    """How many values a cell has lost since it held `before`."""
    if s.has_wide and cell >= s.word_count:
        return abs(before - s.cells[cell])
    return popcount(before ^ s.cells[cell])


@inline
def checkpoint(s: State) -> int:
    """A place that `undo` can come back to."""
    s.epoch += 1
    return s.trail_top


@compiled
def undo(s: State, top: int) -> None:
    for entry in range(top, s.scored_top):
        mark_stale(s, s.cell_owner[s.trail_cell[entry]])
    for entry in range(s.trail_top - 1, top - 1, -1):
        cell, word = s.trail_cell[entry], s.trail_word[entry]
        s.size[s.cell_owner[cell]] += values_lost(s, cell, word)
        s.cells[cell] = word
    s.trail_top = top
    s.scored_top = min(s.scored_top, top)
    s.epoch += 1
    s.revision_count = 0
    if s.listens:
        drop_events(s)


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
