"""A permutation and its inverse: each side loses what the other has lost."""

from collections.abc import Iterator

from acebridge.kernel.agenda import Agenda, next_change
from acebridge.kernel.bounds import contains, exclude, fix, is_fixed, restrict
from acebridge.kernel.registry import Event, Layout, Posting, Trait, encoder, propagator
from acebridge_problems import Inverse


@propagator(wakes_on=Event.BOUNDS | Event.DOMAIN, traits=Trait.INCREMENTAL)
def propagate_inverse(s: Agenda, c: int) -> bool:
    """A member's number is the value that points to it."""
    start, length = s.scope_start[c], (s.scope_start[c + 1] - s.scope_start[c]) >> 1
    member = next_change(s, c)
    while member >= 0:
        x, name = s.member[member], s.member_number[member]
        others = start + length if member < start + length else start
        if not restrict(s, x, s.member_number[others], s.member_number[others] + length - 1):
            return False
        s.work += 8 * length
        for other in range(others, others + length):
            if not contains(s, x, s.member_number[other]):
                if not exclude(s, s.member[other], name):
                    return False
            elif is_fixed(s, x) and not fix(s, s.member[other], name):
                return False
        member = next_change(s, c)
    return True


@encoder(Inverse, holes=lambda inverse: inverse.scope)
def encode(inverse: Inverse, layout: Layout) -> Iterator[Posting]:
    firsts = inverse.forward_start, inverse.backward_start
    numbers = [first + place for first in firsts for place in range(len(inverse.forward))]
    yield Posting(propagate_inverse, inverse.scope, numbers=numbers)
