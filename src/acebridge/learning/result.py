"""What `learn` returns."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, NamedTuple

from acebridge.frames import data_frame
from acebridge.heuristic import Heuristic
from acebridge.learning.measures import MEASURES
from acebridge.solver import Run


@dataclass
class Trial:
    """The runs of one candidate in one step of learning. The figures are totals."""

    step: str
    solver: str
    problems: str
    heuristic: Heuristic
    runs: int = 0
    stopped: int = 0
    failures: int = 0
    work: float = 0.0
    solved: int = 0  # the runs with an objective
    objective: float = 0.0

    def add(self, run: Run) -> None:
        self.runs += 1
        self.stopped += run.status == "unknown"
        self.failures += run.dead_ends
        self.work += run.work or 0
        self.solved += run.objective is not None
        self.objective += run.objective or 0


class Gain(NamedTuple):
    """The baseline's total over the result's, and its 95% interval. None is infinite or unknown."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Result:
    """The final test. A run that a limit stopped counts at its figure so far."""

    measure: str
    baseline: str
    is_baseline: bool  # the result is the baseline itself, so nothing was compared
    problems: int
    drawn_from: str
    unseen: bool
    baseline_mean: float
    learned_mean: float
    baseline_stopped: int
    learned_stopped: int
    gain: Gain

    def __str__(self) -> str:
        noun = "problem" if self.problems == 1 else "problems"
        kind = f"unseen {noun}" if self.unseen else f"{noun} seen in learning, or shuffled copies,"
        text = f"On {self.problems} {kind} from {self.drawn_from}: "
        text += f"{self.learned_mean:.4g} {MEASURES[self.measure].unit} a problem"
        if self.is_baseline:
            return f"{text}; {self.learned_stopped or 'none'} stopped by a limit."
        text += f" against {self.baseline_mean:.4g} for {self.baseline}."
        if self.learned_stopped or self.baseline_stopped:
            text += f" A limit stopped {self.learned_stopped} of its runs"
            text += f" and {self.baseline_stopped} of the baseline's."
        value, low, high = self.gain
        if value is None or (self.learned_stopped and self.baseline_stopped):
            return text
        if self.learned_stopped or self.baseline_stopped:
            return f"{text} Gain {'at most' if self.learned_stopped else 'at least'} {value:.3g}x."
        if low is None or high is None:
            return f"{text} Gain {value:.3g}x, with too little evidence for an interval."
        return f"{text} Gain {value:.3g}x (95% interval {low:.3g}x to {high:.3g}x)."


class Learned(Heuristic):
    """A Heuristic with the story of its learning. A saved file has all of it but `trials`."""

    result: Result | None = None  # None if learning was cut short
    trials: tuple[Trial, ...] = ()

    @property
    def notes(self) -> list[str]:
        """What you should know of the result, a sentence each."""
        return list(self.provenance.get("notes", ()))

    def trials_frame(self) -> Any:
        """`trials` as a pandas DataFrame, with each heuristic as text and its settings."""
        return data_frame(
            vars(t) | {"heuristic": str(t.heuristic), "settings": str(t.heuristic.settings)}
            for t in self.trials
        )

    def __str__(self) -> str:
        return self.provenance.get("own search") or super().__str__()

    def __eq__(self, other: object) -> bool:
        compared = attrgetter(*(each.name for each in fields(Heuristic) if each.compare))
        return isinstance(other, Heuristic) and compared(self) == compared(other)

    __hash__ = Heuristic.__hash__
