"""The product, the quotient and the remainder of two variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from acebridge_problems.constraints.base import Builder, Constraint, tag
from acebridge_problems.domains import Domain, between, magnitude, middle
from acebridge_problems.meaning import bounds
from acebridge_problems.structure import Slope, Structure
from acebridge_problems.terms import Call, Var, call


@dataclass(frozen=True, slots=True)
class Arithmetic(Constraint):
    """The scope is `(result, left, right)`."""

    op: ClassVar[str]

    @property
    def result(self) -> int:
        return self.scope[0]

    @property
    def left(self) -> int:
        return self.scope[1]

    @property
    def right(self) -> int:
        return self.scope[2]

    def decompose(self, d: Builder) -> None:
        result, left, right = d.terms(self.scope)
        d.post(call("eq", result, call(self.op, left, right)))

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        low, high = bounds(Call(self.op, Var(self.left), Var(self.right)), domains)
        yield self.result, between(domains[self.result], low, high)

    def describe(self, structure: Structure) -> None:
        structure.mark("defined", [self.result])

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        result, left, right = (names[x] for x in self.scope)
        return tag("intension", f"eq({result},{self.op}({left},{right}))")


@dataclass(frozen=True, slots=True)
class Product(Arithmetic):
    """`result == left * right`."""

    op = "mul"

    def allows(self, values: Sequence[int]) -> bool:
        result, left, right = values
        return result == left * right

    def reach(self, domains: Sequence[Domain]) -> int:
        return magnitude(domains[self.left]) * magnitude(domains[self.right])

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        if x == self.result:
            yield Slope(self.left, middle(domains[self.right]))
            yield Slope(self.right, middle(domains[self.left]))


@dataclass(frozen=True, slots=True)
class Division(Arithmetic):
    """`result == left / right`, truncated towards zero. `right` is not 0."""

    op = "div"

    def allows(self, values: Sequence[int]) -> bool:
        result, left, right = values
        return right != 0 and result == int(Fraction(left, right))

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        if x == self.result and (divisor := middle(domains[self.right])):
            yield Slope(self.left, 1 / divisor)


@dataclass(frozen=True, slots=True)
class Modulo(Arithmetic):
    """`result` is the remainder of `Division`, so it has the sign of `left`. `right` is not 0."""

    op = "mod"

    def allows(self, values: Sequence[int]) -> bool:
        result, left, right = values
        return right != 0 and result == left - right * int(Fraction(left, right))
