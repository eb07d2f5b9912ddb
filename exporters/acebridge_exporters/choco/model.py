"""Building a Problem in Choco, and running a search there."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import pychoco._backend as java
from pychoco.model import Model

from acebridge.solver import Options, Run
from acebridge.workers import Lost, Workers
from acebridge_exporters.choco.search import Variables
from acebridge_exporters.hosting.describing import probe_root
from acebridge_exporters.hosting.domain_sync import Report
from acebridge_exporters.hosting.runs import Tally, limit
from acebridge_problems import (
    ANY,
    AllDifferent,
    Clause,
    Constraint,
    Element,
    InputError,
    Linear,
    Problem,
    Table,
)
from acebridge_problems.domains import contains, magnitude
from acebridge_problems.limits import Limit

T = TypeVar("T")
VALUES = Limit(21_474_836, "in absolute value, for Choco")
SUMS = Limit(2**31 - 2, "in absolute value, for Choco")
_SLICE_SECONDS = 0.1


def build(problem: Problem, whole_cliques: bool) -> list[Any]:
    """The variables of a new model. The problem is `postable`."""
    _check_range(problem)
    model = Model()
    variables = [
        model.intvar(own[0], own[-1], bounded_domain=False)
        if isinstance(own, range)
        else model.intvar(list(own))
        for own in problem.domains
    ]
    for c in problem.constraints:
        scope = [variables[x] for x in c.scope]
        if isinstance(c, AllDifferent):
            model.all_different(scope, "AC" if whole_cliques and len(scope) > 2 else "NEQS").post()
        else:
            _constraint(model, c, scope, problem).post()
    return variables


def _check_range(problem: Problem) -> None:
    reach = list(map(magnitude, problem.domains))
    VALUES.check(max(reach), f"{problem.name}: a value")
    for c in problem.constraints:
        if isinstance(c, Linear):
            terms = (
                abs(a) * max(reach[x], 1) for a, x in zip(c.coefficients, c.scope, strict=True)
            )
            SUMS.check(abs(c.bound) + sum(terms), f"{problem.name}: a sum")
        elif isinstance(c, Element):
            VALUES.check(abs(c.start), f"{problem.name}: the first index of an element")


def _constraint(model: Any, c: Constraint, scope: list[Any], problem: Problem) -> Any:
    def literal(place: int, value: int, equal: bool = True) -> Any:
        if not contains(problem.domains[c.scope[place]], value):
            return model.boolvar(not equal)
        return model.arithm(scope[place], "=" if equal else "!=", value).reify()

    match c:
        case Table() if ANY not in c.tuples and abs(c.tuples).max() <= VALUES.most:
            return model.table(scope, c.tuples.tolist())
        case Table():
            rows = [
                [literal(place, a) for place, a in enumerate(row) if a != ANY]
                for row in c.tuples.tolist()
            ]
            return model.or_([model.and_(row or [model.boolvar(True)]).reify() for row in rows])
        case Clause():
            return model.or_(list(map(literal, range(len(scope)), c.values, c.equal)))
        case Linear():
            return model.scalar(scope, list(c.coefficients), c.relation.replace("==", "="), c.bound)
        case Element():
            index, result, *items = scope
            return model.element(result, items, index, c.start)
    raise TypeError(c)


def run(host: Variables, options: Options, report: Report, tally: Tally) -> Run:
    """Choco holds the GIL, so it runs in slices, between which Python sees Ctrl-C."""
    solver, step, exhausted = host.solver, 16, False
    nodes, failures = limit(options.node_limit), limit(options.failure_limit)
    while tally.wants_more and not exhausted:
        began, failed = time.perf_counter(), solver.get_fail_count()
        room = min((nodes - _decisions(solver)) / 2, failures - failed)
        if solver.get_search_state() != "NEW" and (room <= 0 or began >= tally.deadline):
            break
        slice_ = int(max(min(step, room), 1))
        opened = java.get_node_count(solver._handle)
        if solver.find_solution(node_limit=opened + slice_, fail_limit=failed + slice_) is None:
            exhausted = solver.get_search_state() == "TERMINATED"
            quick = time.perf_counter() - began < min(_SLICE_SECONDS, (tally.deadline - began) / 8)
            step = 2 * step if quick and step < 2**20 else max(step // 2, 1)
        elif tally.add():
            tally.values = list(map(java.get_intvar_lb, host.handles))
    return tally.run(exhausted, _decisions(solver), solver.get_fail_count(), report)


def _decisions(solver: Any) -> int:
    """Each one leads to a failure or to what Choco calls a node, as a root also is."""
    outcomes = java.get_node_count(solver._handle) + solver.get_fail_count()
    return int(max(outcomes - 1 - solver.get_restart_count(), 0))


def completion(variables: list[Any], values: list[int], options: Options) -> Run:
    """Choco's own search, which knows all variables, for a solution with these values."""
    model = variables[0].model
    for variable, value in zip(variables, values, strict=True):
        model.arithm(variable, "=", value).post()
    model.get_solver().set_default_search()
    return run(Variables(variables), options, Report("default"), Tally(options))


def probe(variables: list[Any]) -> tuple[Problem, list[int]] | None:
    host = Variables(variables)
    return probe_root(host) if java.propagate(host.solver._handle) else None


def on_a_copy(function: Callable[[], T]) -> T:
    """Call it in a fork. A Choco model can be searched only once, and cannot be copied."""
    if not hasattr(os, "fork"):
        raise InputError("a Choco model can only be copied by os.fork, which this system lacks")
    with Workers(1) as workers:
        [(_, result)] = workers.stream(_call, [None], function)
    if isinstance(result, Lost):
        raise RuntimeError(f"Choco {result.cause}")
    return cast(T, result)


def _call(function: Callable[[], T], _: None) -> T:
    return function()
