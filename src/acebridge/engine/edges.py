"""Binary constraints as bit matrices. All those on one pair of variables become one edge."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acebridge.engine.universes import Universes
from acebridge.kernel.arrays import pack, places_in, union
from acebridge.kernel.simd import LANES
from acebridge.kernel.state import NOT_EQUAL
from acebridge.kernel.struct import Ints
from acebridge_problems import Table

MATRIX_CELLS = 2**24
"""A binary table over more pairs of values than this is propagated as any other table is."""


@dataclass
class Edges:
    """Each array has a row for each edge, and a column for each direction."""

    ends: Ints
    rows_at: Ints
    slack: Ints
    in_clique: NDArray[np.bool_]
    rows: Ints


class _Part(NamedTuple):
    tuples: int  # the id of the array
    supports: bool
    flipped: bool


def build_edges(tables: list[Table], scopes: list[tuple[int, ...]], universes: Universes) -> Edges:
    """`scopes` are those of allDifferents whose variables share a universe."""
    n = max(len(universes.of), 1)
    arrays = {id(table.tuples): table.tuples for table in tables}
    parts: dict[int, list[_Part]] = defaultdict(list)
    for table in tables:
        x, y = table.scope
        parts[min(x, y) * n + max(x, y)].append(_Part(id(table.tuples), table.supports, x > y))
    cliques = _pair_codes([scope for scope in scopes if len(scope) > 2], n)
    different = union(cliques, _pair_codes([s for s in scopes if len(s) == 2], n))
    tabled = np.fromiter(parts, np.int64, len(parts))
    diagonals: dict[int, Ints] = {}
    for code in tabled[np.isin(tabled, different, assume_unique=True)].tolist():
        number = universes.of[code // n]
        diagonal = diagonals.setdefault(number, universes.distinct[number][:, None].repeat(2, 1))
        arrays[id(diagonal)] = diagonal
        parts[code].append(_Part(id(diagonal), False, False))

    codes = union(different, tabled)
    rows_at, slack = np.full((len(codes), 2), NOT_EQUAL), np.ones((len(codes), 2), np.int64)
    at = np.searchsorted(codes, tabled)
    keys = [
        (universes.of[code // n], universes.of[code % n], tuple(own)) for code, own in parts.items()
    ]
    rows_at[at], slack[at], rows = _prepare_relations(keys, arrays, universes)
    in_clique = np.isin(codes, cliques) & (rows_at[:, 0] == NOT_EQUAL)
    return Edges(np.stack(np.divmod(codes, n), axis=1), rows_at, slack, in_clique, rows)


def _pair_codes(scopes: list[tuple[int, ...]], n: int) -> Ints:
    by_arity = defaultdict(list)
    for scope in scopes:
        by_arity[len(scope)].append(scope)
    codes = [np.zeros(0, np.int64)]
    for arity, alike in by_arity.items():
        variables, (low, high) = np.sort(alike, axis=1), np.triu_indices(arity, 1)
        codes.append((variables[:, low] * n + variables[:, high]).ravel())
    return np.concatenate(codes)


def _prepare_relations(
    keys: list[tuple[int, int, tuple[_Part, ...]]], arrays: dict[int, Ints], universes: Universes
) -> tuple[Ints, Ints, Ints]:
    """Each distinct relation is prepared once, and those on the same universes in one batch."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    batches = defaultdict(list)
    for (low, high, own), number in numbers.items():
        batches[low, high].append((number, own))
    rows_at, slack = np.zeros((2, len(numbers), 2), np.int64)
    rows, used = [], 0
    for (low, high), relations in batches.items():
        pair = universes.distinct[low], universes.distinct[high]
        step = max(MATRIX_CELLS // (len(pair[0]) * len(pair[1])), 1)
        for begin in range(0, len(relations), step):
            batch, owns = map(list, zip(*relations[begin : begin + step], strict=True))
            allowed = _matrices(owns, arrays, *pair)
            for direction, matrices in enumerate((allowed, allowed.transpose(0, 2, 1))):
                words = pack(matrices).transpose(0, 2, 1)
                rows_at[batch, direction] = used + words[0].size * np.arange(len(batch))
                slack[batch, direction] = (~matrices).sum(axis=1).max(axis=1)
                rows.append(words.ravel())
                used += words.size
    rows.append(np.zeros(LANES, np.int64))  # blocks are read past the last row
    chosen = [numbers[key] for key in keys]
    return rows_at[chosen], slack[chosen], np.concatenate(rows)


def _matrices(
    relations: list[tuple[_Part, ...]], arrays: dict[int, Ints], low: Ints, high: Ints
) -> NDArray[np.bool_]:
    parts = [part for relation in relations for part in relation]
    tuples = [arrays[part.tuples][:, :: -1 if part.flipped else 1] for part in parts]
    owner, pairs = np.repeat(np.arange(len(parts)), list(map(len, tuples))), np.concatenate(tuples)
    listed = np.zeros((len(parts), len(low) + 2, len(high) + 2), bool)
    listed[owner, places_in(low, pairs[:, 0]), places_in(high, pairs[:, 1])] = True
    listed = listed[:, :-2] | listed[:, -2:-1]
    listed = listed[:, :, :-2] | listed[:, :, -2:-1]
    allowed: NDArray[np.bool_] = (
        listed == np.array([part.supports for part in parts])[:, None, None]
    )
    if len(parts) == len(relations):
        return allowed
    firsts = np.cumsum([0, *map(len, relations[:-1])])
    return np.logical_and.reduceat(allowed, firsts)
