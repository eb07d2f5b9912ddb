"""Putting a heuristic on a model and a solver."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ortools.sat.python import cp_model

from acebridge.heuristic import Heuristic
from acebridge.solver import Search
from acebridge_exporters.cp_sat.description import Description, Snapshot, View
from acebridge_exporters.cp_sat.plan import (
    NAME,
    Plan,
    made_safe,
    native_plan,
    plan_of,
    workers_in,
)
from acebridge_exporters.cp_sat.posting import Strategy, set_parameters, users_parameters
from acebridge_exporters.cp_sat.protos import message_of
from acebridge_exporters.cp_sat.reading import describe_message
from acebridge_exporters.static_order import Order, static_order
from acebridge_problems import InputError, Origin, Problem

_READING_WORK = 1.5e-6
"""The cost of reading one place of a constraint's scope, in the unit of deterministic time."""


@dataclass
class Report:
    """What `apply` set, and what it had to adapt."""

    search: str
    parameters: dict[str, Any]
    adapted: tuple[str, ...]
    variables: int = 0
    """How many are in the order."""
    probes: int = 0
    probe_failures: int = 0
    work: float = 0.0

    def __str__(self) -> str:
        order = f"{self.search}, with an order of {self.variables} variables"
        parameters = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        lines = [
            f"search: {order if self.variables else 'its own'}",
            f"set: {parameters or 'nothing'}",
        ]
        return "\n".join(lines + [f"adapted: {note}" for note in self.adapted])


def checked_message(model: cp_model.CpModel) -> Any:
    if fault := model.validate():
        raise InputError(f"CP-SAT calls the model invalid: {' '.join(fault.split()):.300}")
    return message_of(model)


def indices_of(variables: Iterable[Any] | None) -> list[int] | None:
    if variables is None:
        return None
    listed = list(variables) if isinstance(variables, Iterable) else [None]
    if not all(isinstance(getattr(variable, "index", None), int) for variable in listed):
        raise InputError("the decision variables must be a flat list of the model's variables")
    return [max(variable.index, ~variable.index) for variable in listed]


def describe_model(model: cp_model.CpModel, variables: Iterable[Any] | None) -> Description:
    problem = describe_message(checked_message(model), indices_of(variables))
    problem.origin = Origin(NAME, Snapshot(str(model.proto), problem.views, problem.optimises))
    return problem


@contextmanager
def _no_collection() -> Iterator[None]:
    """Reading makes many objects and no garbage, and each collection walks the user's model too."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_no_collection()
def apply(
    search: Search, model: Any, solver: Any, variables: Iterable[Any] | None, seed: int
) -> Report:
    if (plan := plan_of(search)).search == "own":
        return apply_parameters(plan, model, solver)
    proto = checked_message(model)
    problem = describe_message(proto, indices_of(variables))
    return steer(search, Strategy(model, proto), solver, problem, problem.views, seed)


def apply_parameters(plan: Plan, model: Any, solver: Any) -> Report:
    """A plan without an order needs no reading, but takes back an earlier order."""
    strategy = Strategy(model, message_of(model))
    strategy.commit()
    return _set(plan, strategy, solver, 0, 1)


def steer(
    search: Search, strategy: Strategy, solver: Any, problem: Problem, views: list[View], seed: int
) -> Report:
    """`problem` describes the strategy's model, and `views` says what its variables stand for."""
    plan, order = plan_of(search), Order()
    if plan.search != "own" and not plan.native and isinstance(search, Heuristic):
        order = static_order(problem, search, seed, plan.dive, plan.rest)
        order.work += _READING_WORK * sum(len(c.scope) for c in problem.constraints)
    report = _set(plan, strategy, solver, len(problem.names), order.dived)
    if plan.native == "dom" and report.search != "own":
        own = [view for x, view in enumerate(views) if x not in problem.auxiliary]
        strategy.post_smallest_domain(own)
    elif report.search != "own":
        strategy.post(order.choices, views, problem.domains)
        report.variables = len(order.choices)
    strategy.commit()
    report.work = order.work
    report.probes, report.probe_failures = order.probes, order.probe_failures
    return report


def _set(plan: Plan, strategy: Strategy, solver: Any, size: int, dived: float) -> Report:
    theirs, optimises = users_parameters(solver), strategy.model.has_objective()
    plan, adapted = made_safe(plan, size, dived, optimises, workers_in(theirs, 0))
    if "no_overlap_2d" in strategy.hazards:
        plan = native_plan("default")
        adapted = ["nothing is set, since a rectangle's two intervals differ in their presence"]
    adapted += [f"your {name} is kept" for name in plan.wanted() if name in theirs]
    parameters = {name: value for name, value in plan.wanted().items() if name not in theirs}
    if "int_prod" in strategy.hazards and parameters.pop("cp_model_presolve", None) is not None:
        adapted.append("presolve stays on, since the model has an enforced product")
    set_parameters(solver, parameters)
    return Report(plan.search, parameters, tuple(adapted))
