"""FORR's decision hierarchy (Epstein, 2004). It only narrows the options, and never to none."""

from enum import IntEnum

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.components import Plans
from acebridge.kernel.metrics.graph import draw
from acebridge.kernel.phases import Phases
from acebridge.kernel.struct import Bytes, Const, Ints
from acebridge.kernel.trace import Trace, record
from acebridge.kernel.voting import consult, narrow, obey, vote


class Role(IntEnum):
    """What a group does. Only those that vote have more than one Advisor."""

    VOTE = 0
    MANDATE = 1
    VETO = 2
    PROMOTED = 3
    PLANNER = 4


class Recognition(IntEnum):
    """The second standard, which chooses among several recognised options."""

    OFF = 0
    ARBITRARY = 1
    MINIMALIST = 2
    TAKE_THE_LAST = 3
    TAKE_THE_BEST = 4
    VOTE = 5


class Tiers(Trace, Phases, Plans):
    deliberates: Const[bool]
    role: Ints  # by group
    has_plans: Const[bool]
    plan_steps: Ints
    plan_depth: int
    plan_end: int  # by the clock
    recognition: Const[int]
    familiar: Bytes  # by variable, then by slot
    last_reason: Ints  # by stage and subject
    variable: int  # the one chosen
    value: int

    def allocate(self) -> None:
        if self.recognition:
            self.familiar = np.zeros(self.variable_count + len(self.slot_value), np.int8)
            self.last_reason = zeros(len(self.stage_groups))


@compiled
def deliberate(s: Tiers, side: int) -> None:
    """Narrow `options` to the winners. `side` is even for variables and odd for values."""
    s.ballot += 1
    if _tier_one(s, side) or (_tier_two(s, side) and _tier_one(s, side)):
        return
    if s.depth < s.trace_depth:
        record(s, side & 1)
    if s.recognition != Recognition.OFF and _recognise(s, side):
        return
    for group in _groups(s, side):
        if s.role[group] == Role.VOTE and s.option_count > 1:
            vote(s, group)


@inline
def _groups(s: Tiers, side: int) -> range:
    return range(s.stage_groups[side], s.stage_groups[side + 1])


@compiled
def _tier_one(s: Tiers, side: int) -> bool:
    """True if the decision is made."""
    for group in _groups(s, side):
        role, advisor = s.role[group], s.advisor_start[group]
        if s.option_count == 1 or role == Role.PLANNER or role == Role.VOTE:
            break
        if role == Role.PROMOTED:
            obey(s, advisor)
        elif consult(s, advisor):
            mandated = False
            for place in range(s.option_count):
                s.support[place] = (s.opinion[place] > 0) == (role == Role.MANDATE)
                mandated |= role == Role.MANDATE and s.opinion[place] > 0
            narrow(s)
            if mandated:
                return True
    return s.option_count == 1


@inline
def _tier_two(s: Tiers, side: int) -> bool:
    """Unless a plan still has options, ask each planner for one. True if there is a new plan."""
    if side & 1 or not s.has_plans:
        return False
    for place in range(s.option_count):
        if s.planned_in[s.options[place]] == s.plan:
            return False
    for group in _groups(s, side):
        if s.role[group] == Role.PLANNER and _adopt_plan(s, s.advisor_start[group]):
            s.plan_depth, s.plan_end = s.depth, s.clock + s.plan_steps[group]
            s.ballot += 1
            return True
    return False


@inline
def _adopt_plan(s: Tiers, planner: int) -> bool:
    """The options that a planner scores best are its plan, unless that is all of them."""
    if not consult(s, planner):
        return False
    best, worst = s.opinion[0], s.opinion[0]
    for place in range(s.option_count):
        best, worst = max(best, s.opinion[place]), min(worst, s.opinion[place])
    s.plan += 1
    for place in range(s.option_count):
        if worst < s.opinion[place] == best:
            s.planned_in[s.options[place]] = s.plan
    return worst < best


@inline
def open_decision(s: Tiers) -> None:
    """Abandon a plan that has run its course or whose node search has left, and start a trace."""
    if s.depth <= s.plan_depth or s.clock >= s.plan_end:
        s.plan += 1
    if s.depth < s.trace_depth:
        s.trace_count[2 * s.depth] = s.trace_count[2 * s.depth + 1] = 0
        s.trace_nodes[s.depth], s.trace_free[s.depth] = s.nodes, s.free_count


@inline
def _memory(s: Tiers, side: int, option: int) -> int:
    return s.variable_count + s.slot_start[s.variable] + option if side & 1 else option


@inline
def remember(s: Tiers) -> None:
    s.familiar[_memory(s, 0, s.variable)] = s.familiar[_memory(s, 1, s.value)] = True


@inline
def _recognise(s: Tiers, side: int) -> bool:
    """Fast and frugal reasoning: prefer what this search has chosen before. True if it decides."""
    recognised = False
    for place in range(s.option_count):
        familiar = s.familiar[_memory(s, side, s.options[place])]
        s.support[place] = familiar
        recognised |= familiar != 0
    narrow(s)
    if not recognised or s.recognition == Recognition.VOTE:
        return False
    if s.recognition != Recognition.ARBITRARY:
        _one_reason(s, side)
    return True


@inline
def _one_reason(s: Tiers, side: int) -> None:
    """Tier-3 Advisors, which are in order of weight, narrow the options one after another."""
    start = end = s.advisor_start[s.stage_groups[side + 1]]
    for group in _groups(s, side):
        if s.role[group] == Role.VOTE:
            start = min(start, s.advisor_start[group])
    first = 0
    if s.recognition == Recognition.MINIMALIST:
        first = int(draw(s) * (end - start))
    elif s.recognition == Recognition.TAKE_THE_LAST:
        first = s.last_reason[side]
    for turn in range(end - start):
        reason = (first + turn) % (end - start)
        if s.option_count > 1 and obey(s, start + reason):
            s.last_reason[side] = reason
