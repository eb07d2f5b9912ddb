"""AllDifferent as one constraint: as strong as pairwise `!=`, or fully arc consistent."""

from collections.abc import Iterator

import numpy as np

from acebridge.kernel.agenda import Agenda, next_change
from acebridge.kernel.bounds import exclude, is_fixed, lower
from acebridge.kernel.densities import Densities, density_at
from acebridge.kernel.domains import first, has, remove, symbol, universe, values
from acebridge.kernel.marks import inline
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
from acebridge.kernel.struct import Ints
from acebridge_problems import AllDifferent, Clause, Constraint


class Matching(State, need="matching"):
    matching: Ints  # by member, a symbol
    holder: Ints  # by symbol, the member that it is matched to, or -1

    def allocate(self) -> None:
        self.matching = np.full(len(self.member), -1)
        self.holder = np.full(self.slot_symbol.max(initial=0) + 1, -1)


@encoder(AllDifferent, holes=lambda constraint: constraint.scope)
def encode(constraint: AllDifferent, layout: Layout) -> Iterator[Posting | Constraint]:
    """For one that the network does not turn into arcs."""
    scope = constraint.scope
    if len(set(scope)) < len(scope):
        yield Clause((), (), ())
    elif any(map(layout.is_wide, scope)):
        yield Posting(propagate_distinct_values, scope)
    elif len(scope) > 1:
        yield Posting(propagate_distinct, scope)


@propagator(wakes_on=Event.FIXED, traits=Trait.INCREMENTAL | Trait.FULL_STRENGTH, rank=5)
def propagate_distinct_values(s: Agenda, c: int) -> bool:
    """As strong as pairwise `!=`, on any variables."""
    member = next_change(s, c)
    while member >= 0:
        if is_fixed(s, s.member[member]):
            taken = lower(s, s.member[member])
            s.work += 8 * (s.scope_start[c + 1] - s.scope_start[c])
            for other in range(s.scope_start[c], s.scope_start[c + 1]):
                if other != member and not exclude(s, s.member[other], taken):
                    return False
        member = next_change(s, c)
    return True


@propagator(wakes_on=Event.DOMAIN, traits=Trait.DEFERRED | Trait.FULL_STRENGTH, rank=90)
def propagate_distinct(s: Matching, c: int) -> bool:
    return _keep_matchable(s, c) if s.whole_cliques else _remove_assigned(s, c)


@inline
def _remove_assigned(s: Matching, c: int) -> bool:
    """Remove the values of assigned variables from the others."""
    start, end = s.scope_start[c], s.scope_start[c + 1]
    taken, count, consistent = s.scratch, 0, True
    for member in range(start, end):
        if s.size[s.member[member]] == 1:
            taken[count] = symbol(s, s.member[member], first(s, s.member[member]))
            consistent &= s.holder[taken[count]] < 0
            s.holder[taken[count]] = member
            count += 1
    for member in range(start, end):
        x = s.member[member]
        s.work += s.size[x]
        if consistent and count and s.size[x] > 1:
            for a in values(s, x):
                if s.holder[symbol(s, x, a)] >= 0:
                    consistent &= remove(s, x, a)
    for place in range(count):
        s.holder[taken[place]] = -1
    return consistent


@inline
def _keep_matchable(s: Matching, c: int) -> bool:
    """Régin (1994): keep the values that belong to some matching of all the variables."""
    start, end = s.scope_start[c], s.scope_start[c + 1]
    for member in range(start, end):
        kept, s.matching[member] = s.matching[member], -1
        for a in values(s, s.member[member]):
            if symbol(s, s.member[member], a) == kept:
                s.matching[member], s.holder[kept] = kept, member
    consistent = True
    for member in range(start, end):
        consistent = consistent and (s.matching[member] >= 0 or _augment(s, c, member))
    if consistent:
        _prune(s, c)
    for member in range(start, end):
        if s.matching[member] >= 0:
            s.holder[s.matching[member]] = -1
    return consistent


@inline
def _augment(s: Matching, c: int, unmatched: int) -> bool:
    """Breadth-first search for a free value. Scratch holds the queue, then each one's parent."""
    queue, parent = 0, s.scope_start[c + 1] - 2 * s.scope_start[c]
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        s.scratch[parent + member] = -1
    s.scratch[0], queued = unmatched, 1
    while queue < queued:
        member = s.scratch[queue]
        queue += 1
        s.work += s.size[s.member[member]]
        for a in values(s, s.member[member]):
            wanted = symbol(s, s.member[member], a)
            rival = s.holder[wanted]
            if rival < 0:
                while member >= 0:
                    s.holder[wanted] = member
                    s.matching[member], wanted = wanted, s.matching[member]
                    member = s.scratch[parent + member]
                return True
            if s.scratch[parent + rival] < 0:
                s.scratch[parent + rival], s.scratch[queued] = member, rival
                queued += 1
    return False


@inline
def _prune(s: Matching, c: int) -> None:
    """x may take y's value if y can move on: towards a free value, or round a cycle back to x.

    One pass of the path-based algorithm for strong components finds both. A free value is
    treated as leading to every variable: an edge to the sink, from which the search starts.
    """
    start, arity = s.scope_start[c], s.scope_start[c + 1] - s.scope_start[c]
    # Six rows of scratch, each with a place for every member and for the sink.
    sink, row, work = arity, arity + 1, s.scratch
    order, component, cursor, path, unplaced, roots = 0, row, 2 * row, 3 * row, 4 * row, 5 * row
    for node in range(row):
        work[order + node] = work[component + node] = -1
    visits = depth = unplaced_count = root_count = 0
    target = sink
    while target >= 0 or depth > 0:
        if target >= 0 and work[order + target] < 0:
            work[order + target], work[cursor + target] = visits, 0
            work[path + depth] = work[unplaced + unplaced_count] = work[roots + root_count] = target
            visits, depth = visits + 1, depth + 1
            unplaced_count, root_count = unplaced_count + 1, root_count + 1
        elif target >= 0 and work[component + target] < 0:
            while work[order + work[roots + root_count - 1]] > work[order + target]:
                root_count -= 1
        node = work[path + depth - 1]
        target = _successor(s, c, node, cursor + node)
        if target < 0:
            depth -= 1
            if work[roots + root_count - 1] == node:
                root_count -= 1
                while work[component + node] < 0:
                    unplaced_count -= 1
                    work[component + work[unplaced + unplaced_count]] = node
    for node in range(arity):
        x = s.member[start + node]
        s.work += 8 * s.size[x]
        for a in values(s, x):
            rival = s.holder[symbol(s, x, a)]
            if rival >= 0 and work[component + rival - start] != work[component + node]:
                remove(s, x, a)


@inline
def _successor(s: Matching, c: int, node: int, cursor: int) -> int:
    """The next node that `node` leads to, or -1. `scratch[cursor]` says how far it has got."""
    start, sink = s.scope_start[c], s.scope_start[c + 1] - s.scope_start[c]
    a = s.scratch[cursor]
    if node == sink:
        s.scratch[cursor] = a + 1
        return a if a < sink else -1
    x = s.member[start + node]
    while a < universe(s, x) and not has(s, x, a):
        a += 1
    if a == universe(s, x):
        return -1
    s.scratch[cursor] = a + 1
    rival = s.holder[symbol(s, x, a)]
    return sink if rival < 0 else rival - start


@density_of(propagate_distinct)
def _densities(s: Densities, c: int) -> None:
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
def _declines(s: Densities, x: int) -> float:
    return 1 - 1 / s.size[x] if s.size[x] > 1 else 1.0
