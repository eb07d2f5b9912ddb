"""A constraint of which only the scope is known."""

from collections.abc import Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import Constraint


@dataclass(frozen=True, slots=True)
class Opaque(Constraint):
    """A constraint of a user's model that only their solver can enforce. Metrics count it."""

    kind: str = "opaque"
    primitive = True

    def allows(self, values: Sequence[int]) -> bool:
        return True
