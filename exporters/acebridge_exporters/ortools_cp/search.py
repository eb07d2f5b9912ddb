"""A heuristic as a decision builder of OR-Tools' classic solver."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from ortools.constraint_solver import _pywrapcp, pywrapcp

from acebridge.heuristic import Heuristic
from acebridge.solver import Propagation
from acebridge_exporters.hosting.host import Domains, Report, Values, values_or_bounds
from acebridge_exporters.hosting.safe_callback import safe_callback
from acebridge_exporters.hosting.search_tracker import Order, SearchTracker
from acebridge_problems import InputError, Problem

T = TypeVar("T")
PHASES = {
    "dom": "CHOOSE_MIN_SIZE",
    "dom-lowest": "CHOOSE_MIN_SIZE_LOWEST_MIN",
    "lex": "CHOOSE_FIRST_UNBOUND",
}


class Callback(pywrapcp.DecisionBuilder):  # type: ignore[misc]
    """A decision builder that answers with `step()`."""

    def __init__(self, solver: Any, step: Callable[[], Any]) -> None:
        super().__init__()

        def stop() -> Any:
            solver.FinishCurrentSearch()
            return solver.FailDecision()

        self.NextWrapper = safe_callback(step, stop)

    def DebugString(self) -> str:
        return "learned heuristic"


class Variables:
    """The host. Calls on SWIG's bare pointers cost a seventh of those on its wrappers."""

    size = staticmethod(_pywrapcp.IntVar_Size)

    def __init__(self, variables: Iterable[Any]) -> None:
        listed = list(variables)
        if not listed or not all(isinstance(each, pywrapcp.IntExpr) for each in listed):
            raise InputError("the variables must be a flat list of pywrapcp's, and at least one")
        self.variables = [each.Var() for each in listed]
        self.handles = [variable.this for variable in self.variables]
        self.solver = self.variables[0].solver()
        self.probe_failures, self.deadline = 0, math.inf
        self._mark = pywrapcp.RevInteger(0)
        mark, solver = self._mark.this, self.solver.this
        self.get_mark: Callable[[], int] = partial(_pywrapcp.RevInteger_Value, mark)
        self.set_mark: Callable[[int], None] = partial(_pywrapcp.RevInteger_SetValue, mark, solver)

    def values(self, handle: Any, before: Values) -> list[int]:
        contains = _pywrapcp.IntVar_Contains
        return [value for value in before if contains(handle, value)]

    def outcome(self, x: int, value: int, before: Values) -> tuple[int, bool]:
        return value, _pywrapcp.IntVar_Contains(self.handles[x], value)

    def domains(self) -> Domains:
        def listed(variable: Any) -> list[int]:
            return sorted(variable.DomainIterator())

        return [
            values_or_bounds(each.Min(), each.Max(), each.Size(), partial(listed, each))
            for each in self.variables
        ]

    @staticmethod
    def bounds(handle: Any) -> tuple[int, int]:
        return _pywrapcp.IntExpr_Min(handle), _pywrapcp.IntExpr_Max(handle)

    def restrict(self, x: int, low: int, high: int) -> bool:
        return self._holds(partial(self.variables[x].SetRange, low, high))

    def remove(self, x: int, values: list[int]) -> bool:
        return self._holds(partial(self.variables[x].RemoveValues, values))

    @staticmethod
    def _holds(change: Callable[[], None]) -> bool:
        try:
            change()
        except Exception as error:
            if "CP Solver fail" not in str(error):
                raise
            return False
        return True

    def can_probe(self) -> bool:
        return True

    def probe(self, x: int, value: int, read: Callable[[], None]) -> None:
        solver, reader = self.solver, Callback(self.solver, read)
        before = solver.Failures()
        solver.Solve(solver.Compose([solver.ConstraintAdder(self.variables[x] == value), reader]))
        self.probe_failures += solver.Failures() - before

    def can_restart(self) -> bool:
        """Not below the decisions of another builder, which a restart would undo."""
        return bool(self.solver.SearchDepth() == 0)


def native_builder(host: Variables, name: str, seed: int, dives: bool = False) -> Any:
    """The default's dives are only for a search that stops at a solution: they repeat solutions."""
    solver = host.solver
    if name in PHASES:
        return solver.Phase(host.variables, getattr(solver, PHASES[name]), solver.ASSIGN_MIN_VALUE)
    parameters = pywrapcp.DefaultPhaseParameters()
    parameters.display_level, parameters.random_seed = parameters.NONE, seed
    if not dives:
        parameters.heuristic_period = 0
    return solver.DefaultPhase(host.variables, parameters)


def at_root(host: Variables, function: Callable[[], T]) -> T | None:
    """The result of `function` after the first propagation, or None if that fails."""
    results: list[T] = []
    host.solver.Solve(Callback(host.solver, lambda: results.append(function())))
    return results[0] if results else None


def learned_builder(
    host: Variables,
    heuristic: Heuristic,
    description: Problem | None,
    report: Report,
    seed: int,
    propagation: Propagation = "arc",
    depth: int | None = None,
    order: Iterable[int] = (),
) -> Any:
    """The heuristic to `depth`. Then the smallest domain, ties going to the first in `order`."""
    solver, variables = host.solver, host.variables
    tracker = SearchTracker(host, heuristic, description, report, seed, propagation, depth)
    restarted_at = 0
    assign = partial(_pywrapcp.Solver_AssignVariableValue, solver.this)

    def step() -> Any:
        nonlocal restarted_at
        if tracker.restarting:
            # A restart backtracks once. After more, a limit has ended that search: this is another.
            tracker.restarting = solver.FailStamp() == restarted_at + 1
        answer = tracker.decide()
        if type(answer) is tuple:
            return assign(host.handles[answer[0]], answer[1])
        if answer is Order.RESTART:
            restarted_at = solver.FailStamp()
            solver.RestartCurrentSearch()
        return None if answer is Order.TAKE_OVER else solver.FailDecision()

    callback = Callback(solver, step)
    # The solver keeps no reference to a builder, but does to the function of a limit.
    solver.CustomLimit(lambda: callback is None)
    rest = [variables[x] for x in dict.fromkeys([*order, *range(len(variables))])]
    native = solver.Phase(rest, solver.CHOOSE_MIN_SIZE, solver.ASSIGN_MIN_VALUE)
    return solver.Compose([callback, native])
