"""Metrics of bounds, of the objective and of the best solution so far."""

from math import inf

import numpy as np

from acebridge.kernel.arrays import empty, zeros
from acebridge.kernel.bounds import lower, signed_lower, upper
from acebridge.kernel.decisions import assume_value
from acebridge.kernel.domains import checkpoint, undo, values
from acebridge.kernel.marks import compiled
from acebridge.kernel.metrics.graph import draw, links
from acebridge.kernel.propagation import Propagation, probe
from acebridge.kernel.registry import metric
from acebridge.kernel.state import NO_LIMIT, State
from acebridge.kernel.struct import Floats, Ints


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


@compiled
def _effect(s: Propagation, x: int, a: int) -> float:
    if s.objective < 0:
        return 0.0
    before, top = signed_lower(s, s.objective, s.objective_sign), checkpoint(s)
    assume_value(s, x, a)
    rise = float(signed_lower(s, s.objective, s.objective_sign) - before) if probe(s) else inf
    undo(s, top)
    return rise


@metric("everything", structural=True)
def effect(s: Propagation, x: int, a: int) -> float:
    """How much assigning it worsens the objective's bound, by a probe (Fages, Prud'homme)."""
    return _effect(s, x, a)


@metric("everything", structural=True)
def effectgap(s: Propagation, x: int) -> float:
    """Regret: the second smallest effect of its values, less the smallest. It probes them all."""
    best = second = inf
    for a in values(s, x):
        own = _effect(s, x, a)
        best, second = min(best, own), min(second, max(best, own))
    return second - best if best < inf else inf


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
    distance: Floats  # by node of the graph, numbered as in `size`
    distance_at: int
    frontier: Ints
    reached_at: Ints

    def allocate(self) -> None:
        self.distance, self.frontier = np.empty(len(self.size)), empty(len(self.size))
        self.reached_at = zeros(len(self.size))


@compiled
def _spread_out(s: Distances) -> None:
    """Breadth first. A constraint on most of the variables would join them all, and is left out."""
    s.distance_at, done, count = s.clock, 0, 1
    source = s.frontier[0] = s.scored[int(draw(s) * s.scored_count)]
    s.reached_at[source], s.distance[source] = s.clock, 0
    while done < count:
        x = s.frontier[done]
        done += 1
        for link in links(s, x):
            node, c = s.link_to[link], s.link_constraint[link]
            if s.reached_at[node] == s.clock:
                continue
            start, end = (0, 1) if link < s.arc_end[x] else (s.scope_start[c], s.scope_start[c + 1])
            if 2 * (end - start) > s.scored_count > 2:
                continue
            s.work += 4 * (end - start)
            for member in range(start, end):
                y = node if link < s.arc_end[x] else s.member[member]
                if s.size[y] > 1 and s.reached_at[y] != s.clock:
                    s.reached_at[y], s.distance[y] = s.clock, s.distance[x] + 1
                    s.frontier[count] = y
                    count += 1
            s.reached_at[node] = s.clock


@metric("everything", structural=True)
def distance(s: Distances, x: int) -> float:
    """Constraints between it and one variable that is drawn at each choice; inf if none joins."""
    if s.distance_at != s.clock:
        _spread_out(s)
    return s.distance[x] if s.reached_at[x] == s.clock else inf
