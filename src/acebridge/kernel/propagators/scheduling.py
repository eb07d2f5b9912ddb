"""Tasks on a resource. A call takes about linear time, and less if no change can matter.

A task of variable size or demand counts with its least. An optional task pushes no other and is
not pushed; it is only made absent if it has no place.
"""

from collections.abc import Iterator

import numpy as np

from acebridge.kernel.agenda import Agenda, next_change
from acebridge.kernel.arrays import pieces
from acebridge.kernel.bounds import HUGE, at_least, at_most, is_fixed, lower, restrict, upper
from acebridge.kernel.domains import write
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import Layout, Posting, Trait, encoder, propagator
from acebridge.kernel.resources import DEMAND, PRESENCE, SIZE, START, task_part
from acebridge.kernel.sorting import sort_by
from acebridge.kernel.state import State
from acebridge.kernel.struct import Ints
from acebridge_problems import Cumulative, NoOverlap

_NEVER = 2**63 - 1
_TRAITS = Trait.INCREMENTAL | Trait.DEFERRED | Trait.RESOURCE


class TaskOrders(Agenda, need="task orders"):
    task_order: Ints  # by member: two orders of a resource's tasks, kept from call to call

    def allocate(self) -> None:
        c, place = pieces(np.diff(self.scope_start))
        self.task_order = place % np.maximum(self.constant[c], 1)


@inline
def _next_task(s: Agenda, c: int) -> int:
    """A task that has changed, or -1. A member's number is its task."""
    member = next_change(s, c)
    return s.member_number[member] if member >= 0 else -1


@compiled
def _place_between(s: State, c: int, task: int, earliest: int, latest: int) -> bool:
    start, presence = task_part(s, c, START, task), task_part(s, c, PRESENCE, task)
    if max(earliest, lower(s, start)) > min(latest, upper(s, start)):
        return at_most(s, presence, 0)
    return lower(s, presence) == 0 or restrict(s, start, earliest, latest)


@compiled
def _count_below(s: State, start: int, count: int, bound: int) -> int:
    """How many of the rising numbers from `scratch[start]` on are below the bound."""
    low, high = 0, count
    if count and s.scratch[start + count - 1] < bound:
        return count
    while low < high:
        middle = (low + high) >> 1
        if s.scratch[start + middle] < bound:
            low = middle + 1
        else:
            high = middle
    return low


@propagator(traits=_TRAITS, rank=60)
def propagate_no_overlap(s: TaskOrders, c: int) -> bool:
    """The data say whether a task of size 0 counts. The cells are as the last full pass left them:
    when the fixed tasks end, the first latest start of the others, and their total size.
    """
    cell, task = s.cell_start[c], _next_task(s, c)
    while task >= 0:
        x = task_part(s, c, START, task)
        clear = s.cells[cell] <= lower(s, x) <= s.cells[cell + 1] - s.cells[cell + 2]
        if is_fixed(s, x) or not clear or upper(s, x) < s.cells[cell + 1]:
            return _full_pass(s, c)
        task = _next_task(s, c)
    return True


@inline
def _full_pass(s: TaskOrders, c: int) -> bool:
    fixed_end, last_end, deadline, work = -HUGE, -HUGE, HUGE, 0
    for task in range(s.constant[c]):
        x, size = task_part(s, c, START, task), lower(s, task_part(s, c, SIZE, task))
        if upper(s, task_part(s, c, PRESENCE, task)):
            last_end = max(last_end, lower(s, x) + size)
            if is_fixed(s, x):
                fixed_end = max(fixed_end, lower(s, x) + size)
            else:
                deadline, work = min(deadline, upper(s, x)), min(work + size, HUGE - 1)
    write(s, s.cell_start[c], fixed_end)
    write(s, s.cell_start[c] + 1, deadline)
    write(s, s.cell_start[c] + 2, work)
    s.work += 4 * s.constant[c]
    return _detect(s, c, False) and (last_end <= deadline - work or _detect(s, c, True))


@compiled
def _detect(s: TaskOrders, c: int, mirrored: bool) -> bool:
    """Detectable precedences (Vilím, 2004): a task follows all that must start before it can end.

    Their end is bounded greedily, not with a tree, and the same bound finds overloads. Mirrored,
    time runs backwards. Scratch has rows by task, and rows by rank in the order of latest starts.
    """
    count, w = s.constant[c], s.scratch
    earliest, latest, sizes, keys, ranks = 0, count, 2 * count, 3 * count, 4 * count
    ranked_keys, ends, order = 5 * count, 6 * count, s.scope_start[c] + mirrored * count
    for task in range(count):
        x, presence = task_part(s, c, START, task), task_part(s, c, PRESENCE, task)
        size = lower(s, task_part(s, c, SIZE, task))
        w[earliest + task] = -upper(s, x) - size if mirrored else lower(s, x)
        w[latest + task] = -lower(s, x) - size if mirrored else upper(s, x)
        counts = upper(s, presence) and (size or s.data[s.data_start[c]])
        w[sizes + task] = size if counts else -1
        w[keys + task] = w[latest + task] if counts and lower(s, presence) else HUGE
        w[ranks + task] = count
    sort_by(s, s.task_order, order, count, keys)
    # Some of the tasks so far all start from `base` on, and take until `end`.
    present, base, end, due = 0, -HUGE, -2 * (HUGE - 1), -2 * (HUGE - 1)
    w[ends] = end
    while present < count and w[keys + s.task_order[order + present]] < HUGE:
        task = s.task_order[order + present]
        start, size = w[earliest + task], w[sizes + task]
        joined = end + size - max(base - start, 0) if present else end
        if start + size > max(joined, end):
            base, end = start, start + size
        elif joined > end:
            base, end = min(base, start), joined
        due = max(due, w[latest + task] + size)
        if end > due:
            return False
        w[ranks + task], w[ranked_keys + present] = present, w[latest + task]
        present += 1
        w[ends + present] = end
    s.work += 14 * count
    for task in range(count):
        start, size, rank = w[earliest + task], w[sizes + task], w[ranks + task]
        while size >= 0 and start <= w[latest + task]:
            before = _count_below(s, ranked_keys, present, start + size)
            pushed = w[ends + min(before, rank)]
            for later in range(rank + 1, before):
                other = s.task_order[order + later]
                pushed = max(pushed, w[earliest + other] + w[sizes + other])
            if pushed <= start:
                break
            start = pushed
        if start > w[earliest + task]:
            low, high = (-HUGE, -start - size) if mirrored else (start, HUGE)
            if not _place_between(s, c, task, low, high):
                return False
    return True


