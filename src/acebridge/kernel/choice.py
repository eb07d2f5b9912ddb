"""Choosing the next variable and value: priority groups vote in turn on what is still tied."""

from acebridge.kernel.domains import first, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.graph import draw
from acebridge.kernel.scoring import keep_best, keep_leading, score
from acebridge.kernel.state import State
from acebridge.kernel.tiers import deliberate, open_decision, remember
from acebridge.kernel.tournament import collect_stale, hold_tournament


@compiled
def choose(s: State, forced: int) -> bool:
    """Set `variable` (to `forced`, unless that is -1) and `value`. False if all are assigned."""
    s.clock += 1
    if s.incremental:
        collect_stale(s)
    _list_unassigned(s)
    if s.free_count == 0 and forced < 0:
        return False
    stage = 0
    while stage + 1 < s.stage_count and 1 - s.free_count / s.open_count >= s.stage_end[stage]:
        stage += 1
    if s.shortcut_share and not s.incremental and _takes_shortcut(s):
        stage = s.stage_count - 1
    if s.incremental and stage != s.stage:
        s.all_stale = True
        collect_stale(s)
        _list_unassigned(s)
    s.stage = stage
    if s.deliberates:
        open_decision(s)
    if s.incremental:
        s.variable = hold_tournament(s)
    elif forced < 0:
        s.variable = _choose_variable(s)
    if forced >= 0:
        s.variable = forced
    s.value = choose_value(s)
    if s.recognition:
        remember(s)
    return True


@inline
def _takes_shortcut(s: State) -> bool:
    """The threshold tracks a quantile of the values left, so it suits problems of any size."""
    left = -s.variable_count
    for x in range(s.variable_count):
        left += s.size[x]
    taken = left < s.shortcut_below
    s.shortcut_below += s.shortcut_pace * left * (s.shortcut_share - taken)
    return taken


@inline
def _list_unassigned(s: State) -> None:
    """Bring the scorer's view up to date. Propagation itself maintains nothing for it."""
    count = 0
    for place in range(s.stale_count if s.incremental else s.variable_count):
        x = s.stale[place] if s.incremental else place
        free = s.size[x] > 1
        s.scored[count] = x
        count += free
        if free != s.is_free[x]:
            _flip(s, x, 1 if free else -1)
    s.scored_count = count
    s.work += 20 + 2 * (s.stale_count if s.incremental else s.variable_count)


@inline
def _flip(s: State, x: int, change: int) -> None:
    s.is_free[x] = change > 0
    s.free_count += change
    if s.needs_degrees:
        for arc in range(s.link_start[x], s.arc_end[x]):
            s.live_arcs[s.link_to[arc]] += change
    if s.needs_weights:
        for arc in range(s.link_start[x], s.arc_end[x]):
            s.live_weight[s.link_to[arc]] += change * s.weight[s.link_constraint[arc]]
    s.work += 10 + (s.needs_degrees + s.needs_weights) * (12 + s.arc_end[x] - s.link_start[x])
    for link in range(s.arc_end[x], s.link_start[x + 1]):
        s.size[s.link_to[link]] += change
    if s.needs_phases and s.size[x] == 1:
        s.phase[x] = first(s, x)


@inline
def _choose_variable(s: State) -> int:
    count = 0
    for place in range(s.scored_count):
        s.options[count] = s.scored[place]
        count += not s.auxiliary[s.scored[place]]
    if count == 0:
        count = s.scored_count
        for place in range(count):
            s.options[place] = s.scored[place]
    s.option_count = count
    if s.shortlist and s.stage < s.stage_count - 1 and count > s.shortlist:
        score(s, s.stage_groups[2 * s.stage_count - 2])
        keep_leading(s, s.shortlist)
    _elect(s, 2 * s.stage)
    best = s.options[0]
    for place in range(1, s.option_count):
        if s.tie_rank[s.options[place]] < s.tie_rank[best]:
            best = s.options[place]
    return best


@compiled
def choose_value(s: State) -> int:
    side = 2 * s.stage + 1
    if s.stage_groups[side] == s.stage_groups[side + 1]:
        return first(s, s.variable)
    count = 0
    for a in values(s, s.variable):
        s.owners[count], s.options[count] = s.variable, a
        count += 1
    s.option_count = count
    _elect(s, side)
    return s.options[int(draw(s) * s.option_count) if s.random_ties else 0]


@compiled
def _elect(s: State, side: int) -> None:
    """Narrow `options` to the winners."""
    if s.deliberates:
        deliberate(s, side)
        return
    for group in range(s.stage_groups[side], s.stage_groups[side + 1]):
        if s.option_count == 1:
            return
        score(s, group)
        keep_best(s)
