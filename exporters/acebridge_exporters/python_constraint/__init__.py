"""python-constraint, 1.4 and 2.x."""

import sys
from collections.abc import Collection, Hashable
from importlib.metadata import packages_distributions, version
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Native, Options, Propagation, Run, Search
from acebridge.solving import HeuristicLike
from acebridge_exporters.hosting.posting import enforceable
from acebridge_exporters.hosting.runs import (
    check_options,
    for_options,
    own_model,
    plain_run,
    prepare,
    require,
)
from acebridge_exporters.modules.writing import learned_module, plain_module, warn_of
from acebridge_problems import Origin, Problem, normal

_ABOUT = "A search for python-constraint. Use it as `problem.setSolver(LearnedSolver())`."
_LEARNED = '''
def LearnedSolver(*, decision_variables=None, seed=0):
    """`decision_variables` are assigned before any other."""
    return python_constraint.LearnedSolver(
        HEURISTIC, decision_variables=decision_variables, seed=seed
    )
'''
_NATIVE = '''
import constraint


def LearnedSolver(*, decision_variables=None, seed=0):
    """Learning chose one of the library's own solvers."""
    return constraint.{}
'''


def LearnedSolver(
    heuristic: HeuristicLike,
    *,
    propagation: Propagation = "forward",
    decision_variables: Collection[Hashable] | None = None,
    seed: int = 0,
) -> Any:
    """A solver for `Problem(solver)` or `setSolver`. Its `report` says what it does.

    `propagation` other than "forward" adds our own on the constraints that we can read.
    """
    _require()
    from acebridge_exporters.python_constraint.search import HeuristicSolver
    from acebridge_exporters.python_constraint.stock import stock_solver

    search, report = prepare(heuristic, SOLVER.name)
    if isinstance(search, Heuristic):
        return HeuristicSolver(search, report, propagation, decision_variables, seed)
    solver = stock_solver(search.name)
    solver.report = report
    return solver


def _require() -> None:
    require("constraint", "python-constraint is missing; run: pip install python-constraint2")


class PythonConstraint:
    name = "python-constraint"
    abilities = Abilities(
        propagation="forward", branchings=("binary", "k-way"), restarts=True, nogoods=True
    )
    natives: tuple[str, ...] = ("default", "backtracking")

    def version(self) -> str:
        _require()
        return version(packages_distributions()["constraint"][0])

    def read(self, model: object) -> Problem | None:
        if not isinstance(model, getattr(sys.modules.get("constraint"), "Problem", ())):
            return None
        from acebridge_exporters.python_constraint.model import arguments_of
        from acebridge_exporters.python_constraint.reading import Reading

        arguments = arguments_of(model)
        problem = Reading(*arguments[:2]).problem if arguments else Problem("model")
        problem.constraints += [] if arguments else [normal.FALSE]
        problem.origin = Origin(self.name, model)
        return problem

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        _require()
        from acebridge_exporters.python_constraint.model import arguments_of, build, run

        search, report = prepare(for_options(search, options), self.name)
        stronger: list[Propagation] = [] if isinstance(search, Native) else ["arc", "global"]
        check_options(options, self.name, ["forward", *stronger])
        model = own_model(problem, self.name)
        if model is None:
            problem = enforceable(problem, self.name)
            model = build(problem)
        arguments = model and arguments_of(model)
        if not arguments or not problem.names:
            return plain_run(problem if arguments else None, options, report)
        return run(arguments, problem, search, options, report)

    def export(self, heuristic: Heuristic, request: Export) -> str:
        search, report = prepare(heuristic, self.name)
        if isinstance(search, Native):
            call = "Problem().getSolver()" if search.name == "default" else "BacktrackingSolver()"
            return plain_module(_ABOUT, _NATIVE.format(call))
        warn_of(self.name, report.adapted)
        imports = "from acebridge_exporters import python_constraint"
        return learned_module(_ABOUT, imports, _LEARNED, search, self.name, request)


SOLVER = PythonConstraint()
