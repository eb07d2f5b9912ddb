"""A permutation and its inverse."""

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
from acebridge_problems.constraints.element import element
from acebridge_problems.domains import Domain
from acebridge_problems.terms import Term, call


@dataclass(frozen=True, slots=True)
class Inverse(Constraint):
    """Each value is a place in the other list, and `forward[i] == j` iff `backward[j] == i`.

    The scope is `(*forward, *backward)`, two lists of one length. The places of `forward` are
    numbered from `forward_start`, so the values of `backward` are too, and the other way round.
    """

    forward_start: int = 0
    backward_start: int = 0

    forward = Block(0, 2)
    backward = Block(1, 2)

    def allows(self, values: Sequence[int]) -> bool:
        forward, backward = split(values, 2)
        pairs = set(enumerate(forward, self.forward_start))
        return pairs == {(i, j) for j, i in enumerate(backward, self.backward_start)}

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        return tag(
            "channel",
            tag("list", listed(names, self.forward), startIndex=self.forward_start),
            tag("list", listed(names, self.backward), startIndex=self.backward_start),
        )

    def decompose(self, d: Builder) -> None:
        forward, backward = split(d.terms(self.scope), 2)
        point_back(d, forward, backward, self.forward_start, self.backward_start)
        if (forward, self.forward_start) != (backward, self.backward_start):
            # This is implied, but it prunes the other way.
            point_back(d, backward, forward, self.backward_start, self.forward_start)


def point_back(
    d: Builder, xs: Sequence[Term], ys: Sequence[Term], x_start: int, y_start: int
) -> None:
    """`xs[i] == j` implies `ys[j] == i`."""
    for i, x in enumerate(xs, x_start):
        d.post(call("eq", element(d, ys, x, y_start), i))
