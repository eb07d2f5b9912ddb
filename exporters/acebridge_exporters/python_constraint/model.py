"""Building a Problem in python-constraint, and running a counted search there."""

import copy
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any

import constraint as pc

from acebridge.engine.start import load_kernel
from acebridge.heuristic import Heuristic
from acebridge.solver import Options, Run, Search
from acebridge_exporters.hosting.domain_sync import Report
from acebridge_exporters.hosting.probing import needs_constraints
from acebridge_exporters.hosting.runs import Tally, limit
from acebridge_exporters.python_constraint import search as learned
from acebridge_exporters.python_constraint.reading import Reading
from acebridge_exporters.python_constraint.search import Checker, Counter, DepthFirst
from acebridge_exporters.python_constraint.stock import Arguments, Solution, stock_solver
from acebridge_problems import ANY, AllDifferent, Constraint, Problem, Table


def build(problem: Problem) -> Any:
    """Variables are named by their indices. None if the problem plainly has no solution."""
    if not all(problem.domains) or not all(c.scope or c.allows([]) for c in problem.constraints):
        return None
    model = pc.Problem()
    for x, domain in enumerate(problem.domains):
        model.addVariable(x, list(domain))
    for c in problem.constraints:
        if c.scope:
            rule = pc.AllDifferentConstraint() if _is_distinct(c) else _function(c)
            model.addConstraint(rule, list(c.scope))
    return model


def _is_distinct(c: Constraint) -> bool:
    return isinstance(c, AllDifferent) and len(set(c.scope)) == len(c.scope)


def _function(c: Constraint) -> Callable[..., bool]:
    if isinstance(c, Table) and ANY not in c.tuples:
        rows, supports = set(map(tuple, c.tuples.tolist())), c.supports
        return lambda *values: (values in rows) == supports
    return lambda *values: c.allows(values)


def arguments_of(model: Any) -> Arguments | None:
    """What the model would hand to a solver, or None if a domain is empty by then.

    Asking prunes its domains and adds its string constraints again, so we ask a copy.
    """
    twin = copy.copy(model)
    twin._constraints = list(model._constraints)
    twin._variables = {key: pc.Domain(own + own._hidden) for key, own in model._variables.items()}
    arguments: Arguments = twin._getArgs()
    return None if arguments[0] is None else arguments


class Stopped(Exception):
    """A limit was reached."""


class Budget(Counter):
    def __init__(self, options: Options, deadline: float) -> None:
        self._nodes, self._failures = limit(options.node_limit), limit(options.failure_limit)
        self._deadline = deadline

    def node(self) -> None:
        spent = self.nodes >= self._nodes or self.failures >= self._failures
        if spent or time.perf_counter() >= self._deadline:
            raise Stopped
        self.nodes += 1


def stock_solutions(name: str, arguments: Arguments, budget: Budget) -> Iterator[Solution]:
    """Each variable gets a first and a last constraint that count, so no degree gains on another.

    An assignment counts as a failure until it has passed all of its constraints.
    """
    domains, constraints, vconstraints = arguments

    def opens(scope: list[Hashable], *_: object) -> bool:
        if len(domains[scope[0]]) > 1:
            budget.node()
        budget.failures += 1
        return True

    def passes(*_: object) -> bool:
        budget.failures -= 1
        return True

    counted = {key: [(opens, [key]), *own, (passes, [key])] for key, own in vconstraints.items()}
    solutions: Iterator[Solution] = stock_solver(name).getSolutionIter(
        domains, constraints, counted
    )
    return solutions


def run(
    arguments: Arguments, problem: Problem, search: Search, options: Options, report: Report
) -> Run:
    domains, constraints, _ = arguments
    if isinstance(search, Heuristic):
        load_kernel()
    tally = Tally(options)
    budget = Budget(options, tally.deadline)
    # The user's own run pays for tabulating their functions, so the clock includes that here too.
    pays = isinstance(search, Heuristic) and problem.origin and needs_constraints(search)
    reading = Reading(domains, constraints if pays else [])
    if isinstance(search, Heuristic):
        strength = options.propagation or "forward"

        def depth_first(host: Checker) -> Iterator[Solution]:
            return DepthFirst(host, budget, report).solutions(
                problem, search, options.seed, strength
            )

        solutions = learned.solutions(arguments, reading, depth_first)
    else:
        solutions = stock_solutions(search.name, arguments, budget)
    exhausted = False
    with suppress(Stopped):
        while tally.wants_more and not exhausted:
            solution = next(solutions, None)
            exhausted = solution is None
            if solution is not None and tally.add():
                tally.values = reading.encoded(solution)
    return tally.run(exhausted, budget.nodes, budget.failures, report)
