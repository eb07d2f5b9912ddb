"""Maximum and minimum, by bounds. A minimum is the maximum of the negated variables."""

from collections.abc import Iterator

from acebridge.kernel.bounds import HUGE, signed_lower, signed_restrict, signed_upper
from acebridge.kernel.registry import Layout, Posting, Trait, encoder, propagator
from acebridge.kernel.state import State
from acebridge_problems import Maximum, Minimum


@propagator(traits=Trait.DEFERRED)
def propagate_extremum(s: State, c: int) -> bool:
    """Its constant is the sign."""
    result, sign = s.member[s.scope_start[c]], s.constant[c]
    floor, ceiling = signed_lower(s, result, sign), signed_upper(s, result, sign)
    low = high = -HUGE
    candidates = candidate = 0
    for member in range(s.scope_start[c] + 1, s.scope_start[c + 1]):
        x = s.member[member]
        if signed_upper(s, x, sign) > ceiling and not signed_restrict(s, x, sign, -HUGE, ceiling):
            return False
        low, high = max(low, signed_lower(s, x, sign)), max(high, signed_upper(s, x, sign))
        if signed_upper(s, x, sign) >= floor:
            candidates, candidate = candidates + 1, x
    if candidates == 1 and not signed_restrict(s, candidate, sign, floor, HUGE):
        return False
    return signed_restrict(s, result, sign, low, high)


@encoder(Maximum)
@encoder(Minimum)
def encode(extremum: Maximum | Minimum, layout: Layout) -> Iterator[Posting]:
    yield Posting(propagate_extremum, extremum.scope, 1 if isinstance(extremum, Maximum) else -1)
