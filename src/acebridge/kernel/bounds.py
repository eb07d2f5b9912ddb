"""Reading and narrowing any variable, wide or not, in terms of integers.

Each narrowing returns False on a dead end.
"""

from acebridge.kernel.domains import (
    is_wide,
    keep_between,
    place_from,
    place_of,
    remove,
    report,
    set_bounds,
)
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.state import State

HUGE = 2**62
"""Beyond every value."""


@inline
def lower(s: State, x: int) -> int:
    return s.bounds[2 * x]


@inline
def upper(s: State, x: int) -> int:
    return s.bounds[2 * x + 1]


@inline
def is_fixed(s: State, x: int) -> bool:
    return s.size[x] == 1


@compiled
def contains(s: State, x: int, number: int) -> bool:
    if s.keeps_bounds and not lower(s, x) < number < upper(s, x):
        return number == lower(s, x) or number == upper(s, x)
    return is_wide(s, x) or place_of(s, x, number) >= 0


@compiled
def restrict(s: State, x: int, low: int, high: int) -> bool:
    """Keep the values from `low` to `high`."""
    low, high = max(low, lower(s, x)), min(high, upper(s, x))
    if low == lower(s, x) and high == upper(s, x):
        return True
    s.work += 12
    if not is_wide(s, x):
        return keep_between(s, x, place_from(s, x, low), place_from(s, x, high + 1) - 1)
    if low > high:
        s.victim = x
        return False
    s.size[x] = high - low + 1
    report(s, x, set_bounds(s, x, low, high))
    return True


@inline
def at_least(s: State, x: int, low: int) -> bool:
    return low <= lower(s, x) or restrict(s, x, low, HUGE)


@inline
def at_most(s: State, x: int, high: int) -> bool:
    return high >= upper(s, x) or restrict(s, x, -HUGE, high)


@inline
def fix(s: State, x: int, number: int) -> bool:
    return restrict(s, x, number, number)


@compiled
def exclude(s: State, x: int, number: int) -> bool:
    """Remove a value. A wide variable keeps it unless it is a bound."""
    low, high = lower(s, x), upper(s, x)
    if number < low or number > high:
        return True
    s.work += 20
    if is_wide(s, x):
        return restrict(s, x, low + (low == number), high - (high == number))
    a = place_of(s, x, number)
    return a < 0 or remove(s, x, a)


@inline
def signed_lower(s: State, x: int, sign: int) -> int:
    """The lower bound of `sign * x`, where the sign is 1 or -1."""
    return sign * s.bounds[2 * x + (sign < 0)]


@inline
def signed_upper(s: State, x: int, sign: int) -> int:
    return sign * s.bounds[2 * x + (sign > 0)]


@compiled
def signed_restrict(s: State, x: int, sign: int, low: int, high: int) -> bool:
    return restrict(s, x, low, high) if sign > 0 else restrict(s, x, -high, -low)
