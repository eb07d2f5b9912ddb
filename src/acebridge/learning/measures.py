"""What learning minimises. A new measure is a class here and an entry in MEASURES."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from acebridge.solver import Run


class Scale(NamedTuple):
    """What a measure knows of the problems that runs were made on."""

    overhead: float
    """The work of starting a run, which the solver does not count."""
    work_per_failure: float
    projection: float = 0.0
    """Search time is multiplied by this power of the failures, to foresee larger problems."""


class Measure(Protocol):
    unit: str

    def costs(self, runs: Sequence[Run], scale: Scale) -> list[float]:
        """The cost of each candidate's run on one problem. Every run has its `work`."""

    def figure(self, run: Run) -> float:
        """What the user is shown of a run, in `unit`."""


class Failures:
    unit = "failures"

    def costs(self, runs: Sequence[Run], scale: Scale) -> list[float]:
        costs = [run.dead_ends + (run.work or 0) / scale.work_per_failure for run in runs]
        return _with_penalties(runs, costs)

    def figure(self, run: Run) -> float:
        return run.dead_ends


class Time:
    unit = "seconds"

    def costs(self, runs: Sequence[Run], scale: Scale) -> list[float]:
        costs = []
        for run in runs:
            setup = run.setup_work or 0
            search = max((run.work or 0) - setup, 0) * (1 + run.dead_ends) ** scale.projection
            # A little of the overhead keeps a saving of microseconds from passing for a gain.
            costs.append(scale.overhead / 10 + setup + search)
        return _with_penalties(runs, costs)

    def figure(self, run: Run) -> float:
        return run.seconds


MEASURES: dict[str, Measure] = {"failures": Failures(), "time": Time()}


def _with_penalties(runs: Sequence[Run], costs: list[float]) -> list[float]:
    """A stopped run costs more than any other, and the more the wider its optimality gap."""
    worst = max(costs)
    return [
        1.5 * worst * (1 + _gap(run)) if run.status == "unknown" else cost
        for run, cost in zip(runs, costs, strict=True)
    ]


def _gap(run: Run) -> float:
    if run.objective is None:
        return 1.0
    bound = run.bound or 0
    # Scaled so that any solution is better than none.
    return 0.9 * abs(run.objective - bound) / max(abs(run.objective) + abs(bound), 1)
