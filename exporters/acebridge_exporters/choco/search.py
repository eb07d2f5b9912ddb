"""A heuristic as a search strategy of Choco.

An exception in Java ends the process, so nothing here may pass Choco what it would refuse.
"""

import ctypes
import gc
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pychoco._backend as java
from pychoco.variables.intvar import IntVar
from pychoco.variables.variable import Variable

from acebridge.heuristic import Heuristic
from acebridge.solver import Propagation
from acebridge_exporters.choco.hooks import set_search
from acebridge_exporters.hosting.host import Domains, Report, Values, values_or_bounds
from acebridge_exporters.hosting.safe_callback import safe_callback
from acebridge_exporters.hosting.search_tracker import SearchTracker
from acebridge_problems import InputError, Problem

_SEARCHES = {
    "dom": "set_min_dom_lb_search",
    "dom/wdeg": "set_dom_over_w_deg_search",
    "cacd": "set_dom_over_w_deg_ref_search",
    "chs": "set_conflict_history_search",
    "frba": "set_failure_rate_based_search",
    "pick/dom": "set_pick_on_dom_search",
    "lex": "set_input_order_lb_search",
}


class Variables:
    """The host. It calls pychoco's C functions, since its wrappers leak an array at each read."""

    def __init__(self, variables: Iterable[Any]) -> None:
        self.variables = list(variables)
        if not self.variables or not all(isinstance(each, IntVar) for each in self.variables):
            raise InputError("the variables must be a flat list of pychoco's, and at least one")
        self.handles = [variable._handle for variable in self.variables]
        self.model = self.variables[0].model
        self.solver = self.model.get_solver()  # its handle dies with this wrapper
        self._mark = self.model.make_state_int(0)
        self.get_mark: Callable[[], int] = partial(java.state_int_get, self._mark._handle)
        self.set_mark: Callable[[int], None] = partial(java.state_int_set, self._mark._handle)
        self._fail_count: Callable[[], int] = partial(java.get_fail_count, self.solver._handle)
        self._failures, self.deadline = 0, math.inf

    def adopt_model(self) -> None:
        """Give a model from before our import the variables that Python still holds.

        There may be more, so the caller must have Choco confirm a solution.
        """
        if "_variables" not in vars(self.model):
            held = (each for each in gc.get_objects() if Variable in type(each).__mro__)
            self.model._variables = {id(each): each for each in held if each.model is self.model}
            self.model._lcg = False

    def check_is_known(self) -> None:
        if "_variables" not in vars(self.model):
            raise InputError(
                "this Choco model may have variables that we cannot find; import "
                "acebridge_exporters.choco, or your exported module, before you build it"
            )
        if not all(isinstance(each, IntVar) for each in self.model._variables.values()):
            raise InputError("a search of ours cannot assign Choco's set or graph variables")

    def solution(self) -> list[int]:
        return list(map(java.get_intvar_lb, self.handles))

    def note_decision(self) -> None:
        self._failures = self._fail_count()

    def outcome(self, x: int, value: int, before: Values) -> tuple[int, bool]:
        """Where the user gave a hint for x, Choco tries that in place of our value."""
        if self._fail_count() == self._failures:
            return java.get_intvar_lb(self.handles[x]), True
        if isinstance(before, range):
            return value, False
        gone = set(before).difference(self.values(self.handles[x], before))
        return value if value in gone else min(gone, default=value), False

    def check_is_new(self) -> None:
        if self.solver.get_search_state() != "NEW":
            raise InputError("this Choco model has been searched, and Choco cannot start again")

    @staticmethod
    def size(handle: Any) -> int:
        array = java.get_domain_values(handle)
        size: int = java.int_array_length(array)
        java.chocosolver_handles_destroy(array)
        return size

    @staticmethod
    def values(handle: Any, before: Values) -> list[int]:
        array, item = java.get_domain_values(handle), java.int_array_get
        values = [item(array, place) for place in range(java.int_array_length(array))]
        java.chocosolver_handles_destroy(array)
        return values

    @staticmethod
    def bounds(handle: Any) -> tuple[int, int]:
        return java.get_intvar_lb(handle), java.get_intvar_ub(handle)

    def domains(self) -> Domains:
        return list(map(self._domain, self.handles))

    def _domain(self, handle: Any) -> Values:
        """Choco would refute an inner value of a bounded domain for ever."""
        low, high = self.bounds(handle)
        if high - low > 1 and not java.has_enumerated_domain(handle):
            return range(low, high + 1)
        return values_or_bounds(low, high, self.size(handle), partial(self.values, handle, []))

    def restrict(self, x: int, low: int, high: int) -> bool:
        raise TypeError("Choco keeps its own nogoods")

    def remove(self, x: int, values: list[int]) -> bool:
        raise TypeError("Choco keeps its own nogoods")

    def can_probe(self) -> bool:
        """A probe would bypass the trail of the clause learner, and spoil its search."""
        return not vars(self.model).get("_lcg")

    def probe(self, x: int, value: int, read: Callable[[], None]) -> None:
        solver = self.solver._handle
        java.push_state(solver)
        try:
            java.instantiate_intvar(self.handles[x], value)
            if java.propagate(solver):
                read()
        finally:
            java.pop_state(solver)

    def can_restart(self) -> bool:
        """Choco restarts by itself."""
        return False


