"""A heuristic as a search strategy of Choco.

An exception in Java ends the process, so nothing here may pass Choco what it would refuse.
"""

import ctypes
import gc
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pychoco._backend as java
from pychoco._utils import make_intvar_array
from pychoco.variables.intvar import IntVar
from pychoco.variables.variable import Variable

from acebridge.heuristic import Heuristic
from acebridge_exporters.choco.hooks import ALL_OPTIMAL, before_search, learns_clauses
from acebridge_exporters.hosting.follower import Follower
from acebridge_exporters.hosting.mirror import Domains, Report
from acebridge_exporters.hosting.shield import shielded
from acebridge_problems import InputError, Problem
from acebridge_problems.limits import WIDE

SEARCHES = {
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

    def __init__(self, variables: Iterable[Any], are_all: bool = False) -> None:
        self.variables = list(variables)
        if not self.variables or not all(isinstance(each, IntVar) for each in self.variables):
            raise InputError("the variables must be a flat list of pychoco's, and at least one")
        self.handles = [variable._handle for variable in self.variables]
        self.model = self.variables[0].model
        self.searched, self._are_all = list(self.variables), are_all
        self.find_others()
        self.solver = self.model.get_solver()  # its handle dies with this wrapper
        self._mark = self.model.make_state_int(0)
        self.get_mark: Callable[[], int] = partial(java.state_int_get, self._mark._handle)
        self.set_mark: Callable[[int], None] = partial(java.state_int_set, self._mark._handle)
        self._fail_count: Callable[[], int] = partial(java.get_fail_count, self.solver._handle)
        self._failures = 0

    def find_others(self) -> bool:
        """Add the model's other variables to those `searched`, and say whether any were new.

        Choco would call it a solution once those of its search are assigned, whatever is left.
        """
        known, objects = set(map(id, self.searched)), [] if self._are_all else gc.get_objects()
        held = (each for each in objects if Variable in type(each).__mro__)
        others = [each for each in held if each.model is self.model and id(each) not in known]
        if not all(isinstance(each, IntVar) for each in others):
            raise InputError("a search of ours cannot assign Choco's set or graph variables")
        self.searched += others
        return bool(others)

    def note_decision(self) -> None:
        self._failures = self._fail_count()

    def outcome(self, x: int, value: int, before: list[int]) -> tuple[int, bool]:
        """Where the user gave a hint for x, Choco tries that in place of our value."""
        if self._fail_count() == self._failures:
            return java.get_intvar_lb(self.handles[x]), True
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
    def values(handle: Any, before: list[int]) -> list[int]:
        array, item = java.get_domain_values(handle), java.int_array_get
        values = [item(array, place) for place in range(java.int_array_length(array))]
        java.chocosolver_handles_destroy(array)
        return values

    def domains(self) -> Domains:
        """Choco would refute an inner value of a bounded domain for ever, so those are left out."""
        return [self.values(own, []) if self._is_listed(own) else [] for own in self.handles]

    def _is_listed(self, handle: Any) -> bool:
        if java.get_intvar_ub(handle) - java.get_intvar_lb(handle) < 2:
            return True
        return bool(java.has_enumerated_domain(handle)) and self.size(handle) <= WIDE

    def remove(self, x: int, values: list[int]) -> bool:
        raise TypeError("Choco keeps its own nogoods")

    def can_probe(self) -> bool:
        """A probe would bypass the trail of the clause learner, and spoil its search."""
        return not learns_clauses(self.model)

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


def set_native_search(host: Variables, name: str) -> None:
    """A name that ends in `+restarts` also has Choco's restarts and nogoods."""
    order = name.removesuffix("+restarts")

    def install() -> None:
        if order in SEARCHES:
            getattr(java, SEARCHES[order])(host.solver._handle, make_intvar_array(host.searched))

    _set_search(host, install, None if order == name else (10, 1.5, True))


def set_learned_search(
    host: Variables,
    heuristic: Heuristic,
    description: Problem | None,
    report: Report,
    seed: int,
    once: bool = False,
) -> None:
    """Unless the search stops at its first solution (`once`), restarts always keep nogoods."""
    decide = Follower(host, heuristic, description, report, seed).decide
    value = [0]

    def first_unassigned() -> int:
        """Choco takes -1 for a solution."""
        for x, each in enumerate(host.searched):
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
            partial(shielded(variable, partial(stopping, first_unassigned)), None)
        ),
        ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(shielded(chosen, partial(stopping, chosen))),
    )
    vars(host.model).setdefault("_learned_searches", []).append(callbacks)  # to keep them alive
    addresses = [ctypes.cast(callback, ctypes.c_void_p).value for callback in callbacks]

    def install() -> None:
        java.set_custom_search(host.solver._handle, make_intvar_array(host.searched), *addresses)

    schedule = None
    if heuristic.restarts and learns_clauses(host.model):
        report.adapted += ("no restarts, since the model learns clauses",)
    elif restarts := heuristic.restarts:
        schedule = restarts.first, restarts.growth, restarts.nogoods or not once
        report.adapted += () if restarts.nogoods or once else ("restarts keep nogoods",)
    _set_search(host, install, schedule)


def _set_search(
    host: Variables, install: Callable[[], None], restarts: tuple[int, float, bool] | None
) -> None:
    def complete(method: str) -> None:
        if host.find_others():
            install()
        # That method searches twice, and the first search's nogoods would hide solutions. A model
        # that learns clauses would find some again after a restart.
        if restarts and method != ALL_OPTIMAL and not learns_clauses(host.model):
            _set_restarts(host, *restarts)

    install()
    before_search(host.model, complete)


def _set_restarts(host: Variables, first: int, growth: float, nogoods: bool) -> None:
    """pychoco's own methods for these pass too few arguments."""
    if vars(host.model).setdefault("_restarted_by", host) is not host:
        return  # a second schedule would run beside the first
    java.set_geometrical_restart(host.solver._handle, host.model._handle, first, growth, 2**31 - 1)
    if nogoods:
        variables = make_intvar_array(host.searched)
        java.set_nogood_recording_from_restarts(host.solver._handle, variables)
