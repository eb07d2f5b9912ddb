"""A list of variables, indexed by a variable."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import linear_regression

from acebridge_problems.constraints.base import Builder, Constraint
from acebridge_problems.domains import Domain, between, middle
from acebridge_problems.structure import Slope, Structure
from acebridge_problems.terms import Call, Term, within


@dataclass(frozen=True, slots=True)
class Element(Constraint):
    """`items[index - start] == result`, where the scope is `(index, result, *items)`."""

    start: int = 0
    primitive = True

    def allows(self, values: Sequence[int]) -> bool:
        index, result, *items = values
        return 0 <= index - self.start < len(items) and items[index - self.start] == result

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        index, result, *items = self.scope
        yield index, between(domains[index], self.start, self.start + len(items) - 1)
        low = min((domains[x][0] for x in items), default=0)
        high = max((domains[x][-1] for x in items), default=0)
        yield result, between(domains[result], low, high)

    def describe(self, structure: Structure) -> None:
        structure.mark("index", self.scope[:1])
        structure.mark("defined", self.scope[1:2])

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        index, result, *items = self.scope
        if x == result and len(items) > 1:
            line = linear_regression(range(len(items)), [middle(domains[item]) for item in items])
            yield Slope(index, line.slope)
            yield from (Slope(item, 1 / len(items)) for item in items)


def element(d: Builder, items: Sequence[Term], index: Term, start: int = 0) -> Term:
    """The term `items[index - start]`. The index is required to lie within the list."""
    keep_within(d, index, start, len(items))
    d.expect(len(items) // 10)
    if isinstance(index, int) and 0 <= index - start < len(items):
        return items[index - start]
    return Call("element", index, start, *items) if items else 0


def keep_within(d: Builder, index: Term, start: int, length: int) -> None:
    low, high = d.bounds(index)
    if low < start or high >= start + length:
        d.post(within(index, [range(start, start + length)]))
