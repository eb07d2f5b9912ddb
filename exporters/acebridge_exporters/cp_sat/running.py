"""One counted run of CP-SAT."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from ortools.sat import cp_model_pb2
from ortools.sat.python import cp_model

from acebridge.engine.start import load_kernel
from acebridge.solver import Options, Run, Search, Status
from acebridge_exporters.cp_sat.applying import Snapshot
from acebridge_exporters.cp_sat.building import build_model
from acebridge_exporters.cp_sat.hinting import Allowance, allowance_for
from acebridge_exporters.cp_sat.parameters import parameter_text
from acebridge_exporters.cp_sat.plan import NAME, plan_of, workers_in
from acebridge_exporters.cp_sat.protos import message_of, model_of
from acebridge_exporters.cp_sat.steering import steer
from acebridge_problems import InputError, Problem
from acebridge_problems.views import View, values_of

_BOUND_WORK = 1.5e-6
"""Deterministic time hardly counts the tightening of an integer's bound, which can take most of the
real time: without presolve, a colouring model would look five times as quick as it is."""
_USUAL_GAP = 1e-4
"""CP-SAT's default `absolute_gap_limit`, within which it calls a solution optimal."""


def _snapshot(problem: Problem) -> Snapshot | None:
    model = problem.origin and problem.origin.model
    return model if isinstance(model, Snapshot) else None


def message_for(problem: Problem) -> Any:
    """The model that CP-SAT is given for a problem."""
    if snapshot := _snapshot(problem):
        return cp_model_pb2.CpModelProto.FromString(snapshot.proto)
    return message_of(build_model(problem))


def run(problem: Problem, search: Search, options: Options) -> Run:
    if options.propagation == "forward":
        raise InputError(f"{NAME} chooses its own propagation")
    if options.count and problem.objective:
        raise InputError(f"{problem.name}: CP-SAT cannot count the solutions under an objective")
    views: list[View]
    if snapshot := _snapshot(problem):
        model, views = model_of(proto := message_for(problem)), snapshot.views
    else:
        proto, views = message_of(model := build_model(problem)), list(range(len(problem.names)))
    if reads := plan_of(search).reads_model:
        load_kernel()
    solver = cp_model.CpSolver()
    began = time.perf_counter() - (snapshot.seconds if snapshot and reads else 0)
    solver.parameters.merge_text_format(parameter_text(given := _given(options)))
    _limit(solver.parameters, options)
    allowance = allowance_for(solver, began)
    if options.work_limit is not None:  # it can be more than CP-SAT's own limit
        allowance = replace(allowance, work=options.work_limit / 5)
    if options.timeout is None and "max_time_in_seconds" not in given:  # so that the run repeats
        work = allowance.work if math.isfinite(allowance.work) else allowance.seconds
        allowance = Allowance(began, work=work)
    report = steer(search, model, proto, solver, lambda: (problem, views), options.seed, allowance)
    own_share = (
        solver.parameters.max_deterministic_time / options.work_limit if options.work_limit else 1
    )
    _charge(solver.parameters, time.perf_counter() - began, own_share * report.work)
    listener = _Listener(options.solution_limit if options.count else None, began)
    outcome = _solve(solver, model, listener if options.count or problem.objective else None)
    seconds, response = time.perf_counter() - began, solver.response_proto
    if outcome == cp_model.MODEL_INVALID:
        cause = " ".join(response.solution_info.split())
        raise InputError(f"{problem.name}: CP-SAT refuses it: {cause:.300}")
    found = outcome in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    status: Status = "unsat" if outcome == cp_model.INFEASIBLE else "unknown"
    if outcome == cp_model.OPTIMAL or (found and (not options.count or listener.is_full())):
        status = "sat"
    threads = workers_in(given, 1) or os.cpu_count() or 1
    unmetered = _BOUND_WORK * response.num_integer_propagations
    result = Run(
        status,
        nodes=response.num_branches,
        failures=response.num_conflicts,
        probes=report.probes,
        probe_failures=report.probe_failures,
        seconds=seconds,
        work=response.deterministic_time + unmetered + report.work,
        setup_work=report.work,
        threads=threads if threads > 1 else None,
        solutions=listener.count if options.count else None,
        adapted=report.adapted,
    )
    if options.node_limit is not None:
        result.adapted += ("the node limit limits conflicts",)
    if found:
        result.values = values_of(
            views, listener.first if options.count else list(response.solution)
        )
        _add_objective(result, problem, response, listener.objectives, proto)
    return result


