"""The product, the quotient and the remainder of two variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from acebridge_problems.constraints.base import Builder, Constraint
from acebridge_problems.terms import call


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


@dataclass(frozen=True, slots=True)
class Product(Arithmetic):
    """`result == left * right`."""

    op = "mul"

    def allows(self, values: Sequence[int]) -> bool:
        result, left, right = values
        return result == left * right


@dataclass(frozen=True, slots=True)
class Division(Arithmetic):
    """`result == left / right`, truncated towards zero. `right` is not 0."""

    op = "div"

    def allows(self, values: Sequence[int]) -> bool:
        result, left, right = values
        return right != 0 and result == int(Fraction(left, right))


@dataclass(frozen=True, slots=True)
class Modulo(Arithmetic):
    """`result` is the remainder of `Division`, so it has the sign of `left`. `right` is not 0."""

    op = "mod"

    def allows(self, values: Sequence[int]) -> bool:
        result, left, right = values
        return right != 0 and result == left - right * int(Fraction(left, right))
