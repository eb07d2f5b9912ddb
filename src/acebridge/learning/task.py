"""What a learner is asked to do, and the problems that it may use."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from acebridge.builders import Builder
from acebridge.evaluation.store import Record
from acebridge.heuristic import Heuristic
from acebridge.learning.measures import Scale
from acebridge.learning.parameters import LearnerParameters
from acebridge.learning.result import Trial
from acebridge.solver import Options, Propagation, find_solver
from acebridge.sources import (
    Generated,
    Instance,
    Shuffled,
    Source,
    Sources,
    Stream,
    loaded,
    read_sources,
)
from acebridge.study.cases import identity
from acebridge_problems import Problem

Objective: TypeAlias = Literal["failures", "time", "quality"]
FILES_TO_SPLIT = 5  # with fewer problems than this, every stream draws on all of them


@dataclass
class Task:
    """The fields from `sources` to `options` are as in `learn`."""

    sources: list[Source]
    targets: list[Source] = field(default_factory=list)
    solver: str = "ace"
    method: str = "best"
    objective: Objective = "failures"
    orders_values: bool = True
    effort: float = 1.0
    seed: int = 0
    options: Options = field(default_factory=Options)
    time_limit: float | None = None
    builder: Builder | None = None  # of the sources, if they are its models alone
    parameters: LearnerParameters = field(default_factory=LearnerParameters)
    deadline: float = math.inf  # a time of `time.time()`, which a cluster's workers share
    on_progress: Callable[[str, float], None] | None = None
    identities: dict[object, str] = field(default_factory=dict)  # equal for equal sources
    best: Heuristic | None = None  # so far, for a time-out or an interrupt
    notes: list[str] = field(default_factory=list)
    trials: dict[object, Trial] = field(default_factory=dict)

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
        if self.on_progress:
            self.on_progress(step, min(done, 1))
        if time.time() > self.deadline:
            raise TimeoutError

    def read(self, given: Sources, colours: int | None = None, count: int = 10) -> list[Source]:
        """A problem that is given twice counts once, or it could be both learned and tested on."""
        # A builder's seeds are apart from the first few, which `compare` and users take.
        first = 1000 * (1 + self.seed % 10**6)
        read = read_sources(given, colours, range(first, first + count))
        self.identities |= {x: identity(x) if isinstance(x, Problem) else repr(x) for x in read}
        return list({self.identities[each]: each for each in read}.values())

    def sample(self, sources: list[Source]) -> Problem:
        """The largest of the given problems, and of one problem of each class."""
        problems = (
            each if isinstance(each, Problem) else Generated(each, self.seed, 0).load(self.deadline)
            for each in sources
        )
        return max(problems, key=lambda problem: len(problem.names))


@dataclass(eq=False)
class ProblemSet:
    label: str
    key: str  # equal only for sets that begin with the same problems
    sources: list[Source]
    stream: Stream
    instances: list[Instance]
    scale: Scale
    # The means of a typical run, once scouting heuristics have measured them.
    work: float = math.inf
    setup: float = 0.0
    failures: float = 0.0
    satisfiable: float = 0.0
    _dealt: int = 0
    _loaded: dict[int, Problem] = field(default_factory=dict)

    @property
    def originals(self) -> int:
        return len({each for each in self.instances if not isinstance(each, Shuffled)})

    def deal(self, count: int) -> list[int]:
        self._dealt += count
        return [place % len(self.instances) for place in range(self._dealt - count, self._dealt)]

    def load(self, place: int, repeat: int) -> tuple[Problem, Record]:
        if place not in self._loaded:
            self._loaded[place] = loaded(self.instances[place])
        return self._loaded[place], {}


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
