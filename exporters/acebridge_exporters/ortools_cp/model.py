"""Building a Problem in the classic solver, and running a search there."""

import gc
import time
from functools import partial
from typing import Any

from ortools.constraint_solver import pywrapcp

from acebridge.solver import Options, Run
from acebridge_exporters.hosting.domain_sync import Report
from acebridge_exporters.hosting.runs import Tally, limit
from acebridge_exporters.hosting.safe_callback import safe_callback
from acebridge_exporters.ortools_cp.search import Variables
from acebridge_problems import (
    ANY,
    AllDifferent,
    Clause,
    Constraint,
    Element,
    InputError,
    Linear,
    Problem,
    Table,
)

_MOST = 2**62


def build(problem: Problem) -> tuple[Any, list[Any]]:
    """The solver, which owns the variables, and the variables. The problem is `postable`."""
    solver = pywrapcp.Solver(problem.name)
    variables = [
        solver.IntVar(own[0], own[-1]) if isinstance(own, range) else solver.IntVar(list(own))
        for own in problem.domains
    ]
    for c in problem.constraints:
        solver.Add(_constraint(solver, c, [variables[x] for x in c.scope]))
    return solver, variables


def _constraint(solver: Any, c: Constraint, scope: list[Any]) -> Any:
    match c:
        case AllDifferent():
            return scope[0] != scope[1] if len(scope) == 2 else solver.AllDifferent(scope, False)
        case Table() if ANY not in c.tuples:
            return solver.AllowedAssignments(scope, c.tuples.tolist())
        case Table():
            rows = [
                [solver.IsEqualCstVar(x, a) for x, a in zip(scope, row, strict=True) if a != ANY]
                for row in c.tuples.tolist()
            ]
            if not all(rows):
                return solver.TrueConstraint()
            return solver.SumGreaterOrEqual([solver.Min(row).Var() for row in rows], 1)
        case Clause():
            literals = [
                solver.IsEqualCstVar(x, a) if equal else solver.IsDifferentCstVar(x, a)
                for x, a, equal in zip(scope, c.values, c.equal, strict=True)
            ]
            return solver.SumGreaterOrEqual(literals, 1)
        case Linear(relation="<="):
            return solver.ScalProdLessOrEqual(scope, list(c.coefficients), c.bound)
        case Linear(relation="=="):
            return solver.ScalProdEquality(scope, list(c.coefficients), c.bound)
        case Linear():
            return solver.ScalProd(scope, list(c.coefficients)).Var() != c.bound
        case Element():
            index, result, *items = scope
            return solver.ElementEquality(items, (index - c.start).Var(), result)
    raise TypeError(c)


def run(host: Variables, builder: Any, options: Options, report: Report, tally: Tally) -> Run:
    solver, deadline = host.solver, tally.deadline
    # A restart is made by failing, and the dead ends of probes are reported apart.
    branches, failures = solver.Branches(), solver.Failures() - host.probe_failures
    most = [int(min(limit(each), _MOST)) for each in (options.node_limit, options.failure_limit)]
    # Python only notices Ctrl-C while it runs, so it keeps the clock of native searches too.
    late = safe_callback(lambda: time.perf_counter() >= deadline, lambda: True)
    solver.NewSearch(
        builder, [solver.Limit(_MOST, *most, _MOST), solver.CustomLimit(partial(late, None))]
    )
    try:
        while tally.wants_more and solver.NextSolution():
            if tally.add():
                tally.values = [variable.Value() for variable in host.variables]
    finally:
        solver.EndSearch()
    branches, failures = solver.Branches() - branches, solver.Failures() - failures
    stopped = branches >= most[0] or failures >= most[1] or time.perf_counter() >= deadline
    return tally.run(
        not stopped, branches, failures - host.probe_failures - report.restarts, report
    )


def owner_of(variable: Any) -> Any:
    """The Solver object, which a variable neither names nor keeps alive."""
    address = int(variable.solver().this)
    for each in gc.get_objects():
        if issubclass(type(each), pywrapcp.Solver) and each.thisown and int(each.this) == address:
            return each
    raise InputError(
        "the variables have outlived their Solver; use ortools_cp.describe(variables) before that"
    )
