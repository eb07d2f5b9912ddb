"""A relation given by its tuples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acebridge_problems.constraints.base import Constraint
from acebridge_problems.domains import Integers

ANY = -(2**63)
"""The `*` of a table: it matches every value."""


@dataclass(frozen=True, slots=True, eq=False)
class Table(Constraint):
    """The allowed tuples, or with `supports=False` the forbidden ones, one a row.

    Constraints that share a relation should share one array: solvers then prepare it once.
    """

    tuples: Integers
    supports: bool = True
    primitive = True

    def allows(self, values: Sequence[int]) -> bool:
        matches = (self.tuples == values) | (self.tuples == ANY)
        return bool(matches.all(axis=1).any()) == self.supports


FALSE = Table((), np.empty((0, 0), dtype=np.int64))
"""The constraint that nothing satisfies."""
