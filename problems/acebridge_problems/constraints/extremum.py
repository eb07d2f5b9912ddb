"""The largest or the smallest of some variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from acebridge_problems.constraints.base import Builder, Constraint, Scope, listed, tag
from acebridge_problems.domains import Domain, between
from acebridge_problems.meaning import bounds
from acebridge_problems.structure import Precedence, Slope, Structure
from acebridge_problems.terms import Call, Var


@dataclass(frozen=True, slots=True)
class Extremum(Constraint):
    """The scope is `(result, *items)`, with at least one item."""

    op: ClassVar[str]

    @property
    def result(self) -> int:
        return self.scope[0]

    @property
    def items(self) -> Scope:
        return self.scope[1:]

    def decompose(self, d: Builder) -> None:
        result, *items = d.terms(self.scope)
        d.post(Call("eq", Call(self.op, *items), result))

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        low, high = bounds(Call(self.op, *map(Var, self.items)), domains)
        yield self.result, (result := between(domains[self.result], low, high))
        for x in self.items if result else ():
            ends = (domains[x][0], result[-1]) if self.op == "max" else (result[0], domains[x][-1])
            yield x, between(domains[x], *ends)

    def describe(self, structure: Structure) -> None:
        structure.mark("defined", [self.result])
        for x in self.items:
            before, after = (x, self.result) if self.op == "max" else (self.result, x)
            structure.precedences.append(Precedence(before, after, 0))

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        if x == self.result:
            yield from (Slope(item, 1, adds=False) for item in self.items)

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        condition = tag("condition", f"(eq,{names[self.result]})")
        return tag(f"{self.op}imum", tag("list", listed(names, self.items)), condition)


@dataclass(frozen=True, slots=True)
class Maximum(Extremum):
    """`result == max(items)`."""

    op = "max"

    def allows(self, values: Sequence[int]) -> bool:
        return values[0] == max(values[1:])


@dataclass(frozen=True, slots=True)
class Minimum(Extremum):
    """`result == min(items)`."""

    op = "min"

    def allows(self, values: Sequence[int]) -> bool:
        return values[0] == min(values[1:])
