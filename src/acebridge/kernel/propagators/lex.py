"""Lexicographic order (Frisch et al., 2002)."""

from collections.abc import Iterator

from acebridge.kernel.bounds import at_least, at_most, lower, upper
from acebridge.kernel.registry import Layout, Posting, encoder, propagator
from acebridge.kernel.state import State
from acebridge_problems import Lex


@propagator()
def propagate_lex(s: State, c: int) -> bool:
    """Only the first pair that may differ is narrowed. The constant is 1 for a strict order."""
    member, length = s.scope_start[c], (s.scope_start[c + 1] - s.scope_start[c]) >> 1
    end = member + length
    while member < end:
        x, y = s.member[member], s.member[member + length]
        if x != y and (lower(s, x) != upper(s, y) or upper(s, x) != lower(s, y)):
            break
        member += 1
    if member == end:
        return s.constant[c] == 0
    gap = s.constant[c]  # 1 if the rest is out of order, so that this pair must decide
    for later in range(member + 1, end):
        excess = lower(s, s.member[later]) - upper(s, s.member[later + length])
        if excess != 0:
            gap = 1 if excess > 0 else 0
            break
    x, y = s.member[member], s.member[member + length]
    return at_most(s, x, upper(s, y) - gap) and at_least(s, y, lower(s, x) + gap)


@encoder(Lex)
def encode(lex: Lex, layout: Layout) -> Iterator[Posting]:
    yield Posting(propagate_lex, lex.scope, lex.strict)
