"""A disjunction of literals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import Constraint
from acebridge_problems.domains import Domain, kept
from acebridge_problems.structure import Structure


@dataclass(frozen=True, slots=True)
class Clause(Constraint):
    """At least one literal holds: `scope[i] == values[i]` if `equal[i]`, otherwise `!=`."""

    values: tuple[int, ...]
    equal: tuple[bool, ...]
    primitive = True

    def allows(self, values: Sequence[int]) -> bool:
        literals = zip(values, self.values, self.equal, strict=True)
        return any((taken == value) == equal for taken, value, equal in literals)

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        if self.equal == (True,):
            yield self.scope[0], kept(domains[self.scope[0]], self.values)

    def describe(self, structure: Structure) -> None:
        structure.note_pair(self.scope)
