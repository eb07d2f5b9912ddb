"""The last word in learning for another solver: that solver judges the candidates.

They race on problems that are quick to solve, the leader's settings are tuned there, and the
result must then beat the solver's own searches on the largest problems that can be had.
"""

from acebridge.adapt import adapt
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.learning.candidates import ANY_SIZE, has_order, is_own, validated, without_order
from acebridge.learning.ladder import choose_rungs, rung_beyond
from acebridge.learning.task import Task, draw
from acebridge.learning.trials import MARGIN, Rung, Trials, distinct, key_of
from acebridge.learning.verdict import verdict
from acebridge.solver import Solver, find_solver
from acebridge.solving import own_search
from acebridge.sources import Stream, loaded
from acebridge.workers import Workers
from acebridge_problems import Problem

_DYNAMIC = ("dom/wdeg", "dom/wdeg+nogoods", "dom/ddeg", "dom/tdeg+promise")
_DIVING = "max: picks*confidence/vsum(1/squeeze(tdeg/dom)); value max: belief; random-ties"
_STATIC = ("dom/tdeg+bp", _DIVING, "max-marginal", "dom/tdeg+promise", "brelaz", "lex")


def judge(task: Task, finalists: list[Heuristic], workers: Workers) -> Heuristic:
    """The best for `task.solver` of the finalists, the classics, their variants and its own."""
    solver, trials = find_solver(task.solver), Trials(task, workers)
    sample = loaded(draw(task.sources, task.seed, Stream.VALIDATION, 1)[0])
    _choose_measure(task, solver, sample)
    natives = [
        own_search(task.solver, name) for name in dict.fromkeys(("default", *solver.natives))
    ]
    orders = [validated(task, each, ANY_SIZE) for each in _orders(task, solver, finalists)]
    task.best = natives[0]
    small, large = choose_rungs(trials, [natives[0], orders[0]])

    ranked, _ = trials.race(orders + natives, small, 0.2, kept=[])
    best_own = trials.race(natives, small, 0.03, kept=[])[0][0]
    first = next((each for each in ranked if not is_own(task, each)), orders[0])
    task.best = validated(task, ranked[0], 0)
    # A solver's own search may want other parameters than an order does.
    plain = best_own
    if without_order(task, plain):
        plain = _climb(trials, plain, natives, small, sample, 0.05)
    leader = _climb(trials, ranked[0], [first, plain], small, sample, 0.1)
    task.best = validated(task, leader, 0)
    own = distinct([natives[0], best_own])
    task.best, notes = verdict(trials, plain, [leader, first], own, small, large)
    # An order has a fixed cost, which it may only earn back where the solver's own search is slow.
    if not has_order(task, task.best) and (larger := rung_beyond(trials, task.best, first, large)):
        second, said = verdict(trials, plain, [first], [task.best], larger, larger)
        if has_order(task, second):
            task.best, notes = second, notes[:1] + said
    task.notes += notes
    return task.best


def _choose_measure(task: Task, solver: Solver, sample: Problem) -> None:
    objection = getattr(solver, "objection_to_failures", None)
    if task.objective == "failures" and objection and (why := objection(sample, task.options)):
        task.objective = "time"
        task.notes.append(f"Judged by {solver.name}'s deterministic time, since {why}.")


def _orders(task: Task, solver: Solver, finalists: list[Heuristic]) -> list[Heuristic]:
    classics = map(parse_heuristic, _DYNAMIC if solver.abilities.callback else _STATIC)
    orders = [adapt(each, solver.abilities)[0] for each in (*finalists, *classics)]
    return distinct([each for each in orders if _permitted(task, each)])


def _permitted(task: Task, candidate: Heuristic) -> bool:
    return task.orders_values or not any(stage.values for stage in candidate.stages)


def _climb(
    trials: Trials,
    leader: Heuristic,
    starts: list[Heuristic],
    rung: Rung,
    sample: Problem,
    share: float,
) -> Heuristic:
    """Up to three steps, each to a clearly better variant. The first also tries `starts`' own."""
    task = trials.task
    vary = getattr(find_solver(task.solver), "variants", lambda *_: ())
    for others in (starts, [], []):
        variants = [
            validated(task, variant, ANY_SIZE)
            for start in distinct([leader, *others])
            for variant in (start, *vary(start, sample))
            if _permitted(task, variant)
        ]
        if len(variants) <= 1 or trials.spent > 0.75 * trials.budget:
            break
        ranked, scores = trials.race(variants, rung, share * (2 if others else 1), kept=[leader])
        if scores[0] * MARGIN >= scores[list(map(key_of, ranked)).index(key_of(leader))]:
            break
        leader = ranked[0]
    return leader
