"""A heuristic's phases as decision strategies with CP-SAT's own selectors.

CP-SAT can choose the expression with the lowest current minimum. So a score of the form
`lb + something` stays dynamic in `lb`, and the rest of it is taken at the root, as an offset.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from acebridge.engine.scorer import Scorer
from acebridge.heuristic import Heuristic, Stage
from acebridge.heuristic.expression import Apply, Expression, parse
from acebridge.kernel.metrics import Metric
from acebridge_exporters.static_order import WIDEST, Choice
from acebridge_problems import Problem
from acebridge_problems.domains import magnitude

_RESOLUTION = 16
"""Offsets are integers, so the variables are multiplied by this."""
_LARGEST = 2**50


@dataclass
class Dynamic:
    """Choose the variable with the lowest minimum of `factor * x + offset`."""

    offsets: dict[int, int]
    factor: int
    largest_first: bool
    splits: bool


def has_phases(heuristic: Heuristic) -> bool:
    """Whether it is better followed by CP-SAT's selectors than by the order of one dive."""
    return not heuristic.deliberates and bool(heuristic.phases or _direction(heuristic.stages[0]))


def strategies(
    problem: Problem, heuristic: Heuristic, seed: int, deadline: float
) -> Iterator[Dynamic | list[Choice]]:
    """One for each phase. CP-SAT's own search has the variables that are in none."""
    scorer = Scorer(problem, heuristic, seed, None)
    if not scorer.propagate() or not scorer.choose():
        return
    parts = [(phase.stage(), phase.decisions) for phase in heuristic.phases]
    parts = parts or [(heuristic.stages[0], heuristic.decisions)]
    for part, (stage, decisions) in enumerate(parts):
        scores = {
            x: score
            for x, score in scorer.scores(part).items()
            if x < len(problem.names) and x not in problem.auxiliary
        }
        ranked = sorted(scores, key=lambda x: (-scores[x], x))
        if decisions == "earliest":  # which makes a task present, before its start is chosen
            if presences := [x for x in ranked if problem.domains[x] == range(2)]:
                yield [(x, [1]) for x in presences]
            ranked = [x for x in ranked if problem.domains[x] != range(2)]
        if not ranked:
            continue
        ranks_values = bool(stage.values) and decisions != "earliest"
        slope = _direction(stage)
        first = ranked[0]
        largest_first = ranks_values and _starts_at_top(scorer, first)
        if not slope or max(magnitude(problem.domains[x]) for x in ranked) > _LARGEST:
            if ranks_values and not _by_size_alone(stage):
                yield [(x, _values(scorer, problem, x, deadline)) for x in ranked]
            else:
                yield [(x, _from_top(problem, x) if largest_first else []) for x in ranked]
            continue
        # The score is `slope * bound + rest`, and the highest is chosen.
        bounds = np.array([scorer.bounds(x)[slope > 0] for x in ranked])
        rest = np.array([scores[x] for x in ranked]) / abs(slope) - np.sign(slope) * bounds
        offsets = -_RESOLUTION * np.nan_to_num(rest, posinf=0, neginf=0).clip(-_LARGEST, _LARGEST)
        yield Dynamic(
            dict(zip(ranked, offsets.round().astype(np.int64).tolist(), strict=True)),
            -_RESOLUTION if slope > 0 else _RESOLUTION,
            largest_first,
            splits=decisions == "split",
        )


def _by_size_alone(stage: Stage) -> bool:
    """Whether every variable takes its values from the same end."""
    return [[advisor.expression for advisor in group] for group in stage.values] == [["value"]]


def _starts_at_top(scorer: Scorer, x: int) -> bool:
    return scorer.choose_again(x) == (x, scorer.bounds(x)[1])


def _from_top(problem: Problem, x: int) -> list[int]:
    domain = problem.domains[x]
    return list(domain[::-1] if len(domain) <= WIDEST else domain[-1:])


def _values(scorer: Scorer, problem: Problem, x: int, deadline: float) -> list[int]:
    if time.perf_counter() > deadline:
        return []
    if scorer.is_wide(x) or len(problem.domains[x]) > WIDEST:
        return _from_top(problem, x) if _starts_at_top(scorer, x) else []
    choice = scorer.choose_again(x)
    return scorer.ranked_values(*choice) if choice else []


def _direction(stage: Stage) -> float:
    """The first score's slope in `lb` if it prefers a low one, or in `ub` if a high one; or 0."""
    low = high = 0.0
    for advisor in stage.variables[0] if stage.variables else ():
        weight = advisor.weight if advisor.direction == "max" else -advisor.weight
        expression = parse(advisor.expression, "variable")
        low += weight * (_slope(expression, "lb") + _slope(expression, "ready"))
        high += weight * _slope(expression, "ub")
    return low if low < 0 else max(high, 0)


def _slope(expression: Expression, metric: str) -> float:
    """The coefficient of the metric where it stands as a term of a sum."""
    match expression:
        case Metric(name=name):
            return float(name == metric)
        case Apply("+", (left, right)):
            return _slope(left, metric) + _slope(right, metric)
        case Apply("-", (left, right)):
            return _slope(left, metric) - _slope(right, metric)
        case Apply("*", (float(factor), other)) | Apply("*", (other, float(factor))):
            return factor * _slope(other, metric)
        case Apply("/", (other, float(divisor))) if divisor:
            return _slope(other, metric) / divisor
    return 0.0
