"""Rewriting the objective's sum over the costs of choices, which gives it a useful bound."""

from collections.abc import Iterator, Sequence

from acebridge.kernel.propagators.choice_cost import ChoiceCost
from acebridge_problems import ArcCircuit, ExactlyOne, Linear, Problem, limits

_Choice = tuple[Sequence[int], Sequence[int]]


def with_choice_costs(problem: Problem) -> Problem:
    """The same solutions, with an auxiliary variable for each priced choice."""
    if not problem.objective or not (choices := list(_choices(problem))):
        return problem
    objective, rewritten = problem.objective.variable, problem.copy()
    for place, c in enumerate(problem.constraints):
        if type(c) is Linear and objective in c.scope and len(set(c.scope)) == len(c.scope):
            terms = dict(zip(c.scope, c.coefficients, strict=True))
            for choice in choices:
                _replace_terms(rewritten, terms, *choice)
            rewritten.constraints[place] = Linear(
                (*terms,), (*terms.values(),), c.relation, c.bound
            )
    return rewritten


def _choices(problem: Problem) -> Iterator[_Choice]:
    for c in problem.constraints:
        if type(c) is ExactlyOne:
            yield c.scope, c.values
        elif type(c) is ArcCircuit:
            for arcs in c.arcs_by(c.tails).values():
                yield [c.scope[arc] for arc in arcs], [c.values[arc] for arc in arcs]


def _replace_terms(
    problem: Problem, terms: dict[int, int], scope: Sequence[int], values: Sequence[int]
) -> None:
    booleans = all(problem.domains[x] == range(2) for x in scope) and set(values) <= {0, 1}
    if not booleans or len(set(scope)) < len(scope) or sum(x in terms for x in scope) < 2:
        return
    if sum(abs(terms.get(x, 0)) for x in scope) >= limits.MAGNITUDE.most:
        return
    literals = [(terms.pop(x, 0), x, value) for x, value in zip(scope, values, strict=True)]
    all_false = sum(price for price, _, value in literals if not value)
    priced = sorted((all_false + (p if value else -p), x, value) for p, x, value in literals)
    costs, ordered, wanted = zip(*priced, strict=True)
    cost = problem.auxiliary_variable(range(costs[0], costs[-1] + 1))
    problem.constraints.append(ChoiceCost((cost, *ordered), wanted, costs))
    terms[cost] = 1
