"""The problems that candidates are compared on."""

from dataclasses import dataclass, field, replace

import numpy as np

from acebridge.evaluation.store import Record
from acebridge.learning.measures import Scale
from acebridge.solving import solve
from acebridge.sources import Instance, Shuffled, loaded
from acebridge_problems import Problem, limits, narrowed


@dataclass(eq=False)
class ProblemSet:
    label: str
    key: str
    """Equal only for sets that begin with the same problems."""
    instances: list[Instance]
    scale: Scale
    limit: float
    """The work at which a run is stopped."""
    work: float = np.inf
    """Of a typical run."""
    power: float = 0.5
    """Races rank by the mean of this power of the cost. Below 1, the tail counts for less."""
    removed: float = 0.0
    """The share of values that the problems lack, to make them affordable."""
    perturbation: float = 0.0
    """The share that a shuffled copy lacks at least, to make it a new problem."""
    dealt: int = 0
    _loaded: dict[int, Problem] = field(default_factory=dict, init=False)

    @property
    def originals(self) -> int:
        """How many of the problems are not copies of others."""
        return len({each for each in self.instances if not isinstance(each, Shuffled)})

    def deal(self, count: int) -> list[int]:
        """The places of the `count` problems that were least recently used."""
        self.dealt += count
        return [place % len(self.instances) for place in range(self.dealt - count, self.dealt)]

    def load(self, place: int, repeat: int) -> tuple[Problem, Record]:
        if place not in self._loaded:
            instance = self.instances[place]
            removed = max(self.removed, self.perturbation if isinstance(instance, Shuffled) else 0)
            problem = loaded(instance)
            self._loaded[place] = subproblem(problem, removed, place) if removed else problem
        return self._loaded[place], {}


def subproblem(problem: Problem, removed: float, seed: int) -> Problem:
    """The problem without a random share of its values. A solution found quickly is kept."""
    problem = narrowed(replace(problem, origin=None))
    solution = solve(problem, "dom/wdeg+bp+nogoods", work_limit=0.02).values
    rng, domains = np.random.default_rng(seed), list(problem.domains)
    for x, domain in enumerate(domains):
        if 1 < len(domain) <= limits.WIDE and x not in problem.auxiliary:
            stays = rng.random(len(domain)) >= removed
            stays[domain.index(solution[x]) if solution else rng.integers(len(domain))] = True
            domains[x] = tuple(np.compress(stays, domain).tolist())
    return replace(problem, domains=domains)
