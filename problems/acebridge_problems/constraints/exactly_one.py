"""A choice of one among literals."""

from collections.abc import Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import Builder, Constraint
from acebridge_problems.constraints.cardinality import indicator
from acebridge_problems.structure import Structure
from acebridge_problems.terms import call, total


@dataclass(frozen=True, slots=True)
class ExactlyOne(Constraint):
    """Exactly one of the literals `scope[i] == values[i]` holds."""

    values: tuple[int, ...]

    def allows(self, values: Sequence[int]) -> bool:
        return sum(taken == value for taken, value in zip(values, self.values, strict=True)) == 1

    def decompose(self, d: Builder) -> None:
        literals = zip(d.terms(self.scope), self.values, strict=True)
        d.post_sum(call("eq", total(indicator(d, x, [value]) for x, value in literals), 1))

    def describe(self, structure: Structure) -> None:
        structure.mark("choice", self.scope)
        structure.choices.append(list(zip(self.scope, self.values, strict=True)))
