"""One cycle, given by each node's successor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.all_different import all_different
from acebridge_problems.constraints.base import Builder, Constraint, Scope, listed, tag
from acebridge_problems.constraints.element import element
from acebridge_problems.domains import Domain, between
from acebridge_problems.structure import Structure
from acebridge_problems.terms import Term, all_of, any_of, call, total


@dataclass(frozen=True, slots=True)
class Circuit(Constraint):
    """The nodes that are not their own successors form one cycle.

    Nodes are numbered from `start`. The cycle has two nodes or more, or none if `may_be_empty`.
    """

    start: int = 0
    may_be_empty: bool = False

    @property
    def successors(self) -> Scope:
        return self.scope

    def allows(self, values: Sequence[int]) -> bool:
        if sorted(values) != list(range(self.start, self.start + len(values))):
            return False
        moves = {node: value for node, value in enumerate(values, self.start) if node != value}
        return is_one_cycle(moves) if moves else self.may_be_empty

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        for x in self.scope:
            yield x, between(domains[x], self.start, self.start + len(self.scope) - 1)

    def describe(self, structure: Structure) -> None:
        structure.mark("successor", self.scope)

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        if self.may_be_empty:
            return None
        return tag("circuit", tag("list", listed(names, self.scope), startIndex=self.start))

    def decompose(self, d: Builder) -> None:
        rank_nodes(d, d.terms(self.scope), self.start, self.may_be_empty)


def is_one_cycle(successors: Mapping[int, int]) -> bool:
    """Whether a permutation has at most one cycle."""
    seen = set()
    node = min(successors, default=0)
    while node in successors and node not in seen:
        seen.add(node)
        node = successors[node]
    return len(seen) == len(successors)


def rank_nodes(
    d: Builder,
    successors: Sequence[Term],
    start: int,
    may_be_empty: bool = False,
    size: Term | None = None,
) -> None:
    """A node's rank is its distance along the cycle from the cycle's lowest node, or else 0."""
    all_different(d, successors)
    visited = [d.variable(call("ne", x, node)) for node, x in enumerate(successors, start)]
    length = d.variable(total(visited))
    if not may_be_empty:
        d.post(call("ge", length, 2))
    if size is not None:
        d.post(call("eq", length, size))
    ranks = [d.auxiliary(range(len(successors))) for _ in successors]
    begun: Term = 0
    for successor, on_cycle, rank in zip(successors, visited, ranks, strict=True):
        d.post(call("iff", call("gt", rank, 0), all_of([on_cycle, begun])))
        begun = d.variable(any_of([begun, on_cycle]))
        following = d.variable(element(d, ranks, successor, start))
        closes = call("eq", following, 0)
        d.post(any_of([closes, call("eq", following, total([rank, 1]))]))
        last = d.variable(call("eq", total([rank, 1]), length))
        d.post(call("iff", last, all_of([on_cycle, closes])))  # implied, but it prunes
