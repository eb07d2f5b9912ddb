"""Putting a heuristic on a model and a solver."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Search
from acebridge_exporters.cp_sat.fitting import Fitting
from acebridge_exporters.cp_sat.parameters import set_parameters, users_parameters
from acebridge_exporters.cp_sat.plan import plan_of
from acebridge_exporters.cp_sat.reading import no_collection
from acebridge_exporters.cp_sat.safety import kinds_of
from acebridge_exporters.cp_sat.strategy import Strategy
from acebridge_exporters.static_order import Order, static_order
from acebridge_problems import Problem
from acebridge_problems.views import View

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
    seconds: float = 0.0
    unlike: bool = False
    """Whether the model or the workers are unlike those that the heuristic was learned for."""

    def __str__(self) -> str:
        order = f"{self.search}, with an order of {self.variables} variables"
        parameters = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        lines = [
            f"search: {order if self.variables else 'its own'}",
            f"set: {parameters or 'nothing'}",
            *(f"adapted: {note}" for note in self.adapted),
            f"took: {self.seconds:.3f} s",
        ]
        return "\n".join(lines)


@no_collection()
def steer(
    search: Search,
    model: Any,
    proto: Any,
    solver: Any,
    describe: Callable[[], tuple[Problem, list[View]]],
    seed: int,
    deadline: float | None = None,
) -> Report:
    """`proto` is the model as a message, and `deadline` a time of `time.perf_counter`.

    Only an order needs `describe`, which gives the model as a Problem with its views.
    """
    fitting = Fitting(plan_of(search), kinds_of(proto), users_parameters(solver))
    strategy, order, listed = Strategy(model, proto), Order(), 0
    if fitting.plan.search != "own":
        problem, views = describe()
        if isinstance(search, Heuristic) and not fitting.plan.native:
            order = _order(search, problem, fitting, seed, deadline)
        elif own := [view for x, view in enumerate(views) if x not in problem.auxiliary]:
            fitting.after_dive(len(problem.names), 1)
            strategy.post_smallest_domain(own)
            listed = len(own)
        if fitting.plan.search != "own" and order.choices:
            strategy.post(order.choices, views, problem.domains)
            listed = len(order.choices)
        if fitting.plan.search != "own" and not listed:
            fitting.drop_order("propagation leaves no variable to order")
    strategy.commit()
    set_parameters(solver, parameters := fitting.parameters())
    return Report(
        fitting.plan.search,
        parameters,
        tuple(fitting.notes),
        listed,
        order.probes,
        order.probe_failures,
        order.work,
        unlike=fitting.unlike,
    )


def _order(
    heuristic: Heuristic, problem: Problem, fitting: Fitting, seed: int, deadline: float | None
) -> Order:
    seconds = None if deadline is None else deadline - time.perf_counter()
    if seconds is not None and seconds <= 0:
        fitting.drop_order("reading the model took all the time allowed")
        return Order()
    order = static_order(
        problem, heuristic, seed, fitting.plan.dive, fitting.plan.rest, seconds=seconds
    )
    order.work += _READING_WORK * sum(len(c.scope) for c in problem.constraints)
    fitting.after_dive(len(problem.names), order.dived)
    ranks = heuristic.deliberates or any(stage.values for stage in heuristic.stages)
    unranked = sum(not values for _, values in order.choices)
    if ranks and unranked and fitting.plan.search != "own":
        fitting.notes.append(f"{unranked} variables take their smallest value first")
    return order
