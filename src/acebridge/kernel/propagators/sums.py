"""Linear relations, also under conditions, by bounds consistency. Numbers are coefficients."""

from collections.abc import Iterator, Sequence

from acebridge.kernel.agenda import Agenda, next_change
from acebridge.kernel.bounds import exclude, is_fixed, lower, restrict, upper
from acebridge.kernel.densities import Densities, density_at
from acebridge.kernel.domains import integer, is_wide, values, write
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.reals import exp, sqrt
from acebridge.kernel.registry import (
    Event,
    Layout,
    Posting,
    Trait,
    density_of,
    encoder,
    propagator,
)
from acebridge.kernel.state import State
from acebridge_problems import Clause, ConditionalLinear, Constraint, Linear

_AT_MOST, _EQUAL, _UNEQUAL = range(3)
_RELATIONS = {"<=": _AT_MOST, "==": _EQUAL, "!=": _UNEQUAL}
"""Each posting's first item of data."""
_LONG = 16
"""A sum of more terms keeps its totals between calls."""


@inline
def _term_bounds(s: State, member: int) -> tuple[int, int]:
    x, coefficient = s.member[member], s.member_number[member]
    one, other = coefficient * lower(s, x), coefficient * upper(s, x)
    return min(one, other), max(one, other)


@inline
def _sum_bounds(s: State, start: int, end: int) -> tuple[int, int, int]:
    """The least and the greatest sum, and the largest range of one term."""
    low = high = widest = 0
    for member in range(start, end):
        least, most = _term_bounds(s, member)
        low, high, widest = low + least, high + most, max(widest, most - least)
    return low, high, widest


@compiled
def _tighten(s: State, member: int, rise: int, fall: int) -> bool:
    """A term may be at most `rise` above its least, and at most `fall` below its greatest."""
    x, coefficient = s.member[member], s.member_number[member]
    if coefficient < 0:
        coefficient, rise, fall = -coefficient, fall, rise
    if coefficient > 1:
        rise, fall = rise // coefficient, fall // coefficient
    span = upper(s, x) - lower(s, x)
    return restrict(s, x, upper(s, x) - min(fall, span), lower(s, x) + min(rise, span))


@compiled
def _enforce(s: State, c: int, start: int) -> bool:
    """The relation on the members from `start` on."""
    end, relation = s.scope_start[c + 1], s.data[s.data_start[c]]
    low, high, widest = _sum_bounds(s, start, end)
    s.work += 2 * (end - start)
    if relation == _UNEQUAL:
        return high - low > widest or _avoid(s, c, start, low)
    rise = s.constant[c] - low
    fall = high - s.constant[c] if relation == _EQUAL else high - low
    if rise < 0 or fall < 0:
        return False
    for member in range(start, end if widest > min(rise, fall) else start):
        least, most = _term_bounds(s, member)
        if most - least > min(rise, fall) and not _tighten(s, member, rise, fall):
            return False
    return True


