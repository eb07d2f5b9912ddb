"""Choosing the next decision: priority groups vote in turn on what is still tied."""

from enum import IntEnum

from acebridge.kernel.bounds import lower, upper
from acebridge.kernel.domains import first, integer, is_wide, last, place_of, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.graph import draw
from acebridge.kernel.phases import is_postponed, last_refutation, stage_of, turn
from acebridge.kernel.registry import dispatcher, on_flip
from acebridge.kernel.resources import is_presence
from acebridge.kernel.scoring import keep_best, keep_leading, score
from acebridge.kernel.state import NO_LIMIT
from acebridge.kernel.struct import Const, Floats, Ints
from acebridge.kernel.tiers import Tiers, deliberate, open_decision, remember
from acebridge.kernel.tournament import (
    Tournament,
    collect_stale,
    hold_tournament,
    mark_arcs,
    mark_scope,
)


class Decisions(IntEnum):
    ASSIGN = 0
    SPLIT = 1
    EARLIEST = 2


class Choice(Tiers, Tournament):
    stage_end: Floats  # the share of variables assigned
    stage_decisions: Ints
    open_count: int  # unassigned variables before search
    shortcut_share: Const[float]  # with this or a shortlist, the last stage is the shortcut
    shortcut_pace: Const[float]
    shortcut_below: float  # values left
    shortlist: Const[int]
    random_ties: Const[bool]
    guided: Const[bool]
    bisects_above: Const[int]  # a wide variable of more values is split once a bound has failed
    side: int  # with `variable` and `value`, the decision
    bound: int

    def allocate(self) -> None:
        self.open_count = max(int((self.size[: self.variable_count] > 1).sum()), 1)


@compiled
def choose(s: Choice, forced: int) -> bool:
    """Set the decision, on `forced` unless that is -1. False if all variables are assigned."""
    s.clock += 1
    list_unassigned(s)
    if s.free_count == 0 and forced < 0:
        return False
    stage = 0
    while stage + 1 < s.stage_count and 1 - s.free_count / s.open_count >= s.stage_end[stage]:
        stage += 1
    if s.shortcut_share and not s.incremental and _takes_shortcut(s):
        stage = s.stage_count - 1
    if s.incremental and stage != s.stage:
        s.all_stale = True
        list_unassigned(s)
    s.stage = stage
    if s.deliberates:
        open_decision(s)
    if s.incremental:
        s.variable = hold_tournament(s)
    elif forced < 0:
        s.variable = _choose_variable(s)
    if forced >= 0:
        s.variable = forced
    _decide(s, s.variable)
    if s.recognition:
        remember(s)
    return True


@inline
def _takes_shortcut(s: Choice) -> bool:
    """The threshold tracks a quantile of the values left, so it suits problems of any size."""
    left = -s.variable_count
    for x in range(s.variable_count):
        left += min(s.size[x], 2**32)
    taken = left < s.shortcut_below
    s.shortcut_below += s.shortcut_pace * left * (s.shortcut_share - taken)
    return taken


@compiled
def list_unassigned(s: Choice) -> None:
    """Bring the scorer's view up to date. Propagation itself maintains nothing for it."""
    count = 0
    if s.incremental:
        collect_stale(s)
        for place in range(s.stale_count):
            if (s.size[s.stale[place]] > 1) != s.is_free[s.stale[place]]:
                _flip(s, s.stale[place])
        for place in range(s.stale_count):  # the flips may have added some
            s.scored[count] = s.stale[place]
            count += s.is_free[s.stale[place]]
    else:
        for x in range(s.variable_count):
            free = s.size[x] > 1
            s.scored[count] = x
            count += free
            if free != s.is_free[x]:
                _flip(s, x)
    s.scored_count = count
    s.work += 20 + 2 * (s.stale_count if s.incremental else s.variable_count)


