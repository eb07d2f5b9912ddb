"""Metrics that learn from the search so far, and the bookkeeping behind them."""

from math import exp, log

from acebridge.kernel.bits import popcount
from acebridge.kernel.domains import mark_stale, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.graph import is_live, links
from acebridge.kernel.metrics.registry import metric
from acebridge.kernel.state import State

_ACTIVITY_DECAY = 0.999


@compiled
def observe(s: State, consistent: bool) -> None:
    """Hear how the last decision's propagation ended. `failures` counts it already."""
    step = s.depth - 1
    x, a = s.path_variable[step], s.path_value[step]
    if s.path_positive[step]:
        observe_reductions(s, x, a, s.path_trail[step], consistent)
        if s.needs_outcomes:
            _observe_outcome(s, x, consistent)
    if consistent:
        return
    s.all_stale |= s.ages
    if s.needs_picks:
        for place in range(s.picked_count):
            s.picks[s.picked[place]] += 1 / s.picked_count
            mark_stale(s, s.picked[place])
    c = s.culprit
    if c >= 0:
        if s.needs_weights:
            _add_weight(s, c)
        if s.needs_chs:
            rate = max(0.4 - 1e-6 * s.failures, 0.06)
            s.chs[c] += rate * (1 / (s.failures - s.chs_last[c] + 1) - s.chs[c])
            s.chs_last[c] = s.failures
        if s.needs_cacd:
            _share_blame(s, c)
        # Scores reach at least one constraint, so this covers the whole scope.
        mark_stale(s, s.member[s.scope_start[c]] if c < s.kind_count else s.victim)


@inline
def _add_weight(s: State, c: int) -> None:
    s.weight[c] += 1
    if c >= s.kind_count:
        other = s.link_to[_victims_arc(s, c)]
        s.live_weight[s.victim] += s.is_free[other]
        s.live_weight[other] += s.is_free[s.victim]


@inline
def _victims_arc(s: State, c: int) -> int:
    arc = s.link_start[s.victim]
    while s.link_constraint[arc] != c:
        arc += 1
    return arc


@inline
def _observe_outcome(s: State, x: int, consistent: bool) -> None:
    s.tries[x] += 1
    mark_stale(s, x)
    if not consistent:
        s.misses[x] += 1
        s.last_miss[x] = s.failures
        s.last_conflict = x if s.last_conflict < 0 else s.last_conflict
    elif s.last_conflict == x:
        s.last_conflict = -1


@inline
def _blame_size(s: State, x: int) -> float:
    """What cacd divides by: 0.5 for the emptied variable, and 0 marks an assigned one."""
    return 0.5 if x == s.victim else s.size[x] if s.size[x] > 1 else 0.0


@inline
def _share_blame(s: State, c: int) -> None:
    if c < s.kind_count:
        unassigned = 0
        for member in range(s.scope_start[c], s.scope_start[c + 1]):
            unassigned += _blame_size(s, s.member[member]) > 0
        for member in range(s.scope_start[c], s.scope_start[c + 1]):
            size = _blame_size(s, s.member[member])
            s.cacd[s.member_link[member]] += 1 / (unassigned * size) if size else 0.0
        return
    arc = _victims_arc(s, c)
    other = _blame_size(s, s.link_to[arc])
    s.cacd[arc] += 1 if other else 2
    s.cacd[s.arc_back[arc]] += 1 / (2 * other) if other else 0.0


@compiled
def observe_reductions(s: State, x: int, a: int, top: int, consistent: bool) -> None:
    """Activity and impact, from the trail that x=a left above `top`."""
    if not (s.needs_activity or s.needs_impacts):
        return
    s.observations += 1
    s.activity_step /= _ACTIVITY_DECAY
    if s.activity_step > 1e100:
        for y in range(s.variable_count):
            s.activity[y] /= s.activity_step
        s.activity_step, s.all_stale = 1.0, True
    # The first entry of each cell holds its word from before the decision.
    changed = 0
    for entry in range(top, s.trail_top):
        cell = s.trail_cell[entry]
        y = s.cell_owner[cell]
        if y < s.variable_count and s.counted_at[cell] != s.observations:
            s.counted_at[cell] = s.observations
            if s.lost[y] == 0:
                s.scratch[changed] = y
                changed += 1
            s.lost[y] += popcount(s.trail_word[entry] ^ s.cells[cell])
    kept = 0.0
    for place in range(changed):
        y = s.scratch[place]
        s.activity[y] += s.activity_step
        kept += log(s.size[y] / (s.size[y] + s.lost[y]))
        s.lost[y] = 0
        mark_stale(s, y)
    s.work += 12 * changed
    slot = s.slot_start[x] + a
    s.impact_count[slot] += 1
    s.space_left[slot] += (
        (exp(kept) if consistent else 0.0) - s.space_left[slot]
    ) / s.impact_count[slot]


@metric("weights", reach=1)
def wdeg(s: State, x: int) -> float:
    """Weighted degree: live constraints, each counting 1 plus its wipe-outs (Boussemart et al.)."""
    total = s.live_weight[x]
    for link in range(s.arc_end[x], s.constraint_end[x]):
        total += s.weight[s.link_constraint[link]] * is_live(s, link)
    s.work += s.constraint_end[x] - s.arc_end[x]
    return total


@metric("cacd", reach=1)
def cacd(s: State, x: int) -> float:
    """Like wdeg, but a wipe-out adds 1/(unassigned variables * dom) to each (Wattez et al.)."""
    total = 0.0
    for link in links(s, x):
        total += s.cacd[link] * is_live(s, link)
    return total


@metric("chs", reach=1)
def chs(s: State, x: int) -> float:
    """Conflict history: how often and how lately its live constraints failed (Habet, Terrioux)."""
    total = 0.0
    for link in links(s, x):
        total += (s.chs[s.link_constraint[link]] + 1e-4) * is_live(s, link)
    return total


@metric("outcomes")
def failrate(s: State, x: int) -> float:
    """The share of its assignments that failed at once, starting from 0.5 (Li et al.)."""
    return (s.misses[x] + 0.5) / (s.tries[x] + 1)


@metric("outcomes", ages=True)
def recency(s: State, x: int) -> float:
    """1/(1 + failures since an assignment of it last failed)."""
    return 1 / (s.failures - s.last_miss[x] + 1)


@metric("outcomes")
def lastmiss(s: State, x: int) -> float:
    """The number of the last failure that an assignment of it caused, or 0 (conflict ordering)."""
    return s.last_miss[x]


@metric("outcomes")
def lastconflict(s: State, x: int) -> float:
    """1 from when an assignment of it fails until one succeeds; one variable at a time."""
    return x == s.last_conflict


@metric("picks")
def picks(s: State, x: int) -> float:
    """1 plus its share of the revisions that led to each failure (Audemard et al.)."""
    return 1 + s.picks[x]


@metric("activity")
def activity(s: State, x: int) -> float:
    """A decaying count of the assignments that reduced its domain (Michel, Van Hentenryck)."""
    return s.activity[x]


@metric("impacts")
def space(s: State, x: int) -> float:
    """Sum over its values of 1 - impact (Refalo). Each value is probed before search."""
    total = 0.0
    for a in values(s, x):
        total += s.space_left[s.slot_start[x] + a]
    return total


@metric("impacts")
def impact(s: State, x: int, a: int) -> float:
    """The mean share of the search space that assigning it has removed (Refalo)."""
    return 1 - s.space_left[s.slot_start[x] + a]


@metric("phases")
def saved(s: State, x: int, a: int) -> float:
    """1 if the variable last had this value (phase saving)."""
    return a == s.phase[x]
