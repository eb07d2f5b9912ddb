"""Product, division and modulo, by bounds. Each scope is `(result, left, right)`."""

from acebridge.kernel.bounds import (
    HUGE,
    at_least,
    at_most,
    exclude,
    is_fixed,
    lower,
    restrict,
    signed_lower,
    signed_restrict,
    signed_upper,
    upper,
)
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.reals import sqrt
from acebridge.kernel.registry import propagator
from acebridge.kernel.state import State
from acebridge_problems import Division, Modulo, Product


@inline
def _operands(s: State, c: int) -> tuple[int, int, int]:
    start = s.scope_start[c]
    return s.member[start], s.member[start + 1], s.member[start + 2]


@compiled
def _nearest(s: State, x: int) -> int:
    """A lower bound on the absolute value."""
    return max(max(lower(s, x), -upper(s, x)), 0)


@compiled
def _farthest(s: State, x: int) -> int:
    return max(-lower(s, x), upper(s, x))


@compiled
def _restrict_magnitude(s: State, x: int, least: int, most: int) -> bool:
    if not restrict(s, x, -most, most):
        return False
    if lower(s, x) > -least:
        return at_least(s, x, least)
    return upper(s, x) >= least or at_most(s, x, -least)


@compiled
def _product_bounds(s: State, x: int, y: int) -> tuple[int, int]:
    """They stop at HUGE where they would overflow."""
    low, high = HUGE, -HUGE
    for corner in range(4):
        one, other = s.bounds[2 * x + (corner & 1)], s.bounds[2 * y + (corner >> 1)]
        rough = float(one) * other
        product = one * other if abs(rough) < 1.5 * HUGE else HUGE if rough > 0 else -HUGE
        low, high = min(low, product), max(high, product)
    return max(low, -HUGE), min(high, HUGE)


@compiled
def _divide(s: State, product: int, known: int, factor: int) -> bool:
    """Bound one factor by the product and the other."""
    if _nearest(s, known) == 0:
        return _nearest(s, product) == 0 or _restrict_magnitude(s, factor, 1, _farthest(s, product))
    low, high = HUGE, -HUGE
    for corner in range(4):
        top, bottom = s.bounds[2 * product + (corner & 1)], s.bounds[2 * known + (corner >> 1)]
        low, high = min(low, -(-top // bottom)), max(high, top // bottom)
    return restrict(s, factor, low, high)


@propagator(Product)
def propagate_product(s: State, c: int) -> bool:
    result, left, right = _operands(s, c)
    s.work += 60
    low, high = _product_bounds(s, left, right)
    if not restrict(s, result, max(low, 0) if left == right else low, high):
        return False
    if left == right:
        root = int(sqrt(float(upper(s, result)))) + 1  # rounding can miss by one either way
        while root * root > upper(s, result):
            root -= 1
        if not restrict(s, left, -root, root):
            return False
    if _nearest(s, result) > 0 and not (exclude(s, left, 0) and exclude(s, right, 0)):
        return False
    return _divide(s, result, right, left) and _divide(s, result, left, right)


@compiled
def _quotient(top: int, bottom: int) -> int:
    """Truncated towards zero."""
    size = abs(top) // abs(bottom)
    return size if (top < 0) == (bottom < 0) else -size


@propagator(Division)
def propagate_division(s: State, c: int) -> bool:
    result, left, right = _operands(s, c)
    s.work += 60
    if not exclude(s, right, 0):
        return False
    low, high = -_farthest(s, left), _farthest(s, left)
    if _nearest(s, right) > 0:
        low, high = HUGE, -HUGE
        for corner in range(4):
            top, bottom = s.bounds[2 * left + (corner & 1)], s.bounds[2 * right + (corner >> 1)]
            low, high = min(low, _quotient(top, bottom)), max(high, _quotient(top, bottom))
    if not restrict(s, result, low, high):
        return False
    # The remainder leads away from zero, and is smaller than the divisor.
    low, high = _product_bounds(s, result, right)
    rest = _farthest(s, right) - 1
    if not restrict(s, left, low if low > 0 else low - rest, high if high < 0 else high + rest):
        return False
    least = _nearest(s, left) // (_farthest(s, result) + 1) + 1
    most = _farthest(s, left) // _nearest(s, result) if _nearest(s, result) else HUGE
    return _restrict_magnitude(s, right, least, most)


@propagator(Modulo)
def propagate_modulo(s: State, c: int) -> bool:
    result, left, right = _operands(s, c)
    s.work += 60
    if not _restrict_magnitude(s, right, _nearest(s, result) + 1, HUGE):
        return False
    rest = _farthest(s, right) - 1
    low, high = max(min(lower(s, left), 0), -rest), min(max(upper(s, left), 0), rest)
    if not restrict(s, result, low, high):
        return False
    low = lower(s, result) if lower(s, result) > 0 else -HUGE
    if not restrict(s, left, low, upper(s, result) if upper(s, result) < 0 else HUGE):
        return False
    if not is_fixed(s, right) or lower(s, left) < 0 < upper(s, left):
        return True
    # By symmetry, the dividend is now taken to be at least 0.
    sign, divisor = -1 if lower(s, left) < 0 else 1, _farthest(s, right)
    low, high = signed_lower(s, left, sign), signed_upper(s, left, sign)
    least, most = max(signed_lower(s, result, sign), 0), signed_upper(s, result, sign)
    first, last = low - low % divisor, high - high % divisor  # multiples of the divisor
    if first == last and not signed_restrict(s, result, sign, low - first, high - last):
        return False
    first += divisor if low - first > most else 0
    last -= divisor if high - last < least else 0
    return signed_restrict(s, left, sign, min(first, HUGE) + least, last + most)
