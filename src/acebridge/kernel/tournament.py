"""Choosing a variable on a large problem: rescore what has changed, and keep a tree of winners.

Node i of `winners` has children 2i and 2i + 1, and variable x is leaf `variable_count + x`.
"""

import numpy as np

from acebridge.kernel.arrays import longest, zeros
from acebridge.kernel.domains import mark_stale
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.phases import Phases, stage_of, turn
from acebridge.kernel.scoring import Scoring, score
from acebridge.kernel.struct import Const, Floats, Ints


class Tournament(Scoring, Phases):
    reach: Const[int]  # how many constraints away a change can alter a score
    by_liveness: Const[bool]  # scores change only near a flip or a dead end, and `reach` is 0
    sweep: int
    swept_at: Ints  # by constraint
    keys: Floats  # by group of a variable's stage, then variable
    winners: Ints

    def allocate(self) -> None:
        if self.incremental:
            self.all_stale = True
            self.keys = np.empty(self.variable_count * longest(self.stage_groups))
            self.swept_at = zeros(self.posted_count)
            self.winners = np.tile(np.arange(self.variable_count), 2)


@compiled
def collect_stale(s: Tournament) -> None:
    """Add to `stale` every variable within the heuristic's reach of a change."""
    for entry in range(s.scored_top, s.trail_top):
        mark_stale(s, s.cell_owner[s.trail_cell[entry]])
    s.scored_top = s.trail_top
    if s.all_stale:
        s.all_stale = False
        for x in range(s.variable_count):
            mark_stale(s, x)
    start = 0
    for step in range(s.reach):
        end = s.stale_count
        s.sweep += 1
        for place in range(start, end if end < s.variable_count else 0):
            if step == 0 or s.size[s.stale[place]] > 1:  # nothing passes an assigned variable
                _mark_neighbours(s, s.stale[place])
        start = end


@inline
def _mark_neighbours(s: Tournament, x: int) -> None:
    s.work += 3 * (s.constraint_end[x] - s.link_start[x])
    mark_arcs(s, x)
    for link in range(s.arc_end[x], s.constraint_end[x]):
        c = s.link_constraint[link]
        if s.swept_at[c] != s.sweep:
            s.swept_at[c] = s.sweep
            mark_scope(s, c)


@compiled
def mark_arcs(s: Tournament, x: int) -> None:
    for arc in range(s.link_start[x], s.arc_end[x]):
        mark_stale(s, s.link_to[arc])


@compiled
def mark_scope(s: Tournament, c: int) -> None:
    s.work += 2 * (s.scope_start[c + 1] - s.scope_start[c])
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        mark_stale(s, s.member[member])


@compiled
def hold_tournament(s: Tournament) -> int:
    n = s.variable_count
    for phase in range(s.phase_count + 1):
        _file_keys(s, phase)
    rebuild = 8 * s.stale_count > n
    for place in range(s.stale_count):
        x = s.stale[place]
        s.is_stale[x] = False
        node = 0 if rebuild else (n + x) >> 1
        while node > 0:
            before = s.winners[node]
            s.winners[node] = _match(s, node)
            node = 0 if s.winners[node] == before != x else node >> 1
    for node in range(n - 1 if rebuild else 0, 0, -1):
        s.winners[node] = _match(s, node)
    s.work += (4 * n if rebuild else 20 * s.stale_count) * (1 + 2 * s.has_turns)
    s.stale_count = 0
    return s.winners[1]


@inline
def _file_keys(s: Tournament, phase: int) -> None:
    """Score the stale variables of one phase, or of none."""
    count = 0
    for place in range(s.scored_count):
        s.options[count] = s.scored[place]
        count += min(s.phase[s.scored[place]], s.phase_count) == phase
    s.option_count = count
    side = 2 * (s.stage_count + phase if phase < s.phase_count else s.stage)
    for group in range(s.stage_groups[side], s.stage_groups[side + 1]):
        score(s, group)
        for place in range(count):
            row = group - s.stage_groups[side]
            s.keys[row * s.variable_count + s.options[place]] = s.support[place]


@compiled
def _match(s: Tournament, node: int) -> int:
    x, y = s.winners[2 * node], s.winners[2 * node + 1]
    if not (s.is_free[x] and s.is_free[y]):
        return x if s.is_free[x] else y
    if turn(s, x) != turn(s, y):
        return x if turn(s, x) < turn(s, y) else y
    side = 2 * stage_of(s, x)
    for group in range(s.stage_groups[side + 1] - s.stage_groups[side]):
        own, other = s.keys[group * s.variable_count + x], s.keys[group * s.variable_count + y]
        if own != other:
            return x if own > other else y
    return x if s.tie_rank[x] < s.tie_rank[y] else y
