"""Putting a heuristic on a model and a solver: a hint, a decision strategy and parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Search
from acebridge_exporters.cp_sat import phases
from acebridge_exporters.cp_sat.fitting import Fitting
from acebridge_exporters.cp_sat.hinting import Allowance, search_for_hint
from acebridge_exporters.cp_sat.parameters import set_parameters, users_parameters
from acebridge_exporters.cp_sat.plan import plan_of
from acebridge_exporters.cp_sat.reading import no_collection
from acebridge_exporters.cp_sat.safety import kinds_of
from acebridge_exporters.cp_sat.strategy import Strategy
from acebridge_exporters.static_order import static_order
from acebridge_problems import InputError, Problem
from acebridge_problems.views import View, model_values

_READING_WORK = 1.5e-6
"""The cost of reading one place of a constraint's scope, in the unit of deterministic time."""
_VARIABLE_SECONDS, _CONSTRAINT_SECONDS = 4e-6, 8e-6
"""About what reading one takes."""
_PREPARING = 5
"""With all that precedes and follows a dive, it takes so many times as long as reading."""


@dataclass
class Report:
    """What `apply` set, and what it had to adapt."""

    search: str = "own"
    parameters: dict[str, Any] = field(default_factory=dict)
    adapted: tuple[str, ...] = ()
    variables: int = 0
    """How many are in the order."""
    probes: int = 0
    probe_failures: int = 0
    work: float = 0.0
    seconds: float = 0.0
    hinted: bool = False
    """Whether the model's hint is now a solution of ours."""
    objective: float | None = None
    """Of that solution."""
    unlike: bool = False
    """Whether a part was left out because the heuristic was not learned for such a case."""

    def __str__(self) -> str:
        order = f"{self.search}, with an order of {self.variables} variables"
        parameters = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        lines = [
            f"search: {order if self.variables else 'its own'}",
            f"set: {parameters or 'nothing'}",
        ]
        if self.hinted:
            figure = "" if self.objective is None else f" with objective {self.objective:g}"
            lines.append(f"hint: a solution{figure}")
        lines += [f"adapted: {note}" for note in self.adapted]
        return "\n".join([*lines, f"took: {self.seconds:.3f} s"])


@no_collection()
def steer(
    search: Search,
    model: Any,
    proto: Any,
    solver: Any,
    describe: Callable[[], tuple[Problem, list[View]]],
    seed: int,
    allowance: Allowance,
) -> Report:
    """`proto` is the model as a message.

    `describe` gives the model as a Problem with its views. Parameters alone do not need it.
    """
    fitting = Fitting(plan_of(search), kinds_of(proto), users_parameters(solver))
    strategy, report = Strategy(model, proto), Report()
    reading = _VARIABLE_SECONDS * len(proto.variables) + _CONSTRAINT_SECONDS * len(
        proto.constraints
    )
    if fitting.plan.reads_model and not fitting.plan.native:
        # Reading and preparing cannot be interrupted, and writing the result takes time too.
        if _PREPARING * reading > allowance.seconds:
            fitting.drop_search("reading the model would take all the time allowed")
        allowance = replace(allowance, seconds=allowance.seconds - reading)
    if fitting.plan.reads_model:
        _Steering(*describe(), fitting, strategy, report, allowance).run(search, seed)
    strategy.commit()
    report.parameters = fitting.parameters()
    set_parameters(solver, report.parameters)
    report.search, report.unlike = fitting.plan.search, fitting.unlike
    report.adapted = tuple(fitting.notes)
    return report


@dataclass
class _Steering:
    problem: Problem
    views: list[View]
    fitting: Fitting
    strategy: Strategy
    report: Report
    allowance: Allowance

    def run(self, search: Search, seed: int) -> None:
        fitting, report = self.fitting, self.report
        if fitting.plan.native or not isinstance(search, Heuristic):
            self._smallest_domain()
        elif not self.allowance.seconds_left():
            fitting.drop_search("reading the model took all the time allowed")
        else:
            report.work = _READING_WORK * sum(len(c.scope) for c in self.problem.constraints)
            if fitting.plan.search != "own":
                post = self._phases if phases.has_phases(search) else self._static_order
                post(search, seed)
            if fitting.plan.hint:  # last, since it can use any amount of time
                self._hint(search, seed, fitting.plan.hint)
        if fitting.plan.search != "own" and not report.variables:
            fitting.drop_order("no variable is left to order")

    def _smallest_domain(self) -> None:
        self.fitting.after_dive(len(self.problem.names), 1)
        own = [view for x, view in enumerate(self.views) if x not in self.problem.auxiliary]
        if own:
            self.strategy.post_smallest_domain(own)
            self.report.variables = len(own)

    def _hint(self, heuristic: Heuristic, seed: int, share: float) -> None:
        problem, report, notes = self.problem, self.report, self.fitting.notes
        try:
            run = search_for_hint(problem, heuristic, seed, self.allowance, share)
        except InputError as error:  # such as a sum that is too large for our solver
            notes.append(f"there is no hint, since {error}")
            return
        report.work += run.work or 0
        report.probes += run.nodes + run.probes
        report.probe_failures += run.dead_ends
        if run.values is None:
            notes.append("there is no hint, since our solver found no solution")
        elif violation := problem.violation(run.values):
            notes.append(f"there is no hint, since our checker refused it: {violation}")
        else:
            self.strategy.hint(model_values(self.views, run.values))
            report.hinted, report.objective = True, run.objective

    def _phases(self, heuristic: Heuristic, seed: int) -> None:
        problem = self.problem
        self.fitting.after_dive(0, 1)  # unlike the order of a dive, selectors hold at any size
        deadline = self.allowance.began + self.allowance.seconds
        for phase in phases.strategies(problem, heuristic, seed, deadline):
            if isinstance(phase, phases.Dynamic):
                self.report.variables += self.strategy.post_dynamic(phase, self.views)
            else:
                self.strategy.post(phase, self.views, problem.domains)
                self.report.variables += len(phase)

    def _static_order(self, heuristic: Heuristic, seed: int) -> None:
        problem, fitting, report, plan = self.problem, self.fitting, self.report, self.fitting.plan
        seconds = self.allowance.seconds_left()
        order = static_order(problem, heuristic, seed, plan.dive, plan.rest, seconds=seconds)
        report.work += order.work
        report.probes += order.probes
        report.probe_failures += order.probe_failures
        fitting.after_dive(len(problem.names), order.dived)
        if fitting.plan.search == "own" or not order.choices:
            return
        self.strategy.post(order.choices, self.views, problem.domains)
        report.variables = len(order.choices)
        ranks = heuristic.deliberates or any(stage.values for stage in heuristic.all_stages)
        if ranks and (unranked := sum(not values for _, values in order.choices)):
            fitting.notes.append(f"{unranked} variables take their smallest value first")
