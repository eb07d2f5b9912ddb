"""The features. Each is a column with a number for each variable, which is 0 where it has none."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from acebridge_problems.features.analysis import analysis_of
from acebridge_problems.features.costs import Floats
from acebridge_problems.problem import Problem


@dataclass(frozen=True)
class Feature:
    name: str
    description: str
    column: Callable[[Problem], Floats]


FEATURES: dict[str, Feature] = {}


def feature(column: Callable[[Problem], Floats]) -> Callable[[Problem], Floats]:
    """Register a function as a feature, under its name and the first line of its docstring."""
    description = (column.__doc__ or "").partition("\n")[0]
    FEATURES[column.__name__] = Feature(column.__name__, description, column)
    return column


@feature
def head(problem: Problem) -> Floats:
    """The longest chain of precedences before it."""
    return np.fromiter(map(analysis_of(problem).chains.head, range(len(problem.names))), float)


@feature
def tail(problem: Problem) -> Floats:
    """The longest chain of precedences after it, with its own task."""
    return np.fromiter(map(analysis_of(problem).chains.tail, range(len(problem.names))), float)


def _of_tasks(problem: Problem, figure: str) -> Floats:
    """A start with several alternative tasks has the least of their figures."""
    numbers = np.zeros(len(problem.names))
    for x, tasks in analysis_of(problem).schedule.tasks_of.items():
        numbers[x] = min(getattr(task, figure) for task in tasks)
    return numbers


@feature
def duration(problem: Problem) -> Floats:
    """The size of the task that it starts, or whose presence it is."""
    return _of_tasks(problem, "duration")


@feature
def usage(problem: Problem) -> Floats:
    """What its task demands, added over its resources."""
    return _of_tasks(problem, "usage")


@feature
def load(problem: Problem) -> Floats:
    """The total work on its task's resources, as time at full capacity."""
    return _of_tasks(problem, "load")


@feature
def nextload(problem: Problem) -> Floats:
    """The load of the task that follows its own."""
    loads, numbers = load(problem), np.zeros(len(problem.names))
    for x, successor in analysis_of(problem).schedule.successor.items():
        numbers[x] = loads[successor]
    return numbers


@feature
def share(problem: Problem) -> Floats:
    """Its share of the capacity of its sums and resources, added up."""
    structure = analysis_of(problem).structure
    own = _of_tasks(problem, "share")
    for x, part in structure.shares:
        own[x] += part
    # A variable that picks a bin has no weight itself: the indicators of its values have.
    numbers = own.copy()
    for owner, flags in structure.indicators.items():
        numbers[owner] = own[[owner, *flags]].max()
    return numbers


@feature
def cost(problem: Problem) -> Floats:
    """By how much the objective gets worse as it rises by 1."""
    return analysis_of(problem).costs.copy()


@feature
def regret(problem: Problem) -> Floats:
    """The cost of the cheapest other literal of its choice, less its own."""
    analysis = analysis_of(problem)
    costs = analysis.costs.tolist()
    regrets: dict[int, float] = {}
    for literals in analysis.structure.choices:
        prices = [costs[x] if value else -costs[x] for x, value in literals]
        if len(prices) > 1:
            best, second = heapq.nsmallest(2, prices)
            for (x, _), price in zip(literals, prices, strict=True):
                lost = (second if price == best else best) - price
                regrets[x] = max(lost, regrets.get(x, lost))
    # A variable that stands for a whole choice has the regret of its cheapest value.
    for owner, flags in analysis.structure.indicators.items():
        if len(flags) == len(problem.domains[owner]) > 1:
            best, second = heapq.nsmallest(2, (costs[flag] for flag in flags))
            regrets[owner] = second - best
    numbers = np.zeros(len(problem.names))
    numbers[list(regrets)] = list(regrets.values())
    return numbers


@feature
def position(problem: Problem) -> Floats:
    """Its place in its array, or else among the variables of its role."""
    return analysis_of(problem).coordinates[:, 0].copy()


@feature
def row(problem: Problem) -> Floats:
    """Its first index in its array, or else the first number in its name."""
    return analysis_of(problem).coordinates[:, 1].copy()


@feature
def column(problem: Problem) -> Floats:
    """Its second index in its array, or else the second number in its name."""
    return analysis_of(problem).coordinates[:, 2].copy()
