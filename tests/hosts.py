"""Models of the solvers that take a callback, solved through the one line that a user adds."""

from functools import partial
from types import SimpleNamespace

from acebridge_exporters.hosting.posting import postable


def library(heuristic):
    """The library's call, shaped as that of an exported module."""
    from acebridge_exporters import choco, ortools_cp, python_constraint

    return SimpleNamespace(
        decision_builder=partial(ortools_cp.decision_builder, heuristic),
        apply=partial(choco.apply, heuristic),
        LearnedSolver=partial(python_constraint.LearnedSolver, heuristic),
    )


def search(host, module, problem, most=1, **arguments):
    """Up to `most` solutions in the order found, the solver's failures, and the report."""
    return SEARCHES[host](module, problem, most, arguments)


def _classic(module, problem, most, arguments):
    from acebridge_exporters.ortools_cp.building import build

    solver, variables = build(postable(problem))
    builder = module.decision_builder(variables, **arguments)
    solver.NewSearch(builder)
    found = []
    while len(found) < most and solver.NextSolution():
        found.append(tuple(variable.Value() for variable in variables))
    solver.EndSearch()
    return found, solver.Failures(), getattr(builder, "report", None)


def _choco(module, problem, most, arguments):
    from acebridge_exporters.choco.building import build

    variables = build(postable(problem), False)
    report = module.apply(variables, **arguments)
    solver, found = variables[0].model.get_solver(), []
    while len(found) < most and solver.solve():
        found.append(tuple(variable.get_value() for variable in variables))
    return found, solver.get_fail_count(), report


def _python_constraint(module, problem, most, arguments):
    from acebridge_exporters.python_constraint.model import build

    model, solver = build(problem), module.LearnedSolver()
    model.setSolver(solver)
    solutions = zip(range(most), model.getSolutionIter(), strict=False)
    found = [tuple(value for _, value in sorted(each.items())) for _, each in solutions]
    failures = solver.counter.failures if hasattr(solver, "counter") else None
    return found, failures, getattr(solver, "report", None)


SEARCHES = {"ortools-cp": _classic, "choco": _choco, "python-constraint": _python_constraint}
