"""A decision is a literal: x == a if its side is 0, x <= bound if -1, and x >= bound if 1."""

from acebridge.kernel.bounds import at_least, at_most, fix, lower, upper
from acebridge.kernel.domains import checkpoint, has, integer, is_wide, keep_between, remove
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.state import State


@compiled
def branch(s: State, x: int, a: int, side: int, bound: int, positive: bool) -> None:
    """Put a literal or its negation on the path, and narrow x."""
    step = s.depth
    s.path_variable[step], s.path_value[step], s.path_positive[step] = x, a, positive
    s.path_side[step], s.path_bound[step] = side, bound
    s.path_trail[step], s.path_last[step] = checkpoint(s), s.size[x] == 1
    s.depth += 1
    s.work += 40
    if not positive:
        falsify(s, x, side, bound if side else a)
    elif side == 0:
        keep_between(s, x, a, a)
    else:
        falsify(s, x, -side, bound - side)


@compiled
def falsify(s: State, x: int, side: int, operand: int) -> bool:
    """False on a dead end. The operand is a place if the side is 0, and otherwise the bound."""
    if side == 0:
        return remove(s, x, operand)
    return at_least(s, x, operand + 1) if side < 0 else at_most(s, x, operand - 1)


@inline
def can_hold(s: State, x: int, side: int, operand: int) -> bool:
    if side == 0:
        return has(s, x, operand)
    return lower(s, x) <= operand if side < 0 else upper(s, x) >= operand


@inline
def holds(s: State, x: int, side: int, operand: int) -> bool:
    if side == 0:
        return s.size[x] == 1 and has(s, x, operand)
    return upper(s, x) <= operand if side < 0 else lower(s, x) >= operand


@compiled
def assume_value(s: State, x: int, a: int) -> None:
    """Fix x to one of its `values`, without a step on the path."""
    if is_wide(s, x):
        fix(s, x, integer(s, x, a))
    else:
        keep_between(s, x, a, a)
