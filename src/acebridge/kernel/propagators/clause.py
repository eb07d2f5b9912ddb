"""Clauses, by unit propagation.

A member's number is twice its value, plus 1 for `==`. The value is a place, unless it is wide.
"""

from collections.abc import Iterator

from acebridge.kernel.bounds import contains, exclude, fix
from acebridge.kernel.densities import Densities, density_at
from acebridge.kernel.domains import has, integer, is_wide, keep_between, remove, values
from acebridge.kernel.marks import inline
from acebridge.kernel.registry import Event, Layout, Posting, density_of, encoder, propagator
from acebridge.kernel.state import State
from acebridge_problems import Clause


@inline
def _is_left(s: State, member: int) -> bool:
    x, value = s.member[member], s.member_number[member] >> 1
    return contains(s, x, value) if is_wide(s, x) else has(s, x, value)


@propagator(wakes_on=Event.DOMAIN, rank=0)
def propagate_clause(s: State, c: int) -> bool:
    unit = -1
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        left, equal = _is_left(s, member), s.member_number[member] & 1
        if left and s.size[s.member[member]] > 1:
            if unit >= 0:
                return True
            unit = member
        elif left == equal:
            return True
    if unit < 0:
        return False
    x, value, equal = s.member[unit], s.member_number[unit] >> 1, s.member_number[unit] & 1
    if is_wide(s, x):
        return fix(s, x, value) if equal else exclude(s, x, value)
    return keep_between(s, x, value, value) if equal else remove(s, x, value)


@encoder(Clause, holes=lambda clause: clause.scope)
def encode(clause: Clause, layout: Layout) -> Iterator[Posting]:
    scope, numbers, events = [], [], []
    literals = zip(clause.scope, clause.values, clause.equal, strict=True)
    for x, value, equal in dict.fromkeys(literals):
        place = layout.place(x, value)
        if place is not None:
            scope.append(x)
            numbers.append(2 * place + equal)
            events.append(Event.DOMAIN if equal else Event.FIXED)
        elif not equal:
            return
    yield Posting(propagate_clause, scope, numbers=numbers, events=events)


@inline
def _true_share(s: State, member: int) -> float:
    """The share of its variable's values that make a literal true."""
    share = _is_left(s, member) / s.size[s.member[member]]
    return share if s.member_number[member] & 1 else 1 - share


@density_of(propagate_clause)
def _densities(s: Densities, c: int) -> None:
    all_false = 1.0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        all_false *= 1 - _true_share(s, member)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x, number = s.member[member], s.member_number[member]
        others_false = all_false / (1 - _true_share(s, member)) if all_false else 0.0
        for a in values(s, x):
            holds = ((integer(s, x, a) if is_wide(s, x) else a) == number >> 1) == number & 1
            s.density[density_at(s, member) + a] = 1.0 if holds else 1 - others_false
