"""What a CP-SAT model means, from the comments of cp_model.proto. It shares no code with a solver.

A model is a `CpModelProto` message, and `values` has one value for each of its variables.
"""

import math
from collections import Counter
from itertools import combinations


def is_solution(model, values):
    assignment = _Assignment(model, values)
    objective = model.objective
    return (
        all(_within(x, v.domain) for x, v in zip(values, model.variables, strict=True))
        and all(map(assignment.true, model.assumptions))
        and all(map(assignment.satisfies, model.constraints))
        and (not objective.domain or _within(assignment.total(objective), objective.domain))
    )


def satisfies(model, values, constraint):
    return _Assignment(model, values).satisfies(constraint)


def objective_value(model, values):
    """The figure that CP-SAT shows."""
    if model.HasField("floating_point_objective"):
        return _Assignment(model, values).value(model.floating_point_objective)
    return _Assignment(model, values).value(model.objective) * (model.objective.scaling_factor or 1)


def maximises(model):
    return model.floating_point_objective.maximize or model.objective.scaling_factor < 0


def spans(domain):
    return zip(domain[::2], domain[1::2], strict=True)


def _within(value, domain):
    return any(low <= value <= high for low, high in spans(domain))


def _truncated(dividend, divisor):
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


class _Assignment:
    """There is one method for each kind of constraint, with the kind's name."""

    def __init__(self, model, values):
        self.model, self.values = model, values

    def satisfies(self, constraint):
        kind = constraint.WhichOneof("constraint")
        if kind is None or not all(map(self.true, constraint.enforcement_literal)):
            return True
        return getattr(self, kind)(getattr(constraint, kind))

    def true(self, literal):
        return self.values[literal] == 1 if literal >= 0 else self.values[~literal] == 0

    def total(self, terms):
        return sum(self.values[x] * k for x, k in zip(terms.vars, terms.coeffs, strict=True))

    def value(self, expression):
        return self.total(expression) + expression.offset

    def listed(self, body):
        """The values of `exprs`, or of the older `vars`."""
        return [*map(self.value, body.exprs), *(self.values[x] for x in body.vars)]

    def span(self, index):
        """The start and end of an interval, or None if it is absent."""
        constraint = self.model.constraints[index]
        if not all(map(self.true, constraint.enforcement_literal)):
            return None
        return self.value(constraint.interval.start), self.value(constraint.interval.end)

    def bool_or(self, body):
        return any(map(self.true, body.literals))

    def bool_and(self, body):
        return all(map(self.true, body.literals))

    def at_most_one(self, body):
        return sum(map(self.true, body.literals)) <= 1

    def exactly_one(self, body):
        return sum(map(self.true, body.literals)) == 1

    def bool_xor(self, body):
        return sum(map(self.true, body.literals)) % 2 == 1

    def int_div(self, body):
        dividend, divisor = map(self.value, body.exprs)
        return divisor != 0 and self.value(body.target) == _truncated(dividend, divisor)

    def int_mod(self, body):
        dividend, divisor = map(self.value, body.exprs)
        if divisor <= 0:
            return False
        return self.value(body.target) == dividend - divisor * _truncated(dividend, divisor)

    def int_prod(self, body):
        return self.value(body.target) == math.prod(map(self.value, body.exprs))

    def lin_max(self, body):
        return self.value(body.target) == max(map(self.value, body.exprs), default=None)

    def linear(self, body):
        return _within(self.total(body), body.domain)

    def all_diff(self, body):
        return len(set(map(self.value, body.exprs))) == len(body.exprs)

    def element(self, body):
        if body.vars:
            index, target = self.values[body.index], self.values[body.target]
        else:
            index, target = self.value(body.linear_index), self.value(body.linear_target)
        items = self.listed(body)
        return 0 <= index < len(items) and items[index] == target

    def table(self, body):
        row = self.listed(body)
        if not row:
            return True
        rows = [body.values[i : i + len(row)] for i in range(0, len(body.values), len(row))]
        return (row in rows) != body.negated

    def automaton(self, body):
        sources = zip(body.transition_tail, body.transition_label, strict=True)
        following = dict(zip(sources, body.transition_head, strict=True))
        state = body.starting_state
        for label in self.listed(body):
            state = following.get((state, label))
        return state in list(body.final_states)

    def inverse(self, body):
        direct = {(i, self.values[x]) for i, x in enumerate(body.f_direct)}
        return direct == {(self.values[x], j) for j, x in enumerate(body.f_inverse)}

    def _chosen(self, body):
        arcs = zip(body.tails, body.heads, body.literals, strict=True)
        return [(tail, head) for tail, head, literal in arcs if self.true(literal)]

    def _one_tour(self, body, depot):
        """Each node but the depot is entered and left once, and all moves are connected."""
        chosen = self._chosen(body)
        leaving, entering = Counter(t for t, _ in chosen), Counter(h for _, h in chosen)
        others = {*body.tails, *body.heads} - {depot}
        if not all(leaving[node] == entering[node] == 1 for node in others):
            return False
        moves = [(tail, head) for tail, head in chosen if tail != head]
        reached = {moves[0][0] if moves and depot is None else depot}
        for _ in moves:
            reached |= {head for tail, head in moves if tail in reached}
        return all(tail in reached for tail, _ in moves)

    def circuit(self, body):
        return self._one_tour(body, None)

    def routes(self, body):
        return self._one_tour(body, 0)

    def reservoir(self, body):
        actives = list(map(self.true, body.active_literals)) or [True] * len(body.time_exprs)
        events = [
            (self.value(time), self.value(change))
            for time, change, active in zip(
                body.time_exprs, body.level_changes, actives, strict=True
            )
            if active
        ]
        levels = (sum(change for time, change in events if time <= now) for now, _ in events)
        return all(body.min_level <= level <= body.max_level for level in levels)

    def interval(self, body):
        size = self.value(body.size)
        return size >= 0 and self.value(body.start) + size == self.value(body.end)

    def no_overlap(self, body):
        present = filter(None, map(self.span, body.intervals))
        return all(_apart(*pair) for pair in combinations(present, 2))

    def no_overlap_2d(self, body):
        sides = zip(map(self.span, body.x_intervals), map(self.span, body.y_intervals), strict=True)
        pairs = combinations(filter(all, sides), 2)
        return all(_apart(a[0], b[0]) or _apart(a[1], b[1]) for a, b in pairs)

    def cumulative(self, body):
        tasks = zip(map(self.span, body.intervals), map(self.value, body.demands), strict=True)
        present = [(*span, demand) for span, demand in tasks if span]
        loads = [
            sum(demand for start, end, demand in present if start <= now < end)
            for now, _, _ in present
        ]
        return max(loads, default=0) <= self.value(body.capacity)


def _apart(one, other):
    return one[1] <= other[0] or other[1] <= one[0]
