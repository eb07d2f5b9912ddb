"""How often values occur."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from acebridge_problems import limits
from acebridge_problems.constraints.base import Builder, Constraint, Scope, listed, split, tag
from acebridge_problems.domains import Domain, contains
from acebridge_problems.structure import Structure
from acebridge_problems.terms import Condition, Term, call, total


@dataclass(frozen=True, slots=True)
class Cardinality(Constraint):
    """Among the items, `values[k]` occurs at least `lows[k]` and at most `highs[k]` times.

    The scope is `(*items, *lows, *highs)`. For an exact count, one variable is both the low and
    the high. If `closed`, the items take no other values.
    """

    values: tuple[int, ...]
    closed: bool = False

    @property
    def items(self) -> Scope:
        return self.scope[: len(self.scope) - 2 * len(self.values)]

    @property
    def lows(self) -> Scope:
        return tuple(split(self.scope[len(self.items) :], 2)[0])

    @property
    def highs(self) -> Scope:
        return tuple(split(self.scope[len(self.items) :], 2)[1])

    def allows(self, values: Sequence[int]) -> bool:
        counts = Counter(values[: len(self.items)])
        if self.closed and not counts.keys() <= set(self.values):
            return False
        ranges = zip(self.values, *split(values[len(self.items) :], 2), strict=True)
        return all(low <= counts[value] <= high for value, low, high in ranges)

    def is_standard(self, domains: Sequence[Domain]) -> bool:
        return len(set(self.values)) == len(self.values)

    def describe(self, structure: Structure) -> None:
        structure.mark("defined", set(self.lows) & set(self.highs))

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        occurs = []
        for low, high in zip(self.lows, self.highs, strict=True):
            if low == high:
                occurs.append(names[low])
            elif (
                len(domains[low]) == len(domains[high]) == 1 and domains[low][0] <= domains[high][0]
            ):
                occurs.append(f"{domains[low][0]}..{domains[high][0]}")
            else:
                return None
        values = tag("values", *map(str, self.values), closed=str(self.closed).lower())
        items = tag("list", listed(names, self.items))
        return tag("cardinality", items, values, tag("occurs", *occurs))

    def decompose(self, d: Builder) -> None:
        ranges = list(zip(d.terms(self.lows), d.terms(self.highs), strict=True))
        count_each(d, d.terms(self.items), self.values, ranges, self.closed)


def count_each(
    d: Builder,
    terms: Sequence[Term],
    values: Sequence[Term],
    ranges: Sequence[tuple[Term, Term]],
    closed: bool,
) -> None:
    """A sum of indicators for each value. Here the values may be variables too."""
    limits.PARTS.check(len(terms) * len(values), "the problem")
    for value, (low, high) in zip(values, ranges, strict=True):
        count(d, terms, [value], _between(low, high))
    if closed:
        for term in terms:
            d.post(call("in", term, *values))


def _between(low: Term, high: Term) -> Condition:
    if low == high:
        return lambda number: call("eq", number, low)
    return lambda number: call("le", low, number, high)


def count(d: Builder, terms: Sequence[Term], values: Sequence[Term], condition: Condition) -> None:
    """The number of terms that have one of the values meets the condition."""
    d.expect(len(terms) * (1 + len(values) // 10))
    d.post_sum(condition(total(indicator(d, term, values) for term in terms)))


def indicator(d: Builder, term: Term, values: Sequence[Term]) -> Term:
    """1 if the term has one of the values, otherwise 0."""
    if len(values) == 1 and isinstance(values[0], int):
        domain = d.domain(term)
        if not contains(domain, values[0]):
            return 0
        if domain == range(2):
            return term if values[0] else call("sub", 1, term)
    return d.variable(call("in", term, *values))
