"""A weighted sum, compared with a constant."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from acebridge_problems.constraints.base import Constraint

Relation: TypeAlias = Literal["<=", "==", "!="]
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
