"""Clauses (unit propagation), linear sums (bounds consistency) and element (arc consistency)."""

from acebridge.kernel.domains import (
    first,
    has,
    integer,
    keep_between,
    last,
    place_of,
    remove,
    values,
)
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.state import Kind, State


@inline
def literal_share(s: State, member: int) -> float:
    """The share of its variable's values that make a literal true."""
    x = s.member[member]
    share = has(s, x, s.member_number[member]) / s.size[x]
    return share if s.member_equal[member] else 1 - share


@compiled
def propagate_clause(s: State, c: int) -> bool:
    unit = -1
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        share = literal_share(s, member)
        if share == 1 or (share > 0 and unit >= 0):
            return True
        if share > 0:
            unit = member
    if unit < 0:
        return False
    x, a = s.member[unit], s.member_number[unit]
    return keep_between(s, x, a, a) if s.member_equal[unit] else remove(s, x, a)


@inline
def _term_bounds(s: State, member: int) -> tuple[int, int]:
    x, coefficient = s.member[member], s.member_number[member]
    s.work += s.word_start[x + 1] - s.word_start[x]
    one, other = coefficient * integer(s, x, first(s, x)), coefficient * integer(s, x, last(s, x))
    return min(one, other), max(one, other)


@compiled
def propagate_linear(s: State, c: int) -> bool:
    low = high = unassigned = 0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        least, most = _term_bounds(s, member)
        low, high, unassigned = low + least, high + most, unassigned + (least < most)
    if s.kind[c] == Kind.LINEAR_UNEQUAL:
        return unassigned > 1 or _avoid_sum(s, c, low)
    rise = s.constant[c] - low
    fall = high - s.constant[c] if s.kind[c] == Kind.LINEAR_EQUAL else high - low
    if rise < 0 or fall < 0:
        return False
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        least, most = _term_bounds(s, member)
        if most - least > min(rise, fall) and not _bound(s, member, most - fall, least + rise):
            return False
    return True


@inline
def _bound(s: State, member: int, least: int, most: int) -> bool:
    x, coefficient = s.member[member], s.member_number[member]
    low, high = first(s, x), last(s, x)
    while low <= high and not least <= coefficient * integer(s, x, low) <= most:
        low += 1
    while low <= high and not least <= coefficient * integer(s, x, high) <= most:
        high -= 1
    return keep_between(s, x, low, high)


@inline
def _avoid_sum(s: State, c: int, low: int) -> bool:
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        least, most = _term_bounds(s, member)
        if least < most:
            x, coefficient = s.member[member], s.member_number[member]
            term = s.constant[c] - low + least
            a = place_of(s, x, term // coefficient)
            return a < 0 or term % coefficient != 0 or remove(s, x, a)
    return low != s.constant[c]


@inline
def item_at(s: State, c: int, a: int) -> int:
    """The variable that value `a` of an element's index selects, or -1."""
    member = s.scope_start[c] + 2
    offset = integer(s, s.member[s.scope_start[c]], a) - s.constant[c]
    return s.member[member + offset] if 0 <= offset < s.scope_start[c + 1] - member else -1


@compiled
def propagate_element(s: State, c: int) -> bool:
    index, result = s.member[s.scope_start[c]], s.member[s.scope_start[c] + 1]
    reached, unreached = s.scratch, s.size[result]
    for b in values(s, result):
        reached[b] = False
    for a in values(s, index):
        item, supported = item_at(s, c, a), False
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
    item = item_at(s, c, first(s, index))
    if s.size[index] == 1:
        for value in values(s, item):
            if place_of(s, result, integer(s, item, value)) < 0 and not remove(s, item, value):
                return False
    return True
