"""A Problem as a CpModel. Variable x of the one is variable x of the other."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import product
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

import acebridge_problems as ap
from acebridge_exporters.cp_sat.plan import WHOLE
from acebridge_problems.domains import as_array, between, contains, magnitude

_LARGE_TABLES = range(128, 2**20)
"""Combinations of values for which a table is examined."""


def build_model(problem: ap.Problem) -> cp_model.CpModel:
    """Its objective is the objective's variable, without the scale and the offset."""
    problem = ap.lower(problem, WHOLE)
    builder = _Builder(problem)
    model = builder.model
    if not all(problem.domains):
        model.add_bool_or([])
        return model
    for constraint in problem.constraints:
        builder.post(constraint)
    if objective := problem.objective:
        optimise = model.maximize if objective.maximise else model.minimize
        optimise(builder.variables[objective.variable])
    for x, value in problem.hint.items():
        model.add_hint(builder.variables[x], value)
    return model


def _domain(values: ap.Domain) -> Any:
    if isinstance(values, range) and values:
        return cp_model.Domain(values[0], values[-1])
    return cp_model.Domain.from_values(list(values) or [0])


def _negation(literal: Any) -> Any:
    return not literal if isinstance(literal, bool) else ~literal


def _as_sum(table: ap.Table, domains: list[ap.Domain]) -> tuple[list[int], list[Any]] | None:
    """Signs and spans, if a large table only keeps a sum such as `x - y` in one or two spans.

    Readers tabulate arithmetic, but CP-SAT makes a clause of each row and is then far slower.
    """
    cells, largest = math.prod(map(len, domains)), max(map(magnitude, domains))
    if not (2 <= len(domains) <= 3 and cells in _LARGE_TABLES and largest < 2**59):
        return None
    axes = list(map(as_array, domains))
    rows = table.tuples[np.all(list(map(np.isin, table.tuples.T, axes)), axis=0)]
    allowed = np.full(list(map(len, axes)), not table.supports)
    allowed[tuple(map(np.searchsorted, axes, rows.T))] = table.supports
    for others in product((-1, 1), repeat=len(axes) - 1):
        signs = [1, *others]
        sums = reduce(np.add.outer, map(np.multiply, signs, axes))
        good, bad = np.unique(sums[allowed]), np.unique(sums[~allowed])
        if len(good) and not np.isin(good, bad).any():
            spans = np.split(good, np.flatnonzero(np.diff(np.searchsorted(bad, good))) + 1)
            if len(spans) <= 2:
                return signs, [span[[0, -1]].tolist() for span in spans]
    return None


