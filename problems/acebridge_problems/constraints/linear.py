"""A weighted sum, compared with a constant."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from acebridge_problems import limits
from acebridge_problems.constraints.base import Constraint
from acebridge_problems.domains import Domain, between, kept, magnitude
from acebridge_problems.structure import Precedence, Slope, Structure

Relation: TypeAlias = Literal["<=", "==", "!="]
Side: TypeAlias = list[tuple[int, int]]
"""Pairs of a variable and its factor."""
OPERATORS = {"<=": "le", "==": "eq", "!=": "ne"}
"""Each relation's name in a term, in XCSP3 and in the module `operator`."""


@dataclass(frozen=True, slots=True)
class Linear(Constraint):
    """`sum(coefficients * scope) <relation> bound`."""

    coefficients: tuple[int, ...]
    relation: Relation
    bound: int
    primitive = True

    def allows(self, values: Sequence[int]) -> bool:
        total = sum(map(operator.mul, self.coefficients, values))
        return bool(getattr(operator, OPERATORS[self.relation])(total, self.bound))

    def negated(self) -> "Linear":
        if self.relation == "<=":
            return Linear(self.scope, tuple(-a for a in self.coefficients), "<=", -self.bound - 1)
        return replace(self, relation="!=" if self.relation == "==" else "==")

    def reach(self, domains: Sequence[Domain]) -> int:
        terms = zip(self.coefficients, self.scope, strict=True)
        return abs(self.bound) + sum(abs(a) * magnitude(domains[x]) for a, x in terms)

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        if self.relation == "<=":
            yield from self._at_most(1, domains)
        elif self.relation == "==":
            terms = zip(self.scope, self.coefficients, strict=True)
            match sorted(terms, key=lambda term: len(domains[term[0]])):
                case [(x, a), (y, b)] if a and b and len(domains[x]) <= limits.WIDE:
                    rests = (self.bound - a * value for value in domains[x])
                    yield y, kept(domains[y], (rest // b for rest in rests if rest % b == 0))
                case _:
                    below = dict(self._at_most(1, domains))
                    for x, above in self._at_most(-1, domains):
                        yield x, between(below[x], above[0], above[-1]) if above else ()

    def _at_most(self, sign: int, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        """The bounds that follow from `sign * sum <= sign * bound`."""
        terms = [(sign * a, x) for a, x in zip(self.coefficients, self.scope, strict=True) if a]
        slack = sign * self.bound - sum(a * domains[x][0 if a > 0 else -1] for a, x in terms)
        for a, x in terms:
            low, high, room = domains[x][0], domains[x][-1], slack // abs(a)
            yield x, between(domains[x], *((low, low + room) if a > 0 else (high - room, high)))

    def sides(self, domains: Sequence[Domain]) -> tuple[Side, Side, int]:
        """The same relation as `left <relation> right + bound`, without fixed variables.

        All factors are positive. An equality has its longer side on the left.
        """
        left, right, bound = [], [], self.bound
        for x, factor in zip(self.scope, self.coefficients, strict=True):
            if len(domains[x]) == 1:
                bound -= factor * domains[x][0]
            elif factor > 0:
                left.append((x, factor))
            elif factor < 0:
                right.append((x, -factor))
        if self.relation == "==" and len(right) > len(left):
            return right, left, -bound
        return left, right, bound

    def precedence(self, domains: Sequence[Domain]) -> Precedence | None:
        """The relation as `before + lag <= after`, or with a variable size besides the lag."""
        if self.relation == "!=" or len(self.scope) > 4:
            return None
        tight = self.relation == "=="
        match self.sides(domains):
            case [(x, a)], [(y, b)], bound if a == b:
                if tight and bound > 0:
                    return Precedence(y, x, bound // a, tight)
                return Precedence(x, y, -(bound // a), tight)
            case [(x, 1), (size, 1)], [(y, 1)], bound:
                if domains[x][-1] < domains[size][-1]:  # a start reaches further than a size
                    x, size = size, x
                return Precedence(x, y, domains[size][0] - bound, tight, size)
        return None

    def describe(self, structure: Structure) -> None:
        domains = structure.domains
        if self.relation == "!=":
            return
        if precedence := self.precedence(domains):
            structure.precedences.append(precedence)
            if domains[precedence.before][-1] > 1:
                return
        left, right, bound = self.sides(domains)
        is_choice = bound == 1 and not right and all(a == 1 for _, a in left)
        if is_choice and self.relation == "==" and all(domains[x] == range(2) for x, _ in left):
            structure.mark("choice", (x for x, _ in left))
            structure.choices.append([(x, 1) for x, _ in left])
        if self.relation == "==" and len(right) == 1:
            structure.mark("defined", [right[0][0]])
        capacity = bound + sum(a * domains[x][-1] for x, a in right)
        is_row = len(left) > 1 and capacity > 0 and structure.objective not in self.scope
        if is_row and not is_choice:
            structure.shares += [(x, a / capacity) for x, a in left]

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        own = self.coefficients[self.scope.index(x)]
        # An inequality matters only if it stops `x` from going where the objective wants it.
        if (self.relation == "==" and own) or (self.relation == "<=" and own * cost < 0):
            for other, factor in zip(self.scope, self.coefficients, strict=True):
                yield Slope(other, -factor / own, adds=self.relation == "==")
