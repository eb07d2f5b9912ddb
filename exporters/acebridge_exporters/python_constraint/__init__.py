"""python-constraint, 1.4 and 2.x."""

import sys
from collections.abc import Collection, Hashable
from importlib.metadata import packages_distributions, version
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Native, Options, Propagation, Run, Search, Tuning
from acebridge.solving import HeuristicLike
from acebridge_exporters.hosting import runs
from acebridge_exporters.hosting.posting import lowered_for
from acebridge_exporters.hosting.runs import Progress, prepare, require
from acebridge_exporters.modules.writing import learned_module, plain_module, warn_of
from acebridge_problems import Origin, Problem
from acebridge_problems.constraints.table import FALSE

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
        propagation="forward",
        branchings=("binary", "k-way"),
        restarts=True,
        nogoods=True,
        optimises=True,
    )
    tuning = Tuning()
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
        if arguments is None:
            problem.constraints.append(FALSE)
        problem.origin = Origin(self.name, model)
        return problem

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        _require()
        from acebridge_exporters.python_constraint.model import build, run

        stronger: list[Propagation] = [] if isinstance(search, Native) else ["arc", "global"]
        runs.check_options(options, self.name, ["forward", *stronger])

        def build_and_run(search: Search, progress: Progress) -> Run:
            if model := runs.own_model(problem, self.name):
                description = problem
            else:
                description = lowered_for(self.name, problem)
                model = build(description, progress.check_time)
            if model is None:
                return progress.trivial_result(None)
            return run(model, description, search, progress)

        return runs.timed_run(self.name, problem, search, options, build_and_run)

    def export(self, heuristic: Heuristic, request: Export) -> str:
        search, report = prepare(heuristic, self.name)
        if isinstance(search, Native):
            call = "Problem().getSolver()" if search.name == "default" else "BacktrackingSolver()"
            return plain_module(_ABOUT, _NATIVE.format(call))
        warn_of(self.name, report.adapted)
        imports = "from acebridge_exporters import python_constraint"
        return learned_module(_ABOUT, imports, _LEARNED, search, self.name, request)


SOLVER = PythonConstraint()
