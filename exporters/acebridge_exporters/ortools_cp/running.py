"""Running a counted search in the classic solver."""

import gc
import time
from functools import partial
from typing import Any

from ortools.constraint_solver import pywrapcp

from acebridge.solver import Run
from acebridge_exporters.hosting.runs import Progress, limit
from acebridge_exporters.hosting.safe_callback import safe_callback
from acebridge_exporters.ortools_cp.search import Variables, at_root
from acebridge_problems import InputError

_MOST = 2**62


def run(host: Variables, builder: Any, progress: Progress) -> Run:
    solver, options, deadline = host.solver, progress.options, progress.deadline
    most = [int(min(limit(each), _MOST)) for each in (options.node_limit, options.failure_limit)]
    # Python only notices Ctrl-C while it runs, so it keeps the clock of native searches too.
    late = safe_callback(lambda: time.perf_counter() >= deadline, lambda: True)
    monitors = [solver.Limit(_MOST, *most, _MOST), solver.CustomLimit(partial(late, None))]
    if objective := progress.objective:
        variable = host.variables[objective.variable]
        if not (bounds := at_root(host, lambda: (variable.Min(), variable.Max()))):
            return progress.trivial_result(None)
        progress.set_bound(*bounds)
        monitors.append(solver.Optimize(objective.maximise, variable, 1))
    # A restart is made by failing, and the dead ends of probes are reported apart.
    branches, failures = solver.Branches(), solver.Failures() - host.probe_failures
    solver.NewSearch(builder, monitors)
    try:
        while progress.wants_more and solver.NextSolution():
            progress.add_solution(lambda: [each.Value() for each in host.variables])
    finally:
        solver.EndSearch()
    branches, failures = solver.Branches() - branches, solver.Failures() - failures
    stopped = branches >= most[0] or failures >= most[1] or time.perf_counter() >= deadline
    progress.nodes = branches
    progress.failures = failures - host.probe_failures - progress.report.restarts
    return progress.result(exhausted=not stopped)


def owner_of(variable: Any) -> Any:
    """The Solver object, which a variable neither names nor keeps alive."""
    address = int(variable.solver().this)
    for each in gc.get_objects():
        if issubclass(type(each), pywrapcp.Solver) and each.thisown and int(each.this) == address:
            return each
    raise InputError(
        "the variables have outlived their Solver; use ortools_cp.describe(variables) before that"
    )
