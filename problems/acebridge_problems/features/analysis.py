"""One pass over a problem's constraints, shared by all its features."""

from functools import cached_property
from weakref import WeakKeyDictionary

from acebridge_problems.features.chains import Chains
from acebridge_problems.features.costs import Floats, objective_costs
from acebridge_problems.features.naming import coordinates, places_of, role_names
from acebridge_problems.features.schedule import Schedule
from acebridge_problems.problem import Problem
from acebridge_problems.structure import Structure


class Analysis:
    """Each part is computed when it is first asked for."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem.copy()
        # An empty domain leaves nothing to search, and no bounds to read.
        self.problem.domains = [domain or range(1) for domain in problem.domains]

    @cached_property
    def structure(self) -> Structure:
        problem = self.problem
        objective = problem.objective.variable if problem.objective else None
        structure = Structure(problem.domains, problem.auxiliary, objective)
        for constraint in problem.constraints:
            constraint.describe(structure)
        return structure

    @cached_property
    def chains(self) -> Chains:
        return Chains(self.structure)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.structure, self.chains)

    @cached_property
    def costs(self) -> Floats:
        return objective_costs(self.problem)

    @cached_property
    def roles(self) -> list[str]:
        places = places_of(self.problem, self.structure, self.chains, self.schedule)
        return role_names(self.problem, places)

    @cached_property
    def coordinates(self) -> Floats:
        return coordinates(self.problem, self.roles)


_ANALYSES: WeakKeyDictionary[Problem, Analysis] = WeakKeyDictionary()


def analysis_of(problem: Problem) -> Analysis:
    """The problem's analysis, which is kept for as long as the problem is unchanged."""
    known = _ANALYSES.get(problem)
    parts = ("names", "domains", "constraints", "auxiliary", "objective", "arrays")
    if known is None or any(getattr(known.problem, p) != getattr(problem, p) for p in parts):
        known = _ANALYSES[problem] = Analysis(problem)
    return known


def roles(problem: Problem) -> list[str]:
    """A word for each variable that says what it is for, the same at every size of a model.

    It is the variable's array. Without one, it is where the variable occurs and the first word of
    its name, such as `presence_x`.
    """
    return list(analysis_of(problem).roles)
