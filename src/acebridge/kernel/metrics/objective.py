"""Metrics of bounds, of the objective and of the best solution so far."""

from math import inf

import numpy as np

from acebridge.kernel.arrays import empty, zeros
from acebridge.kernel.bits import float_bits
from acebridge.kernel.bounds import lower, signed_lower, upper
from acebridge.kernel.decisions import assume_value
from acebridge.kernel.domains import checkpoint, undo, values
from acebridge.kernel.heap import pop, push
from acebridge.kernel.marks import compiled
from acebridge.kernel.metrics.graph import draw, links
from acebridge.kernel.propagation import Propagation, probe
from acebridge.kernel.registry import metric
from acebridge.kernel.state import NO_LIMIT, State
from acebridge.kernel.struct import Floats, Ints

_PROBING_WORK = 5 * 10**7
"""A choice cannot be interrupted, so the values that it has not probed by then come last."""


class Bounds(State, need="bounds"):
    def allocate(self) -> None:
        self.keeps_bounds = self.listens = True


@metric(structural=True)
def lb(s: Bounds, x: int) -> float:
    """Its smallest value; for a task, its earliest start."""
    return lower(s, x)


@metric(structural=True)
def ub(s: Bounds, x: int) -> float:
    """Its largest value; for a task, its latest start."""
    return upper(s, x)


@metric(ages=True, structural=True)
def incumbent(s: State, x: int) -> float:
    """Its value in the best solution so far, or in the hint; 0 before there is one."""
    return s.guide[x] if s.guide[x] < NO_LIMIT else 0


class Effects(Propagation, need="effects"):
    effects_at: int
    effects_until: int  # by work


@compiled
def _effect(s: Effects, x: int, a: int) -> float:
    if s.objective < 0:
        return 0.0
    if s.effects_at != s.clock:
        s.effects_at, s.effects_until = s.clock, s.work + _PROBING_WORK
    if s.work > s.effects_until:
        return inf
    before, top = signed_lower(s, s.objective, s.objective_sign), checkpoint(s)
    assume_value(s, x, a)
    rise = float(signed_lower(s, s.objective, s.objective_sign) - before) if probe(s) else inf
    undo(s, top)
    return rise


@metric("everything", structural=True)
def effect(s: Effects, x: int, a: int) -> float:
    """How much assigning it worsens the objective's bound, by a probe (Fages, Prud'homme)."""
    return _effect(s, x, a)


@metric("everything", structural=True)
def effectgap(s: Effects, x: int) -> float:
    """Regret: the second smallest effect of its values, less the smallest. It probes them all."""
    best = second = inf
    for a in values(s, x):
        own = _effect(s, x, a)
        best, second = min(best, own), min(second, max(best, own))
    return second - best if best < inf else -inf


class Jitter(State, need="jitter"):
    jitter: Floats

    def allocate(self) -> None:
        self.jitter = np.zeros(self.variable_count)

    def restart(self) -> None:
        generator = np.random.default_rng([self.random_state % NO_LIMIT, self.clock])
        self.jitter[:] = generator.random(self.variable_count)
        self.all_stale = True


@metric(structural=True)
def jitter(s: Jitter, x: int) -> float:
    """0 until the first restart, and then a random number between 0 and 1 that each one redraws."""
    return s.jitter[x]


class Distances(State, need="distances"):
    step_length: Floats  # by variable
    distance: Floats
    distance_at: int
    frontier: Ints  # a heap of a distance's leading bits and a variable
    reached_at: Ints  # by node of the graph, numbered as in `size`

    def allocate(self) -> None:
        self.distance, self.frontier = np.empty(self.variable_count), empty(self.variable_count)
        self.reached_at = zeros(len(self.size))


@compiled
def _reach(s: Distances, x: int, distance: float, waiting: int) -> int:
    if s.size[x] == 1 or s.reached_at[x] == s.clock:
        return waiting
    s.reached_at[x], s.distance[x] = s.clock, distance
    push(s.frontier, waiting, float_bits(distance + s.step_length[x]) >> 32 << 32 | x)
    return waiting + 1


@compiled
def _spread_out(s: Distances) -> None:
    """Dijkstra's algorithm. A constraint on most variables would join them all, and is left out."""
    s.distance_at = s.clock
    waiting = _reach(s, s.scored[int(draw(s) * s.scored_count)], 0.0, 0)
    while waiting:
        x = pop(s.frontier, waiting) & 0xFFFFFFFF
        waiting, beyond = waiting - 1, s.distance[x] + s.step_length[x]
        s.work += 60
        for link in links(s, x):
            node, c = s.link_to[link], s.link_constraint[link]
            if link < s.arc_end[x]:
                waiting = _reach(s, node, beyond, waiting)
            elif s.reached_at[node] != s.clock and 2 * s.size[node] <= max(s.free_count, 4):
                s.reached_at[node] = s.clock
                for member in range(s.scope_start[c], s.scope_start[c + 1]):
                    waiting = _reach(s, s.member[member], beyond, waiting)


@metric("everything", structural=True)
def distance(s: Distances, x: int) -> float:
    """Steps through constraints from a variable drawn at each choice. Cheap variables are short."""
    if s.distance_at != s.clock:
        _spread_out(s)
    return s.distance[x] if s.reached_at[x] == s.clock else inf
