"""Trading a dear variable order for a far quicker one that fails about as often."""

from dataclasses import replace

import numpy as np

from acebridge.engine.program import program_fields
from acebridge.heuristic import Advisor, Heuristic, Shortcut
from acebridge.heuristic.algebra import simplified
from acebridge.learning.arena import Arena, Pool
from acebridge.learning.recipe import QUICK_FORK, SHORTCUT_ORDERS, SHORTLIST

TOLERANCE = 1.05
"""The most that failures may grow. Learning with another seed changes them about as much."""


def thrifty(arena: Arena, leader: Heuristic, pool: Pool, share: float) -> Heuristic:
    """Counting supports for a shortlist alone is quick. Beliefs cannot be had that way."""
    program = program_fields(leader)
    if "needs_beliefs" in program or "needs_tightness" not in program:
        return leader
    candidates = [leader, *_shortlisted(leader)]
    places = pool.deal(max(int(share * arena.budget / pool.work), 12))
    outcomes = arena.run(candidates, pool, places)
    typical, works = np.sqrt(outcomes.costs).mean(axis=1) ** 2, outcomes.works.sum(axis=1)
    allowed = np.flatnonzero(typical <= TOLERANCE * typical[0])
    return candidates[min(allowed, key=works.__getitem__)]


def _shortlisted(leader: Heuristic) -> list[Heuristic]:
    """Its own expression and two others, with degrees where it has tightness."""
    (stage,) = leader.stages
    own = stage.variables[0][0].expression.replace("tdeg", "ddeg").replace("tsum", "nsum")
    steady, adaptive = SHORTCUT_ORDERS
    pairs = [(own, steady), (own, adaptive)]
    pairs += [(str(QUICK_FORK), steady), (f"{QUICK_FORK}*wdeg**0.5", adaptive)]
    return [
        simplified(
            replace(
                leader,
                stages=(replace(stage, variables=((Advisor("max", expression),),)),),
                shortcut=Shortcut("min", order, 0, shortlist=SHORTLIST),
            )
        )
        for expression, order in pairs
    ]
