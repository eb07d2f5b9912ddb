"""Distinct values."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import Builder, Constraint
from acebridge_problems.constraints.table import FALSE
from acebridge_problems.terms import Term, Var, any_of, call, variables

# Up to this many views are compared pair by pair, which shows heuristics the user's own variables.
_FEW = 100


@dataclass(frozen=True, slots=True)
class AllDifferent(Constraint):
    """No two variables take the same value. On two variables this is `!=`."""

    primitive = True

    def allows(self, values: Sequence[int]) -> bool:
        return len(set(values)) == len(values)


def all_different(d: Builder, terms: Sequence[Term], exempt: Sequence[int] = ()) -> None:
    """No two terms have the same value, unless it is exempt."""
    plain = not exempt and all(isinstance(term, Var) for term in terms)
    if not plain and len(terms) <= _FEW and all(len(variables(term)) <= 1 for term in terms):
        d.expect(len(terms) ** 2 // 2)
        for a, b in itertools.combinations(terms, 2):
            d.post(any_of([call("ne", a, b), call("in", a, *exempt)]))
        return
    if exempt:  # each term has a value of its own to stand for the exempt ones
        spare = itertools.count(max((d.bounds(term)[1] for term in terms), default=0) + 1)
        terms = [call("if", call("in", term, *exempt), next(spare), term) for term in terms]
    if len(terms) > 1:
        scope = tuple(d.variable(term).x for term in terms)
        d.add(AllDifferent(scope) if len(set(scope)) == len(scope) else FALSE)
