"""Metrics of the connected components of the unassigned variables, which planners work on.

The graph has a node for each variable and for each constraint that is not an arc, numbered as in
`size`. One depth-first search (Hopcroft and Tarjan, 1973) finds the components and cut vertices.
"""

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.graph import links
from acebridge.kernel.metrics.supports import Tightness, refresh_tightness
from acebridge.kernel.reals import log
from acebridge.kernel.registry import metric
from acebridge.kernel.state import State
from acebridge.kernel.struct import Floats, Ints


class Components(State, need="components"):
    components_at: int
    visits: int
    visit: Ints  # by node of the depth-first search
    lowest: Ints  # the earliest visit that its subtree has an edge to
    parent: Ints
    root: Ints
    cursor: Ints
    below: Ints  # variables in its subtree
    attached: Ints  # those of them that hang on to its ancestors without it
    severed: Ints  # those that do not, in pieces of two or more
    largest_piece: Ints
    cyclic: Ints  # by root

    def allocate(self) -> None:
        arrays = (name for name, hint in Components.__annotations__.items() if hint is Ints)
        self.update(**{name: zeros(len(self.size)) for name in arrays})


@compiled
def _refresh(s: Components) -> None:
    if s.components_at == s.clock:
        return
    s.components_at, earlier = s.clock, s.visits
    for place in range(s.scored_count):
        if s.visit[s.scored[place]] <= earlier:
            _explore(s, s.scored[place], earlier)


@inline
def _neighbour(s: Components, node: int, place: int) -> int:
    """Or -1 after the last."""
    if node < s.variable_count:
        link = s.link_start[node] + place
        return s.link_to[link] if link < s.constraint_end[node] else -1
    c = node - s.variable_count - 1
    member = s.scope_start[c] + place
    return s.member[member] if member < s.scope_start[c + 1] else -1


@inline
def _explore(s: Components, root: int, earlier: int) -> None:
    _enter(s, root, -1, root)
    node, s.cyclic[root] = root, False
    while node >= 0:
        other = _neighbour(s, node, s.cursor[node])
        s.cursor[node] += 1
        s.work += 4
        if other < 0:
            _leave(s, node)
            node = s.parent[node]
        elif s.size[other] <= 1 or other == s.parent[node]:
            continue
        elif s.visit[other] > earlier:
            s.lowest[node], s.cyclic[root] = min(s.lowest[node], s.visit[other]), True
        else:
            _enter(s, other, node, root)
            node = other


@compiled
def _enter(s: Components, node: int, parent: int, root: int) -> None:
    s.visits += 1
    s.visit[node] = s.lowest[node] = s.visits
    s.parent[node], s.root[node], s.below[node] = parent, root, node < s.variable_count
    s.cursor[node] = s.attached[node] = s.severed[node] = s.largest_piece[node] = 0


@inline
def _leave(s: Components, node: int) -> None:
    parent, piece = s.parent[node], s.below[node]
    if parent < 0:
        return
    s.below[parent] += piece
    s.lowest[parent] = min(s.lowest[parent], s.lowest[node])
    if s.lowest[node] < s.visit[parent]:
        s.attached[parent] += piece
    elif piece > 1:
        s.severed[parent] += piece
        s.largest_piece[parent] = max(s.largest_piece[parent], piece)


@metric()
def component(s: Components, x: int) -> float:
    """Unassigned variables in its connected component."""
    _refresh(s)
    return s.below[s.root[x]]


@metric()
def root(s: Components, x: int) -> float:
    """The lowest index in its component."""
    _refresh(s)
    return s.root[x]


@metric()
def acyclic(s: Components, x: int) -> float:
    """1 if its component has no cycle, so that arc consistency solves it without search."""
    _refresh(s)
    return 1 - s.cyclic[s.root[x]]


@metric()
def cut(s: Components, x: int) -> float:
    """Variables that its assignment cuts off from the largest piece, in pieces of two or more."""
    _refresh(s)
    above = s.below[s.root[x]] - s.below[x] + s.attached[x]
    above = above if above > 1 else 0
    return s.severed[x] + above - max(s.largest_piece[x], above)


class Kappa(Components, Tightness, need="kappa"):
    kappa_at: int
    forbidden: Floats  # by root, the two sides of kappa
    freedom: Floats

    def allocate(self) -> None:
        self.forbidden, self.freedom = np.empty((2, self.variable_count))


@compiled
def _refresh_kappa(s: Kappa) -> None:
    if s.kappa_at == s.clock:
        return
    s.kappa_at = s.clock
    _refresh(s)
    refresh_tightness(s)
    for place in range(s.scored_count):
        x = s.scored[place]
        if s.root[x] == x:  # the first of its component
            s.forbidden[x] = s.freedom[x] = 0
        s.freedom[s.root[x]] += log(s.size[x])
        s.work += 5 * (1 + s.constraint_end[x] - s.link_start[x])
        for link in links(s, x):
            if s.tightness[link] > 0:
                sharers = 2 if link < s.arc_end[x] else s.size[s.link_to[link]]
                s.forbidden[s.root[x]] -= log(1 - s.tightness[link]) / sharers


@metric()
def kappa(s: Kappa, x: int) -> float:
    """How constrained its component is now (Gent et al.)."""
    _refresh_kappa(s)
    return s.forbidden[s.root[x]] / s.freedom[s.root[x]]


class Plans(State, need="plans"):
    plan: int  # its number; to abandon it is to count on
    planned_in: Ints  # by variable

    def allocate(self) -> None:
        self.planned_in = np.full(self.variable_count, -1)


@metric()
def planned(s: Plans, x: int) -> float:
    """1 if it is in the current plan."""
    return s.planned_in[x] == s.plan