def _add_objective(
    run: Run, problem: Problem, response: Any, found: list[tuple[float, ...]], proto: Any
) -> None:
    if not (objective := problem.objective) or run.values is None:
        return
    # A user's model shows its own figures. Ours has the objective's variable alone.
    scale, offset = (1.0, 0.0) if _snapshot(problem) else (objective.scale, objective.offset)
    run.objective = scale * response.objective_value + offset
    if proto.HasField("floating_point_objective"):  # CP-SAT rounds its weights, and so do we
        run.objective = objective.value(run.values)
    sign = -1 if objective.maximise else 1
    bound = scale * response.best_objective_bound + offset
    run.bound = sign * min(sign * bound, sign * run.objective)
    # Under the user's own gap limit, CP-SAT says "optimal" without a proof.
    gap = abs(response.objective_value - response.best_objective_bound)
    run.optimal = response.status == cp_model.OPTIMAL and gap <= _USUAL_GAP
    run.status = "sat" if run.optimal else "unknown"
    steps: list[tuple[float, float, float]] = []
    # In a callback, deterministic time stands at the end of presolve. The rest of the work is
    # taken to be spread like the propagations.
    setup, work = run.setup_work or 0, 0.0
    for seconds, presolve, propagations, figure in found:
        share = min(propagations / max(response.num_integer_propagations, 1), 1)
        work = max(work, setup + presolve + share * max((run.work or 0) - setup - presolve, 0))
        if not steps or sign * (scale * figure + offset) < sign * steps[-1][2]:
            steps.append((seconds, work, scale * figure + offset))
    last = steps.pop()[:2] if steps else (run.seconds, run.setup_work or 0)
    steps.append((*last, run.objective))
    run.improvements = tuple((seconds, figure) for seconds, _, figure in steps)
    run.improvement_work = tuple(work for _, work, _ in steps)


def _given(options: Options) -> dict[str, Any]:
    # CP-SAT would swallow Ctrl-C and return as if it had met a limit.
    given: dict[str, Any] = {
        "random_seed": (options.seed + 1) % 2**31,
        "catch_sigint_signal": False,
    }
    given |= options.parameters
    if options.count:
        given.pop("num_search_workers", None)  # the older name, which may not stand beside the new
        given |= {"enumerate_all_solutions": True, "num_workers": 1}
    if "num_search_workers" not in given:
        given.setdefault("num_workers", 1)
    return given


def _limit(parameters: Any, options: Options) -> None:
    limits = [
        ("max_time_in_seconds", options.timeout),
        ("max_deterministic_time", options.work_limit),
        ("max_number_of_conflicts", options.failure_limit),
        ("max_number_of_conflicts", options.node_limit),  # it cannot limit branches
    ]
    for name, limit in limits:
        if limit is not None:
            setattr(parameters, name, min(getattr(parameters, name), limit))


def _charge(parameters: Any, seconds: float, work: float) -> None:
    parameters.max_time_in_seconds = max(parameters.max_time_in_seconds - seconds, 0)
    parameters.max_deterministic_time = max(parameters.max_deterministic_time - work, 0)


class _Listener(cp_model.CpSolverSolutionCallback):
    """It counts solutions up to a limit, and notes the time, work and objective of each."""

    def __init__(self, limit: int | None, began: float) -> None:
        super().__init__()
        self.limit, self.began, self.count = limit, began, 0
        self.first: list[int] = []
        self.objectives: list[tuple[float, ...]] = []

    def is_full(self) -> bool:
        return self.limit is not None and self.count >= self.limit

    def on_solution_callback(self) -> None:
        if not self.count:
            self.first = list(self.response_proto.solution)
        if not self.objectives or self.objective_value != self.objectives[-1][-1]:
            seconds = time.perf_counter() - self.began
            work = self.deterministic_time, self.num_integer_propagations
            self.objectives.append((seconds, *work, self.objective_value))
        self.count += not self.is_full()
        if self.is_full():
            self.stop_search()


def _solve(solver: cp_model.CpSolver, model: cp_model.CpModel, listener: _Listener | None) -> Any:
    """In a thread, so that this one can hear Ctrl-C."""
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(solver.solve, model, listener)
        try:
            return search.result()
        finally:
            while not search.done():
                solver.stop_search()
                wait([search], 0.01)
