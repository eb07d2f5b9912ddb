"""Consulting one Advisor at a time, turning its scores into comments, and voting on them."""

from enum import IntEnum
from math import inf

import numpy as np

from acebridge.kernel import simd
from acebridge.kernel.arrays import aligned, zeros
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.scoring import Scoring, blocks_of, keep_best, run_step, settled
from acebridge.kernel.struct import Const, Floats, Ints

NEUTRAL, STRONGEST = 5, 10


class Comments(IntEnum):
    SCORES = 0
    RANKS = 1
    SCALED = 2


class Voting(Scoring, need="deliberation"):
    comments: Const[int]
    advisor_limit: Floats
    step_start: Ints  # by Advisor, into `advisor_steps`
    advisor_steps: Ints  # all the instructions that it needs
    ballot: int  # ticks when the options change, to date the registers
    step_at: Ints
    step_work: Ints
    consulted_work: int
    credit: Floats  # by Advisor
    opinion: Floats  # by option
    strength: Floats

    def allocate(self) -> None:
        self.opinion, self.strength = aligned(2 * self.register_width, float).reshape(2, -1)
        self.step_at, self.step_work = zeros(len(self.operation)), zeros(len(self.operation))
        self.credit = np.zeros(len(self.advisor_weight))


@compiled
def consult(s: Voting, advisor: int) -> bool:
    """Fill `opinion` with its scores, larger for better. False if it is over its limit on work.

    Each consultation adds the limit to an Advisor's credit, and it is silent while in debt.
    """
    s.credit[advisor] = min(s.credit[advisor], 0.0) + s.advisor_limit[advisor]
    s.consulted_work = 0
    if s.credit[advisor] <= 0:
        return False
    for place in range(s.step_start[advisor], s.step_start[advisor + 1]):
        step = s.advisor_steps[place]
        if s.step_at[step] != s.ballot:
            before = s.work
            run_step(s, step)
            s.step_at[step], s.step_work[step] = s.ballot, s.work - before
        s.consulted_work += s.step_work[step]
    s.credit[advisor] -= s.consulted_work
    register = s.advisor_instruction[advisor] * s.register_width
    sign = 1.0 if s.advisor_weight[advisor] > 0 else -1.0
    count, r, opinion = s.option_count, s.registers, s.opinion
    lead = r[register]  # fills the last block, where a copy changes neither ranks nor extremes
    for place in range(simd.LANES * blocks_of(count)):
        score = r[register + place]
        opinion[place] = settled(sign * (score if place < count else lead))
    s.work += 10 + (count >> 2)
    return True


@compiled
def comment(s: Voting, advisor: int) -> None:
    """Fill `strength`. An Advisor that cannot tell the options apart is neutral on them all."""
    blocks = blocks_of(s.option_count)
    for block in range(blocks):
        simd.store(s.strength, block, simd.filled(simd.load(s.strength, 0), float(NEUTRAL)))
    if not consult(s, advisor):
        return
    high = low = simd.load(s.opinion, 0)
    for block in range(1, blocks):
        scores = simd.load(s.opinion, block)
        high, low = simd.larger(high, scores), simd.smaller(low, scores)
    best, worst = simd.greatest(high), -simd.greatest(low * -1.0)
    s.work += 10 + 2 * blocks
    if best == worst:
        return
    if s.comments == Comments.RANKS:
        _rank(s, best, worst)
    elif s.comments == Comments.SCALED:
        _scale(s, best)
    else:
        for place in range(s.option_count):
            s.strength[place] = s.opinion[place]


@inline
def _rank(s: Voting, best: float, worst: float) -> None:
    """10 for the best score, 9 for the next and so on down to 6, but never for the worst."""
    strength = STRONGEST
    while strength > NEUTRAL and best > worst:
        following = simd.filled(simd.load(s.opinion, 0), worst)
        for block in range(blocks_of(s.option_count)):
            scores, given = simd.load(s.opinion, block), simd.load(s.strength, block)
            lower = simd.below(scores, best)
            ranked = simd.larger(given, float(strength))
            simd.store(s.strength, block, simd.pick(lower, given, ranked))
            following = simd.pick(lower, simd.larger(following, scores), following)
        strength, best = strength - 1, simd.greatest(following)
        s.work += 8 + (s.option_count >> 2)


@inline
def _scale(s: Voting, best: float) -> None:
    """0 to 10 in proportion to the score. An infinite score is at one end, and sets no scale."""
    high, low = -inf, inf
    for place in range(s.option_count):
        score = s.opinion[place]
        high, low = (
            max(high, score if score < inf else -inf),
            min(low, score if score > -inf else inf),
        )
    for place in range(s.option_count):
        score = s.opinion[place]
        share = (score - low) / (high - low) if high > low else 1.0 * (score == best)
        s.strength[place] = int(STRONGEST * min(max(share, 0.0), 1.0) + 0.5)
    s.work += 3 * s.option_count


@inline
def vote(s: Voting, group: int) -> None:
    """Keep the options with the largest sum of weight * strength."""
    blocks = blocks_of(s.option_count)
    for block in range(blocks):
        simd.store(s.support, block, simd.filled(simd.load(s.support, 0), 0.0))
    for advisor in range(s.advisor_start[group], s.advisor_start[group + 1]):
        comment(s, advisor)
        for block in range(blocks):
            said = simd.load(s.strength, block) * abs(s.advisor_weight[advisor])
            simd.store(s.support, block, simd.load(s.support, block) + said)
    for place in range(simd.LANES * blocks):
        s.support[place] = settled(s.support[place])
    narrow(s)


@compiled
def narrow(s: Voting) -> bool:
    """Keep the options with the most `support`. True if that dropped any."""
    before = s.option_count
    keep_best(s)
    s.work += 4 + 2 * before
    s.ballot += s.option_count < before  # registers have a place for each option
    return s.option_count < before


@compiled
def obey(s: Voting, advisor: int) -> bool:
    """Keep the options that one Advisor scores best. True if that dropped any."""
    if not consult(s, advisor):
        return False
    for place in range(s.option_count):
        s.support[place] = s.opinion[place]
    return narrow(s)
