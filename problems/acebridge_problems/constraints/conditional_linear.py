"""A linear relation that holds under conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from acebridge_problems.constraints.base import Builder, Constraint, Scope, tag
from acebridge_problems.constraints.linear import OPERATORS, Linear, Relation
from acebridge_problems.domains import Domain
from acebridge_problems.structure import Slope, Structure
from acebridge_problems.terms import Call, Term, Var, weighted


@dataclass(frozen=True, slots=True)
class ConditionalLinear(Constraint):
    """If every `conditions[i] == values[i]`, then `sum(coefficients * terms) <relation> bound`.

    The scope is `(*conditions, *terms)`. A reified relation is two of these.
    """

    values: tuple[int, ...]
    coefficients: tuple[int, ...]
    relation: Relation
    bound: int

    @classmethod
    def of(cls, conditions: Sequence[tuple[int, int]], linear: Linear) -> Self:
        """`conditions` are pairs of a variable and its value."""
        scope, values = tuple(x for x, _ in conditions), tuple(value for _, value in conditions)
        return cls(scope + linear.scope, values, linear.coefficients, linear.relation, linear.bound)

    @property
    def conditions(self) -> Scope:
        return self.scope[: len(self.values)]

    @property
    def terms(self) -> Scope:
        return self.scope[len(self.values) :]

    @property
    def consequence(self) -> Linear:
        return Linear(self.terms, self.coefficients, self.relation, self.bound)

    def allows(self, values: Sequence[int]) -> bool:
        count = len(self.values)
        return tuple(values[:count]) != self.values or self.consequence.allows(values[count:])

    def reach(self, domains: Sequence[Domain]) -> int:
        return self.consequence.reach(domains)

    def describe(self, structure: Structure) -> None:
        structure.mark("condition", self.conditions)
        if len(self.values) == 1 and (found := self.consequence.precedence(structure.domains)):
            structure.precedences.append(found._replace(condition=self.scope[0]))

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        """A literal that sets or bounds `x` alone costs the distance from the best value of `x`."""
        if len(self.values) == 1 and self.terms == (x,) and self.coefficients[0]:
            factor, best = self.coefficients[0], domains[x][0 if cost > 0 else -1]
            if self.relation == "==" or (self.relation == "<=" and factor * cost < 0):
                distance = self.bound / factor - best
                yield Slope(self.scope[0], distance if self.values[0] else -distance)

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        conditions = zip(self.conditions, self.values, strict=True)
        terms = zip(self.terms, self.coefficients, strict=True)
        total = ",".join(["0", *(f"mul({factor},{names[x]})" for x, factor in terms)])
        options = [f"ne({names[x]},{value})" for x, value in conditions]
        options.append(f"{OPERATORS[self.relation]}(add({total}),{self.bound})")
        return tag("intension", f"or({','.join(options)})") if self.values and self.terms else None

    def decompose(self, d: Builder) -> None:
        terms = list(zip(self.terms, self.coefficients, strict=True))
        if self.relation == "!=":
            conditions = zip(self.conditions, self.values, strict=True)
            excuses: list[Term] = [Call("ne", Var(x), value) for x, value in conditions]
            d.post_clause([*excuses, Call("ne", weighted(terms), self.bound)])
            return
        self._at_most(d, terms, self.bound)
        if self.relation == "==":
            self._at_most(d, [(x, -factor) for x, factor in terms], -self.bound)

    def _at_most(self, d: Builder, terms: list[tuple[int, int]], bound: int) -> None:
        """Big-M: each condition that fails gives the sum as much room as it can ever need."""
        room = d.bounds(weighted(terms))[1] - bound
        if room <= 0:
            return
        switches = []
        for x, value in zip(self.conditions, self.values, strict=True):
            low, high = d.bounds(Var(x))
            if low < 0 or high > 1 or value not in (0, 1):
                x, value = d.variable(Call("eq", Var(x), value)).x, 1
            switches.append((x, room if value else -room))
            bound += room * value
        d.post_linear([*terms, *switches], "<=", bound)
