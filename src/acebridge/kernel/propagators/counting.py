"""Constraints that count literals `x == value`: exactly one, and cardinality."""

from collections.abc import Iterator

import numpy as np

from acebridge.kernel.agenda import Agenda, next_change
from acebridge.kernel.bounds import (
    at_least,
    at_most,
    contains,
    exclude,
    fix,
    is_fixed,
    lower,
    upper,
)
from acebridge.kernel.densities import Densities, density_at
from acebridge.kernel.domains import integer, values, write
from acebridge.kernel.marks import inline
from acebridge.kernel.registry import (
    Event,
    Layout,
    Posting,
    Trait,
    density_of,
    encoder,
    propagator,
)
from acebridge.kernel.state import State
from acebridge_problems import Cardinality, Constraint, ExactlyOne, Linear, Table

_FALSE, _OPEN, _TRUE = range(3)


@inline
def _is_possible(s: State, member: int) -> bool:
    return contains(s, s.member[member], s.member_number[member])


@propagator(wakes_on=Event.BOUNDS | Event.DOMAIN, traits=Trait.INCREMENTAL, rank=5)
def propagate_exactly_one(s: Agenda, c: int) -> bool:
    """Its cells are the first and the last place that may hold."""
    start, end, cell = s.scope_start[c], s.scope_start[c + 1], s.cell_start[c]
    member = next_change(s, c)
    while member >= 0:
        if is_fixed(s, s.member[member]) and _is_possible(s, member):
            s.work += 8 * (end - start)
            for other in range(start, end):
                if other != member and not exclude(s, s.member[other], s.member_number[other]):
                    return False
        member = next_change(s, c)
    low, high = s.cells[cell], s.cells[cell + 1]
    while low <= high and not _is_possible(s, start + low):
        low += 1
    while low < high and not _is_possible(s, start + high):
        high -= 1
    write(s, cell, low)
    write(s, cell + 1, high)
    if low == high:
        return fix(s, s.member[start + low], s.member_number[start + low])
    return low < high


@encoder(ExactlyOne, holes=lambda choice: choice.scope)
def encode_exactly_one(choice: ExactlyOne, layout: Layout) -> Iterator[Posting]:
    last = len(choice.scope) - 1
    yield Posting(propagate_exactly_one, choice.scope, numbers=choice.values, cells=(0, last))


@density_of(propagate_exactly_one)
def _densities(s: Densities, c: int) -> None:
    """Its literals are taken to be independent. While one is open, none holds."""
    all_false, odds = 1.0, 0.0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        size = s.size[s.member[member]]
        if size > 1 and _is_possible(s, member):
            all_false, odds = all_false * (1 - 1 / size), odds + 1 / (size - 1)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        if s.size[x] > 1 and _is_possible(s, member):
            others_false = max(all_false / (1 - 1 / s.size[x]), 1e-6)
            one_other = min(others_false * (odds - 1 / (s.size[x] - 1)), 1.0)
            for a in values(s, x):
                holds = integer(s, x, a) == s.member_number[member]
                s.density[density_at(s, member) + a] = others_false if holds else one_other


@propagator(wakes_on=Event.BOUNDS | Event.DOMAIN, traits=Trait.INCREMENTAL, rank=25)
def propagate_count(s: Agenda, c: int) -> bool:
    """`low <= the number of items that equal the constant <= high`, on `(low, high, *items)`.

    Its first two cells count the sure and the possible items. Each item has one for its state.
    """
    start, cell, value = s.scope_start[c], s.cell_start[c], s.constant[c]
    member = next_change(s, c)
    while member >= 0:
        x, own = s.member[member], cell + member - start
        if member >= start + 2 and s.cells[own] == _OPEN:
            if not contains(s, x, value):
                write(s, own, _FALSE)
                write(s, cell + 1, s.cells[cell + 1] - 1)
            elif is_fixed(s, x):
                write(s, own, _TRUE)
                write(s, cell, s.cells[cell] + 1)
        member = next_change(s, c)
    low, high, sure, possible = (
        s.member[start],
        s.member[start + 1],
        s.cells[cell],
        s.cells[cell + 1],
    )
    if not at_most(s, low, min(possible, upper(s, high))):
        return False
    if not at_least(s, high, max(sure, lower(s, low))):
        return False
    full, short = sure == upper(s, high), possible == lower(s, low)
    if sure < possible and (full or short):
        s.work += 4 * (s.scope_start[c + 1] - start)
        for member in range(start + 2, s.scope_start[c + 1]):
            x = s.member[member]
            if s.cells[cell + member - start] == _OPEN:
                consistent = exclude(s, x, value) if full else fix(s, x, value)
                if not consistent:
                    return False
    return True


@encoder(Cardinality, holes=lambda cardinality: cardinality.items)
def encode_cardinality(cardinality: Cardinality, layout: Layout) -> Iterator[Posting | Constraint]:
    """A count for each value, and the sums that join them."""
    items, lows, highs = cardinality.items, cardinality.lows, cardinality.highs
    for value, low, high in zip(cardinality.values, lows, highs, strict=True):
        own = [x for x in items if layout.place(x, value) is not None]
        cells = [0, len(own)] + [_OPEN] * len(own)
        yield Posting(propagate_count, (low, high, *own), value, cells=cells)
    yield Linear(lows, (1,) * len(lows), "<=", len(items))
    if cardinality.closed:
        yield Linear(highs, (-1,) * len(highs), "<=", -len(items))
        allowed = np.array(cardinality.values, np.int64).reshape(-1, 1)
        yield from (Table((x,), allowed) for x in items)
