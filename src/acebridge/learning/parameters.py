"""Every number that steers learning. A share of 0 switches its step off."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real

from acebridge.heuristic.model import require


def _check_numbers(parameters: "Budget | LearnerParameters") -> None:
    for each in fields(parameters):
        value = getattr(parameters, each.name)
        fits = isinstance(value, each.type if each.type in (Budget, int) else Real)  # type: ignore[arg-type]
        fits = fits and (each.type is Budget or 0 <= value < math.inf)
        require(fits, f"{each.name} cannot be {value!r}")


@dataclass(frozen=True)
class Budget:
    """What learning may spend in one solver. The defaults are for screening in our kernel."""

    work: float = 50.0  # at effort 1, in the solver's repeatable unit of about a second
    training_runs: int = 8000  # problems are too hard unless the budget buys this many runs
    validation_runs: int = 3000
    least_effort: float = 0.4  # a lower effort takes fewer problems, but not easier ones
    training_growth: float = 1.25  # a class may grow by this factor
    validation_growth: float = 1.5
    problems: int = 1200  # in a set, at effort 1
    fewest: int = 3  # problems in any comparison
    longest_run: float = 0.005  # as a share of the budget
    cutoff: float = 60.0  # a run stops at this many times the work of a typical one
    margin: float = 0.005  # a change must gain this share of the total cost
    work_per_failure: float = 0.02  # settles ties between heuristics that hardly fail
    horizon: float = 0.2  # time is projected to problems that take this much work
    projection: float = 0.75  # by at most this power of the failures
    removed: float = 0.6  # the most values that a hard file may lose, as a share
    perturbation: float = 0.03  # the values that a file loses when it is used again
    selection: float = 0.14  # the share of the budget for the last comparison
    test: float = 0.16  # and for the test on unseen problems

    def __post_init__(self) -> None:
        _check_numbers(self)
        for name in ("work", "training_runs", "validation_runs", "fewest", "longest_run", "cutoff"):
            require(getattr(self, name) > 0, f"{name} must be above 0")
        require(self.work_per_failure > 0, "work_per_failure must be above 0")
        require(1 <= self.training_growth <= self.validation_growth, "growths must rise from 1")
        require(max(self.removed, self.perturbation) < 1, "a share of the values must be below 1")


_JUDGING = Budget(
    work=30, training_runs=400, validation_runs=150, least_effort=0, training_growth=5,
    validation_growth=5, problems=120, fewest=2, longest_run=0.05, cutoff=10, margin=0.05,
    work_per_failure=1, horizon=2, projection=0.2, removed=0, perturbation=0, selection=0.35,
    test=0.4,
)  # fmt: skip


@dataclass(frozen=True)
class LearnerParameters:
    """How `learn` spends its effort. docs/learning.md describes the steps."""

    screening: Budget = Budget()
    timing: Budget = replace(Budget(), training_growth=3, validation_growth=3)  # noqa: RUF009
    judging: Budget = _JUDGING
    # The steps in our kernel, as shares of `screening`, or of `timing` when learning for time.
    classics: float = 0.06
    starts: float = 0.22
    steady: float = 0.04
    factors: float = 0.1
    exponents: float = 0.22
    switches: float = 0.16
    simplifying: float = 0.08
    # The steps in another solver, as shares of `judging`.
    own_searches: float = 0.2
    orders: float = 0.2
    settings: float = 0.2
    confidence: float = 0.85  # of the paired test that a change must pass
    enough_failures: float = 10.0  # a class with fewer is made harder
    enough_problems: int = 8  # with fewer of the largest, smaller ones also count
    room: float = 3.0  # the user's own problems may cost this many times what others may

    def __post_init__(self) -> None:
        _check_numbers(self)
        require(0.5 <= self.confidence < 1, "the confidence must be at least 0.5 and below 1")
