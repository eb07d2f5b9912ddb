"""The parts of `Solver` that are the same for every host."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

from acebridge.adapt import adapt
from acebridge.heuristic import Heuristic
from acebridge.solver import Native, Options, Propagation, Run, Search, find_solver
from acebridge.solving import HeuristicLike, as_search, check_search, label_of, search_for
from acebridge_exporters.hosting.domain_sync import Report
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


def own_model(problem: Problem, solver: str) -> Any:
    """The user's model that the problem describes, if it is one of this solver's."""
    origin = problem.origin
    return origin.model if origin and origin.solver == solver else None


class Tally:
    """The clock and the solutions of one run."""

    def __init__(self, options: Options) -> None:
        self._options, self._began = options, time.perf_counter()
        self.deadline = self._began + limit(options.timeout)
        self._wanted = limit(options.solution_limit) if options.count else 1
        self._solutions = 0
        self.values: list[int] | None = None

    def add(self) -> bool:
        """Count a solution. True if it is the first, whose `values` the caller then sets."""
        self._solutions += 1
        return self._solutions == 1

    @property
    def wants_more(self) -> bool:
        return self._solutions < self._wanted

    def run(self, exhausted: bool, nodes: int, failures: int, report: Report) -> Run:
        answered = exhausted or not self.wants_more
        return Run(
            status="unknown" if not answered else "sat" if self._solutions else "unsat",
            nodes=nodes,
            failures=failures,
            probes=report.probes,
            probe_failures=report.probe_failures,
            seconds=time.perf_counter() - self._began,
            solutions=self._solutions if self._options.count else None,
            values=self.values,
            adapted=report.adapted,
        )


def limit(most: float | None) -> float:
    return math.inf if most is None else most


def plain_run(posted: Problem | None, options: Options, report: Report) -> Run:
    """The run of a problem that `postable` has refuted, or that has no variables."""
    tally = Tally(options)
    if posted is not None and tally.add():
        tally.values = []
    return tally.run(True, 0, int(posted is None), report)


def for_options(search: Search, options: Options) -> Search:
    """A count searches the whole tree anyway, so it does not restart."""
    if options.count and isinstance(search, Heuristic):
        return replace(search, restarts=None)
    return search