class _Builder:
    """Each variable that it adds is a function of the others, so counts stay the same."""

    def __init__(self, problem: ap.Problem) -> None:
        self.name, self.domains, self.model = problem.name, problem.domains, cp_model.CpModel()
        self.variables = [
            self.model.new_int_var_from_domain(_domain(values), name)
            for name, values in zip(problem.names, problem.domains, strict=True)
        ]
        self._equality, self._interval = cache(self._new_equality), cache(self._new_interval)
        self._present = cache(self._new_presence)

    def post(self, c: ap.Constraint) -> None:
        model, scope = self.model, [self.variables[x] for x in c.scope]
        match c:
            case ap.Opaque(kind=kind):
                raise ap.InputError(
                    f"{self.name}: only the model's own solver can enforce its {kind}"
                )
            case _ if not scope:
                model.add_bool_or([c.allows([])])
            case ap.Table():
                self._table(c)
            case ap.AllDifferent() if len(scope) == 2:
                model.add(scope[0] != scope[1])
            case ap.AllDifferent():
                model.add_all_different(scope)
            case ap.Clause():
                model.add_bool_or(list(map(self._literal, c.scope, c.values, c.equal)))
            case ap.Linear():
                self._linear(c)
            case ap.ConditionalLinear():
                conditions = list(map(self._literal, c.conditions, c.values))
                self._linear(c.consequence).only_enforce_if(conditions)
            case ap.ExactlyOne():
                model.add_exactly_one(list(map(self._literal, c.scope, c.values)))
            case ap.Element() if len(scope) == 2:
                model.add_bool_or([])
            case ap.Element():
                model.add_element(scope[0] - c.start, self._operands(c.scope[2:]), scope[1])
            case ap.Maximum():
                model.add_max_equality(scope[0], scope[1:])
            case ap.Minimum():
                model.add_min_equality(scope[0], scope[1:])
            case ap.Product():
                model.add_multiplication_equality(scope[0], scope[1:])
            case ap.Division():
                model.add_division_equality(scope[0], scope[1], self._divisor(c.right))
            case ap.Modulo():
                model.add_modulo_equality(scope[0], scope[1], self._modulus(c.right))
            case ap.NoOverlap():
                presences = self._presences(c.presences, c.zero_counts, c.sizes)
                model.add_no_overlap(list(map(self._interval, c.starts, c.sizes, presences)))
            case ap.NoOverlap2D():
                presences = self._presences(c.presences, c.zero_counts, c.widths, c.heights)
                model.add_no_overlap_2d(
                    list(map(self._interval, c.xs, c.widths, presences)),
                    list(map(self._interval, c.ys, c.heights, presences)),
                )
            case ap.Cumulative():
                presences = self._presences(c.presences, True)
                tasks = list(map(self._interval, c.starts, c.sizes, presences))
                model.add_cumulative(
                    tasks, self._operands(c.demands), *self._operands([c.capacity])
                )
            case ap.Circuit():
                self._circuit(c)
            case ap.ArcCircuit():
                self._arc_circuit(c)
            case ap.Inverse():
                forward = [self._shifted(x, c.backward_start) for x in c.forward]
                model.add_inverse(forward, [self._shifted(x, c.forward_start) for x in c.backward])
            case ap.Automaton() if not c.finals or not len(c.transitions):
                model.add_bool_or([])
            case ap.Automaton():
                model.add_automaton(scope, c.start, c.finals, c.transitions.tolist())
            case _:
                raise ap.InputError(f"{self.name}: CP-SAT has no constraint {type(c).__name__}")

    def _operands(self, scope: Iterable[int]) -> list[Any]:
        """Fixed variables as integers, which CP-SAT would only see through in presolve."""
        return [
            self.domains[x][0] if len(self.domains[x]) == 1 else self.variables[x] for x in scope
        ]

    def _literal(self, x: int, value: int, equal: bool = True) -> Any:
        domain = self.domains[x]
        if not contains(domain, value):
            return not equal
        if domain == range(2):
            return self.variables[x] if value == equal else ~self.variables[x]
        return self._equality(x, value) if equal else ~self._equality(x, value)

    def _new_equality(self, x: int, value: int) -> Any:
        literal = self.model.new_bool_var("")
        self.model.add(self.variables[x] == value).only_enforce_if(literal)
        self.model.add(self.variables[x] != value).only_enforce_if(~literal)
        return literal

    def _conjunction(self, literals: Sequence[Any]) -> Any:
        if len(literals) == 1:
            return literals[0]
        result = self.model.new_bool_var("")
        self.model.add_bool_and(literals).only_enforce_if(result)
        self.model.add_bool_or([result, *map(_negation, literals)])
        return result

    def _linear(self, c: ap.Linear) -> Any:
        total = cp_model.LinearExpr.weighted_sum(
            [self.variables[x] for x in c.scope], c.coefficients
        )
        allowed = cp_model.Domain(cp_model.INT_MIN if c.relation == "<=" else c.bound, c.bound)
        if c.relation == "!=":
            allowed = allowed.complement()
        return self.model.add_linear_expression_in_domain(total, allowed)

    def _table(self, table: ap.Table) -> None:
        model, rows = self.model, table.tuples.tolist()
        if ap.ANY not in table.tuples:
            scope = [self.variables[x] for x in table.scope]
            if found := _as_sum(table, [self.domains[x] for x in table.scope]):
                self._in_spans(cp_model.LinearExpr.weighted_sum(scope, found[0]), found[1])
            elif table.supports:
                model.add_allowed_assignments(scope, rows)
            else:
                model.add_forbidden_assignments(scope, rows)
            return
        cells = [[c for c in zip(table.scope, row, strict=True) if c[1] != ap.ANY] for row in rows]
        matches = [[self._literal(x, value) for x, value in row] for row in cells]
        if table.supports:
            model.add_bool_or(list(map(self._conjunction, matches)))
        else:
            for match in matches:
                model.add_bool_or(list(map(_negation, match)))

    def _in_spans(self, total: Any, spans: list[list[int]]) -> None:
        """With one constraint on a domain with a hole, CP-SAT's presolve can lose all solutions."""
        first = self.model.new_bool_var("") if len(spans) == 2 else None
        for span, chosen in zip(spans, [[]] if first is None else [[first], [~first]], strict=True):
            self.model.add_linear_constraint(total, *span).only_enforce_if(chosen)

    def _equal_to(self, expression: Any, domain: Any) -> Any:
        variable = self.model.new_int_var_from_domain(domain, "")
        self.model.add(variable == expression)
        return variable

    def _shifted(self, x: int, start: int) -> Any:
        if not start:
            return self.variables[x]
        domain = cp_model.Domain(self.domains[x][0] - start, self.domains[x][-1] - start)
        return self._equal_to(self.variables[x] - start, domain)

    def _divisor(self, x: int) -> Any:
        """CP-SAT refuses a divisor whose domain holds 0."""
        if not contains(self.domains[x], 0):
            return self.variables[x]
        most = max(magnitude(self.domains[x]), 1)
        return self._equal_to(
            self.variables[x], cp_model.Domain.from_intervals([[-most, -1], [1, most]])
        )

    def _modulus(self, x: int) -> Any:
        """CP-SAT wants it positive, and its sign does not change the remainder."""
        if self.domains[x][0] > 0:
            return self.variables[x]
        modulus = self.model.new_int_var(1, max(magnitude(self.domains[x]), 1), "")
        self.model.add_abs_equality(modulus, self.variables[x])
        return modulus

    def _presences(
        self, presences: Sequence[int], zero_counts: bool, *sizes: Sequence[int]
    ) -> list[tuple[int, ...]]:
        """For each task, the variables that must not be 0 for it to count."""
        rows = zip(presences, *(() if zero_counts else sizes), strict=True)
        return [tuple(x for x in row if contains(self.domains[x], 0)) for row in rows]

    def _new_interval(self, start: int, size: int, nonzero: tuple[int, ...]) -> Any:
        model, starts, sizes = self.model, self.domains[start], self.domains[size]
        first, [length] = self.variables[start], self._operands([size])
        end = first + length
        if len(sizes) > 1:
            end = self._equal_to(end, cp_model.Domain(starts[0] + sizes[0], starts[-1] + sizes[-1]))
        if not nonzero:
            return model.new_interval_var(first, length, end, "")
        return model.new_optional_interval_var(first, length, end, self._present(nonzero), "")

    def _new_presence(self, nonzero: tuple[int, ...]) -> Any:
        return self._conjunction([self._literal(x, 0, False) for x in nonzero])

    def _circuit(self, c: ap.Circuit) -> None:
        nodes, arcs = range(c.start, c.start + len(c.scope)), []
        for tail, x in enumerate(c.scope):
            self.model.add_linear_constraint(self.variables[x], nodes[0], nodes[-1])
            heads = between(self.domains[x], nodes[0], nodes[-1])
            arcs += [(tail, head - c.start, self._literal(x, head)) for head in heads]
        if not c.may_be_empty:
            self.model.add_bool_or(list(map(self._literal, c.scope, nodes, [False] * len(nodes))))
        if arcs:
            self.model.add_circuit(arcs)

    def _arc_circuit(self, c: ap.ArcCircuit) -> None:
        model = self.model
        places = {node: place for place, node in enumerate(c.nodes, int(c.multiple))}
        arcs, loops = [], defaultdict(list)
        for tail, head, literal in zip(
            c.tails, c.heads, map(self._literal, c.scope, c.values), strict=True
        ):
            if tail == head:
                loops[places.get(tail, 0)].append(literal)
            else:
                arcs.append((places.get(tail, 0), places.get(head, 0), literal))
        if c.multiple:
            model.add_bool_and(list(map(_negation, loops.pop(0, []))))
        for node, literals in loops.items():  # CP-SAT takes one loop at a node
            model.add_at_most_one(literals)
            arcs.append((node, node, _negation(self._conjunction(list(map(_negation, literals))))))
        if not c.multiple:
            model.add_circuit(arcs)
            return
        if len(loops) == len(places) or not any(0 in arc[:2] for arc in arcs):
            # CP-SAT's presolve insists on at least one route, so a further node provides one.
            arcs += [(0, len(places) + 1, True), (len(places) + 1, 0, True)]
        model.add_multiple_circuit(arcs)
