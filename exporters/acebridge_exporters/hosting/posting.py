"""A Problem in the forms that Choco, Gecode and OR-Tools' classic solver take."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TypeAlias

import acebridge_problems as ap
from acebridge_problems import Constraint, Domain, InputError, Problem, limits
from acebridge_problems.domains import between, contains, domain_of
from acebridge_problems.narrowing import check_reach, narrow_domains

Accepts: TypeAlias = Callable[[Constraint, Sequence[Domain]], bool]
GLOBALS = (
    *(ap.ConditionalLinear, ap.ExactlyOne, ap.Maximum, ap.Minimum),
    *(ap.Product, ap.Division, ap.Modulo),
    *(ap.NoOverlap, ap.NoOverlap2D, ap.Cumulative),
    *(ap.Circuit, ap.Cardinality, ap.Lex, ap.Inverse),
)
"""The whole constraints that all three solvers have."""


def is_common(c: Constraint, domains: Sequence[Domain]) -> bool:
    """Whether it is a case on whose meaning the solvers' own constraints all agree with ours."""
    match c:
        case _ if not all(domains[x] for x in c.scope):
            return False
        case ap.Division() | ap.Modulo():
            return domains[c.left][0] >= 0 and _are_positive([c.right], domains)
        case ap.NoOverlap() if c.zero_counts:
            return _are_positive(c.sizes, domains)
        case ap.NoOverlap() | ap.Cumulative():  # Choco and Gecode go wrong on a size of 0
            return _are_positive([size for _, size, _, _ in tasks_of(c, domains)], domains)
        case ap.NoOverlap2D():
            plain = _are_positive(c.widths + c.heights + c.presences, domains)
            return plain and _are_distinct(c.xs + c.ys, domains)
        case ap.Circuit():
            return len(c.scope) > 1 and _are_distinct(c.scope, domains)
        case ap.Cardinality():
            return bool(c.items and c.values) and _are_distinct(c.items, domains)
        case ap.Lex() | ap.Inverse():
            return _are_distinct(c.scope, domains)
    return True


def _are_positive(scope: Sequence[int], domains: Sequence[Domain]) -> bool:
    return all(domains[x][0] > 0 for x in scope)


def allows_loops(circuit: ap.Circuit, domains: Sequence[Domain]) -> bool:
    return any(contains(domains[x], node) for node, x in enumerate(circuit.scope, circuit.start))


def _are_distinct(scope: Sequence[int], domains: Sequence[Domain]) -> bool:
    free = [x for x in scope if len(domains[x]) > 1]
    return len(set(free)) == len(free)


def lowered_for(
    solver: str,
    problem: Problem,
    kinds: Collection[type[Constraint]] = (),
    accepts: Accepts = is_common,
) -> Problem:
    """The problem with narrowed domains, and only those whole `kinds` that the solver `accepts`."""
    for c in problem.constraints:
        if isinstance(c, ap.Opaque):
            raise InputError(f"{problem.name}: {solver} cannot enforce its {c.kind}")
    problem = _with_domains(problem, _trimmed(problem))
    if all(problem.domains):
        problem = ap.lower(problem, kinds, accepts)
        problem = _with_domains(problem, narrow_domains(problem))
    check_reach(problem)
    return problem


def _with_domains(problem: Problem, domains: list[Domain]) -> Problem:
    """The same object if nothing changes, since the scorer keeps its arrays by problem."""
    return problem if domains == problem.domains else replace(problem, domains=domains)


def _trimmed(problem: Problem) -> list[Domain]:
    """The domains without the values that a solver's own constraint takes to be absent."""
    domains = list(problem.domains)

    def keep(scope: Sequence[int], first: int, count: int) -> None:
        for x in scope:
            domains[x] = between(domains[x], first, first + count - 1)

    for c in problem.constraints:
        if isinstance(c, ap.Circuit):
            keep(c.scope, c.start, len(c.scope))
        elif isinstance(c, ap.Inverse):
            keep(c.forward, c.backward_start, len(c.backward))
            keep(c.backward, c.forward_start, len(c.forward))
        elif isinstance(c, ap.Cardinality) and c.closed:
            for x in c.items:
                domains[x] = domain_of(a for a in c.values if contains(domains[x], a))
        elif isinstance(c, ap.Cumulative):
            keep([c.capacity], 0, limits.MAGNITUDE.most)
    return domains


def postable(problem: Problem) -> Problem | None:
    """The problem with its constraints on one variable folded into the domains, or None if it
    plainly has no solution."""
    domains, constraints = list(problem.domains), []
    for c in problem.constraints:
        if _is_false(c):
            return None
        if len(c.scope) == 1 and len(domains[c.scope[0]]) <= limits.DOMAIN_SIZE.most:
            domains[c.scope[0]] = domain_of(a for a in domains[c.scope[0]] if c.allows([a]))
        elif c.scope:
            constraints.append(c)
        if isinstance(c, ap.Element):  # OR-Tools reads outside its array otherwise
            index = c.scope[0]
            domains[index] = between(domains[index], c.start, c.start + len(c.scope) - 3)
    return replace(problem, domains=domains, constraints=constraints) if all(domains) else None


def _is_false(c: Constraint) -> bool:
    if isinstance(c, ap.AllDifferent):
        return len(set(c.scope)) < len(c.scope)
    return not c.scope and not c.allows([])


def tasks_of(
    c: ap.NoOverlap | ap.Cumulative, domains: Sequence[Domain]
) -> list[tuple[int, int, int, int | None]]:
    """The start, size, presence and demand of each task that can use the resource. The demand is
    None in a NoOverlap."""
    demands = c.demands if isinstance(c, ap.Cumulative) else [None] * len(c.starts)
    tasks = zip(c.starts, c.sizes, c.presences, demands, strict=True)
    return [task for task in tasks if all(x is None or domains[x][-1] > 0 for x in task[1:])]


def unknown_kind(c: Constraint, solver: str) -> InputError:
    return InputError(f"{solver} has no constraint of the kind {type(c).__name__}")
