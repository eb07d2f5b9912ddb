"""Sorting for propagators, whose orders change little from one call to the next."""

from acebridge.kernel.marks import compiled
from acebridge.kernel.state import State
from acebridge.kernel.struct import Ints


@compiled
def sort_by(s: State, order: Ints, start: int, count: int, keys: int) -> None:
    """Sort `count` items from `order[start]` on by `scratch[keys + item]`, by insertion."""
    for end in range(start + 1, start + count):
        item, place = order[end], end
        while place > start and s.scratch[keys + order[place - 1]] > s.scratch[keys + item]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = item
        s.work += 1 + end - place
