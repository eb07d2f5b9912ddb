"""The constraints that are not edges, as the kernel's arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from acebridge.engine.arrays import aligned, pack, starts
from acebridge.engine.universes import Universes, places_in
from acebridge.kernel.simd import WIDE_LANES
from acebridge.kernel.state import Kind
from acebridge.kernel.struct import Ints
from acebridge_problems import ANY, AllDifferent, Clause, Constraint, Element, Linear, Table
from acebridge_problems.limits import Limit

_LINEAR = {"<=": Kind.LINEAR_AT_MOST, "==": Kind.LINEAR_EQUAL, "!=": Kind.LINEAR_UNEQUAL}
_EXPANDED_STARS, _EXPANDED_BITS = 100_000, 2**26
_MASK_BITS = Limit(2**34, "rows times values in its tables of three or more variables")


@dataclass(slots=True)
class Wide:
    kind: Kind
    scope: tuple[int, ...]
    constant: int = 0
    numbers: tuple[int, ...] = ()
    equal: tuple[bool, ...] = ()
    tuples: Ints | None = None
    is_clique: bool = False


def translate(constraint: Constraint, universes: Universes) -> Iterator[Wide]:
    scope = constraint.scope
    match constraint:
        case Clause(values=values, equal=equal):
            yield from _clause(list(zip(scope, values, equal, strict=True)), universes)
        case Linear():
            yield Wide(
                _LINEAR[constraint.relation], scope, constraint.bound, constraint.coefficients
            )
        case Element():
            yield Wide(Kind.ELEMENT, scope, constraint.start)
        case AllDifferent():
            yield Wide(Kind.DISTINCT, scope) if len(set(scope)) == len(scope) else CONTRADICTION
        case Table(supports=True):
            yield Wide(Kind.SUPPORTS, scope, tuples=constraint.tuples)
        case Table():
            yield from _conflicts(scope, constraint.tuples, universes)
        case _:
            yield Wide(Kind.OPAQUE, scope)


CONTRADICTION = Wide(Kind.CLAUSE, ())


def _clause(literals: list[tuple[int, int, bool]], universes: Universes) -> Iterator[Wide]:
    kept = []
    for x, value, equal in dict.fromkeys(literals):
        place = int(universes[x].searchsorted(value))
        if place < len(universes[x]) and universes[x][place] == value:
            kept.append((x, place, equal))
        elif not equal:
            return
    scope, places, signs = zip(*kept, strict=True) if kept else ((), (), ())
    yield Wide(Kind.CLAUSE, scope, numbers=places, equal=signs)


def _conflicts(scope: tuple[int, ...], tuples: Ints, universes: Universes) -> Iterator[Wide]:
    """The propagator counts conflicts, so `*` is expanded or, past a size, made a clause."""
    stars = tuples == ANY
    sizes = np.array([len(universes[x]) for x in scope], float)
    rows = np.where(stars, sizes, 1).prod(axis=1).sum() if stars.any() else 0
    if rows > _EXPANDED_STARS or rows * sizes.sum() > _EXPANDED_BITS:
        for row in tuples[stars.any(axis=1)].tolist():
            literals = [(x, v, False) for x, v in zip(scope, row, strict=True) if v != ANY]
            yield from _clause(literals, universes)
        tuples = tuples[~stars.any(axis=1)]
    elif stars.any():
        for column, x in enumerate(scope):
            starred = tuples[:, column] == ANY
            expanded = tuples[starred].repeat(len(universes[x]), axis=0)
            expanded[:, column] = np.tile(universes[x], starred.sum())
            tuples = np.concatenate([tuples[~starred], expanded])
    yield Wide(Kind.CONFLICTS, scope, tuples=tuples)


def wide_fields(wides: list[Wide], universes: Universes, domain_cells: Ints) -> dict[str, Any]:
    scope_start = starts([len(wide.scope) for wide in wides])
    number, equal, member_cell = np.zeros((3, scope_start[-1]), np.int64)
    constant = np.array([wide.constant for wide in wides], np.int64)
    table_words = np.zeros(len(wides), np.int64)
    cells, masks = [domain_cells], [np.zeros(0, np.int64)]
    cell_count, mask_count, changes = len(domain_cells), 0, 0
    prepared: dict[tuple[int, ...], tuple[Ints, Ints]] = {}
    for c, (wide, span) in enumerate(zip(wides, pairwise(scope_start.tolist()), strict=True)):
        members = slice(*span)
        if wide.tuples is None:
            number[members], equal[members] = wide.numbers or 0, wide.equal or 0
            continue
        key = (id(wide.tuples), wide.kind, *(universes.of[x] for x in wide.scope))
        if key not in prepared:
            values = sum(len(universes[x]) for x in wide.scope)
            _MASK_BITS.check(64 * mask_count + values * len(wide.tuples), "the problem")
            live, columns = _table_masks(wide, wide.tuples, universes)
            prepared[key] = live, mask_count + starts([column.size for column in columns])
            masks += columns
            mask_count = prepared[key][1][-1]
        live, offsets = prepared[key]
        constant[c], table_words[c], number[members] = cell_count, len(live), offsets[:-1]
        member_cell[members] = cell_count + len(live) + np.arange(len(wide.scope))
        cells += [live, np.zeros(len(wide.scope), np.int64)]
        cell_count += len(live) + len(wide.scope)
        updates = sum(len(universes[x]) + 1 for x in wide.scope)
        changes += updates + len(live) * min(updates, 64)
    spare = np.zeros(WIDE_LANES, np.int64)  # blocks are read past the end
    return {
        "kind_count": len(wides),
        "kind": [wide.kind for wide in wides],
        "constant": constant,
        "scope_start": scope_start,
        "member": list(chain.from_iterable(wide.scope for wide in wides)),
        "member_number": number,
        "member_equal": equal,
        "member_cell": member_cell,
        "table_words": table_words,
        "table_changes": changes,
        "masks": np.concatenate([*masks, spare], out=aligned(mask_count + len(spare), np.int64)),
        "cells": np.concatenate([*cells, spare]),
    }


def _table_masks(wide: Wide, tuples: Ints, universes: Universes) -> tuple[Ints, list[Ints]]:
    if wide.kind == Kind.CONFLICTS:
        tuples = np.unique(tuples, axis=0)
    live, row = pack(np.ones(len(tuples), bool)), np.arange(len(tuples))
    columns = []
    for column, x in enumerate(wide.scope):
        masks = np.zeros((len(universes[x]) + 2, len(live)), np.int64)
        places = places_in(universes[x], tuples[:, column])
        np.bitwise_or.at(masks, (places, row >> 6), 1 << (row & 63))
        columns.append((masks[:-2] | masks[-2]).ravel())
    return live, columns
