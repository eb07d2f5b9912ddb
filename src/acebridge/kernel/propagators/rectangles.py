"""Rectangles that do not overlap: each that changes is compared with all the others."""

from collections.abc import Iterator

from acebridge.kernel.agenda import Agenda, next_change
from acebridge.kernel.bounds import at_least, at_most, lower, upper
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import Layout, Posting, Trait, encoder, propagator
from acebridge.kernel.state import State
from acebridge_problems import NoOverlap2D


@inline
def _counts(s: State, c: int, box: int) -> bool:
    """Whether it takes room if it is present. `box` is the member of its x."""
    count = s.constant[c]
    has_area = lower(s, s.member[box + count]) > 0 and lower(s, s.member[box + 3 * count]) > 0
    return upper(s, s.member[box + 4 * count]) > 0 and (has_area or s.data[s.data_start[c]] != 0)


@inline
def _way(s: State, count: int, one: int, other: int, way: int) -> tuple[int, int, int]:
    """One of the four ways to lie apart, as the variables of `start + size <= start`."""
    before, after = (other, one) if way & 1 else (one, other)
    axis = (way & 2) * count
    return s.member[before + axis], s.member[before + axis + count], s.member[after + axis]


@compiled
def _separate(s: State, count: int, one: int, other: int) -> bool:
    only = -1
    for way in range(4):
        before, size, after = _way(s, count, one, other, way)
        if lower(s, before) + lower(s, size) <= upper(s, after):
            if only >= 0:
                return True
            only = way
    first, second = s.member[one + 4 * count], s.member[other + 4 * count]
    if only < 0:
        if lower(s, first):
            return at_most(s, second, 0)
        return lower(s, second) == 0 or at_most(s, first, 0)
    if lower(s, first) == 0 or lower(s, second) == 0:
        return True
    before, size, after = _way(s, count, one, other, only)
    return (
        at_least(s, after, lower(s, before) + lower(s, size))
        and at_most(s, before, upper(s, after) - lower(s, size))
        and at_most(s, size, upper(s, after) - lower(s, before))
    )


@propagator(traits=Trait.INCREMENTAL | Trait.DEFERRED, rank=60)
def propagate_rectangles(s: Agenda, c: int) -> bool:
    """The constant counts the rectangles, and the data say whether one without area counts."""
    start, count, member = s.scope_start[c], s.constant[c], next_change(s, c)
    while member >= 0:
        one = start + (member - start) % count
        s.work += 8 * count
        for other in range(start, start + count if _counts(s, c, one) else start):
            if other != one and _counts(s, c, other) and not _separate(s, count, one, other):
                return False
        member = next_change(s, c)
    return True


@encoder(NoOverlap2D)
def encode(boxes: NoOverlap2D, layout: Layout) -> Iterator[Posting]:
    count = len(boxes.scope) // 5
    yield Posting(propagate_rectangles, boxes.scope, count, data=(boxes.zero_counts,))
