"""Running a counted search in Choco, on our own model or on a copy of the user's."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import pychoco._backend as java

from acebridge.solver import Native, Propagation, Run, Search
from acebridge.workers import Lost, Workers
from acebridge_exporters.choco.search import Variables, set_learned_search, set_native_search
from acebridge_exporters.hosting.describing import Model, probe_root
from acebridge_exporters.hosting.host import Report
from acebridge_exporters.hosting.runs import Progress, limit
from acebridge_problems import InputError, Problem

T = TypeVar("T")
_SLICE_SECONDS = 0.1
_MOST = 2**31 - 1


def run(
    variables: list[Any],
    description: Problem | None,
    search: Search,
    progress: Progress,
    propagation: Propagation = "arc",
) -> Run:
    host = Variables(variables)
    host.deadline = progress.deadline
    host.check_is_new()
    host.adopt_model()
    if objective := progress.objective:
        variable = variables[objective.variable]
        host.model.set_objective(variable, objective.maximise)
        if not java.propagate(host.solver._handle):
            return progress.trivial_result(None)
        progress.set_bound(variable.get_lb(), variable.get_ub())
    if isinstance(search, Native):
        set_native_search(host, search.name)
    else:
        report, seed = progress.report, progress.options.seed
        set_learned_search(host, search, description, report, seed, propagation, once=True)
    return _optimise(host, progress) if objective else _satisfy(host, progress)


def _satisfy(host: Variables, progress: Progress) -> Run:
    """Choco holds the GIL, so it runs in slices, between which Python sees Ctrl-C."""
    solver, step, exhausted, deadline = host.solver, 16, False, progress.deadline
    nodes, failures = limit(progress.options.node_limit), limit(progress.options.failure_limit)
    while progress.wants_more and not exhausted:
        began = time.perf_counter()
        room = min((nodes - progress.nodes) / 2, failures - progress.failures)
        if began >= deadline or (room <= 0 and solver.get_search_state() != "NEW"):
            break
        size = int(max(min(step, room), 1))
        opened = java.get_node_count(solver._handle)
        if solver.find_solution(node_limit=opened + size, fail_limit=progress.failures + size):
            progress.add_solution(host.solution)
        else:
            exhausted = solver.get_search_state() == "TERMINATED"
            quick = time.perf_counter() - began < min(_SLICE_SECONDS, (deadline - began) / 8)
            step = 2 * step if quick and step < 2**20 else max(step // 2, 1)
        _count(solver, progress)
    return progress.result(exhausted)


def _optimise(host: Variables, progress: Progress) -> Run:
    """Only `solve` keeps the objective, and its limits are final, so there are no slices."""
    solver, options = host.solver, progress.options
    progress.check_time()
    if (seconds := progress.deadline - time.perf_counter()) < _MOST:
        solver.limit_time(f"{max(seconds, 0.001):.3f}s")
    half = min(limit(options.node_limit) / 2, _MOST)
    found = solver.solve(
        node_limit=math.ceil(half), fail_limit=math.ceil(min(half, limit(options.failure_limit)))
    )
    while found:
        progress.add_solution(host.solution)
        found = progress.wants_more and solver.solve()
    _count(solver, progress)
    return progress.result(progress.wants_more and solver.get_search_state() == "TERMINATED")


def _count(solver: Any, progress: Progress) -> None:
    """Each decision leads to a failure or to what Choco calls a node, as a root also is."""
    progress.failures = solver.get_fail_count()
    outcomes = java.get_node_count(solver._handle) + progress.failures
    progress.nodes = max(outcomes - 1 - solver.get_restart_count(), 0)


def run_own_model(problem: Problem, model: Model, search: Search, progress: Progress) -> Run:
    """A model from before our import may have variables that our search leaves out. Choco's own
    search knows them all, so it confirms a solution."""
    variables, advice = model.variables, "import acebridge_exporters.choco before you build it"
    doubtful = "_variables" not in vars(variables[0].model) and search != Native("default")
    if doubtful and progress.options.count:
        raise InputError(f"to count the solutions of a Choco model, {advice}")
    found = on_a_copy(partial(run, variables, model.description, search, progress))
    if not doubtful or found.values is None:
        return found
    again = Progress(replace(problem, objective=None), progress.options, Report("default"))
    again.deadline = progress.deadline
    completion = on_a_copy(partial(_complete, variables, found.values, again))
    found.seconds += completion.seconds
    if completion.status == "unsat":
        raise InputError(f"this Choco model has variables that we cannot find; {advice}")
    if completion.status == "unknown":
        return replace(found, status="unknown", values=None, objective=None, improvements=())
    return found


def _complete(variables: list[Any], values: list[int], progress: Progress) -> Run:
    model = variables[0].model
    for variable, value in zip(variables, values, strict=True):
        model.arithm(variable, "=", value).post()
    model.get_solver().set_default_search()
    return _satisfy(Variables(variables), progress)


def probe(variables: list[Any]) -> tuple[Problem, list[int]] | None:
    host = Variables(variables)
    return probe_root(host) if java.propagate(host.solver._handle) else None


def on_a_copy(function: Callable[[], T]) -> T:
    """Call it in a fork. A Choco model can be searched only once, and cannot be copied."""
    if not hasattr(os, "fork"):
        raise InputError("a Choco model can only be copied by os.fork, which this system lacks")
    with Workers(1) as workers:
        [(_, result)] = workers.stream(_call, [None], function)
    if isinstance(result, Lost):
        raise RuntimeError(f"Choco {result.cause}")
    return cast(T, result)


def _call(function: Callable[[], T], _: None) -> T:
    return function()
