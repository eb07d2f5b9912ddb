"""For a constraint that is not an arc: the share of the other variables' tuples that support x=a.

It is exact for clauses and for tables without `*`, and an estimate for the rest.
"""

from math import exp, sqrt

from acebridge.kernel.domains import integer, place_of, symbol, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.propagators.arithmetic import item_at, literal_share
from acebridge.kernel.propagators.tables import combinations, live_tuples, update_table
from acebridge.kernel.state import Kind, State


@inline
def density_at(s: State, member: int) -> int:
    return s.link_slots[s.member_link[member]]


@compiled
def refresh_densities(s: State, c: int) -> None:
    if s.density_at[c] == s.clock:
        return
    s.density_at[c] = s.clock
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        s.work += 10 + 6 * s.size[s.member[member]]
        for a in values(s, s.member[member]):
            s.density[density_at(s, member) + a] = 0.5
    kind = s.kind[c]
    if kind == Kind.SUPPORTS or kind == Kind.CONFLICTS:
        _table(s, c)
    elif kind == Kind.CLAUSE:
        _clause(s, c)
    elif kind == Kind.ELEMENT:
        _element(s, c)
    elif kind == Kind.DISTINCT:
        _distinct(s, c)
    elif kind != Kind.OPAQUE:
        _linear(s, c)


@inline
def _table(s: State, c: int) -> None:
    update_table(s, c)
    total = combinations(s, c)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        for a in values(s, x):
            share = min(1.0, live_tuples(s, c, member, a) * s.size[x] / total)
            s.density[density_at(s, member) + a] = (
                share if s.kind[c] == Kind.SUPPORTS else 1 - share
            )


@inline
def _clause(s: State, c: int) -> None:
    all_false = 1.0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        all_false *= 1 - literal_share(s, member)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        others_false = all_false / (1 - literal_share(s, member)) if all_false else 0.0
        for a in values(s, s.member[member]):
            holds = (a == s.member_number[member]) == s.member_equal[member]
            s.density[density_at(s, member) + a] = 1.0 if holds else 1 - others_false


@inline
def _moments(s: State, member: int) -> tuple[float, float]:
    x, total, squares = s.member[member], 0.0, 0.0
    for a in values(s, x):
        term = float(s.member_number[member] * integer(s, x, a))
        total, squares = total + term, squares + term * term
    mean = total / s.size[x]
    return mean, squares / s.size[x] - mean * mean


@inline
def _linear(s: State, c: int) -> None:
    """The other terms' sum is taken to be logistic, with their mean and variance."""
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
            if s.kind[c] != Kind.LINEAR_AT_MOST:
                share -= 1 / (1 + exp(-(room - 0.5) / scale))
            unequal = s.kind[c] == Kind.LINEAR_UNEQUAL
            s.density[density_at(s, member) + a] = 1 - share if unequal else share


@inline
def _element(s: State, c: int) -> None:
    start = s.scope_start[c]
    index, result = s.member[start], s.member[start + 1]
    for b in values(s, result):
        s.density[density_at(s, start + 1) + b] = 0
    overall = 0.0
    for a in values(s, index):
        item, share = item_at(s, c, a), 0.0
        if item >= 0:
            for value in values(s, item):
                b = place_of(s, result, integer(s, item, value))
                if b >= 0:
                    share += 1 / (s.size[item] * s.size[result])
                    s.density[density_at(s, start + 1) + b] += 1 / (s.size[item] * s.size[index])
        s.density[density_at(s, start) + a] = share
        overall += share / s.size[index]
    for member in range(start + 2, s.scope_start[c + 1]):
        for value in values(s, s.member[member]):
            s.density[density_at(s, member) + value] = overall


@inline
def _distinct(s: State, c: int) -> None:
    """The chance that no other unassigned variable takes the value."""
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        for a in values(s, s.member[member]):
            s.by_symbol[symbol(s, s.member[member], a)] = 1
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        for a in values(s, x):
            s.by_symbol[symbol(s, x, a)] *= _declines(s, x)
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        x = s.member[member]
        for a in values(s, x):
            s.density[density_at(s, member) + a] = s.by_symbol[symbol(s, x, a)] / _declines(s, x)


@inline
def _declines(s: State, x: int) -> float:
    return 1 - 1 / s.size[x] if s.size[x] > 1 else 1.0
