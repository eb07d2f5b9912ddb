"""What learning minimises. A new measure is one function and an entry in MEASURES."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from acebridge.quality import gap
from acebridge.solver import Run


class Scale(NamedTuple):
    overhead: float  # the work of starting a run, which the solver does not count
    work_per_failure: float
    projection: float = 0.0  # search time grows by this power of the failures on larger problems


class Measure(NamedTuple):
    costs: Callable[[Sequence[Run], Scale], list[float]]  # of all candidates on one problem
    figure: Callable[[Run], float]  # what the user is shown of a run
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


MEASURES = {
    "failures": Measure(_failures, lambda run: run.dead_ends, "failures"),
    "time": Measure(_time, lambda run: run.seconds, "seconds"),
}
