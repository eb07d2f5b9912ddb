"""Building a Problem in the classic solver."""

from collections.abc import Callable, Sequence
from typing import Any

from ortools.constraint_solver import pywrapcp

import acebridge_problems as ap
from acebridge_exporters.hosting.posting import allows_loops, is_common, tasks_of, unknown_kind
from acebridge_exporters.hosting.tables import with_tables_listed
from acebridge_problems import ANY, Constraint, Domain, Problem
from acebridge_problems.limits import Limit

SPAN = Limit(2**24, "between the smallest and largest value of a domain with holes")


def accepts(c: Constraint, domains: Sequence[Domain]) -> bool:
    """An interval can only be tied to a start and a presence if its size is fixed."""
    if isinstance(c, ap.NoOverlap | ap.Cumulative) and any(len(domains[x]) > 1 for x in c.sizes):
        return False
    return is_common(c, domains)


def build(
    problem: Problem, whole_cliques: bool = False, check_time: Callable[[], None] = lambda: None
) -> tuple[Any, list[Any]]:
    """The solver, which owns the variables, and the variables. The problem is `postable`."""
    for name, domain in zip(problem.names, problem.domains, strict=True):
        if not isinstance(domain, range):
            SPAN.check(domain[-1] - domain[0], f"{problem.name}: variable {name}")
    builder = _Builder(problem, whole_cliques)
    for c in with_tables_listed(problem):
        check_time()
        builder.solver.Add(builder.constraint(c))
    return builder.solver, builder.variables


class _Builder:
    def __init__(self, problem: Problem, whole_cliques: bool) -> None:
        self.solver = solver = pywrapcp.Solver(problem.name)
        self.domains, self._whole_cliques = problem.domains, whole_cliques
        self.variables = [
            solver.IntVar(own[0], own[-1]) if isinstance(own, range) else solver.IntVar(list(own))
            for own in problem.domains
        ]

    def _all(self, scope: Sequence[int], start: int = 0) -> list[Any]:
        """The variables, less `start`."""
        return [(self.variables[x] - start).Var() if start else self.variables[x] for x in scope]

    def _literal(self, x: int, value: int, equal: bool = True) -> Any:
        make = self.solver.IsEqualCstVar if equal else self.solver.IsDifferentCstVar
        return make(self.variables[x], value)

    def constraint(self, c: Constraint) -> Any:
        solver, scope = self.solver, self._all(c.scope)
        match c:
            case _ if not scope:
                return solver.TrueConstraint() if c.allows([]) else solver.FalseConstraint()
            case ap.AllDifferent() if len(scope) == 2:
                return scope[0] != scope[1]
            case ap.AllDifferent():
                return solver.AllDifferent(scope, self._whole_cliques)
            case ap.Table():
                return self._table(c)
            case ap.Clause():
                literals = list(map(self._literal, c.scope, c.values, c.equal))
                return solver.SumGreaterOrEqual(literals, 1)
            case ap.Linear(relation="<="):
                return solver.ScalProdLessOrEqual(scope, list(c.coefficients), c.bound)
            case ap.Linear(relation="=="):
                return solver.ScalProdEquality(scope, list(c.coefficients), c.bound)
            case ap.Linear():
                return solver.ScalProd(scope, list(c.coefficients)).Var() != c.bound
            case ap.Element():
                [index], result, items = self._all(c.scope[:1], c.start), scope[1], scope[2:]
                return solver.ElementEquality(items, index, result)
            case ap.ConditionalLinear():
                return self._conditional(c)
            case ap.ExactlyOne():
                return solver.SumEquality(list(map(self._literal, c.scope, c.values)), 1)
            case ap.Maximum():
                return solver.MaxEquality(scope[1:], scope[0])
            case ap.Minimum():
                return solver.MinEquality(scope[1:], scope[0])
            case ap.Product():
                return scope[1] * scope[2] == scope[0]
            case ap.Division():
                return scope[1] // scope[2] == scope[0]
            case ap.Modulo():
                return scope[1] % scope[2] == scope[0]
            case ap.NoOverlap() | ap.Cumulative():
                return self._resource(c)
            case ap.NoOverlap2D():
                lists = map(self._all, (c.xs, c.ys, c.widths, c.heights))
                return solver.NonOverlappingBoxesConstraint(*lists)
            case ap.Circuit():
                return self._circuit(c)
            case ap.Cardinality():
                return self._cardinality(c)
            case ap.Lex():
                order = solver.LexicalLess if c.strict else solver.LexicalLessOrEqual
                return order(self._all(c.left), self._all(c.right))
            case ap.Inverse():
                forward = self._all(c.forward, c.backward_start)
                backward = self._all(c.backward, c.forward_start)
                return solver.InversePermutationConstraint(forward, backward)
        raise unknown_kind(c, "ortools-cp")

    def _table(self, c: ap.Table) -> Any:
        solver = self.solver
        if not len(c.tuples):
            return solver.FalseConstraint()
        if ANY not in c.tuples:
            return solver.AllowedAssignments(self._all(c.scope), c.tuples.tolist())
        rows = [
            [self._literal(x, a) for x, a in zip(c.scope, row, strict=True) if a != ANY]
            for row in c.tuples.tolist()
        ]
        if not all(rows):
            return solver.TrueConstraint()
        return solver.SumGreaterOrEqual([solver.Min(row).Var() for row in rows], 1)

    def _conditional(self, c: ap.ConditionalLinear) -> Any:
        solver = self.solver
        total = solver.ScalProd(self._all(c.terms), list(c.coefficients))
        tests = {
            "<=": solver.IsLessOrEqualCstVar,
            "==": solver.IsEqualCstVar,
            "!=": solver.IsDifferentCstVar,
        }
        unmet = [self._literal(x, a, False) for x, a in zip(c.conditions, c.values, strict=True)]
        return solver.SumGreaterOrEqual([*unmet, tests[c.relation](total, c.bound)], 1)

    def _resource(self, c: ap.NoOverlap | ap.Cumulative) -> Any:
        solver, variables, tasks = self.solver, self.variables, tasks_of(c, self.domains)
        if not tasks:
            return solver.TrueConstraint()
        intervals = [
            solver.FixedDurationIntervalVar(
                variables[start], self.domains[size][0], variables[presence], "task"
            )
            for start, size, presence, _ in tasks
        ]
        if isinstance(c, ap.NoOverlap):
            return solver.DisjunctiveConstraint(intervals, "resource")
        demands = [variables[demand] for *_, demand in tasks if demand is not None]
        return solver.Cumulative(intervals, demands, variables[c.capacity], "resource")

    def _circuit(self, c: ap.Circuit) -> Any:
        solver, successors = self.solver, self._all(c.scope, c.start)
        if not allows_loops(c, self.domains):
            return solver.Circuit(successors)
        if not c.may_be_empty:
            moves = [self._literal(x, node, False) for node, x in enumerate(c.scope, c.start)]
            solver.Add(solver.SumGreaterOrEqual(moves, 2))
        return solver.SubCircuit(successors)

    def _cardinality(self, c: ap.Cardinality) -> Any:
        solver, counts = self.solver, []
        for low, high in zip(self._all(c.lows), self._all(c.highs), strict=True):
            counts.append(solver.IntVar(0, len(c.items)))
            solver.Add(low <= counts[-1])
            solver.Add(counts[-1] <= high)
        return solver.Distribute(self._all(c.items), list(c.values), counts)
