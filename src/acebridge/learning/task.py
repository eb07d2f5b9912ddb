"""What a learner is asked to do, and the problems that it may use."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from acebridge.heuristic import Heuristic
from acebridge.solver import Options
from acebridge.solving import usual_solver
from acebridge.sources import Generated, Instance, Shuffled, Source, Stream
from acebridge_problems import Problem, ProblemClass

FILES_TO_SPLIT = 5
"""With fewer problems than this, every stream draws on all of them."""


class OutOfTime(Exception):
    """`Task.best` is then the result."""


@dataclass
class Task:
    sources: list[Source]
    targets: list[Source] = field(default_factory=list)
    """The large problems that the heuristic is meant for, if the user named any."""
    solver: str = "ace"
    objective: Literal["failures", "time"] = "failures"
    orders_values: bool = True
    """False holds the heuristic to the smallest value first."""
    effort: float = 1.0
    """Scales every budget. Budgets count work, never seconds."""
    seed: int = 0
    options: Options = field(default_factory=Options)
    """The propagation and the user's solver parameters to learn under."""
    deadline: float = math.inf
    on_progress: Callable[[str, float], None] = lambda step, done: None
    best: Heuristic | None = None
    """Learners keep their best so far here, for a time-out or an interrupt."""
    notes: list[str] = field(default_factory=list)
    """What the user should be told, a sentence each."""

    @property
    def counts_work(self) -> bool:
        """In other solvers a node costs far more than scoring it, so failures stand for time."""
        return self.objective == "time" and self.solver == "ace"

    @property
    def is_generated(self) -> bool:
        return all(isinstance(source, ProblemClass) for source in self.sources)

    @property
    def grows(self) -> bool:
        """Whether it is meant for larger problems of its classes, with no target named."""
        return self.is_generated and not self.targets

    def advance(self, step: str, done: float) -> None:
        """Report that the share `done` of a step is over. Raises OutOfTime past the deadline."""
        self.on_progress(step, done)
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def instances(self, stream: Stream, count: int) -> list[Instance]:
        return draw(self.sources, self.seed, stream, count)


def draw(sources: list[Source], seed: int, stream: Stream, count: int) -> list[Instance]:
    """The first `count` problems of a stream.

    Classes generate them. Given problems are dealt to training, validation and the report as
    3:1:1, and come round again as shuffled copies.
    """
    given = [source for source in sources if isinstance(source, Problem)]
    random.Random(seed).shuffle(given)
    if len(given) >= FILES_TO_SPLIT:
        dealt = {Stream.VALIDATION: (3,), Stream.REPORT: (4,)}.get(stream, (0, 1, 2))
        by_size = sorted(given, key=lambda problem: -len(problem.names))  # each gets every size
        share = {problem for place, problem in enumerate(by_size) if place % 5 in dealt}
        given = [problem for problem in given if problem in share]
    own = [source for source in sources if not isinstance(source, Problem)] + given
    instances: list[Instance] = []
    for index in range(count):
        turn, source = index // len(own), own[index % len(own)]
        if not isinstance(source, Problem):
            instances.append(Generated(source, seed, turn, stream))
        else:
            copy = (seed * len(Stream) + stream) * 2**24 + turn
            instances.append(Shuffled(source, copy) if turn else source)
    return instances


def as_modelled(instances: list[Instance], solver: str) -> list[Instance]:
    """Without the shuffled copies of that solver's own models, which keep only a description."""

    def is_copy(instance: Instance) -> bool:
        original = instance.original if isinstance(instance, Shuffled) else None
        return isinstance(original, Problem) and usual_solver(original) == solver != "ace"

    return [instance for instance in instances if not is_copy(instance)]
