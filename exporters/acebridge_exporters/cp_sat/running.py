"""One counted run of CP-SAT."""

import os
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from ortools.sat.python import cp_model

from acebridge.engine.start import load_kernel
from acebridge.heuristic import Heuristic
from acebridge.solver import Options, Run, Search, Status
from acebridge_exporters.cp_sat.building import build_model
from acebridge_exporters.cp_sat.description import Affine, Snapshot, View, value_of
from acebridge_exporters.cp_sat.plan import (
    NAME,
    workers_in,
)
from acebridge_exporters.cp_sat.posting import Strategy
from acebridge_exporters.cp_sat.protos import message_of, model_of, parameter_text
from acebridge_exporters.cp_sat.steering import Report, steer
from acebridge_problems import InputError, Problem

_BOUND_WORK = 1.5e-6
"""Deterministic time hardly counts the tightening of an integer's bound, which can take most of the
real time: without presolve, a colouring model would look five times as quick as it is."""


def model_for(problem: Problem) -> tuple[cp_model.CpModel, Any, list[View]]:
    """A fresh model, the same as a message if it is a user's, and the views of its variables."""
    if problem.origin and isinstance(snapshot := problem.origin.model, Snapshot):
        model = model_of(snapshot.proto)
        return model, message_of(model), snapshot.views
    return build_model(problem), None, [Affine(x) for x in range(len(problem.names))]


def run(problem: Problem, search: Search, options: Options) -> Run:
    if options.propagation not in (None, "arc"):
        raise InputError(f"{NAME} chooses its own propagation")
    model, proto, views = model_for(problem)
    if options.count and model.has_objective():
        raise InputError(f"{problem.name}: CP-SAT cannot count the solutions under an objective")
    if isinstance(search, Heuristic):
        load_kernel()
    solver, began = cp_model.CpSolver(), time.perf_counter()
    solver.parameters.merge_text_format(parameter_text(_given(options)))
    report = steer(search, Strategy(model, proto), solver, problem, views, options.seed)
    _limit(solver.parameters, options, report, time.perf_counter() - began)
    counter = _Counter(options.solution_limit) if options.count else None
    outcome = _solve(solver, model, counter)
    seconds, response = time.perf_counter() - began, solver.response_proto
    if outcome == cp_model.MODEL_INVALID:
        cause = " ".join(response.solution_info.split())
        raise InputError(f"{problem.name}: CP-SAT refuses it: {cause:.300}")
    solution = (counter.first if counter else None) or list(response.solution)
    found = outcome in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    open_ended = model.has_objective() or (counter and not counter.is_full())
    status: Status = "unsat" if outcome == cp_model.INFEASIBLE else "unknown"
    if outcome == cp_model.OPTIMAL or (found and not open_ended):
        status = "sat"
    threads = workers_in(_given(options), 1) or os.cpu_count() or 1
    unmetered = _BOUND_WORK * response.num_integer_propagations
    no_node_limit = ("the node limit limits conflicts",) * (options.node_limit is not None)
    return Run(
        status,
        nodes=response.num_branches,
        failures=response.num_conflicts,
        probes=report.probes,
        probe_failures=report.probe_failures,
        seconds=seconds,
        work=response.deterministic_time + unmetered + report.work,
        setup_work=report.work,
        threads=threads if threads > 1 else None,
        solutions=counter.count if counter else None,
        objective=response.objective_value if found and model.has_objective() else None,
        bound=response.best_objective_bound if found and model.has_objective() else None,
        values=[value_of(view, solution) for view in views] if found else None,
        adapted=report.adapted + no_node_limit,
    )


def _given(options: Options) -> dict[str, Any]:
    # CP-SAT would swallow Ctrl-C and return as if it had met a limit.
    given = {"random_seed": (options.seed + 1) % 2**31, "catch_sigint_signal": False}
    if "num_search_workers" not in options.parameters:
        given["num_workers"] = 1
    counting = {"enumerate_all_solutions": True, "num_workers": 1} if options.count else {}
    return {**given, **options.parameters, **counting}


def _limit(parameters: Any, options: Options, report: Report, spent: float) -> None:
    limits = [
        ("max_time_in_seconds", options.timeout, spent),
        ("max_deterministic_time", options.work_limit, report.work),
        ("max_number_of_conflicts", options.failure_limit, 0),
        ("max_number_of_conflicts", options.node_limit, 0),  # it cannot limit branches
    ]
    for name, limit, used in limits:
        if limit is not None:
            setattr(parameters, name, min(getattr(parameters, name), max(limit - used, 0)))


class _Counter(cp_model.CpSolverSolutionCallback):
    def __init__(self, limit: int | None) -> None:
        super().__init__()
        self.limit, self.count = limit, 0
        self.first: list[int] | None = None

    def is_full(self) -> bool:
        return self.limit is not None and self.count >= self.limit

    def on_solution_callback(self) -> None:
        if self.first is None:
            self.first = list(self.response_proto.solution)
        self.count += not self.is_full()
        if self.is_full():
            self.stop_search()


def _solve(solver: cp_model.CpSolver, model: cp_model.CpModel, counter: _Counter | None) -> Any:
    """In a thread, so that this one can hear Ctrl-C."""
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(solver.solve, model, counter)
        try:
            return search.result()
        finally:
            while not search.done():
                solver.stop_search()
                wait([search], 0.01)
