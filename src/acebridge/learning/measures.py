"""What learning minimises. A new measure is one function and an entry in MEASURES."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from acebridge.quality import gap, primal_integral
from acebridge.solver import Run


@dataclass
class Scale:
    """What a measure knows of the problems that the runs were made on."""

    limit: float  # the work at which a run is stopped
    overhead: float  # the work of starting a run, which the solver does not count
    work_per_failure: float
    projection: float = 0.0  # search time grows by this power of the failures on larger problems
    pace: float = 1.0  # how far the solver would overshoot the limit on these problems
    maximise: bool = False
    anytime: bool = True  # whether it matters how early the good solutions come


class Measure(NamedTuple):
    """Each function takes the runs of all candidates on one problem."""

    costs: Callable[[Sequence[Run], Scale], list[float]]
    figures: Callable[[Sequence[Run], Scale], list[float]]  # what the user is shown
    unit: str


def _failures(runs: Sequence[Run], scale: Scale) -> list[float]:
    costs = [run.dead_ends + (run.work or 0) / scale.work_per_failure for run in runs]
    return _with_penalties(runs, costs)


def _time(runs: Sequence[Run], scale: Scale) -> list[float]:
    costs = []
    for run in runs:
        setup = run.setup_work or 0
        search = max((run.work or 0) - setup, 0) * (1 + run.dead_ends) ** scale.projection
        # A little of the overhead keeps a saving of microseconds from passing for a gain.
        costs.append(scale.overhead / 10 + setup + search)
    return _with_penalties(runs, costs)


def _with_penalties(runs: Sequence[Run], costs: list[float]) -> list[float]:
    """A stopped run costs more than any other: more for a wider gap, most for no solution."""
    worst = max(costs)
    for place, run in enumerate(runs):
        if run.status == "unknown":
            distance = 1.5 if run.objective is None else min(gap(run.objective, run.bound or 0), 1)
            costs[place] = 1.2 * worst * (1 + distance)
    return costs


def _final(run: Run, scale: Scale) -> float | None:
    """The objective at the limit. What a solver finds by overrunning that does not count."""
    if not run.improvement_work:
        return run.objective
    found = bisect_right(run.improvement_work, scale.limit)
    return run.improvements[found - 1][1] if found else None


def _best(runs: Sequence[Run], scale: Scale) -> float:
    found = [objective for run in runs if (objective := _final(run, scale)) is not None]
    return (max if scale.maximise else min)(found, default=0)


def _integrals(runs: Sequence[Run], scale: Scale) -> list[float]:
    """Primal integrals over work. Where a solver does not tell that, the final gaps stand in."""
    best, integrals = _best(runs, scale), []
    for run in runs:
        if scale.anytime and run.improvement_work:
            curve = zip(run.improvement_work, (x for _, x in run.improvements), strict=True)
            integrals.append(primal_integral(curve, best, scale.limit))
        else:
            integrals.append(0.0 if run.status == "unsat" else gap(run.objective, best))
    return integrals


def _quality(runs: Sequence[Run], scale: Scale) -> list[float]:
    """Mostly the final gap, since production runs are far longer and their start matters less.

    An early proof settles ties, and half a point keeps tiny gaps from passing for large gains.
    """
    best, costs = _best(runs, scale), []
    for run, integral in zip(runs, _integrals(runs, scale), strict=True):
        effort = min((run.work or 0) / scale.limit, 1)
        costs.append(0.8 * gap(_final(run, scale), best) + 0.2 * integral + 0.005 + 0.002 * effort)
    return costs


MEASURES = {
    "failures": Measure(_failures, lambda runs, _: [run.dead_ends for run in runs], "failures"),
    "time": Measure(_time, lambda runs, _: [run.seconds for run in runs], "seconds"),
    "quality": Measure(_quality, _integrals, "of primal integral"),
}