@inline
def _flip(s: Choice, x: int) -> None:
    change = 1 - 2 * s.is_free[x]
    s.is_free[x] = change > 0
    s.free_count += change
    s.work += 10
    marks = s.incremental and s.by_liveness
    for link in range(s.arc_end[x], s.link_start[x + 1]):
        s.size[s.link_to[link]] += change
        if marks and s.size[s.link_to[link]] == 1 + (change > 0):
            mark_scope(s, s.link_constraint[link])
    if marks:
        mark_arcs(s, x)
    _tell_of_flip(s, x, change)


@dispatcher(on_flip.branches)
def _tell_of_flip(s: Choice, x: int, change: int) -> None:
    """Call the functions of `on_flip`."""


@inline
def _choose_variable(s: Choice) -> int:
    count = 0
    for place in range(s.scored_count):
        s.options[count] = s.scored[place]
        count += s.is_first[s.scored[place]]
    if count == 0 or s.has_turns:
        count, soonest = 0, NO_LIMIT
        for place in range(s.scored_count):
            own = turn(s, s.scored[place])
            if own < soonest:
                count, soonest = 0, own
            s.options[count] = s.scored[place]
            count += own == soonest
    s.option_count = count
    stage = stage_of(s, s.options[0])
    if s.shortlist and stage < s.stage_count - 1 and count > s.shortlist:
        score(s, s.stage_groups[2 * s.stage_count - 2])
        keep_leading(s, s.shortlist)
    _elect(s, 2 * stage)
    best = s.options[0]
    for place in range(1, s.option_count):
        if s.tie_rank[s.options[place]] < s.tie_rank[best]:
            best = s.options[place]
    return best


@inline
def _decide(s: Choice, x: int) -> None:
    """Choose a value of x, and then the literal that leads to it."""
    stage = stage_of(s, x)
    decisions, s.side = s.stage_decisions[stage], 0
    s.value = _guided_value(s, x) if s.guided else -1
    follows_guide = s.value >= 0
    if x == s.objective:
        s.value = first(s, x) if s.objective_sign > 0 else last(s, x)
    elif decisions == Decisions.EARLIEST and not follows_guide:
        s.value = last(s, x) if is_presence(s, x) else first(s, x)
    elif not follows_guide:
        s.value = _choose_value(s, x, 2 * stage + 1)
    if decisions == Decisions.ASSIGN and not is_wide(s, x):
        return
    low, high, wanted = lower(s, x), upper(s, x), integer(s, x, s.value)
    splits = decisions == Decisions.SPLIT
    if decisions == Decisions.EARLIEST:
        splits = is_postponed(s, x)
    elif not splits:
        splits = s.size[x] > s.bisects_above and last_refutation(s, x) >= 0
    middle = low + ((high - low) >> 1)
    if follows_guide and x != s.objective and low < s.guide[x] < high:
        s.side, s.bound = -1, s.guide[x]
    elif splits and not follows_guide:
        s.side, s.bound = (-1, middle) if wanted <= middle else (1, middle + 1)
    else:
        s.side, s.bound = (1, high) if wanted == high else (-1, wanted)


@inline
def _guided_value(s: Choice, x: int) -> int:
    """The guide's value if it is left, or -1. For a wide variable, the end that leads to it."""
    if not is_wide(s, x):
        return place_of(s, x, s.guide[x])
    if not lower(s, x) <= s.guide[x] <= upper(s, x):
        return -1
    return 1 if s.guide[x] == upper(s, x) else 0


@inline
def _choose_value(s: Choice, x: int, side: int) -> int:
    if s.stage_groups[side] == s.stage_groups[side + 1]:
        return first(s, x)
    count = 0
    for a in values(s, x):
        s.owners[count], s.options[count] = x, a
        count += 1
    s.option_count = count
    _elect(s, side)
    return s.options[int(draw(s) * s.option_count) if s.random_ties else 0]


@compiled
def _elect(s: Choice, side: int) -> None:
    """Narrow `options` to the winners."""
    if s.deliberates:
        deliberate(s, side)
        return
    for group in range(s.stage_groups[side], s.stage_groups[side + 1]):
        if s.option_count == 1:
            return
        score(s, group)
        keep_best(s)
