"""What each variable costs in the objective, through the constraints that define it."""

from collections import defaultdict
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from acebridge_problems.problem import Problem

Floats: TypeAlias = NDArray[np.float64]


def objective_costs(problem: Problem) -> Floats:
    """By how much the objective gets worse as each variable rises by 1.

    The chain rule, breadth first from the objective. A constraint passes a cost on only if just
    one of its variables has a cost so far: one between priced variables defines none of them.
    """
    costs = np.zeros(len(problem.names))
    if (objective := problem.objective) is None:
        return costs
    free = [len(domain) > 1 for domain in problem.domains]
    watchers = defaultdict(list)
    for index, constraint in enumerate(problem.constraints):
        for x in constraint.scope:
            watchers[x].append(index)
    priced: set[int] = set()
    visited: set[int] = set()
    level = {objective.variable: -objective.scale if objective.maximise else objective.scale}
    while level:
        priced.update(level)
        sums: dict[int, float] = defaultdict(float)
        strongest: dict[int, float] = defaultdict(float)
        for x, cost in level.items():
            costs[x] = cost
            for index in watchers[x]:
                if index in visited:
                    continue
                visited.add(index)
                constraint = problem.constraints[index]
                if len(priced.intersection(constraint.scope)) > 1:
                    continue
                for other, slope, adds in constraint.slopes(x, cost, problem.domains):
                    if other == x or not free[other]:
                        continue
                    if adds:
                        sums[other] += slope * cost
                    else:
                        strongest[other] = max(strongest[other], slope * cost, key=abs)
        totals = {x: sums[x] + strongest[x] for x in [*sums, *strongest]}
        # Factors multiply along a chain of definitions, and must stay finite.
        level = {x: min(max(cost, -1e30), 1e30) for x, cost in totals.items() if cost}
    return costs
