"""Tables as lists of supports, which is what other solvers propagate as strongly as we do."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from acebridge_problems import ANY, AllDifferent, Constraint, Domain, Problem, Table, normal
from acebridge_problems.domains import Integers, as_array

_LISTED_CELLS = 2**17
"""A relation over more tuples than this is listed only if that adds few."""


def allowed_by(table: Table, domains: Sequence[Domain]) -> NDArray[np.bool_]:
    """Whether it allows each combination of values, with an axis for each of its domains."""
    rows, stars = table.tuples, table.tuples == ANY
    places, inside = np.empty_like(rows), np.ones(len(rows), bool)
    for column, values in enumerate(map(as_array, domains)):
        places[:, column] = np.searchsorted(values, rows[:, column]).clip(max=len(values) - 1)
        inside &= stars[:, column] | (values[places[:, column]] == rows[:, column])
    listed, starred = np.zeros([len(domain) for domain in domains], bool), stars.any(axis=1)
    listed[tuple(places[inside & ~starred].T)] = True
    for row in np.where(stars, -1, places)[inside & starred].tolist():
        listed[tuple(slice(None) if place < 0 else place for place in row)] = True
    return listed if table.supports else ~listed


def with_tables_listed(problem: Problem) -> Iterator[Constraint]:
    """Its constraints with no table of conflicts, and one table on a pair of variables.

    Only a very large table keeps its `*`. Tables that share an array and domains go on sharing.
    """
    domains = problem.domains
    pairs: dict[tuple[int, ...], list[Table]] = defaultdict(list)
    cliques: dict[int, set[int]] = defaultdict(set)
    shared: dict[object, Integers] = {}

    def merged(scope: tuple[int, ...], tables: list[Table], distinct: bool = False) -> Table:
        own = [domains[x] for x in scope]
        key = (*own, distinct, *((id(t.tuples), t.supports, t.scope == scope) for t in tables))
        if key not in shared:
            arrays = [
                allowed_by(t, own) if t.scope == scope else allowed_by(t, own[::-1]).T
                for t in tables
            ]
            if distinct:
                arrays.append(np.not_equal.outer(*own))
            shared[key] = normal.rows_where(reduce(np.logical_and, arrays), own)
        return Table(scope, shared[key])

    for number, c in enumerate(problem.constraints):
        if isinstance(c, AllDifferent):
            for x in c.scope:
                cliques[x].add(number)
        if not isinstance(c, Table):
            yield c
        elif math.prod(len(domains[x]) for x in c.scope) > max(_LISTED_CELLS, 20 * len(c.tuples)):
            yield from [c] if c.supports else _as_clauses(c, domains)
        elif len(c.scope) == 2:
            pairs[tuple(sorted(c.scope))].append(c)
        else:
            yield merged(c.scope, [c])
    for (x, y), tables in pairs.items():
        yield merged((x, y), tables, bool(cliques[x] & cliques[y]))


def _as_clauses(conflicts: Table, domains: Sequence[Domain]) -> Iterator[Constraint]:
    for row in conflicts.tuples.tolist():
        literals = [(x, a, False) for x, a in zip(conflicts.scope, row, strict=True) if a != ANY]
        yield normal.clause(literals, domains)
