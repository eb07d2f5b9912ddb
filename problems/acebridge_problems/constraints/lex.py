"""Lexicographic order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import (
    Block,
    Builder,
    Constraint,
    listed,
    split,
    tag,
)
from acebridge_problems.domains import Domain
from acebridge_problems.terms import Term, call, total


@dataclass(frozen=True, slots=True)
class Lex(Constraint):
    """`left <= right` as words are ordered, or `<` if `strict`. The scope is `(*left, *right)`."""

    strict: bool = False

    left = Block(0, 2)
    right = Block(1, 2)

    def allows(self, values: Sequence[int]) -> bool:
        left, right = map(tuple, split(values, 2))
        return left < right if self.strict else left <= right

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        lists = (tag("list", listed(names, side)) for side in (self.left, self.right))
        return tag("lex", *lists, tag("operator", "lt" if self.strict else "le"))

    def decompose(self, d: Builder) -> None:
        left, right = split(d.terms(self.scope), 2)
        d.expect(len(left))
        in_order: Term = int(not self.strict)  # of the parts after the current place
        for a, b in zip(left[::-1], right[::-1], strict=True):
            rest = in_order if isinstance(in_order, int) else d.variable(in_order)
            in_order = call("lt", a, total([b, rest]))
        d.post(in_order)
