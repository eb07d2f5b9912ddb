"""Tables of any arity, by Compact-Table (Demeulenaere et al., 2016): full arc consistency.

A table's cells are a bitset of the tuples that are still possible, in as many words as its
constant says, and then the size that it last saw of each member. A member's number is where in
the data its masks begin: for each value, the tuples that hold it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acebridge.kernel.arrays import groups_of, pack, places_in, starts, zeros
from acebridge.kernel.bits import set_bits
from acebridge.kernel.bounds import HUGE, contains, restrict
from acebridge.kernel.densities import Densities, density_at
from acebridge.kernel.domains import (
    notify,
    overwrite,
    overwrite_if_changed,
    remove,
    remove_bits,
    values,
)
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import (
    Event,
    Layout,
    Posting,
    Trait,
    density_of,
    encoder,
    propagator,
)
from acebridge.kernel.simd import LANES, any_set, filled, load_from, pick, sizes, store, total
from acebridge.kernel.state import State
from acebridge.kernel.struct import Ints
from acebridge_problems import ANY, Clause, Constraint, Table

_EXPANDED_STARS, _EXPANDED_BITS = 100_000, 2**26


class Residues(State, need="residues"):
    residue: Ints  # by `link_slots`, the block in which a value last had a tuple

    def allocate(self) -> None:
        self.residue = zeros(self.member_slot_count)


@inline
def _words(s: State, c: int) -> int:
    return s.constant[c]


@inline
def _seen(s: State, c: int, member: int) -> int:
    return s.cell_start[c] + s.constant[c] + member - s.scope_start[c]


@inline
def _live(s: State, c: int, word: int) -> Any:
    """The block of the table's cells that starts at this word, with zeros past their end."""
    lanes = (1 << min(_words(s, c) - word, LANES)) - 1
    return pick(lanes, load_from(s.cells, s.cell_start[c] + word), 0)


@inline
def _holding(s: State, c: int, member: int, a: int, word: int) -> Any:
    return load_from(s.data, s.member_number[member] + a * _words(s, c) + word)


@compiled
def _update(s: State, c: int) -> int:
    """Drop the tuples that have lost a value. Returns the member that changed if only one did.

    Scratch holds a block, then the changed members.
    """
    changed_end, words, tuples = LANES, _words(s, c), s.cell_start[c]
    seen = _seen(s, c, 0)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        size = s.size[s.member[member]]
        s.scratch[changed_end] = member
        changed_end += size != s.cells[seen + member]
        overwrite_if_changed(s, seen + member, size)
    for word in range(0, words, LANES):
        live, work = _live(s, c, word), 2
        if any_set(live):
            for place in range(LANES, changed_end):
                member, kept = s.scratch[place], filled(live, 0)
                masks = s.member_number[member] + word
                for a in values(s, s.member[member]):
                    kept = kept | load_from(s.data, masks + a * words)
                live = live & kept
                work += 4 + s.size[s.member[member]]
            store(s.scratch, 0, live)
            top = s.trail_top
            for lane in range(min(words - word, LANES)):  # as `overwrite_if_changed` does
                cell = tuples + word + lane
                s.trail_cell[top], s.trail_word[top] = cell, s.cells[cell]
                top += s.cells[cell] != s.scratch[lane]
                s.cells[cell] = s.scratch[lane]
            s.trail_top = top
        s.work += work
    return s.scratch[LANES] if changed_end == LANES + 1 else -1


@compiled
def _live_tuples(s: State, c: int, member: int, a: int) -> int:
    count = 0
    for word in range(0, _words(s, c), LANES):
        count += total(sizes(_live(s, c, word) & _holding(s, c, member, a, word)))
    s.work += 2 + _words(s, c) // 4
    return count


@inline
def _combinations(s: State, c: int) -> float:
    """The tuples of the domains as the table last saw them."""
    product = 1.0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        product *= s.cells[_seen(s, c, member)]
    return product


@inline
def _is_supported(s: Residues, c: int, member: int, a: int) -> bool:
    residue = s.link_slots[s.member_link[member]] + a
    if any_set(_live(s, c, s.residue[residue]) & _holding(s, c, member, a, s.residue[residue])):
        return True
    s.work += _words(s, c) // 4
    for word in range(0, _words(s, c), LANES):
        if any_set(_live(s, c, word) & _holding(s, c, member, a, word)):
            s.residue[residue] = word
            return True
    return False


@inline
def _keep_supported(s: Residues, c: int, cause: int) -> bool:
    """`cause` is the only member that has changed, or -1. Its values keep their tuples."""
    first_block, words = _live(s, c, 0), _words(s, c)
    alive = any_set(first_block)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x, masks = s.member[member], s.member_number[member]
        s.checks += s.size[x]
        s.work += 4 + 2 * s.size[x]
        if alive & ((member == cause) | (s.size[x] == 1)):
            continue
        for cell in range(s.word_start[x], s.word_start[x + 1]):
            lost, offset = 0, 64 * (cell - s.word_start[x])
            for bit in set_bits(s.cells, cell, cell + 1):
                holding = load_from(s.data, masks + (offset + bit) * words)
                lost |= (not any_set(first_block & holding)) << bit
            if words > LANES:
                for bit in set_bits(s.cells, cell, cell + 1):
                    if lost >> bit & 1 and _is_supported(s, c, member, offset + bit):
                        lost ^= 1 << bit
            if lost:
                remove_bits(s, x, cell, lost)
                if not notify(s, x):
                    return False
                # No live tuple had these values, so the next update can skip them.
                overwrite(s, _seen(s, c, member), s.size[x])
    return True


