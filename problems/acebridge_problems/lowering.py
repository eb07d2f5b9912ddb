"""A problem in the kinds of constraint that a solver takes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import numpy as np

from acebridge_problems.constraints import Constraint, Table
from acebridge_problems.constraints.base import Scope
from acebridge_problems.decompose import Decomposer
from acebridge_problems.decompose.decomposer import plain_literal
from acebridge_problems.domains import Domain, Integers
from acebridge_problems.errors import InputError
from acebridge_problems.problem import Problem
from acebridge_problems.terms import Call, Var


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
    kinds: set[type] = set(map(type, problem.constraints))
    if unknown := [kind.__name__ for kind in kinds if not issubclass(kind, Constraint)]:
        raise InputError(f"{problem.name}: {min(unknown)} is not a kind of constraint")

    def keep(c: Constraint, domains: Sequence[Domain]) -> bool:
        if type(c) not in supported or not c.is_standard(domains):
            return False
        return accepts is None or accepts(c, domains)

    whole = (c for c in problem.constraints if not c.primitive)
    if all(keep(c, problem.domains) for c in whole):
        return problem
    lowered = problem.copy()
    try:
        return _Lowering(lowered, lambda c: keep(c, lowered.domains)).rewrite()
    except InputError as error:
        raise InputError(f"{problem.name}: {error}") from None


class _Lowering(Decomposer):
    """A decomposition reuses the indicator of `x == v` that the problem already has."""

    def rewrite(self) -> Problem:
        constraints, self.problem.constraints = self.problem.constraints, []
        self._definitions: dict[Scope, list[Table]] = defaultdict(list)
        for c in constraints:
            if (
                type(c) is Table
                and c.supports
                and c.scope
                and c.scope[-1] in self.problem.auxiliary
            ):
                self._definitions[c.scope[:-1]].append(c)
        self._placed: set[Table] = set()
        for c in constraints:
            if type(c) is Table and c in self._definitions.get(c.scope[:-1], ()):
                self._place(c)
            else:
                self.add(c)
        return self.finish()

    def _place(self, definition: Table) -> None:
        """A definition stands before its first use, as if nothing had been kept whole."""
        if definition not in self._placed:
            self._placed.add(definition)
            self.add(definition)

    def _tabulated(self, term: Call, rows: Integers, image: Domain) -> Var:
        for table in self._definitions.get(term.variables, ()):
            if plain_literal(term) and np.array_equal(table.tuples, rows):
                self._place(table)
                return Var(table.scope[-1])
        return super()._tabulated(term, rows, image)
