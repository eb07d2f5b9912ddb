"""A solver's answer to a model, and a judge of two answers that differ."""

import math
from dataclasses import dataclass
from itertools import product

from benchmarks.cp_sat_fuzz import meaning
from benchmarks.cp_sat_fuzz.models import LISTABLE, assignments
from ortools.sat.python import cp_model

SECONDS = 2
_BRUTE_FORCE = 20_000


@dataclass
class Answer:
    status: str
    """`sat`, `unsat`, `unfinished` or `invalid`."""
    solutions: list
    """All that were listed, in rising order; or else the one returned."""
    objective: float | None = None
    count: int | None = None
    """From a solver that counts the solutions, and lists only one."""


def optimises(message):
    return message.HasField("objective") or message.HasField("floating_point_objective")


def can_list(message):
    return not optimises(message) and assignments(message) <= 2 * LISTABLE


class _Lister(cp_model.CpSolverSolutionCallback):
    def __init__(self, size):
        super().__init__()
        self.size, self.solutions = size, []

    def on_solution_callback(self):
        self.solutions.append(tuple(self.response_proto.solution)[: self.size])
        if len(self.solutions) > 4 * LISTABLE:
            self.stop_search()


def new_solver(listing, workers):
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = workers
    solver.parameters.max_time_in_seconds = SECONDS
    solver.parameters.enumerate_all_solutions = listing
    return solver


def answer_of(solver, model, message):
    """`model` is `message`, perhaps with more variables, which are left out of the answer."""
    size = len(message.variables)
    lister = _Lister(size) if solver.parameters.enumerate_all_solutions else None
    status = solver.solve(model, lister)
    if status == cp_model.INFEASIBLE:
        return Answer("unsat", [])
    if status == cp_model.MODEL_INVALID:
        return Answer("invalid", [])
    if lister and (status == cp_model.OPTIMAL or len(lister.solutions) > 4 * LISTABLE):
        return Answer("sat", sorted(lister.solutions))
    if status != cp_model.OPTIMAL:
        return Answer("unfinished", [])
    solution = tuple(solver.response_proto.solution)[:size]
    return Answer("sat", [solution], solver.objective_value if optimises(message) else None)


def agree(message, one, other, listing):
    if one.status != other.status:
        return False
    if one.count is not None:
        return one.count == len(other.solutions) and one.solutions[0] in other.solutions
    if listing or one.status != "sat":
        return one.solutions == other.solutions
    if not all(meaning.is_solution(message, each.solutions[0]) for each in (one, other)):
        return False
    return one.objective is None or math.isclose(one.objective, other.objective, abs_tol=1e-4)


def true_answer(message, answers, listing):
    """By brute force; on a model too large for that, the best valid solution of `answers`."""
    if assignments(message) <= _BRUTE_FORCE:
        candidates = product(*map(_values, message.variables))
    else:
        candidates = {solution for answer in answers for solution in answer.solutions}
    solutions = sorted(each for each in candidates if meaning.is_solution(message, each))
    if not solutions:
        return Answer("unsat", [])
    if not optimises(message):
        return Answer("sat", solutions if listing else solutions[:1])
    choose = max if meaning.maximises(message) else min
    best = choose(solutions, key=lambda solution: meaning.objective_value(message, solution))
    return Answer("sat", [best], meaning.objective_value(message, best))


def _values(variable):
    return [value for low, high in meaning.spans(variable.domain) for value in range(low, high + 1)]
