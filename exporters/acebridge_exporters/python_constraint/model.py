"""Building a Problem in python-constraint, and running a counted search there."""

import copy
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import constraint as pc

from acebridge.heuristic import Heuristic
from acebridge.solver import Native, Run, Search
from acebridge_exporters.hosting.probing import needs_constraints
from acebridge_exporters.hosting.runs import Progress, Stopped, limit
from acebridge_exporters.python_constraint import search as learned
from acebridge_exporters.python_constraint import stock
from acebridge_exporters.python_constraint.reading import Reading
from acebridge_exporters.python_constraint.search import Checker, Counter, DepthFirst
from acebridge_exporters.python_constraint.stock import Arguments, Solution
from acebridge_problems import ANY, AllDifferent, Constraint, Problem, Table, limits


def build(problem: Problem, check_time: Callable[[], None] = lambda: None) -> Any:
    """Variables are named by their indices. None if the problem plainly has no solution."""
    if not all(problem.domains) or not all(c.scope or c.allows([]) for c in problem.constraints):
        return None
    for name, domain in zip(problem.names, problem.domains, strict=True):
        limits.DOMAIN_SIZE.check(len(domain), f"{problem.name}: variable {name}")
    limits.TOTAL_VALUES.check(sum(map(len, problem.domains)), problem.name)
    model = pc.Problem()
    for x, domain in enumerate(problem.domains):
        check_time()
        model.addVariable(x, list(domain))
    relations: dict[int, set[tuple[int, ...]]] = {}
    for c in problem.constraints:
        check_time()
        if c.scope:
            model.addConstraint(_rule(c, relations), list(c.scope))
    return model


def _rule(c: Constraint, relations: dict[int, set[tuple[int, ...]]]) -> Any:
    if isinstance(c, AllDifferent) and len(set(c.scope)) == len(c.scope):
        return pc.AllDifferentConstraint()
    if isinstance(c, Table) and ANY not in c.tuples:
        if id(c.tuples) not in relations:
            relations[id(c.tuples)] = set(map(tuple, c.tuples.tolist()))
        rows, supports = relations[id(c.tuples)], c.supports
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


class Budget(Counter):
    """It counts into a run's progress, and stops the search at a limit."""

    def __init__(self, progress: Progress) -> None:
        self.progress, options = progress, progress.options
        self._nodes, self._failures = limit(options.node_limit), limit(options.failure_limit)

    def node(self) -> None:
        progress = self.progress
        if progress.nodes >= self._nodes or progress.failures >= self._failures:
            raise Stopped
        progress.check_time()
        progress.nodes += 1

    def failure(self) -> None:
        self.progress.failures += 1


def stock_solutions(name: str, arguments: Arguments, budget: Budget) -> Iterator[Solution]:
    """Each variable gets a first and a last constraint that count, so no degree gains on another.

    An assignment counts as a failure until it has passed all of its constraints.
    """
    domains, constraints, vconstraints = arguments

    def opens(scope: list[Hashable], *_: object) -> bool:
        if len(domains[scope[0]]) > 1:
            budget.node()
        else:
            budget.progress.check_time()
        budget.failure()
        return True

    def passes(*_: object) -> bool:
        budget.progress.failures -= 1
        return True

    counted = {key: [(opens, [key]), *own, (passes, [key])] for key, own in vconstraints.items()}
    return stock.solutions((domains, constraints, counted), name)


def run(model: Any, problem: Problem, search: Search, progress: Progress) -> Run:
    """Under an objective, the search starts again after each solution, on the better values."""
    options, budget, objective = progress.options, Budget(progress), progress.objective
    if (arguments := arguments_of(model)) is None:
        return progress.trivial_result(None)
    domains, constraints, _ = arguments
    if not domains:
        return progress.trivial_result(problem)
    # The user's own run pays for tabulating their functions, so the clock includes that here too.
    pays = isinstance(search, Heuristic) and problem.origin and needs_constraints(search)
    reading = Reading(domains, constraints if pays else [], progress.check_time)
    if objective:
        progress.set_bound(min(domains[objective.variable]), max(domains[objective.variable]))

    def solutions(arguments: Arguments) -> Iterator[Solution]:
        if isinstance(search, Native):
            return stock_solutions(search.name, arguments, budget)

        def depth_first(host: Checker) -> Iterator[Solution]:
            strength = options.propagation or "forward"
            tree = DepthFirst(host, budget, progress.report)
            return tree.solutions(problem, search, options.seed, strength)

        return learned.solutions(arguments, reading, depth_first)

    found = solutions(arguments)
    while progress.wants_more and (solution := next(found, None)) is not None:
        progress.add_solution(partial(reading.encoded, solution))
        if objective and progress.wants_more:
            x, best = objective.variable, solution[objective.variable]
            better = [
                a for a in reading.values[x] if (a > best if objective.maximise else a < best)
            ]
            reading.values[x] = {a: a for a in better}
            domains = {y: pc.Domain(own.values()) for y, own in enumerate(reading.values)}
            found = solutions((domains, *arguments[1:]))
    return progress.result(exhausted=progress.wants_more)
