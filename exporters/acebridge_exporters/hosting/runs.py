"""The parts of `Solver` that are the same for every host."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

from acebridge.adapt import adapt
from acebridge.engine.start import load_kernel
from acebridge.heuristic import Heuristic
from acebridge.solver import Native, Options, Propagation, Run, Search, Status, find_solver
from acebridge.solving import HeuristicLike, as_search, check_search, label_of, search_for
from acebridge_exporters.hosting.host import Report
from acebridge_problems import InputError, Problem


def require(module: str, message: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(message) from None


def prepare(heuristic: HeuristicLike, solver: str) -> tuple[Search, Report]:
    """What `solver` is to run: the heuristic adapted to it, or the native search that it names."""
    search = search_for(as_search(heuristic), solver)
    check_search(find_solver(solver), search)
    if isinstance(search, Native):
        return search, Report(label_of(search))
    search, lost = adapt(search, find_solver(solver).abilities)
    return search, Report(label_of(search), lost)


def check_options(options: Options, solver: str, strengths: Iterable[Propagation]) -> None:
    if options.propagation not in (None, *strengths):
        raise InputError(f"{solver} has no {options.propagation} propagation")
    if options.parameters:
        raise InputError(f"{solver} takes no parameters, not even {min(options.parameters)}")


def strength_of(problem: Problem, asked: Propagation | None = None) -> Propagation:
    """For a solver that can propagate global constraints whole."""
    return asked or ("arc" if problem.pairwise else "global")


def own_model(problem: Problem, solver: str) -> Any:
    """The user's model that the problem describes, if it is one of this solver's."""
    origin = problem.origin
    return origin.model if origin and origin.solver == solver else None


def limit(most: float | None) -> float:
    return math.inf if most is None else most


class Stopped(Exception):
    """A limit was reached."""


class Progress:
    """The clock, the counters and the solutions of one run, from the start of its set-up."""

    def __init__(self, problem: Problem, options: Options, report: Report) -> None:
        self.options, self.report, self._began = options, report, time.perf_counter()
        self.deadline = self._began + limit(options.timeout)
        self.objective = None if options.count else problem.objective
        self.nodes = self.failures = self.solutions = 0
        self.values: list[int] | None = None
        self._bound: float | None = None
        self._improvements: list[tuple[float, float]] = []

    def check_time(self) -> None:
        if time.perf_counter() >= self.deadline:
            raise Stopped

    def add_solution(self, read: Callable[[], list[int]]) -> None:
        """Under an objective, it must be better than the last. `read` gives its values."""
        self.solutions += 1
        if self.objective or self.values is None:
            self.values = read()
        if self.objective:
            seconds = time.perf_counter() - self._began
            self._improvements.append((seconds, self.objective.value(self.values)))

    def set_bound(self, low: int, high: int) -> None:
        """The objective's variable lies in this range in every solution."""
        if objective := self.objective:
            self._bound = objective.scale * (high if objective.maximise else low) + objective.offset

    @property
    def wants_more(self) -> bool:
        if self.objective:
            return not self._improvements or self._improvements[-1][1] != self._bound
        return self.solutions < (limit(self.options.solution_limit) if self.options.count else 1)

    def result(self, exhausted: bool) -> Run:
        status: Status = "unknown"
        if exhausted or not self.wants_more:
            status = "sat" if self.solutions else "unsat"
        run = Run(
            status,
            nodes=self.nodes,
            failures=self.failures,
            probes=self.report.probes,
            probe_failures=self.report.probe_failures,
            seconds=time.perf_counter() - self._began,
            solutions=self.solutions if self.options.count else None,
            values=self.values,
            adapted=self.report.adapted,
        )
        if self.objective:
            run.improvements, run.optimal = tuple(self._improvements), status == "sat"
            run.objective = self._improvements[-1][1] if self._improvements else None
            run.bound = self._bound if status == "unknown" else run.objective
        return run

    def trivial_result(self, posted: Problem | None) -> Run:
        """For a problem that was refuted before search (None), or that has no variables."""
        if posted is None:
            self.failures = 1
        else:
            self.add_solution(list)
        return self.result(exhausted=True)


def timed_run(
    solver: str,
    problem: Problem,
    search: Search,
    options: Options,
    run: Callable[[Search, Progress], Run],
) -> Run:
    """Call `run`, which builds the model and searches it. The time limit covers both."""
    if options.work_limit is not None and find_solver(solver).abilities.callback:
        raise InputError(f"{solver} has no deterministic time; limit its nodes or failures")
    if options.count and isinstance(search, Heuristic):
        search = replace(search, restarts=None)  # a count searches the whole tree anyway
    search, report = prepare(search, solver)
    if isinstance(search, Heuristic):
        load_kernel()
    progress = Progress(problem, options, report)
    try:
        return run(search, progress)
    except Stopped:
        return progress.result(exhausted=False)
