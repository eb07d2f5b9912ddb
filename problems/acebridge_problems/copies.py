"""Copies of a problem that search differently, and a hash that tells problems apart."""

import hashlib
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache

import numpy as np

from acebridge_problems import limits
from acebridge_problems.constraints import AllDifferent, Clause, Constraint, Table
from acebridge_problems.domains import Integers, domain_of
from acebridge_problems.problem import Problem


def shuffled(problem: Problem, seed: int | tuple[int, ...]) -> Problem:
    """The problem with its variables and constraints in random order. It has as many solutions.

    Values are renamed too, unless arithmetic or symbols give them a meaning. The copy has no
    `origin`, since its indices no longer match the user's model.
    """
    rng = random_generator(seed)
    order = rng.permutation(len(problem.names))
    copy = renumbered(problem, order.tolist())
    constraints = [copy.constraints[c] for c in rng.permutation(len(problem.constraints))]
    copy.constraints = constraints
    unordered = all(isinstance(c, Table | AllDifferent | Clause) for c in constraints)
    if (
        unordered
        and not copy.symbolic
        and copy.objective is None
        and 0 < max(map(len, copy.domains), default=0) <= limits.WIDE
    ):
        _rename_values(copy, rng)
    return copy


def renumbered(problem: Problem, order: list[int]) -> Problem:
    """The problem whose variable `i` is `order[i]` of this one."""
    moved = {old: new for new, old in enumerate(order)} | {-1: -1}
    objective = problem.objective
    return Problem(
        problem.name,
        [problem.names[x] for x in order],
        [problem.domains[x] for x in order],
        [replace(c, scope=tuple(moved[x] for x in c.scope)) for c in problem.constraints],
        {moved[x] for x in problem.auxiliary},
        list(problem.symbols),
        {moved[x] for x in problem.symbolic},
        objective=objective and replace(objective, variable=moved[objective.variable]),
        arrays={
            name: replace(array, members=tuple(moved[x] for x in array.members))
            for name, array in problem.arrays.items()
        },
        columns={
            name: {moved[x]: number for x, number in column.items()}
            for name, column in problem.columns.items()
        },
        hint={moved[x]: value for x, value in problem.hint.items()},
        pairwise=problem.pairwise,
    )


def random_generator(seed: int | tuple[int, ...]) -> np.random.Generator:
    parts = seed if isinstance(seed, tuple) else (seed,)
    # numpy takes no negative seed, and would give (1,) and (1, 0) the same stream.
    words = np.array([len(parts), *(int(part) % 2**64 for part in parts)], dtype=np.uint64)
    return np.random.default_rng(words.view(np.uint32))


def _rename_values(problem: Problem, rng: np.random.Generator) -> None:
    """One permutation serves all variables, so `!=` keeps its meaning and tables stay shared."""
    old = np.array(sorted(set().union(*set(problem.domains))))
    new = rng.permutation(old)

    def rename(values: Integers) -> Integers:
        places = np.searchsorted(old, values).clip(max=len(old) - 1)
        return np.where(old[places] == values, new[places], values)

    domain = cache(lambda values: domain_of(rename(np.array(values, dtype=np.int64)).tolist()))
    problem.domains = [domain(values) for values in problem.domains]
    problem.hint = {x: int(rename(np.array(value))) for x, value in problem.hint.items()}
    arrays = {id(c.tuples): c.tuples for c in problem.constraints if isinstance(c, Table)}
    tables = {key: rename(tuples) for key, tuples in arrays.items()}
    problem.constraints = [_renamed(c, rename, tables) for c in problem.constraints]


def _renamed(
    constraint: Constraint, rename: Callable[[Integers], Integers], tables: dict[int, Integers]
) -> Constraint:
    if isinstance(constraint, Table):
        return replace(constraint, tuples=tables[id(constraint.tuples)])
    if isinstance(constraint, Clause):
        return replace(constraint, values=tuple(rename(np.array(constraint.values)).tolist()))
    return constraint


def fingerprint(problem: Problem) -> str:
    """A hash of the domains, constraints, objective, columns and hint, in their order.

    The names of variables and arrays play no part.
    """
    digest = hashlib.sha256()
    domains = {domain: repr(domain_of(domain)) for domain in set(problem.domains)}
    digest.update(" ".join(domains[domain] for domain in problem.domains).encode())
    contents: dict[int, str] = {}

    def content(array: Integers) -> str:
        if id(array) not in contents:
            hashed = hashlib.sha256(array.astype("<i8").tobytes())
            contents[id(array)] = f"{len(array)} {hashed.hexdigest()}"
        return contents[id(array)]

    # Stored studies hold these hashes, so the text of the primitive kinds must not change.
    for c in problem.constraints:
        if isinstance(c, Table):
            text = f"Table{c.scope} {c.supports} {content(c.tuples)}"
        elif c.primitive:
            text = repr(c)
        else:  # numpy abridges the text of a long array
            parts = [getattr(c, part.name) for part in fields(c)]
            shown = [content(part) if isinstance(part, np.ndarray) else part for part in parts]
            text = f"{type(c).__name__}{shown}"
        digest.update(text.encode())
    for extra in (problem.objective, problem.columns, problem.hint):
        if extra:
            digest.update(repr(extra).encode())
    return digest.hexdigest()
