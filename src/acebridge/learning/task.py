"""What a learner is asked to do, and the problems that it may use."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from acebridge.heuristic import Heuristic
from acebridge.learning.parameters import LearnerParameters
from acebridge.learning.result import Trial
from acebridge.solver import Options, Propagation, find_solver
from acebridge.sources import Generated, Instance, Shuffled, Source, Stream
from acebridge_problems import Problem

FILES_TO_SPLIT = 5
"""With fewer problems than this, every stream draws on all of them."""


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
    seed: int = 0
    options: Options = field(default_factory=Options)
    """The propagation and the user's solver parameters to learn under."""
    parameters: LearnerParameters = field(default_factory=LearnerParameters)
    deadline: float = math.inf
    """A time of `time.time()`, which the workers of a cluster share."""
    on_progress: Callable[[str, float], None] = lambda step, done: None
    best: Heuristic | None = None
    """Learners keep their best so far here, for a time-out or an interrupt."""
    notes: list[str] = field(default_factory=list)
    trials: dict[object, Trial] = field(default_factory=dict)
    identities: dict[Problem, str] = field(default_factory=dict)
    """Of the given problems. Two have the same only if they are the same."""

    @property
    def given(self) -> list[Problem]:
        """The sources and targets that are not classes."""
        return [each for each in self.sources + self.targets if isinstance(each, Problem)]

    @property
    def propagation(self) -> Propagation | None:
        """The strength at which our kernel imitates the solver. None keeps globals whole."""
        abilities = find_solver(self.solver).abilities
        if self.options.propagation or self.solver == "ace" or abilities.constraints:
            return self.options.propagation
        return abilities.propagation

    def advance(self, step: str, done: float) -> None:
        """Report that the share `done` of a step is over. Past the deadline, raise TimeoutError."""
        self.on_progress(step, min(done, 1))
        if time.time() > self.deadline:
            raise TimeoutError


def draw(
    sources: list[Source], seed: int, stream: Stream, count: int, largest: float = math.inf
) -> list[Instance]:
    """The first `count` problems of a stream.

    Classes generate them. Given problems are dealt to training, validation and the report as
    3:1:1, and come round again as shuffled copies. Those of over `largest` variables are left out.
    """
    given = [source for source in sources if isinstance(source, Problem)]
    random.Random(seed).shuffle(given)
    if len(given) >= FILES_TO_SPLIT:
        dealt = {Stream.VALIDATION: (3,), Stream.REPORT: (4,)}.get(stream, (0, 1, 2))
        by_size = sorted(given, key=lambda problem: -len(problem.names))  # each gets every size
        share = {problem for place, problem in enumerate(by_size) if place % 5 in dealt}
        given = [problem for problem in given if problem in share]
    largest = max(largest, min((len(problem.names) for problem in given), default=0))
    own = [source for source in sources if not isinstance(source, Problem)]
    used = own + [problem for problem in given if len(problem.names) <= largest]
    instances: list[Instance] = []
    for index in range(count):
        turn, source = index // len(used), used[index % len(used)]
        if not isinstance(source, Problem):
            instances.append(Generated(source, seed, turn, stream))
        else:
            copy = (seed * len(Stream) + stream) * 2**24 + turn
            instances.append(Shuffled(source, copy) if turn else source)
    return instances


def describe_sources(sources: list[Source]) -> str:
    names = [source.name if isinstance(source, Problem) else str(source) for source in sources]
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"
