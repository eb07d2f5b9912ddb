"""Reading clauses, cardinalities of literals, linear constraints and tables.

`enforced` is a list of literals of the model: the constraint need only hold if they all do.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np

from acebridge_exporters.cp_sat.reading.variables import Literal, Terms, Variables
from acebridge_problems import (
    ANY,
    AllDifferent,
    ConditionalLinear,
    Constraint,
    ExactlyOne,
    Linear,
    Table,
    limits,
    normal,
)
from acebridge_problems.constraints import Relation
from acebridge_problems.domains import Integers, as_array
from acebridge_problems.views import Derived

PAIRWISE = 8
"""Literals up to which an at-most-one becomes pairs."""
_INFINITE = limits.MAGNITUDE.most
"""CP-SAT refuses a model in which a sum could reach this."""
_NOT_ZERO, _DIFFERENCE = [-(2**63), -1, 1, 2**63 - 1], ([1, -1], [-1, 1])
_PARITY = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])


class Logic:
    def __init__(self, variables: Variables, booleans: set[int]) -> None:
        """`booleans` are the variables of the model that take no values but 0 and 1."""
        self.variables, self.booleans = variables, booleans
        self.domains, self.add = variables.domains, variables.add
        self._conflicts: dict[tuple[int, int], list[tuple[int, ...]]] = defaultdict(list)
        self._rivals: dict[tuple[int, ...], dict[int, list[int]]] = defaultdict(dict)
        """By scope and value, literals that say: at most one of these variables takes it."""

    def clause(
        self, references: Iterable[int], enforced: Iterable[int] = (), more: Iterable[Literal] = ()
    ) -> None:
        """One of the model's literals holds, or one of `more`."""
        references = [*references, *(~reference for reference in enforced)]
        literals = sorted([*map(self.variables.literal, references), *more])
        if len(literals) == 2 and literals[0][0] != literals[1][0]:
            breaking = [self._breaking(*literal) for literal in literals]
            if len(breaking[0]) == len(breaking[1]) == 1:
                self._conflicts[literals[0][0], literals[1][0]] += product(*breaking)
                return
        self.add(normal.clause(literals, self.domains))

    def _breaking(self, x: int, value: int, equal: bool) -> list[int]:
        """The values that make a literal false; of a larger domain, enough to show that."""
        return [a for a in self.domains[x][:3] if a != value] if equal else [value]

    def at_most_one(self, references: list[int], enforced: list[int]) -> None:
        if len(references) > 2 and not enforced:
            literals = sorted(map(self.variables.literal, references))
            scope, values, equal = zip(*literals, strict=True)
            if all(equal) and len(set(values)) == 1 and len(set(scope)) == len(scope):
                self._rivals[scope][values[0]] = references
                return
        self._spell_out(references, enforced)

    def _spell_out(self, references: list[int], enforced: list[int]) -> None:
        if len(references) <= PAIRWISE:
            for one, other in combinations(references, 2):
                self.clause([~one, ~other], enforced)
            return
        plain = self.variables.plain
        terms = [(plain(r), 1) if r >= 0 else (plain(~r), -1) for r in references]
        self.relate(terms, "<=", 1 - sum(r < 0 for r in references), enforced)

    def exactly_one(self, references: list[int], enforced: list[int]) -> None:
        if enforced or len(references) < 2:
            self.at_most_one(references, enforced)
            self.clause(references, enforced)
        else:
            self.add(ExactlyOne(*zip(*map(self.variables.equality, references), strict=True)))

    def odd(self, references: list[int], enforced: list[int]) -> None:
        """An odd number of the literals hold: a chain of the parities so far."""
        parity = self.variables.constant(0)
        for reference in references:
            scope = (parity, self.variables.conjunction([reference]))
            parity = self.variables.derive(Derived(_is_odd, scope), range(2))
            self.add(normal.table((*scope, parity), _PARITY))
        self.clause([], enforced, [(parity, 1, True)])

    def table(self, scope: list[int], rows: Integers, supports: bool, enforced: list[int]) -> None:
        rows = rows[((rows > -_INFINITE) & (rows < _INFINITE)).all(axis=1)]  # one would be ANY
        if enforced:
            rows = np.insert(rows, 0, 1, axis=1)
            if supports:
                rows = np.vstack([rows, [0] + [ANY] * len(scope)])
            scope = [self.variables.conjunction(enforced), *scope]
        self.add(normal.table(scope, rows, supports))

    def linear(self, body: Any, enforced: list[int]) -> None:
        own, factors, bounds = body.vars[:], body.coeffs[:], body.domain[:]
        if self.booleans.issuperset(own) and self._is_logical(own, factors, bounds, enforced):
            return
        scope = list(map(self.variables.plain, own))
        if bounds == _NOT_ZERO and factors in _DIFFERENCE and not enforced:
            self.add(normal.all_different(scope))
        elif factors == [1] and (literal := self._as_literal(scope[0], bounds)):
            self.clause([], enforced, [literal])
        else:
            self.within(list(zip(scope, factors, strict=True)), bounds, enforced)

    def _as_literal(self, x: int, bounds: list[int]) -> Literal | None:
        if len(self.domains[x]) > limits.WIDE:
            return None
        if len(bounds) == 2 and -_INFINITE < bounds[0] == bounds[1] < _INFINITE:
            return x, bounds[0], True
        return (x, bounds[1] + 1, False) if _excludes_one_value(bounds) else None

    def _is_logical(
        self, own: list[int], factors: list[int], bounds: list[int], enforced: list[int]
    ) -> bool:
        """Read a sum of literals if it only says "at most one", "at least one", "all" or so."""
        if len(bounds) != 2 or not set(factors) <= {1, -1}:
            return False
        literals = [i if factor > 0 else ~i for i, factor in zip(own, factors, strict=True)]
        count, shift = len(own), factors.count(-1)
        low, high = max(bounds[0] + shift, 0), min(bounds[1] + shift, count)
        if (low, high) == (1, count):
            self.clause(literals, enforced)
        elif (low, high) == (0, count - 1):
            self.clause([~literal for literal in literals], enforced)
        elif (low, high) == (0, 1) and not enforced:
            self.at_most_one(literals, enforced)
        elif (low, high) == (1, 1) and not enforced:
            self.exactly_one(literals, enforced)
        elif low == high and low in (0, count):
            for literal in literals:
                self.clause([literal if low else ~literal], enforced)
        else:
            return False
        return True

    def within(self, terms: Terms, bounds: Sequence[int], enforced: list[int]) -> None:
        """The sum lies in a domain, which is given by the first and last value of each span."""
        if not bounds or bounds[0] >= _INFINITE or bounds[-1] <= -_INFINITE:
            self.clause([], enforced)
        elif _excludes_one_value(bounds):
            self.relate(terms, "!=", bounds[1] + 1, enforced)
        elif len(bounds) > 2:
            self._within_spans(self.variables.total(terms), bounds, enforced)
        elif bounds[0] == bounds[1]:
            self.relate(terms, "==", bounds[0], enforced)
        else:
            if bounds[1] < _INFINITE:
                self.relate(terms, "<=", bounds[1], enforced)
            if bounds[0] > -_INFINITE:
                self.relate([(x, -factor) for x, factor in terms], "<=", -bounds[0], enforced)

    def _within_spans(self, x: int, bounds: Sequence[int], enforced: list[int]) -> None:
        domain = self.domains[x]
        spans = list(zip(bounds[::2], bounds[1::2], strict=True))
        if len(domain) <= limits.WIDE:
            values = as_array(domain)
            allowed = [values[(low <= values) & (values <= high)] for low, high in spans]
            self.table([x], np.concatenate(allowed).reshape(-1, 1), True, enforced)
            return
        spans = [(low, high) for low, high in spans if low <= domain[-1] and domain[0] <= high]
        self.within([(x, 1)], [spans[0][0], spans[-1][1]] if spans else [], enforced)
        conditions = list(map(self.variables.equality, enforced))
        for (_, below), (above, _) in pairwise(spans):
            beyond = self.variables.derive(Derived(_exceeds, (x,), (below,)), range(2))
            self._conditional([(beyond, 0)], Linear((x,), (1,), "<=", below))
            if enforced:
                self._conditional([(beyond, 1)], Linear((x,), (-1,), "<=", -below - 1))
            self._conditional([(beyond, 1), *conditions], Linear((x,), (-1,), "<=", -above))

    def relate(self, terms: Terms, relation: Relation, bound: int, enforced: list[int]) -> None:
        constraint: Constraint
        if len(factors := dict(terms)) == len(terms) > 0 and all(factors.values()):
            constraint = Linear(tuple(factors), tuple(factors.values()), relation, bound)
        else:  # merging terms takes a third of the time that a job shop takes to read
            constraint = normal.linear(terms, relation, bound)
        if not isinstance(constraint, Linear):  # no variable is left
            if not constraint.allows(()):
                self.clause([], enforced)
        elif enforced:
            self._conditional(list(map(self.variables.equality, enforced)), constraint)
        else:
            self.add(constraint)

    def _conditional(self, conditions: list[tuple[int, int]], c: Linear) -> None:
        scope, values = zip(*conditions, strict=True)
        self.add(ConditionalLinear(scope + c.scope, values, c.coefficients, c.relation, c.bound))

    def finish(self) -> None:
        """Add what was gathered, so that a one-hot model looks like the same one in integers."""
        for scope, by_value in self._rivals.items():
            if all(a in by_value for x in scope for a in self.domains[x]):
                self.add(AllDifferent(scope))
            else:
                for references in by_value.values():
                    self._spell_out(references, [])
        arrays: dict[object, Any] = {}
        for pair, rows in self._conflicts.items():
            if (key := tuple(rows)) not in arrays:
                arrays[key] = np.array(rows)
            self.add(Table(pair, arrays[key], False))


def _excludes_one_value(bounds: Sequence[int]) -> bool:
    return (
        len(bounds) == 4
        and bounds[1] + 2 == bounds[2]
        and bounds[0] <= -_INFINITE < bounds[1] < _INFINITE <= bounds[3]
    )


def _is_odd(values: list[int]) -> int:
    return sum(values) % 2


def _exceeds(values: list[int], bound: int) -> int:
    return values[0] > bound
