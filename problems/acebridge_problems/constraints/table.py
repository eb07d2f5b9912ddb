"""A relation given by its tuples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from acebridge_problems.constraints.base import Constraint
from acebridge_problems.domains import Domain, Integers, kept
from acebridge_problems.structure import Slope, Structure

ANY = -(2**63)
"""The `*` of a table: it matches every value."""
_SAMPLE = 500
"""The most tuples from which a slope is estimated. Many constraints may share a long table."""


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

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        if self.supports:
            for x, column in zip(self.scope, self.tuples.T, strict=True):
                if ANY not in column:
                    yield x, kept(domains[x], np.unique(column).tolist())

    def describe(self, structure: Structure) -> None:
        structure.note_pair(self.scope)

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        """The slope of the least-squares line through the tuples, for each other variable."""
        if not self.supports:
            return
        count = len(self.tuples)
        sample = self.tuples[np.linspace(0, count - 1, min(count, _SAMPLE), dtype=int)]
        for place, other in enumerate(self.scope):
            pairs = sample[:, [place, self.scope.index(x)]]
            pairs = pairs[(pairs != ANY).all(axis=1)]
            if other != x and len(pairs) and np.ptp(pairs[:, 0]):
                cause, effect = (pairs - pairs.mean(axis=0)).T
                yield Slope(other, cause @ effect / (cause @ cause))


FALSE = Table((), np.empty((0, 0), dtype=np.int64))
"""The constraint that nothing satisfies."""