@inline
def _avoid(s: State, c: int, start: int, low: int) -> bool:
    """At most one term is open."""
    for member in range(start, s.scope_start[c + 1]):
        least, most = _term_bounds(s, member)
        if least < most:
            term, coefficient = s.constant[c] - low + least, s.member_number[member]
            return term % coefficient != 0 or exclude(s, s.member[member], term // coefficient)
    return low != s.constant[c]


@propagator(rank=10)
def propagate_sum(s: State, c: int) -> bool:
    return _enforce(s, c, s.scope_start[c])


@propagator(rank=15)
def propagate_conditional(s: State, c: int) -> bool:
    """The conditions come first, with their values as numbers. Their count is in the data."""
    relation, start = s.data[s.data_start[c]], s.scope_start[c] + s.data[s.data_start[c] + 1]
    undecided = -1
    for member in range(s.scope_start[c], start):
        x = s.member[member]
        if not lower(s, x) <= s.member_number[member] <= upper(s, x):
            return True
        if not is_fixed(s, x):
            if undecided >= 0:
                return True
            undecided = member
    if undecided < 0:
        return _enforce(s, c, start)
    low, high, _ = _sum_bounds(s, start, s.scope_start[c + 1])
    if relation == _UNEQUAL:
        broken = low == s.constant[c] and high == low
    else:
        broken = low > s.constant[c] or (relation == _EQUAL and high < s.constant[c])
    return not broken or exclude(s, s.member[undecided], s.member_number[undecided])


@propagator(traits=Trait.INCREMENTAL, rank=20)
def propagate_long_sum(s: Agenda, c: int) -> bool:
    """Terms are in falling order of their first range, which follows the relation in the data.

    The cells are the two totals and the first open term; then for each term its least and greatest
    as the totals have them, and the next open term.
    """
    start, cell = s.scope_start[c], s.cell_start[c]
    low, high, member = s.cells[cell], s.cells[cell + 1], next_change(s, c)
    while member >= 0:
        own = cell + 3 * (1 + member - start)
        least, most = _term_bounds(s, member)
        low, high = low + (least - s.cells[own]), high + (most - s.cells[own + 1])
        write(s, own, least)
        write(s, own + 1, most)
        member = next_change(s, c)
    write(s, cell, low)
    write(s, cell + 1, high)
    rise = s.constant[c] - low
    fall = high - s.constant[c] if s.data[s.data_start[c]] == _EQUAL else high - low
    if rise < 0 or fall < 0:
        return False
    pointer = cell + 2
    while start + s.cells[pointer] < s.scope_start[c + 1]:
        term = s.cells[pointer]
        if s.data[s.data_start[c] + 1 + term] <= min(rise, fall):
            break
        least, most = _term_bounds(s, start + term)
        s.work += 4
        if most - least > min(rise, fall) and not _tighten(s, start + term, rise, fall):
            return False
        if least == most:
            write(s, pointer, s.cells[cell + 3 * term + 5])
        else:
            pointer = cell + 3 * term + 5
    return True


def _events(relation: str, coefficients: Sequence[int]) -> list[int]:
    """Only a term's rising least can break `<=`."""
    if relation == "<=":
        return [Event.LOWER if coefficient > 0 else Event.UPPER for coefficient in coefficients]
    return [Event.BOUNDS] * len(coefficients)


@encoder(Linear, holes=lambda linear: linear.scope if linear.relation == "!=" else ())
def encode_linear(linear: Linear, layout: Layout) -> Iterator[Posting]:
    scope, numbers, relation = linear.scope, linear.coefficients, _RELATIONS[linear.relation]
    layout.check_sum(scope, numbers, linear.bound)
    if len(scope) <= _LONG or relation == _UNEQUAL or not layout.whole:
        events = _events(linear.relation, numbers)
        yield Posting(
            propagate_sum, scope, linear.bound, numbers, (relation,), events=events, rank=relation
        )
        return
    terms = []
    for x, coefficient in zip(scope, numbers, strict=True):
        least, most = sorted(coefficient * bound for bound in layout.bounds(x))
        terms.append((most - least, x, coefficient, least, most))
    ranges, scope, numbers, leasts, mosts = zip(*sorted(terms, reverse=True), strict=True)
    cells = [sum(leasts), sum(mosts), 0]
    for following, bounds in enumerate(zip(leasts, mosts, strict=True), 1):
        cells += [*bounds, following]
    events = _events(linear.relation, numbers)
    yield Posting(
        propagate_long_sum, scope, linear.bound, numbers, (relation, *ranges), cells, events
    )


def _names_a_value(linear: ConditionalLinear) -> bool:
    return linear.relation != "<=" and linear.coefficients in ((1,), (-1,))


@encoder(ConditionalLinear, holes=lambda c: c.scope if _names_a_value(c) else c.conditions)
def encode_conditional(linear: ConditionalLinear, layout: Layout) -> Iterator[Posting | Constraint]:
    count = len(linear.values)
    if _names_a_value(linear):  # a clause sees the holes of the domain too
        literals = (*linear.values, linear.bound * linear.coefficients[0])
        yield Clause(linear.scope, literals, (False,) * count + (linear.relation == "==",))
        return
    layout.check_sum(linear.terms, linear.coefficients, linear.bound)
    numbers, data = linear.values + linear.coefficients, (_RELATIONS[linear.relation], count)
    events = [Event.FIXED] * count + _events(linear.relation, linear.coefficients)
    yield Posting(propagate_conditional, linear.scope, linear.bound, numbers, data, events=events)


@compiled
def _moments(s: State, member: int) -> tuple[float, float]:
    """The mean and the variance of a term."""
    x, coefficient, total, squares = s.member[member], float(s.member_number[member]), 0.0, 0.0
    if is_wide(s, x):
        span = coefficient * s.size[x]
        return coefficient * (lower(s, x) + upper(s, x)) / 2, span * span / 12
    for a in values(s, x):
        term = coefficient * integer(s, x, a)
        total, squares = total + term, squares + term * term
    mean = total / s.size[x]
    return mean, squares / s.size[x] - mean * mean


@density_of(propagate_sum, propagate_long_sum)
def _densities(s: Densities, c: int) -> None:
    """The other terms' sum is taken to be logistic, with their mean and variance."""
    relation = s.data[s.data_start[c]]
    mean = variance = 0.0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        own_mean, own_variance = _moments(s, member)
        mean, variance = mean + own_mean, variance + own_variance
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        own_mean, own_variance = _moments(s, member)
        scale = 0.55 * sqrt(max(variance - own_variance, 0.01))
        for a in values(s, x):
            room = s.constant[c] - s.member_number[member] * integer(s, x, a) - mean + own_mean
            share = 1 / (1 + exp(-(room + 0.5) / scale))
            if relation != _AT_MOST:
                share -= 1 / (1 + exp(-(room - 0.5) / scale))
            s.density[density_at(s, member) + a] = 1 - share if relation == _UNEQUAL else share
