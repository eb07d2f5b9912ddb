"""The largest or the smallest of some variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from acebridge_problems.constraints.base import Builder, Constraint, Scope
from acebridge_problems.terms import Call, Term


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
        bound_and_reach(d, self.op, result, items)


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


def bound_and_reach(d: Builder, op: str, result: Term, items: Sequence[Term]) -> None:
    """No item is beyond the result, and one of them reaches it."""
    pairs = [(item, result) if op == "max" else (result, item) for item in items]
    for less, more in pairs:  # not `call`, which would demand that they are defined
        d.post(Call("le", less, more))
    d.post_clause([Call("le", more, less) for less, more in pairs])
