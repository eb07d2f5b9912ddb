"""Metrics that weigh each constraint by the dead ends that it has caused."""

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.graph import is_live, links
from acebridge.kernel.registry import metric, on_flip, on_outcome
from acebridge.kernel.state import State
from acebridge.kernel.struct import Floats, Ints


@compiled
def _victims_arc(s: State) -> int:
    arc = s.link_start[s.victim]
    while s.link_constraint[arc] != s.culprit:
        arc += 1
    return arc


class Weights(State, need="weights"):
    weight: Floats  # by constraint
    live_weight: Floats  # by variable, of its live arcs

    def allocate(self) -> None:
        self.weight = np.ones(self.constraint_count)
        self.live_weight = np.zeros(self.variable_count)


@on_flip
def _move_weights(s: Weights, x: int, change: int) -> None:
    for arc in range(s.link_start[x], s.arc_end[x]):
        s.live_weight[s.link_to[arc]] += change * s.weight[s.link_constraint[arc]]
    s.work += 12 + s.arc_end[x] - s.link_start[x]


@on_outcome
def _add_weight(s: Weights, consistent: bool) -> None:
    if consistent or s.culprit < 0:
        return
    s.weight[s.culprit] += 1
    if s.culprit >= s.posted_count:
        other = s.link_to[_victims_arc(s)]
        s.live_weight[s.victim] += s.is_free[other]
        s.live_weight[other] += s.is_free[s.victim]


@metric(reach=1, by_liveness=True)
def wdeg(s: Weights, x: int) -> float:
    """Weighted degree: live constraints, each counting 1 plus its wipe-outs (Boussemart et al.)."""
    total = s.live_weight[x]
    for link in range(s.arc_end[x], s.constraint_end[x]):
        total += s.weight[s.link_constraint[link]] * is_live(s, link)
    s.work += s.constraint_end[x] - s.arc_end[x]
    return total


class Cacd(State, need="cacd"):
    cacd: Floats  # by link

    def allocate(self) -> None:
        self.cacd = np.ones(len(self.link_to))


@inline
def _blame_size(s: State, x: int) -> float:
    """What cacd divides by: 0.5 for the emptied variable, and 0 marks an assigned one."""
    return 0.5 if x == s.victim else s.size[x] if s.size[x] > 1 else 0.0


@on_outcome
def _share_blame(s: Cacd, consistent: bool) -> None:
    c = s.culprit
    if consistent or c < 0:
        return
    if c < s.posted_count:
        unassigned = 0
        for member in range(s.scope_start[c], s.scope_start[c + 1]):
            unassigned += _blame_size(s, s.member[member]) > 0
        for member in range(s.scope_start[c], s.scope_start[c + 1]):
            size = _blame_size(s, s.member[member])
            s.cacd[s.member_link[member]] += 1 / (unassigned * size) if size else 0.0
        return
    arc = _victims_arc(s)
    other = _blame_size(s, s.link_to[arc])
    s.cacd[arc] += 1 if other else 2
    s.cacd[s.arc_back[arc]] += 1 / (2 * other) if other else 0.0


@metric(reach=1, by_liveness=True)
def cacd(s: Cacd, x: int) -> float:
    """Like wdeg, but a wipe-out adds 1/(unassigned variables * dom) to each (Wattez et al.)."""
    total = 0.0
    for link in links(s, x):
        total += s.cacd[link] * is_live(s, link)
    return total


class Chs(State, need="chs"):
    chs: Floats  # by constraint
    chs_last: Ints

    def allocate(self) -> None:
        self.chs, self.chs_last = np.zeros(self.constraint_count), zeros(self.constraint_count)

    def restart(self) -> None:
        self.chs *= 0.995 ** (self.failures - self.chs_last)
        self.all_stale = True


@on_outcome
def _reward(s: Chs, consistent: bool) -> None:
    c = s.culprit
    if not consistent and c >= 0:
        rate = max(0.4 - 1e-6 * s.failures, 0.06)
        s.chs[c] += rate * (1 / (s.failures - s.chs_last[c] + 1) - s.chs[c])
        s.chs_last[c] = s.failures


@metric(reach=1, by_liveness=True)
def chs(s: Chs, x: int) -> float:
    """Conflict history: how often and how lately its live constraints failed (Habet, Terrioux)."""
    total = 0.0
    for link in links(s, x):
        total += (s.chs[s.link_constraint[link]] + 1e-4) * is_live(s, link)
    return total
