"""Screening in our kernel: the learners in turn, then the check against the classics."""

import math
from dataclasses import dataclass, field, replace

from acebridge.heuristic import CLASSICS, Heuristic, parse_heuristic
from acebridge.heuristic.algebra import simplified
from acebridge.heuristic.storage import to_document
from acebridge.learning.arena import Arena, Outcomes, Pool, evidence
from acebridge.learning.expressions import ExpressionLearner
from acebridge.learning.forr import learn_advisors, promising_advisors
from acebridge.learning.pools import choose_pools, draw_pool
from acebridge.learning.recipe import DECIMATION, PROPOSALS, Term
from acebridge.learning.task import Task
from acebridge.sources import Source, Stream
from acebridge_problems import ProblemClass

BASELINES = tuple(name + more for name in CLASSICS for more in ("", "+restarts", "+nogoods"))


@dataclass
class Screening:
    finalists: list[Heuristic]
    """Best first."""
    baseline: Heuristic | None = None
    """The best classic on the validation problems."""
    sources: list[Source] = field(default_factory=list)
    """What to measure the gain on."""
    telling: list[Source] = field(default_factory=list)
    """The user's sources, with any class that was too easy as constrained as it was made."""


def screen(arena: Arena, method: str) -> Screening:
    task = arena.task
    if method == "advisors":
        return _screen_advisors(arena)
    training, validation = choose_pools(arena)
    arena.step, arena.spent = "Racing the classics", 0
    tied = task.targets and _beyond_the_classics(arena, validation)
    task.best = baseline = best_classic(arena, training if tied else validation)
    proposals = (*PROPOSALS, *_advised_terms(task)) if method == "best" else PROPOSALS
    learner = ExpressionLearner(arena, training, validation, proposals)
    learned, start = (simplified(recipe.heuristic()) for recipe in learner.learn())
    notes = {"start": to_document(start), "curve": learner.curve}
    ranked, slower = _validate(learner, [baseline, learned, start])
    if task.targets:
        ranked = _on_targets(arena, ranked, validation)
    if ranked[0] is baseline and task.solver == "ace":
        task.notes.append(f"Nothing learned beat {baseline.name}, so that is the result.")
    elif slower and task.counts_work and not task.targets:
        task.notes.append(
            "These problems take milliseconds, so the result was chosen for harder ones and "
            "may be slower on these. To choose for given problems, name them as the target."
        )
    finalists = [each if each is baseline else replace(each, provenance=notes) for each in ranked]
    if task.targets:
        return Screening(finalists, baseline, task.targets)
    pairs = list(zip(task.sources, validation.sources, strict=True))
    return Screening(
        finalists,
        baseline,
        [_at_size_of(used, own) for own, used in pairs],
        [_as_constrained(used, own) for own, used in pairs],
    )


def _at_size_of(used: Source, own: Source) -> Source:
    """The user's own class at the size validated on, without any change of constrainedness."""
    if isinstance(own, ProblemClass) and isinstance(used, ProblemClass) and used.size > own.size:
        return own.resized(used.size)
    return own


def _as_constrained(used: Source, own: Source) -> Source:
    if isinstance(own, ProblemClass) and isinstance(used, ProblemClass) and used.size >= own.size:
        resized = used.resized(own.size)
        return own if math.isclose(resized.kappa, own.kappa, abs_tol=0.02) else resized
    return own


def _screen_advisors(arena: Arena) -> Screening:
    """Whoever asks for the papers' learner gets its result, and is told how a classic compares."""
    task = arena.task
    sources = task.targets or task.sources
    small = replace(arena, task=replace(task, effort=task.effort / 4))
    task.best = baseline = best_classic(small, draw_pool(small, sources, Stream.VALIDATION))
    return Screening([learn_advisors(task)], baseline, sources)


def _beyond_the_classics(arena: Arena, pool: Pool) -> bool:
    return not arena.run([parse_heuristic("dom/wdeg")], pool, list(range(4))).finished.any()


def best_classic(arena: Arena, pool: Pool) -> Heuristic:
    classics = [parse_heuristic(name) for name in BASELINES]
    # Two of them set the cap, or the weakest would spend the budget.
    pool = replace(pool)
    arena.race([parse_heuristic(name) for name in ("dom/wdeg", "dom/tdeg")], pool, 0.005, power=1)
    return classics[arena.race(classics, pool, 0.055, power=1)[0][0]]


def _advised_terms(task: Task) -> list[Term]:
    """FORR's weight learning picks a few more factors from the whole catalogue of Advisors."""
    known = {term.template.split(" + ")[-1] for term in PROPOSALS} | {"dom"}
    promising = (
        advisor.expression
        for subject, advisor in promising_advisors(task, math.ceil(30 * task.effort))
        if subject == "variable" and "-" not in advisor.expression  # a factor must be positive
    )
    return [Term(f"1 + {each}") for each in dict.fromkeys(promising) if each not in known][:4]


def _validate(
    learner: ExpressionLearner, candidates: list[Heuristic]
) -> tuple[list[Heuristic], bool]:
    """The candidates, best first, and whether the best of those learned took more work.

    The first is the baseline. Another leads only if its total cost is clearly lower.
    """
    arena, pool = learner.arena, replace(learner.validation, cost=math.inf)
    arena.step = "Validating"
    places = pool.deal(max(int(0.12 * arena.budget / len(candidates) / pool.work), 12))
    outcomes = arena.run(candidates, pool, places)
    costs = outcomes.costs
    # Tuning has seen many more problems than this, so it gets the benefit of the doubt.
    order = [2, 1] if evidence(costs[1] ** 0.75, costs[2] ** 0.75) > 0.5 else [1, 2]
    proof, slower = _against_baseline(outcomes, order[0])
    if candidates[order[0]].restarts and 2 * costs[order[0]].mean() > costs[0].mean():
        # Restarts that win often but little in total are a lottery, which the races overrate.
        candidates = [*candidates, simplified(learner.best_steady(0.04).heuristic())]
        places = pool.deal(max(int(0.06 * arena.budget / learner.training.work), 12))
        steady = _against_baseline(arena.run(candidates[::3], pool, places), 1)
        order.insert(0 if steady[0] > proof else 2, 3)
        proof, slower = max(steady, (proof, slower))
    return [candidates[index] for index in ((*order, 0) if proof > 1 else (0, *order))], slower


def _on_targets(arena: Arena, ranked: list[Heuristic], validation: Pool) -> list[Heuristic]:
    """The leader meets decimation on whole targets, and the others if they have not met there."""
    rivals = list(ranked if validation.stands_for else ranked[:1])
    rivals += [simplified(DECIMATION.heuristic())] * arena.task.orders_values
    if len(rivals) == 1:
        return ranked
    pool = replace(validation.stands_for or validation, cost=math.inf)
    # Where nearly all runs are stopped, one lucky run is already worth a standard error.
    best = rivals[arena.challenge(rivals, pool, 0.08 * len(rivals), power=1, proof=1.8)]
    return [best, *(each for each in ranked if each is not best)]


def _against_baseline(outcomes: Outcomes, row: int) -> tuple[float, bool]:
    """The evidence that a row costs less than the first, and whether it took more work."""
    slower = outcomes.works[row].mean() > outcomes.works[0].mean()
    return evidence(outcomes.costs[0], outcomes.costs[row]), bool(slower)
