"""Constraints in the form that solvers take: no variable stands twice in a scope."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from acebridge_problems.constraints import (
    ANY,
    FALSE,
    AllDifferent,
    Clause,
    Constraint,
    Linear,
    Relation,
    Table,
)
from acebridge_problems.domains import Domain, Integers, as_array
from acebridge_problems.errors import InputError

# Each comparison as a sign for both sides, a relation and a shift of the bound.
_RELATIONS: dict[str, tuple[int, Relation, int]] = {
    "<=": (1, "<=", 0),
    "<": (1, "<=", -1),
    ">=": (-1, "<=", 0),
    ">": (-1, "<=", -1),
    "==": (1, "==", 0),
    "!=": (1, "!=", 0),
}


def table(scope: Sequence[int], tuples: Integers, supports: bool = True) -> Table:
    distinct = tuple(dict.fromkeys(scope))
    if len(distinct) == len(scope):
        return Table(distinct, tuples, supports)
    merged = np.empty((len(tuples), len(distinct)), dtype=np.int64)
    agree = np.ones(len(tuples), dtype=bool)
    for place, x in enumerate(distinct):
        columns = tuples[:, np.equal(scope, x)]
        merged[:, place] = columns.max(axis=1)  # ANY is below every value
        agree &= ((columns == merged[:, [place]]) | (columns == ANY)).all(axis=1)
    return Table(distinct, merged[agree], supports)


def all_different(scope: Sequence[int]) -> Constraint:
    return AllDifferent(tuple(scope)) if len(set(scope)) == len(scope) else FALSE


def linear(terms: Iterable[tuple[int, int]], relation: str, bound: int) -> Constraint:
    """`terms` are pairs of a variable and its coefficient."""
    if relation not in _RELATIONS:
        raise InputError(f"unknown relation {relation!r}; choose from {' '.join(_RELATIONS)}")
    sign, kind, shift = _RELATIONS[relation]
    totals: Counter[int] = Counter()
    for x, coefficient in terms:
        totals[x] += sign * coefficient
    scope = tuple(x for x in totals if totals[x])
    result = Linear(scope, tuple(totals[x] for x in scope), kind, sign * bound + shift)
    return result if scope else Table((), FALSE.tuples, supports=not result.allows(()))


def clause(literals: Iterable[tuple[int, int, bool]], domains: Sequence[Domain]) -> Constraint:
    """`literals` are triples of a variable, a value and whether they are to be equal."""
    distinct = list(dict.fromkeys(literals))
    if not distinct:
        return FALSE
    scope, values, equal = zip(*distinct, strict=True)
    places = {x: place for place, x in enumerate(dict.fromkeys(scope))}
    if len(places) == len(scope):
        return Clause(scope, values, equal)
    blocks = []
    for x, value, same in distinct:
        column = np.array([value]) if same else np.setdiff1d(as_array(domains[x]), [value])
        block = np.full((len(column), len(places)), ANY)
        block[:, places[x]] = column
        blocks.append(block)
    return Table(tuple(places), np.concatenate(blocks))


def shorter_list(allowed: NDArray[np.bool_], domains: Sequence[Domain]) -> tuple[Integers, bool]:
    """The supports in `allowed`, which has an axis for each domain, or its conflicts if fewer."""
    # Conflicts propagate poorly beyond two variables, so there they must be much fewer.
    most = 0.5 if len(domains) <= 2 else 0.9
    supports = bool(np.count_nonzero(allowed) <= most * allowed.size)
    return rows_where(allowed == supports, domains), supports


def rows_where(chosen: NDArray[np.bool_], domains: Sequence[Domain]) -> Integers:
    rows = np.ascontiguousarray(np.argwhere(chosen), dtype=np.int64)
    for place, domain in enumerate(domains):
        rows[:, place] = as_array(domain)[rows[:, place]]
    return rows
