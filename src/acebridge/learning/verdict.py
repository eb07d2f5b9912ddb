"""Choosing among the last candidates on the largest problems, and saying why."""

from statistics import fmean
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.learning.candidates import ANY_SIZE, has_order, is_own, validated, without_order
from acebridge.learning.task import Task
from acebridge.learning.trials import MARGIN, Rung, Trial, Trials, distinct
from acebridge.solver import find_solver
from acebridge.solving import label_of, search_for

_ENOUGH = 8


def verdict(
    trials: Trials,
    tuned: Heuristic,
    learned: list[Heuristic],
    natives: list[Heuristic],
    small: Rung,
    large: Rung,
) -> tuple[Heuristic, list[str]]:
    """The winner, and notes. Each candidate after the first of `natives` must be clearly better.

    `tuned` is the solver's own search with the settings that suit it best.
    """
    task = trials.task
    solver: Any = find_solver(task.solver)
    base = tuned if has_order(task, learned[0]) else learned[0]
    alone = [validated(task, each, ANY_SIZE) for each in without_order(task, base)]
    diver = next((h for h in learned if has_order(task, h) and h.stages[0].values), None)
    cautious = [solver.cautious(solver.with_fallback(diver, alone[-1]))] if diver and alone else []
    field = distinct([*natives, *alone, *cautious, *learned])
    count = trials.affordable(field, large, max(0.9 - trials.spent / trials.budget, 0.25), 1)
    runs = trials.run(field, large, count)
    if large.places != small.places and all(t.stopped and t.gap == 1 for own in runs for t in own):
        task.notes.append(f"No search finished on {large.label} within this effort.")
        return verdict(trials, tuned, learned, natives, small, small)
    early = trials.scores(trials.run(field, small, trials.affordable(field, small, 0.06, 2)))
    # Search costs are heavy-tailed, so a few large problems cannot overrule many small ones alone.
    trust = min(count / _ENOUGH, 1)
    pairs = zip(trials.scores(runs), early, strict=True)
    scores = [late**trust * soon ** (1 - trust) for late, soon in pairs]
    stops = [sum(trial.stopped for trial in own) for own in runs]
    totals = trials.costs(runs).mean(axis=1)
    plain = [index for index, each in enumerate(field) if not has_order(task, each)]
    ordered = [index for index in range(len(field)) if index not in plain]
    best = 0
    for index in plain + ordered:
        gain = scores[best] / scores[index]
        # A slight gain that has shrunk with size is likely to be a loss at the next size.
        fading = gain < 1.25 and early[best] / early[index] > gain**2 and small.label != large.label
        # Winning on most problems is no use if the few others cost more than that saves.
        steady = stops[index] <= stops[best] and (trust < 1 or totals[index] < totals[best])
        if gain > MARGIN and steady and not fading:
            best = index
    fallback = min(plain, key=lambda index: (stops[index], scores[index] * MARGIN ** bool(index)))
    shown = best if best in ordered else min(ordered, key=scores.__getitem__, default=0)
    # Of several sets of parameters, the notes give the best.
    listed = [0, *sorted(plain[1:], key=lambda index: (index == best, -scores[index])), shown]
    notes = [_gains(task, large, {_part(task, field[index]): runs[index] for index in listed})]
    if is_own(task, result := field[best]):
        notes.append(f"Nothing learned beat {task.solver}'s own search.")
    unused = f"; {task.solver} does not use the order shown" * (best not in ordered)
    notes.append(f"The result is {_part(task, result)}{unused}.")
    costs = [fmean(trial.cost for trial in own) for own in runs]
    if task.grows and task.objective == "time" and costs[best] > MARGIN * min(costs):
        notes.append("It was chosen for larger problems. To choose for given ones, name a target.")
    if best in ordered and hasattr(solver, "with_fallback"):
        result = solver.with_fallback(result, field[fallback])
    size = max(trial.variables for trial in runs[best]) if best else 0
    return validated(task, result, size), notes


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
    if is_own(task, candidate):
        name = label_of(search_for(candidate, task.solver))
        return "the untouched default" if name == "default" else name
    if not has_order(task, candidate):
        return "parameters alone"
    return "the order" + " with its parameters" * hasattr(find_solver(task.solver), "without_order")
