"""Element: arc consistent on bitsets, and by bounds where a variable is wide."""

from collections.abc import Iterator

from acebridge.kernel.bounds import HUGE, contains, exclude, is_fixed, lower, restrict, upper
from acebridge.kernel.densities import Densities, density_at
from acebridge.kernel.domains import first, integer, place_of, remove, values
from acebridge.kernel.marks import inline
from acebridge.kernel.registry import Event, Layout, Posting, density_of, encoder, propagator
from acebridge.kernel.state import State
from acebridge_problems import Element


@inline
def _item_at(s: State, c: int, a: int) -> int:
    """The variable that value `a` of the index selects, or -1."""
    member = s.scope_start[c] + 2
    offset = integer(s, s.member[s.scope_start[c]], a) - s.constant[c]
    return s.member[member + offset] if 0 <= offset < s.scope_start[c + 1] - member else -1


@propagator(wakes_on=Event.DOMAIN, rank=30)
def propagate_element(s: State, c: int) -> bool:
    index, result = s.member[s.scope_start[c]], s.member[s.scope_start[c] + 1]
    reached, unreached = s.scratch, s.size[result]
    for b in values(s, result):
        reached[b] = False
    for a in values(s, index):
        item, supported = _item_at(s, c, a), False
        if item >= 0:
            few, many = (item, result) if s.size[item] < s.size[result] else (result, item)
            for value in values(s, few):
                s.work += 8
                twin = place_of(s, many, integer(s, few, value))
                if twin >= 0:
                    b, supported = twin if many == result else value, True
                    unreached -= not reached[b]
                    reached[b] = True
                    if unreached == 0:
                        break
        if not supported and not remove(s, index, a):
            return False
    for b in values(s, result):
        if not reached[b] and not remove(s, result, b):
            return False
    item = _item_at(s, c, first(s, index))
    if s.size[index] == 1:
        for value in values(s, item):
            if place_of(s, result, integer(s, item, value)) < 0 and not remove(s, item, value):
                return False
    return True


@propagator(wakes_on=Event.BOUNDS | Event.DOMAIN, rank=30)
def propagate_element_bounds(s: State, c: int) -> bool:
    index, result = s.member[s.scope_start[c]], s.member[s.scope_start[c] + 1]
    start, items = s.constant[c], s.scope_start[c] + 2
    if not restrict(s, index, start, start + s.scope_start[c + 1] - items - 1):
        return False
    low, high = HUGE, -HUGE
    for place in range(lower(s, index), upper(s, index) + 1):
        item = s.member[items + (place - start)]
        if lower(s, item) > upper(s, result) or upper(s, item) < lower(s, result):
            if not exclude(s, index, place):
                return False
        elif contains(s, index, place):
            low, high = min(low, lower(s, item)), max(high, upper(s, item))
    if not restrict(s, result, low, high):
        return False
    item = s.member[items + (lower(s, index) - start)]
    return not is_fixed(s, index) or restrict(s, item, lower(s, result), upper(s, result))


@encoder(Element, holes=lambda element: element.scope)
def encode(element: Element, layout: Layout) -> Iterator[Posting]:
    wide = any(map(layout.is_wide, element.scope))
    function = propagate_element_bounds if wide else propagate_element
    yield Posting(function, element.scope, element.start)


@density_of(propagate_element)
def _densities(s: Densities, c: int) -> None:
    start = s.scope_start[c]
    index, result = s.member[start], s.member[start + 1]
    for b in values(s, result):
        s.density[density_at(s, start + 1) + b] = 0
    overall = 0.0
    for a in values(s, index):
        item, share = _item_at(s, c, a), 0.0
        if item >= 0:
            for value in values(s, item):
                b = place_of(s, result, integer(s, item, value))
                if b >= 0:
                    share += 1 / (s.size[item] * s.size[result])
                    s.density[density_at(s, start + 1) + b] += 1 / (s.size[item] * s.size[index])
        s.density[density_at(s, start) + a] = share
        overall += share / s.size[index]
    for member in range(start + 2, s.scope_start[c + 1]):
        for value in values(s, s.member[member]):
            s.density[density_at(s, member) + value] = overall