@propagator(wakes_on=Event.DOMAIN, traits=Trait.IDEMPOTENT, rank=40)
def propagate_supports(s: Residues, c: int) -> bool:
    return _keep_supported(s, c, _update(s, c))


@propagator(wakes_on=Event.DOMAIN, traits=Trait.IDEMPOTENT, rank=41)
def propagate_conflicts(s: State, c: int) -> bool:
    _update(s, c)
    product = _combinations(s, c)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        others = product / s.size[x]
        s.checks += s.size[x]
        s.work += 4 + 2 * s.size[x]
        if others > 64 * _words(s, c):  # more combinations than there are conflicts
            continue
        for a in values(s, x):
            if _live_tuples(s, c, member, a) >= others and not remove(s, x, a):
                return False
    return True


@propagator(wakes_on=Event.BOUNDS | Event.DOMAIN, rank=42)
def propagate_supports_bounds(s: State, c: int) -> bool:
    """For a table on a wide variable. Its constant counts its rows, which are its data."""
    start, arity = s.scope_start[c], s.scope_start[c + 1] - s.scope_start[c]
    for column in range(arity):
        s.scratch[column], s.scratch[arity + column] = HUGE, -HUGE
    for row in range(s.data_start[c], s.data_start[c] + arity * s.constant[c], arity):
        live = True
        for column in range(arity):
            value = s.data[row + column]
            live = live and (value == ANY or contains(s, s.member[start + column], value))
        for column in range(arity if live else 0):
            value = s.data[row + column]
            s.scratch[column] = min(s.scratch[column], max(value, -HUGE))
            s.scratch[arity + column] = max(
                s.scratch[arity + column], HUGE if value == ANY else value
            )
    s.work += 5 * arity * s.constant[c]
    for column in range(arity):
        if not restrict(s, s.member[start + column], s.scratch[column], s.scratch[arity + column]):
            return False
    return True


@encoder(Table, holes=lambda table: table.scope)
def encode(table: Table, layout: Layout) -> Iterator[Posting | Constraint]:
    """For one that the network does not turn into arcs."""
    scope, tuples = table.scope, table.tuples
    if any(map(layout.is_wide, scope)):
        if table.supports:
            yield Posting(
                propagate_supports_bounds, scope, len(tuples), data=tuples.ravel().tolist()
            )
        else:
            yield from _as_clauses(scope, tuples)
        return
    universes = [layout.universe(x) for x in scope]
    if not table.supports and (stars := tuples == ANY).any():
        # The propagator counts conflicts, so `*` is expanded or, past a size, made a clause.
        spans = np.array([len(universe) for universe in universes], float)
        rows = np.where(stars, spans, 1).prod(axis=1).sum()
        if rows > _EXPANDED_STARS or rows * spans.sum() > _EXPANDED_BITS:
            yield from _as_clauses(scope, tuples[stars.any(axis=1)])
            tuples = tuples[~stars.any(axis=1)]
        else:
            tuples = _expanded(tuples, universes)
    if not table.supports:
        tuples = layout.derived(tuples, _distinct_rows)
    words, widths = max(groups_of(64, len(tuples)), 1), [len(universe) for universe in universes]
    masks = layout.shared(tuples, scope, words * sum(widths), lambda: _masks(tuples, universes))
    updates = sum(widths) + len(scope)
    yield Posting(
        propagate_supports if table.supports else propagate_conflicts,
        scope,
        words,
        numbers=(masks + words * starts(widths)[:-1]).tolist(),
        cells=pack(np.ones(len(tuples), bool)).tolist() + [0] * len(scope),
        overwrites=updates + words * min(updates, 64),
    )


def _as_clauses(scope: tuple[int, ...], conflicts: Ints) -> Iterator[Clause]:
    for row in conflicts.tolist():
        places = [place for place, value in enumerate(row) if value != ANY]
        variables, forbidden = tuple(scope[p] for p in places), tuple(row[p] for p in places)
        yield Clause(variables, forbidden, (False,) * len(places))


def _expanded(tuples: Ints, universes: list[Ints]) -> Ints:
    for column, universe in enumerate(universes):
        starred = tuples[:, column] == ANY
        copies = tuples[starred].repeat(len(universe), axis=0)
        copies[:, column] = np.tile(universe, starred.sum())
        tuples = np.concatenate([tuples[~starred], copies])
    return tuples


def _distinct_rows(tuples: Ints) -> Ints:
    return np.unique(tuples, axis=0)


def _masks(tuples: Ints, universes: list[Ints]) -> Ints:
    row, columns = np.arange(len(tuples)), []
    for column, universe in enumerate(universes):
        masks = np.zeros((len(universe) + 2, max(groups_of(64, len(tuples)), 1)), np.int64)
        np.bitwise_or.at(masks, (places_in(universe, tuples[:, column]), row >> 6), 1 << (row & 63))
        columns.append((masks[:-2] | masks[-2]).ravel())
    return np.concatenate(columns)


@compiled
def _densities(s: Densities, c: int, supports: bool) -> None:
    _update(s, c)
    product = _combinations(s, c)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        for a in values(s, x):
            share = min(1.0, _live_tuples(s, c, member, a) * s.size[x] / product)
            s.density[density_at(s, member) + a] = share if supports else 1 - share


@density_of(propagate_supports)
def _of_supports(s: Densities, c: int) -> None:
    _densities(s, c, True)


@density_of(propagate_conflicts)
def _of_conflicts(s: Densities, c: int) -> None:
    _densities(s, c, False)
