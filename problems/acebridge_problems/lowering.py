"""A problem in the kinds of constraint that a solver takes."""

from collections.abc import Callable, Collection, Sequence

from acebridge_problems.constraints import Constraint
from acebridge_problems.decompose import Decomposer
from acebridge_problems.domains import Domain
from acebridge_problems.errors import InputError
from acebridge_problems.problem import Problem


def lower(
    problem: Problem,
    supported: Collection[type[Constraint]] = (),
    accepts: Callable[[Constraint, Sequence[Domain]], bool] | None = None,
) -> Problem:
    """The problem with only primitive and `supported` constraints, and with as many solutions.

    `accepts` can decline single constraints of a supported kind, given the domains.

    Auxiliary variables are appended, each a function of the others, so a solution's first
    `len(problem.names)` values solve `problem`. If nothing is to be done, it is returned itself.
    """
    kinds = set(map(type, problem.constraints))
    for kind in kinds:
        if not issubclass(kind, Constraint):
            raise InputError(f"{problem.name}: {kind.__name__} is not a kind of constraint")
    if all(kind.primitive for kind in kinds):
        return problem
    lowered = problem.copy()
    lowered.constraints = []

    def keep(c: Constraint) -> bool:
        return type(c) in supported and (accepts is None or accepts(c, lowered.domains))

    decomposer = Decomposer(lowered, keep)
    if all(map(decomposer.keeps, problem.constraints)):
        return problem
    try:
        for constraint in problem.constraints:
            decomposer.add(constraint)
        return decomposer.finish()
    except InputError as error:
        raise InputError(f"{problem.name}: {error}") from None