def native(name: str) -> tuple[str, tuple[int, float, bool] | None]:
    """The function of pychoco that sets one of its own searches, and the restarts to go with it."""
    order = name.removesuffix("+restarts")
    return _SEARCHES[order], None if order == name else (10, 1.5, True)


def set_native_search(host: Variables, name: str) -> None:
    if name == "default":
        return
    host.check_is_known()
    function, restarts = native(name)

    def install(solver: Any, array: Any, _: list[Any]) -> None:
        getattr(java, function)(solver, array)

    set_search(host.variables, install, restarts)


def set_learned_search(
    host: Variables,
    heuristic: Heuristic,
    description: Problem | None,
    report: Report,
    seed: int,
    propagation: Propagation = "arc",
    once: bool = False,
) -> None:
    """Restarts always keep nogoods, unless no solution can be found twice anyway (`once`)."""
    host.check_is_known()
    decide = SearchTracker(host, heuristic, description, report, seed, propagation).decide
    value = [0]
    searched: list[Any] = []

    def first_unassigned() -> int:
        """Choco takes -1 for a solution."""
        for x, each in enumerate(searched):
            if not java.is_instantiated(each._handle):
                value[0] = java.get_intvar_lb(each._handle)
                return x
        return -1

    def variable() -> int:
        order = decide()
        if not isinstance(order, tuple):
            return first_unassigned()
        x, value[0] = order
        host.note_decision()
        return x

    def stopping(answer: Callable[[], int]) -> int:
        host.solver.limit_time("0.001s")
        return answer()

    def chosen() -> int:
        return value[0]

    callbacks = (
        ctypes.CFUNCTYPE(ctypes.c_int)(
            partial(safe_callback(variable, partial(stopping, first_unassigned)), None)
        ),
        ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(
            safe_callback(chosen, partial(stopping, chosen))
        ),
    )
    vars(host.model).setdefault("_learned_searches", []).append(callbacks)  # to keep them alive
    addresses = [ctypes.cast(callback, ctypes.c_void_p).value for callback in callbacks]

    def install(solver: Any, array: Any, every: list[Any]) -> None:
        searched[:] = every
        java.set_custom_search(solver, array, *addresses)

    schedule = None
    if heuristic.restarts and host.model._lcg:
        report.adapted += ("no restarts, since the model learns clauses",)
    elif restarts := heuristic.restarts:
        schedule = restarts.first, restarts.growth, restarts.nogoods or not once
        if not (restarts.nogoods or once):
            report.adapted += ("restarts keep nogoods",)
    set_search(host.variables, install, schedule)
