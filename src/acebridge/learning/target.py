"""The last word in learning for another solver: that solver judges the candidates.

They race on problems that are quick to solve, the leader's settings are tuned there, and the
result must then beat the solver's own searches on the largest problems that can be had.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from statistics import fmean, geometric_mean
from typing import Any

from acebridge.adapt import adapt
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.learning.task import Task, as_modelled, draw
from acebridge.learning.trials import MARGIN, Rung, Trial, Trials, distinct, key_of
from acebridge.solver import Native, Solver, find_solver
from acebridge.solving import label_of, own_search, search_for
from acebridge.sources import Instance, Source, Stream, loaded
from acebridge.workers import Workers
from acebridge_problems import InputError, Problem, ProblemClass

GROWTHS = (1.25, 1.6, 2, 2.5, 3.2, 4, 5)
"""The sizes tried above that of a class, while the solver finds them easy."""
_DYNAMIC = ("dom/wdeg", "dom/wdeg+nogoods", "dom/ddeg", "dom/tdeg+promise")
_DIVING = "max: picks*confidence/vsum(1/squeeze(tdeg/dom)); value max: belief; random-ties"
_STATIC = ("dom/tdeg+bp", _DIVING, "max-marginal", "dom/tdeg+promise", "brelaz", "lex")
_MOST_PROBLEMS = 60
_RACED, _JUDGED = {"failures": 600, "time": 250}, 200
"""The budget must buy this many runs on the problems raced on, and on the largest. Time needs the
harder problems, since on easy ones it is all overhead."""
_ENOUGH = 8
_ANY_SIZE = 2**53


def judge(task: Task, finalists: list[Heuristic], workers: Workers) -> Heuristic:
    """The best for `task.solver` of the finalists, the classics, their variants and its own."""
    solver, trials = find_solver(task.solver), Trials(task, workers)
    sample = loaded(draw(task.sources, task.seed, Stream.VALIDATION, 1)[0])
    _choose_measure(task, solver, sample)
    natives = [
        own_search(task.solver, name) for name in dict.fromkeys(("default", *solver.natives))
    ]
    orders = [_validated(task, each, _ANY_SIZE) for each in _orders(task, solver, finalists)]
    task.best = natives[0]
    small, large = _rungs(trials, [natives[0], orders[0]])

    ranked, _ = trials.race(orders + natives, small, 0.2, kept=[])
    best_own = trials.race(natives, small, 0.03, kept=[])[0][0]
    first = next((each for each in ranked if not _is_own(task, each)), orders[0])
    leader = ranked[0]
    task.best = _validated(task, leader, 0)
    for starts in ([first, best_own], [], []):
        before, leader = leader, _tuned(trials, leader, starts, small, sample)
        task.best = _validated(task, leader, 0)
        if leader is before:
            break
    own = distinct([natives[0], best_own])
    task.best, notes = _verdict(trials, [leader, first], own, small, large)
    # An order has a fixed cost, which it may only earn back where the solver's own search is slow.
    if not _has_order(task, task.best) and (larger := _beyond(trials, task.best, first, large)):
        second, said = _verdict(trials, [first], [task.best], larger, larger)
        if _has_order(task, second):
            task.best, notes = second, notes[:1] + said
    task.notes += notes
    return task.best


def _is_own(task: Task, candidate: Heuristic) -> bool:
    return isinstance(search_for(candidate, task.solver), Native)


def _has_order(task: Task, candidate: Heuristic) -> bool:
    stripped = map(key_of, _without_order(task, candidate))
    return not _is_own(task, candidate) and key_of(candidate) not in stripped


def _without_order(task: Task, candidate: Heuristic) -> list[Heuristic]:
    return list(getattr(find_solver(task.solver), "without_order", lambda _: ())(candidate))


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


def _validated(task: Task, heuristic: Heuristic, variables: int) -> Heuristic:
    """A static order does not adapt as search goes on, so its exporter must know where it held."""
    if find_solver(task.solver).abilities.callback:
        return heuristic
    parameters = {k: getattr(v, "name", v) for k, v in task.options.parameters.items()}
    settings = dict(heuristic.settings.get(task.solver, {}))
    settings["validated"] = {"variables": variables, "parameters": parameters}
    # The races tell a solver's own searches by their settings, so those get theirs only at the end.
    if not variables or (variables == _ANY_SIZE and _is_own(task, heuristic)):
        del settings["validated"]
    return replace(heuristic, settings={**heuristic.settings, task.solver: settings})


def _rungs(trials: Trials, scouts: list[Heuristic]) -> tuple[Rung, Rung]:
    """The problems to race on, and the largest."""
    task, cap = trials.task, trials.budget / 20
    ladder = _ladder(task)
    small = large = trials.rung(*next(ladder), cap)
    raced = prices = _prices(trials, scouts, small)
    # A solver that is slow to start is dear at any size, so prices may always grow somewhat.
    raceable = max(trials.budget / _RACED[task.objective], 1.3 * geometric_mean(prices))
    judgeable = max(trials.budget / _JUDGED, 1.7 * fmean(prices))
    generated = task.is_generated
    with suppress(InputError):  # the family has no class of that size
        while not generated or geometric_mean(prices) < min(judgeable, cap / 2) / 1.2:
            if (step := next(ladder, None)) is None:
                break
            prices = _prices(trials, scouts, rung := trials.rung(*step, cap))
            if not generated or fmean(prices) <= 1.5 * judgeable:
                large = rung
            if geometric_mean(prices) <= raceable:
                small, raced = rung, prices
    if task.targets:
        targets = _problems(task, task.targets, Stream.VALIDATION)
        large = trials.rung("the targets", targets, 2 * cap)
    elif large is small:  # begin with the problems that the races are least likely to reach
        large = replace(small, places=small.places[::-1])
    return replace(small, cap=min(cap, max(8 * min(raced), 2 * max(raced)))), large


def _beyond(trials: Trials, own: Heuristic, order: Heuristic, large: Rung) -> Rung | None:
    """The first size above `large` at which either is dear, if `order` is the cheaper there."""
    task, dear = trials.task, 2 * trials.budget / _JUDGED
    if not task.grows:
        return None
    with suppress(InputError):  # the family has no class of that size
        for label, instances in dropwhile(lambda step: step[0] != large.label, _ladder(task)):
            if label != large.label:
                rung = trials.rung(label, instances, 3 * dear)
                if max(prices := _prices(trials, [own, order], rung, 4)) > dear:
                    return rung if prices[0] > prices[1] else None
    return None


def _prices(trials: Trials, scouts: list[Heuristic], rung: Rung, count: int = 2) -> list[float]:
    return [fmean(trial.price for trial in own) for own in trials.run(scouts, rung, count)]


def _ladder(task: Task) -> Iterator[tuple[str, list[Instance]]]:
    if task.is_generated:
        for growth in (1, *GROWTHS):
            classes: list[Source] = [
                each.resized(round(growth * each.size)) if growth > 1 else each
                for each in task.sources
                if isinstance(each, ProblemClass)
            ]
            yield ", ".join(map(str, classes)), _problems(task, classes, Stream.VALIDATION)
        return
    instances = _problems(task, task.sources, Stream.VALIDATION)
    given = [each for each in instances if isinstance(each, Problem)]
    # Validation has only a fifth of the given problems, which is too few to race on.
    given += [p for p in _problems(task, task.sources, Stream.TRAINING) if isinstance(p, Problem)]
    given = list(dict.fromkeys(given))
    largest = max(len(problem.names) for problem in given)
    bands = [(0, 0.45), (0.45, 0.8), (0.8, 1)]
    for low, high in bands:
        band: list[Instance] = [p for p in given if low < len(p.names) / max(largest, 1) <= high]
        if high == 1:
            band += [each for each in instances if not isinstance(each, Problem)]
        if len(band) >= 2 or high == 1:
            yield f"up to {round(high * largest)} variables", band or instances


def _problems(task: Task, sources: list[Source], stream: Stream) -> list[Instance]:
    return as_modelled(draw(sources, task.seed, stream, _MOST_PROBLEMS), task.solver)


def _tuned(
    trials: Trials, leader: Heuristic, starts: list[Heuristic], rung: Rung, sample: Problem
) -> Heuristic:
    """The best variant of the leader or of `starts`, if it is clearly better than the leader."""
    task = trials.task
    vary = getattr(find_solver(task.solver), "variants", lambda *_: ())
    variants = [
        _validated(task, variant, _ANY_SIZE)
        for start in distinct([leader, *starts])
        for variant in vary(start, sample)
        if _permitted(task, variant)
    ]
    if not variants or trials.spent > 0.75 * trials.budget:
        return leader
    ranked, scores = trials.race(variants, rung, 0.22 if starts else 0.12, kept=[leader])
    incumbent = scores[list(map(key_of, ranked)).index(key_of(leader))]
    return ranked[0] if scores[0] * MARGIN < incumbent else leader


def _verdict(
    trials: Trials, learned: list[Heuristic], natives: list[Heuristic], small: Rung, large: Rung
) -> tuple[Heuristic, list[str]]:
    """The winner, and notes. Each candidate after the first of `natives` must be clearly better."""
    task = trials.task
    solver: Any = find_solver(task.solver)
    alone = [_validated(task, each, _ANY_SIZE) for each in _without_order(task, learned[0])]
    field = distinct([*natives, *alone, *learned])
    count = trials.affordable(field, large, max(0.9 - trials.spent / trials.budget, 0.25), 1)
    runs = trials.run(field, large, count)
    if large.places != small.places and all(t.stopped and t.gap == 1 for own in runs for t in own):
        task.notes.append(f"No search finished on {large.label} within this effort.")
        return _verdict(trials, learned, natives, small, small)
    early = trials.scores(trials.run(field, small, trials.affordable(field, small, 0.06, 2)))
    # Search costs are heavy-tailed, so a few large problems cannot overrule many small ones alone.
    trust = min(count / _ENOUGH, 1)
    pairs = zip(trials.scores(runs), early, strict=True)
    scores = [late**trust * soon ** (1 - trust) for late, soon in pairs]
    stops = [sum(trial.stopped for trial in own) for own in runs]

    def winner(indices: Iterable[int]) -> int:
        best = 0
        for index in indices:
            gain = scores[best] / scores[index]
            # A slight gain that has shrunk with size is likely to be a loss at the next size.
            fading = gain < 1.25 and early[best] / early[index] > gain**2
            if gain > MARGIN and stops[index] <= stops[best]:
                best = best if fading and small.label != large.label else index
        return best

    plain = [index for index, each in enumerate(field) if not _has_order(task, each)]
    ordered = [index for index in range(len(field)) if index not in plain]
    best = winner(plain + ordered)
    fallback = min(plain, key=lambda index: (stops[index], scores[index] * MARGIN ** bool(index)))
    shown = best if best in ordered else min(ordered, key=scores.__getitem__, default=0)
    # Of several sets of parameters, the notes give the best.
    listed = [0, *sorted(plain[1:], key=lambda index: (index == best, -scores[index])), shown]
    notes = [_gains(task, large, {_part(task, field[index]): runs[index] for index in listed})]
    if _is_own(task, result := field[best]):
        notes.append(f"Nothing learned beat {task.solver}'s own search.")
    unused = f"; {task.solver} does not use the order shown" * (best not in ordered)
    notes.append(f"The result is {_part(task, result)}{unused}.")
    costs = [fmean(trial.cost for trial in own) for own in runs]
    if task.grows and task.objective == "time" and costs[best] > MARGIN * min(costs):
        notes.append("It was chosen for larger problems. To choose for given ones, name a target.")
    if best in ordered and hasattr(solver, "with_fallback"):
        result = solver.with_fallback(result, field[fallback])
    size = max(trial.variables for trial in runs[best]) if best else 0
    return _validated(task, result, size), notes


def _gains(task: Task, rung: Rung, parts: dict[str, list[Trial]]) -> str:
    """Over the first part. A stopped run counts at its figure so far."""
    (default, *_), texts = parts.values(), []
    shift = 1 if task.objective == "failures" else 0
    for name, runs in parts.items():
        gain = fmean(t.cost + shift for t in default) / fmean(t.cost + shift for t in runs)
        stops = sum(trial.stopped for trial in runs)
        texts.append(f"{name} {gain:.2f}x" + f" ({stops} stopped)" * bool(stops))
    where = f"In {task.solver}, on {len(default)} problems ({rung.label})"
    return f"{where}, the gain in {task.objective}: {'; '.join(texts)}."


def _part(task: Task, candidate: Heuristic) -> str:
    if _is_own(task, candidate):
        name = label_of(search_for(candidate, task.solver))
        return "the untouched default" if name == "default" else name
    if not _has_order(task, candidate):
        return "parameters alone"
    return "the order" + " with its parameters" * hasattr(find_solver(task.solver), "without_order")
