"""How good a run of an optimisation is, against the best known objective (Berthold, 2013)."""

from collections.abc import Iterable, Sequence


def gap(objective: float | None, best: float) -> float:
    """`|objective - best| / max(|objective|, |best|)`, from 0 to 1. Without a solution it is 1.

    Objectives of opposite signs also give 1, so a solution is never worse than none.
    """
    if objective is None:
        return 1.0
    if objective == best:
        return 0.0
    return min(abs(objective - best) / max(abs(objective), abs(best)), 1.0)


def primal_integral(improvements: Iterable[Sequence[float]], best: float, limit: float) -> float:
    """The mean gap from time 0 to `limit`. Lower is better, and a run with no solution has 1.

    Args:
        improvements: The time and the objective of each improving solution, in order.
        best: The best known objective.
        limit: The time limit, in the same unit. Later solutions do not count.
    """
    area, since, current = 0.0, 0.0, 1.0
    for time, objective in improvements:
        if time > limit:
            break
        area += current * (time - since)
        since, current = time, gap(objective, best)
    return (area + current * (limit - since)) / limit if limit else current
