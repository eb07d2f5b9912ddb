"""Which bit stands for which value.

A variable's universe is its domain, except that variables under allDifferent share one where
that is cheap. `!=` is then a mask, and needs no table. A wide variable has no bits.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from acebridge.kernel.arrays import groups_of, pack, pieces, starts
from acebridge.kernel.registry import ENCODERS
from acebridge.kernel.simd import LANES
from acebridge.kernel.struct import Ints
from acebridge_problems import ANY, AllDifferent, Domain, Problem, Table, limits
from acebridge_problems.narrowing import narrow_domains

_WORD, _HOLES = 64, 1024
"""With globals whole, a range keeps its bitset up to the first size, or the second if it can get
holes. In a table, or under plain MAC, it keeps it longer."""
_IN_TABLES = limits.DOMAIN_SIZE.most
_ENDS = range(2)


@dataclass
class Universes:
    distinct: list[Ints]
    of: list[int]
    """By variable, an index into `distinct`."""
    wide: set[int]

    def __getitem__(self, x: int) -> Ints:
        return self.distinct[self.of[x]]

    def sizes(self) -> Ints:
        return np.array([len(universe) for universe in self.distinct], np.int64)[self.of]


def with_wide_variables(problem: Problem, whole: bool) -> tuple[Problem, set[int]]:
    """The variables that get no bitset, in the problem as narrowed to need as few as it can."""
    most = _WORD if whole else limits.WIDE
    large = {x for x, domain in enumerate(problem.domains) if len(domain) > most}
    if not large:
        return problem, large
    with_holes, in_tables = set[int](), set[int]()
    for c in problem.constraints:
        (in_tables if type(c) is Table else with_holes).update(ENCODERS[type(c)].holes(c))
    if any(len(problem.domains[x]) > limits.WIDE for x in large & (with_holes | in_tables)):
        problem = replace(problem, domains=narrow_domains(problem))

    def is_wide(x: int) -> bool:
        domain = problem.domains[x]
        if x in in_tables or (x in with_holes and not whole):
            return isinstance(domain, range) and len(domain) > _IN_TABLES
        return isinstance(domain, range) and len(domain) > (_HOLES if x in with_holes else most)

    return problem, set(filter(is_wide, large))


def choose_universes(problem: Problem, wide: set[int]) -> Universes:
    held = [_ENDS if x in wide else domain for x, domain in enumerate(problem.domains)]
    limits.TOTAL_VALUES.check(sum(map(len, held)), problem.name)
    linked = {x for c in problem.constraints if type(c) is AllDifferent for x in c.scope} - wide
    domains = {problem.domains[x] for x in linked}
    shared = tuple(sorted(set().union(*domains)))
    if len(shared) > max(64, 2 * max(map(len, domains), default=0)):
        linked = set()
    numbers: dict[Domain, int] = {}
    merged: dict[bytes, int] = {}  # a range and a tuple can hold the same values
    shared_number = -1
    of = []
    for x, domain in enumerate(held):
        if x in linked and shared_number >= 0:
            of.append(shared_number)
            continue
        values = shared if x in linked else domain
        if values not in numbers:
            key = np.array(values or [0], np.int64).tobytes()
            numbers[values] = merged.setdefault(key, len(merged))
        of.append(numbers[values])
        shared_number = of[-1] if x in linked else shared_number
    return Universes([np.frombuffer(key, np.int64) for key in merged], of, wide)


def domain_fields(problem: Problem, universes: Universes, unary: list[Table]) -> dict[str, Any]:
    sizes = universes.sizes()
    owner, place = pieces(sizes)
    all_values = np.concatenate([np.zeros(0, np.int64), *universes.distinct])
    source = starts([len(each) for each in universes.distinct])[universes.of][owner] + place
    words, blocks = groups_of(64, sizes), groups_of(LANES, sizes)
    word_start = starts(words)
    packed: dict[tuple[int, Domain], bytes] = {}
    held = [_ENDS if x in universes.wide else domain for x, domain in enumerate(problem.domains)]
    for x, key in enumerate(zip(universes.of, held, strict=True)):
        if key not in packed:
            present = np.zeros(len(universes[x]), bool)
            present[np.searchsorted(universes[x], key[1])] = True
            packed[key] = pack(present).tobytes()
    content = b"".join(map(packed.__getitem__, zip(universes.of, held, strict=True)))
    cells = np.frombuffer(content, np.int64).copy()
    for table in unary:
        x, column = table.scope[0], table.tuples[:, 0]
        listed = np.isin(universes[x], column) | (ANY in column)
        cells[word_start[x] : word_start[x + 1]] &= pack(listed == table.supports)
    word_owner, slot_value = pieces(words)[0], all_values[source]
    left = np.flatnonzero(cells[word_start[owner] + (place >> 6)] >> (place & 63) & 1)
    size = np.bincount(owner[left], minlength=len(sizes))
    bounds, ends = np.zeros((len(sizes), 2), np.int64), starts(size)
    bounds[size > 0] = slot_value[left[np.stack([ends[:-1], ends[1:] - 1], axis=1)[size > 0]]]
    wide = np.zeros(len(sizes), bool)
    for x in universes.wide:
        domain = problem.domains[x]
        wide[x], size[x], bounds[x] = True, len(domain), (domain[0], domain[-1])
    bound_owner = np.where(wide, np.arange(len(sizes)), len(sizes)).repeat(2)
    return {
        "variable_count": len(sizes),
        "slot_start": starts(sizes),
        "belief_start": starts(blocks),
        "even_blocks": next((count for count in (1, 2) if (blocks == count).all()), 0),
        "slot_value": slot_value,
        "slot_symbol": np.unique(all_values, return_inverse=True)[1][source],
        "word_start": word_start,
        "one_word": len(cells) == len(sizes),
        "word_count": len(cells),
        "wide": wide,
        "has_wide": wide.any(),
        "cell_owner": np.concatenate([word_owner, bound_owner]),
        "initial_cells": np.concatenate([cells, bounds.ravel()]),
        "initial_size": size,
    }