@encoder(NoOverlap)
def encode_no_overlap(resource: NoOverlap, layout: Layout) -> Iterator[Posting]:
    count = len(resource.scope) // 3
    numbers, cells = [*range(count)] * 3, (HUGE, HUGE, 0)
    yield Posting(
        propagate_no_overlap, resource.scope, count, numbers, (resource.zero_counts,), cells
    )


@propagator(traits=_TRAITS, rank=60)
def propagate_cumulative(s: TaskOrders, c: int) -> bool:
    """Time-tabling. Its cell is when the profile of the compulsory parts ends."""
    capacity, task = s.member[s.scope_start[c + 1] - 1], _next_task(s, c)
    while task >= 0:
        if task == s.constant[c]:  # the capacity
            return _timetable(s, c)
        x, size = task_part(s, c, START, task), lower(s, task_part(s, c, SIZE, task))
        compulsory = upper(s, x) < lower(s, x) + size
        too_high = lower(s, task_part(s, c, DEMAND, task)) > upper(s, capacity)
        if compulsory or too_high or lower(s, x) < s.cells[s.cell_start[c]]:
            return _timetable(s, c)
        task = _next_task(s, c)
    return True


@compiled
def _timetable(s: TaskOrders, c: int) -> bool:
    """Scratch holds each task's compulsory part and its demand, then the profile: step i has the
    load `loads[i]` from `times[i]` until the next. The first and last steps are empty.
    """
    count, w, order = s.constant[c], s.scratch, s.scope_start[c]
    begins, ends, demands, times, loads = 0, count, 2 * count, 3 * count, 5 * count + 2
    capacity, parts = s.member[s.scope_start[c + 1] - 1], 0
    for task in range(count):
        x, demand = task_part(s, c, START, task), lower(s, task_part(s, c, DEMAND, task))
        end = lower(s, x) + lower(s, task_part(s, c, SIZE, task))
        compulsory = (
            upper(s, x) < end and demand > 0 and lower(s, task_part(s, c, PRESENCE, task)) > 0
        )
        w[begins + task], w[ends + task] = (upper(s, x), end) if compulsory else (_NEVER, _NEVER)
        w[demands + task], parts = demand, parts + compulsory
    sort_by(s, s.task_order, order, count, begins)
    sort_by(s, s.task_order, order + count, count, ends)
    steps, begun, ended, load, peak = 1, 0, 0, 0, 0
    w[times], w[loads] = -HUGE, 0
    while ended < parts:
        ending = s.task_order[order + count + ended]
        beginning = s.task_order[order + min(begun, count - 1)]
        if begun < parts and w[begins + beginning] < w[ends + ending]:
            time, load, begun = w[begins + beginning], load + w[demands + beginning], begun + 1
        else:
            time, load, ended = w[ends + ending], load - w[demands + ending], ended + 1
        if load > upper(s, capacity):
            return False
        steps += time > w[times + steps - 1]
        w[times + steps - 1], w[loads + steps - 1], peak = time, load, max(peak, load)
    write(s, s.cell_start[c], w[times + steps - 1])
    w[times + steps] = _NEVER
    s.work += 16 * count
    if not at_least(s, capacity, peak):
        return False
    for task in range(count):
        x, size = task_part(s, c, START, task), lower(s, task_part(s, c, SIZE, task))
        room = upper(s, capacity) - w[demands + task]
        settled = is_fixed(s, x) and w[begins + task] < _NEVER
        if settled or size == 0 or peak <= room or upper(s, task_part(s, c, PRESENCE, task)) == 0:
            continue
        earliest, latest = lower(s, x) if room >= 0 else HUGE, upper(s, x)
        step = _count_below(s, times, steps, earliest + 1) - 1
        while earliest <= latest and w[times + step] < earliest + size:
            own = w[begins + task] <= w[times + step] < w[ends + task]
            if w[loads + step] > room and not own:
                earliest = w[times + step + 1]
            step += 1
            s.work += 2
        step = _count_below(s, times, steps, latest + size) - 1
        while earliest <= latest and step > 0 and w[times + step + 1] > latest:
            own = w[begins + task] <= w[times + step] < w[ends + task]
            if w[loads + step] > room and not own:
                latest = w[times + step] - size
            step -= 1
            s.work += 2
        if not _place_between(s, c, task, earliest, latest):
            return False
    return True


@encoder(Cumulative)
def encode_cumulative(resource: Cumulative, layout: Layout) -> Iterator[Posting]:
    count = len(resource.scope) // 4
    numbers = [*range(count)] * 4 + [count]
    yield Posting(propagate_cumulative, resource.scope, count, numbers, cells=(HUGE,))
