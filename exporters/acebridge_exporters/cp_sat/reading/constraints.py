"""Each kind of constraint in cp_model.proto as constraints of a Problem.

`enforced` is a list of literals of the model: the constraint need only hold if they all do. A whole
constraint has no such switch. It gets copies of its variables instead, which take the values of a
known solution while it is off. Solutions are then as many as in the model.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, count, product, repeat
from typing import Any

import numpy as np

from acebridge_exporters.cp_sat.reading.logic import Logic
from acebridge_problems import (
    ArcCircuit,
    Automaton,
    Constraint,
    Cumulative,
    Division,
    Element,
    InputError,
    Inverse,
    Maximum,
    Minimum,
    Modulo,
    NoOverlap,
    NoOverlap2D,
    Product,
    normal,
)
from acebridge_problems.domains import between
from acebridge_problems.views import Derived


class Constraints:
    """`_kind(body, enforced)` reads a constraint of that kind."""

    def __init__(self, proto: Any, logic: Logic) -> None:
        self.proto, self.logic, self.variables = proto, logic, logic.variables
        self.domains = logic.domains
        self.task = cache(self._task)

    def read(self, kind: str, constraint: Any) -> None:
        method: Callable[[Any, list[int]], None] | None = getattr(self, f"_{kind}", None)
        if method is None:
            raise InputError(f"CP-SAT's constraint {kind} is unknown to this version of acebridge")
        method(getattr(constraint, kind), constraint.enforcement_literal[:])

    def add(self, constraint: Constraint) -> None:
        if constraint.scope:
            self.logic.add(constraint)
        elif not constraint.allows(()):
            self.logic.clause([])

    def switched(
        self, scope: Iterable[int], enforced: list[int], solution: Iterable[int]
    ) -> tuple[int, ...]:
        pairs = zip(scope, solution, strict=False)  # the solution may be endless
        return tuple(self.variables.switched(x, enforced, value) for x, value in pairs)

    def operands(self, *expressions: Any, by_value: bool = False) -> list[int]:
        return [self.variables.expression(each, by_value) for each in expressions]

    def listed(self, body: Any) -> list[int]:
        """The variables of `exprs`, or of the older field `vars`."""
        return [*self.operands(*body.exprs, by_value=True), *map(self.variables.plain, body.vars)]

    def _bool_or(self, body: Any, enforced: list[int]) -> None:
        self.logic.clause(body.literals, enforced)

    def _bool_and(self, body: Any, enforced: list[int]) -> None:
        for reference in body.literals:
            self.logic.clause([reference], enforced)

    def _at_most_one(self, body: Any, enforced: list[int]) -> None:
        self.logic.at_most_one(body.literals[:], enforced)

    def _exactly_one(self, body: Any, enforced: list[int]) -> None:
        self.logic.exactly_one(body.literals[:], enforced)

    def _bool_xor(self, body: Any, enforced: list[int]) -> None:
        self.logic.odd(body.literals[:], enforced)

    def _linear(self, body: Any, enforced: list[int]) -> None:
        self.logic.linear(body, enforced)

    def _int_div(self, body: Any, enforced: list[int]) -> None:
        scope = self.operands(body.target, *body.exprs)
        self.add(Division(self.switched(scope, enforced, (0, 0, 1))))

    def _int_mod(self, body: Any, enforced: list[int]) -> None:
        scope = self.operands(body.target, *body.exprs)
        self.add(Modulo(self.switched(scope, enforced, (0, 0, 1))))

    def _int_prod(self, body: Any, enforced: list[int]) -> None:
        target, *factors = self.operands(body.target, *body.exprs)
        while len(factors) < 2:
            factors.append(self.variables.constant(1))
        while len(factors) > 2:
            pair = (factors.pop(), factors.pop())
            ends = [(self.domains[x][0], self.domains[x][-1]) for x in pair]
            corners = list(map(math.prod, product(*ends)))
            values = range(min(corners), max(corners) + 1)
            factors.append(self.variables.derive(Derived(math.prod, pair), values))
            self.add(Product((factors[-1], *pair)))
        self.add(Product(self.switched([target, *factors], enforced, repeat(0))))

    def _lin_max(self, body: Any, enforced: list[int]) -> None:
        if not body.exprs:
            self.logic.clause([], enforced)
            return
        # CP-SAT has no minimum, so add_min_equality negates both sides.
        kind, sign = (Minimum, -1) if sum(body.target.coeffs) < 0 else (Maximum, 1)
        scope = [
            self.variables.total(self.variables.terms(each, sign), sign * each.offset)
            for each in (body.target, *body.exprs)
        ]
        self.add(kind(self.switched(scope, enforced, repeat(0))))

    def _all_diff(self, body: Any, enforced: list[int]) -> None:
        scope = self.operands(*body.exprs, by_value=True)
        if len(scope) > 1:
            self.logic.add(normal.all_different(self.switched(scope, enforced, count())))

    def _element(self, body: Any, enforced: list[int]) -> None:
        if body.vars:
            head = list(map(self.variables.plain, (body.index, body.target)))
        else:
            head = self.operands(body.linear_index, body.linear_target, by_value=True)
            if not any(item.vars for item in body.exprs):
                rows = np.array([(place, item.offset) for place, item in enumerate(body.exprs)])
                self.logic.table(head, rows, True, enforced)
                return
        scope: dict[int, None] = {}
        for x in self.switched([*head, *self.listed(body)], enforced, repeat(0)):
            scope[self.variables.copy(x) if x in scope else x] = None
        self.add(Element(tuple(scope)))

    def _table(self, body: Any, enforced: list[int]) -> None:
        if scope := self.listed(body):
            rows = np.array(body.values[:], np.int64).reshape(-1, len(scope))
            self.logic.table(scope, rows, not body.negated, enforced)

    def _automaton(self, body: Any, enforced: list[int]) -> None:
        columns = (body.transition_tail[:], body.transition_label[:], body.transition_head[:])
        transitions = np.array(columns, np.int64).T.copy()
        word = self.switched(self.listed(body), enforced, repeat(0))
        start, finals = body.starting_state, tuple(body.final_states)
        if enforced:  # a first letter leads to the old start, or to a state that accepts zeros
            first = max(start, *finals, *columns[0], *columns[2], 0) + 1
            off = first + 1
            transitions = np.vstack(
                [transitions, [first, 1, start], [first, 0, off], [off, 0, off]]
            )
            word, start = (self.variables.conjunction(enforced), *word), first
            finals = (*finals, off)
        self.add(Automaton(word, transitions, start, finals))

    def _inverse(self, body: Any, enforced: list[int]) -> None:
        scope = map(self.variables.plain, [*body.f_direct, *body.f_inverse])
        identity = range(len(body.f_direct))
        self.add(Inverse(self.switched(scope, enforced, chain(identity, identity))))

    def _circuit(self, body: Any, enforced: list[int], multiple: bool = False) -> None:
        variables, tails, heads = self.variables, body.tails[:], body.heads[:]
        if not tails:
            return
        if enforced:  # while it is off, no arc is chosen, and a new loop leaves each node out
            arcs = [(variables.conjunction([arc, *enforced]), 1) for arc in body.literals]
            nodes = sorted({*tails, *heads} - ({0} if multiple else set()))
            arcs += [(variables.conjunction(enforced), 0)] * len(nodes)
            tails, heads = tails + nodes, heads + nodes
        else:
            arcs = list(map(variables.equality, body.literals[:]))
        scope, values = zip(*arcs, strict=True)
        self.add(ArcCircuit(scope, values, tuple(tails), tuple(heads), multiple))

    def _routes(self, body: Any, enforced: list[int]) -> None:
        self._circuit(body, enforced, multiple=True)

    def _interval(self, body: Any, enforced: list[int]) -> None:
        variables, start, size, end = self.variables, body.start, body.size, body.end
        slack = end.offset - start.offset - size.offset
        if size.vars or slack or start.vars != end.vars or start.coeffs != end.coeffs:
            terms = [*variables.terms(start), *variables.terms(size), *variables.terms(end, -1)]
            self.logic.relate(terms, "==", slack, enforced)
        if enforced and variables.extremes(variables.terms(size))[0] + size.offset < 0:
            self.logic.relate(variables.terms(size, -1), "<=", size.offset, enforced)

    def _task(self, index: int) -> tuple[int, int, list[int]]:
        """The start and size of an interval, and the literals that make it present."""
        constraint = self.proto.constraints[index]
        interval, expression = constraint.interval, self.variables.expression
        present = constraint.enforcement_literal[:]
        size = expression(interval.size)
        if present and self.domains[size][0] < 0:  # only while it is absent
            size = self.variables.switched(size, present, 0)
            self.domains[size] = between(self.domains[size], 0, self.domains[size][-1])
        return expression(interval.start), size, present

    def tasks(self, enforced: list[int], *dimensions: Sequence[int]) -> tuple[int, ...]:
        """The starts and sizes in each dimension, and then the presences."""
        scope: list[int] = []
        literals = [enforced] * len(dimensions[0])
        for intervals in dimensions:
            tasks = list(map(self.task, intervals[:]))
            scope += [start for start, _, _ in tasks] + [size for _, size, _ in tasks]
            literals = [own + task[2] for own, task in zip(literals, tasks, strict=True)]
        conjunction = self.variables.conjunction
        always = conjunction([]) if not all(literals) else -1
        return (*scope, *(conjunction(sorted(set(own))) if own else always for own in literals))

    def _no_overlap(self, body: Any, enforced: list[int]) -> None:
        self.add(NoOverlap(self.tasks(enforced, body.intervals), zero_counts=True))

    def _no_overlap_2d(self, body: Any, enforced: list[int]) -> None:
        scope = self.tasks(enforced, body.x_intervals, body.y_intervals)
        self.add(NoOverlap2D(scope, zero_counts=True))

    def _cumulative(self, body: Any, enforced: list[int]) -> None:
        *demands, capacity = self.operands(*body.demands, body.capacity)
        capacity = self.variables.switched(capacity, enforced, 0)
        self.add(Cumulative((*self.tasks(enforced, body.intervals), *demands, capacity)))

    def _reservoir(self, body: Any, enforced: list[int]) -> None:
        times, changes = self.operands(*body.time_exprs), self.operands(*body.level_changes)
        for event, active in enumerate(body.active_literals):
            changes[event] = self.variables.switched(changes[event], [active], 0)
        if times:
            self._limit_level(times, changes, 1, body.max_level, enforced)
            self._limit_level(times, changes, -1, -body.min_level, enforced)

    def _limit_level(
        self, times: list[int], changes: list[int], sign: int, limit: int, enforced: list[int]
    ) -> None:
        """Keep `sign * level <= limit` by a cumulative, which knows no negative demand.

        Each event holds what it may take away in a task that ends at its time, and that amount
        plus its change in one that starts then. Both last longer than all events are apart.
        """
        variables, domains = self.variables, self.domains
        extremes = [variables.extremes([(change, sign)]) for change in changes]
        if sum(max(most, 0) for _, most in extremes) <= limit:
            return
        length = max(domains[x][-1] for x in times) - min(domains[x][0] for x in times) + 1
        starts, demands = [], []
        for time, change, (least, most) in zip(times, changes, extremes, strict=True):
            held = max(-least, 0)
            if held:
                starts.append(variables.total([(time, 1)], -length))
                demands.append(variables.constant(held))
            if most + held:
                starts.append(time)
                demands.append(variables.total([(change, sign)], held))
            limit += held
        sizes = [variables.constant(length)] * len(starts)
        presences = [variables.conjunction(enforced)] * len(starts)
        self.add(Cumulative((*starts, *sizes, *presences, *demands, variables.constant(limit))))
