"""A user's own model: reading it, and steering its search."""

import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from acebridge.engine.start import load_kernel
from acebridge.solver import Native, Search
from acebridge_exporters.cp_sat.hinting import Allowance, allowance_for
from acebridge_exporters.cp_sat.plan import NAME, plan_of
from acebridge_exporters.cp_sat.protos import checked_message, positive
from acebridge_exporters.cp_sat.reading import describe_message
from acebridge_exporters.cp_sat.steering import Report, steer
from acebridge_problems import InputError, Origin, Problem
from acebridge_problems.views import Description, View


@dataclass(frozen=True)
class Snapshot:
    """`Origin.model`: the model as it was when read. Unlike a CpModel, it can go to a worker."""

    proto: bytes
    views: list[View]
    """What each variable of the Problem stands for."""
    seconds: float
    """The time that reading took. A run that needs the reading is charged for it."""


@dataclass(frozen=True)
class UsersModel:
    """A CpModel, with the decision variables and the columns that the user named."""

    model: Any
    variables: Iterable[Any] | None
    columns: Mapping[str, Any] | None
    cpmpy_solver: Any = None
    """If there is one, the user names CPMpy's variables, and it knows CP-SAT's for them."""

    def describe(self) -> Description:
        proto, began = checked_message(self.model), time.perf_counter()
        problem = describe_message(proto, self._decisions(), self._columns())
        seconds = time.perf_counter() - began
        problem.origin = Origin(NAME, Snapshot(proto.SerializeToString(), problem.views, seconds))
        return problem

    def apply(self, search: Search, solver: Any, seed: int, seconds: float | None) -> Report:
        if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
            raise InputError(f"seconds must be a number that is 0 or more, not {seconds!r}")
        if plan_of(search).reads_model:
            load_kernel()  # its one compilation is not this model's time
        began = time.perf_counter()
        allowance = allowance_for(solver, began) if seconds is None else Allowance(began, seconds)
        decisions, columns = self._decisions(), self._columns()
        proto = checked_message(self.model)

        def describe() -> tuple[Problem, list[View]]:
            problem = describe_message(proto, decisions, columns)
            return problem, problem.views

        report = steer(search, self.model, proto, solver, describe, seed, allowance)
        report.seconds = time.perf_counter() - began
        changed = report.variables or report.parameters or report.hinted
        idle = not changed and search != Native("default")
        if idle or report.unlike:
            what = "changed nothing" if idle else "used only a part of the heuristic"
            why = "; ".join(report.adapted) or "the heuristic is CP-SAT's own default"
            warnings.warn(f"cp_sat.apply {what}: {why}", stacklevel=3)
        return report

    def _decisions(self) -> list[int] | None:
        if self.variables is None:
            return None
        return list(map(positive, self._references(self.variables, "the decision variables")))

    def _columns(self) -> dict[str, dict[int, float]]:
        columns = {}
        for name, column in (self.columns or {}).items():
            if not isinstance(column, Mapping):
                raise InputError(f"column {name} must be a dict from variables to numbers")
            references = self._references(column, f"the keys of column {name}")
            columns[name] = dict(zip(map(positive, references), column.values(), strict=True))
        return columns

    def _references(self, variables: Any, subject: str) -> list[int]:
        listed: list[Any] = list(variables) if isinstance(variables, Iterable) else [None]
        if self.cpmpy_solver is not None:
            listed = self.cpmpy_solver.solver_vars(listed)
        if not all(isinstance(getattr(variable, "index", None), int) for variable in listed):
            raise InputError(f"{subject} must be a flat list of the model's variables")
        return [variable.index for variable in listed]
