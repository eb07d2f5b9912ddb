"""The numbers that steer learning. docs/learning.md describes the steps."""

import math
from dataclasses import dataclass

from acebridge.heuristic.model import require


@dataclass(frozen=True)
class Budget:
    """What learning may spend in one solver. A step with a share of 0 is left out."""

    work: float = 50.0  # at effort 1, in the solver's repeatable unit of about a second
    baselines: float = 0.06  # the share for racing the classics, or tuning a solver's own search
    starts: float = 0.3  # for racing the starting points
    switches: float = 0.24  # for choosing restarts and value orders, or a solver's settings
    factors: float = 0.2  # for changing the powers of metrics
    selection: float = 0.15  # for the last comparison
    test: float = 0.16  # for the test on unseen problems
    training_runs: float = 8000  # problems are too hard unless the budget buys this many runs
    validation_runs: float = 3000
    room: float = 3.0  # the user's own problems may cost this many times more
    least_effort: float = 0.4  # a lower effort takes fewer problems, but not easier ones
    training_growth: float = 1.25  # a class may grow by this factor
    validation_growth: float = 1.5
    enough_failures: float = 10.0  # a class with fewer is moved towards its phase transition
    longest_run: float = 0.005  # as a share of the budget
    cutoff: float = 60.0  # a run stops at this many times the work of a typical one
    margin: float = 0.005  # a change must gain this share of the total cost
    confidence: float = 0.85  # and pass a paired test at this level
    work_per_failure: float = 0.02  # settles ties between heuristics that hardly fail
    horizon: float = 0.2  # time is projected to problems that take this much work
    projection: float = 0.75  # by at most this power of the failures

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            number = isinstance(value, int | float)
            require(number and 0 <= value < math.inf, f"{name} cannot be {value!r}")
            divides = name.endswith(("work", "runs", "run", "cutoff", "failure"))
            require(value > 0 or not divides, f"{name} must be above 0")
        require(1 <= self.training_growth <= self.validation_growth, "growths must rise from 1")
        require(0.5 <= self.confidence < 1, "the confidence must be at least 0.5 and below 1")


@dataclass(frozen=True)
class LearnerParameters:
    """The budgets in our kernel for failures, time and quality, and then in any other solver."""

    screening: Budget = Budget()
    timing: Budget = Budget(training_growth=3, validation_growth=3)
    rules: Budget = Budget(
        work=40, starts=0.1, factors=0.5, baselines=0.1, switches=0.25, validation_growth=3.5,
        confidence=0.9, margin=0.01,
    )  # fmt: skip
    judging_quality: Budget = Budget(
        work=45, baselines=0.2, starts=0.1, switches=0.25, selection=0.25, test=0.15,
        validation_growth=3.5, longest_run=0.007, margin=0.1, confidence=0.8,
    )  # fmt: skip
    judging: Budget = Budget(
        work=30, baselines=0.25, starts=0.2, switches=0.2, selection=0.35, test=0.4,
        training_runs=400, validation_runs=150, least_effort=0, training_growth=5,
        validation_growth=5, longest_run=0.05, cutoff=10, margin=0.05, work_per_failure=1,
        horizon=2, projection=0.2,
    )  # fmt: skip
    stepping: Budget = Budget(
        work=200, selection=0.25, test=0.05, longest_run=0.002, least_effort=0.8, margin=0.02,
        confidence=0.7, work_per_failure=1,
    )  # fmt: skip
    """For the search of a solver's own model, such as a MiniZinc annotation."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require(isinstance(value, Budget), f"{name} must be a Budget, not {value!r}")
