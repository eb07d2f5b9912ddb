"""Which bit stands for which value.

A variable's universe is its domain, except that variables under allDifferent share one where
that is cheap. `!=` is then a mask, and needs no table.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from acebridge.engine.arrays import groups_of, pack, pieces, starts
from acebridge.kernel.simd import WIDE_LANES
from acebridge.kernel.struct import Ints
from acebridge_problems import ANY, AllDifferent, Domain, Problem, Table


@dataclass
class Universes:
    distinct: list[Ints]
    of: list[int]
    """By variable, an index into `distinct`."""

    def __getitem__(self, x: int) -> Ints:
        return self.distinct[self.of[x]]

    def sizes(self) -> Ints:
        return np.array([len(universe) for universe in self.distinct], np.int64)[self.of]


def choose_universes(problem: Problem) -> Universes:
    linked = {x for c in problem.constraints if type(c) is AllDifferent for x in c.scope}
    domains = {problem.domains[x] for x in linked}
    shared = tuple(sorted(set().union(*domains)))
    if len(shared) > max(64, 2 * max(map(len, domains), default=0)):
        linked = set()
    numbers: dict[Domain, int] = {}
    merged: dict[bytes, int] = {}  # a range and a tuple can hold the same values
    shared_number = -1
    of = []
    for x, domain in enumerate(problem.domains):
        if x in linked and shared_number >= 0:
            of.append(shared_number)
            continue
        values = shared if x in linked else domain
        if values not in numbers:
            key = np.array(values or [0], np.int64).tobytes()
            numbers[values] = merged.setdefault(key, len(merged))
        of.append(numbers[values])
        shared_number = of[-1] if x in linked else shared_number
    return Universes([np.frombuffer(key, np.int64) for key in merged], of)


def places_in(universe: Ints, column: Ints) -> Ints:
    """Each value's place; `len(universe)` for `*`, and one more for a value outside."""
    size = len(universe)
    places = np.minimum(np.searchsorted(universe, column), size - 1)
    return np.where(universe[places] == column, places, size + (column != ANY))


def domain_fields(problem: Problem, universes: Universes, unary: list[Table]) -> dict[str, Any]:
    sizes = universes.sizes()
    owner, place = pieces(sizes)
    all_values = np.concatenate([np.zeros(0, np.int64), *universes.distinct])
    source = starts([len(each) for each in universes.distinct])[universes.of][owner] + place
    words, blocks = groups_of(64, sizes), groups_of(WIDE_LANES, sizes)
    word_start = starts(words)
    packed: dict[tuple[int, Domain], bytes] = {}
    for x, key in enumerate(zip(universes.of, problem.domains, strict=True)):
        if key not in packed:
            present = np.zeros(len(universes[x]), bool)
            present[np.searchsorted(universes[x], key[1])] = True
            packed[key] = pack(present).tobytes()
    content = b"".join(map(packed.__getitem__, zip(universes.of, problem.domains, strict=True)))
    cells = np.frombuffer(content, np.int64).copy()
    for table in unary:
        x, column = table.scope[0], table.tuples[:, 0]
        listed = np.isin(universes[x], column) | (ANY in column)
        cells[word_start[x] : word_start[x + 1]] &= pack(listed == table.supports)
    cell_owner = pieces(words)[0]
    size = np.bincount(cell_owner, np.bitwise_count(cells.view(np.uint64)), len(sizes))
    return {
        "variable_count": len(sizes),
        "auxiliary": np.isin(np.arange(len(sizes)), list(problem.auxiliary)),
        "slot_start": starts(sizes),
        "belief_start": starts(blocks),
        "even_blocks": next((count for count in (1, 2) if (blocks == count).all()), 0),
        "slot_value": all_values[source],
        "slot_symbol": np.unique(all_values, return_inverse=True)[1][source],
        "word_start": word_start,
        "one_word": len(cells) == len(sizes),
        "cell_owner": cell_owner,
        "cells": cells,
        "size": size.astype(np.int64),
    }
