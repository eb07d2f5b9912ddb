"""Random CP-SAT models of every kind of constraint in cp_model.proto."""

import math
import random

from benchmarks.cp_sat_fuzz import meaning
from ortools.sat import cp_model_pb2
from ortools.sat.python import cp_model

KINDS = [
    field.name
    for field in cp_model_pb2.ConstraintProto.DESCRIPTOR.oneofs_by_name["constraint"].fields
    if field.name != "dummy_constraint"  # CP-SAT refuses it
]
LISTABLE = 600
"""A small model takes no new variable once it has this many assignments."""
SCRATCH = cp_model.CpModel()
_LOW, _HIGH = -(2**63), 2**63 - 1


def as_model(message, model=None):
    """`model` is one to overwrite, since making one takes as long as solving it."""
    model = model or cp_model.CpModel()
    model.proto.parse_text_format(str(message))
    return model


def assignments(message):
    return math.prod(
        sum(high - low + 1 for low, high in meaning.spans(variable.domain))
        for variable in message.variables
    )


def random_model(seed, kinds=KINDS, wanted=bool):
    """A valid model as a message, drawn from these kinds of constraint until it is `wanted`."""
    rng = random.Random(seed)
    while True:
        message = _Generator(rng).model(kinds)
        if wanted(message) and not as_model(message, SCRATCH).validate():
            return message


def _domain(values):
    bounds = []
    for value in sorted(set(values)):
        if bounds and bounds[-1] == value - 1:
            bounds[-1] = value
        else:
            bounds += [value, value]
    return bounds


class _Generator:
    """There is one method for each kind of constraint, with the kind's name.

    Most constraints are drawn again until a planted assignment satisfies them, since nearly all
    models would otherwise be infeasible at a glance.
    """

    def __init__(self, rng):
        self.rng, self.message, self.planted = rng, cp_model_pb2.CpModelProto(), []
        self.large = rng.random() < 0.2
        self.wide = rng.choice([0, 0, 0.3]) if self.large else 0
        self.repeating = rng.choice([0.1, 0.4, 0.7])
        self.enforcing = rng.choice([0, 0, 0.3, 0.8])
        self.domains = []

    def model(self, kinds):
        rng, message = self.rng, self.message
        own = rng.choices(kinds, k=rng.randint(1, 3))
        if "linear" in kinds and rng.random() < 0.4:
            own.append("linear")
        for _ in range(rng.randint(4, 9) if self.large else rng.randint(1, 3)):
            self.add(rng.choice(own))
        if not self.planted:
            self.variable()
        if self.large or rng.random() < 0.35:
            self.objective()
        if rng.random() < 0.1:
            message.assumptions.append(self.literal())
        if rng.random() < 0.15:
            hinted = rng.sample(range(len(self.planted)), rng.randint(1, len(self.planted)))
            message.solution_hint.vars.extend(hinted)
            message.solution_hint.values.extend(
                self.planted[x] + rng.choice([0, 0, 0, 1]) for x in hinted
            )
        return message

    def add(self, kind):
        rng, message = self.rng, self.message
        variables, constraints = len(self.planted), len(message.constraints)
        enforced = rng.random() < self.enforcing
        for _ in range(rng.choice([1, 12, 12, 12, 12, 12])):
            del message.variables[variables:], message.constraints[constraints:]
            del self.planted[variables:], self.domains[variables:]
            if kind == "interval":
                self.new_interval(self.presence())
            else:
                body = getattr(self, kind)()
                literals = self.some(self.literal, 1, 2) if enforced else []
                message.constraints.add(enforcement_literal=literals, **{kind: body})
            added = message.constraints[constraints:]
            if all(meaning.satisfies(message, self.planted, each) for each in added):
                break

    def objective(self):
        rng = self.rng
        variables = rng.sample(range(len(self.planted)), rng.randint(1, min(len(self.planted), 6)))
        if rng.random() < 0.2:
            objective = self.message.floating_point_objective
            objective.coeffs.extend(rng.choices([-2.5, -1, 0.1, 0.25, 1, 1.75], k=len(variables)))
            objective.maximize = rng.random() < 0.5
        else:
            objective = self.message.objective
            objective.coeffs.extend(rng.choices([-3, -1, -1, 1, 1, 2, 5], k=len(variables)))
            objective.scaling_factor = rng.choice([0, 1, 1, -1, -1, 0.5, -2])
            if rng.random() < 0.1:
                objective.domain.extend([-20, -1, 1, 20])
        objective.vars.extend(variables)
        objective.offset = rng.choice([0, 0, 3, -1.5])

    def some(self, draw, fewest, most):
        if self.rng.random() < 0.03:
            fewest = most = self.rng.randint(0, 1)
        return [draw() for _ in range(self.rng.randint(fewest, most + self.large))]

    def new(self, domain):
        self.message.variables.add(name=f"x{len(self.planted)}", domain=domain)
        self.domains.append(domain)
        self.planted.append(self.rng.randint(*self.rng.choice(list(meaning.spans(domain)))))
        return len(self.planted) - 1

    def is_full(self):
        if self.large:
            return len(self.planted) >= 14
        return assignments(self.message) >= LISTABLE / 4

    def variable(self, low=-3, high=4, strict=False):
        """A new or an earlier variable. Only if `strict` does it surely lie within the bounds."""
        rng = self.rng
        earlier = [x for x, d in enumerate(self.domains) if low <= d[0] and d[-1] <= high]
        if not strict and rng.random() < 0.5:
            earlier = range(len(self.planted))
        if earlier and (rng.random() < self.repeating or self.is_full()):
            return rng.choice(earlier)
        if not strict and rng.random() < self.wide:
            far = rng.choice([300, 300, 300, 3000, 3000, 20_000])
            return self.new(rng.choice([[0, far], [-far, far], [-far, -2, 1, 3, far // 2, far]]))
        most = min(high - low + 1, 4 + 2 * self.large)
        size = 1 if rng.random() < 0.05 else rng.randint(min(2, most), most)
        if rng.random() < 0.35:
            return self.new(_domain(rng.sample(range(low, high + 1), size)))
        start = rng.randint(low, high - size + 1)
        return self.new([start, start + size - 1])

    def literal(self):
        x = self.variable(0, 1, strict=True)
        return x if self.rng.random() < 0.7 else ~x

    def affine(self, low=-3, high=4):
        rng = self.rng
        if rng.random() < 0.15:
            return {"offset": rng.randint(low, high)}
        if rng.random() < 0.04:  # only some kinds take a sum, but an invalid model is drawn again
            return self.terms() | {"offset": rng.randint(-1, 1)}
        expression = {"vars": [self.variable(low, high)], "coeffs": [1]}
        if rng.random() < 0.3:
            expression |= {"coeffs": [rng.choice([-2, -1, 1, 2])], "offset": rng.randint(-1, 2)}
        return expression

    def at_least(self, low, high=3):
        """An expression that is never below `low`."""
        rng = self.rng
        if rng.random() < 0.5:
            return {"offset": rng.randint(low, high)}
        x = self.variable(low, high, strict=True)
        factor, offset = rng.choice([(1, 0), (1, 0), (1, 1), (2, 0), (-1, low + high)])
        return {"vars": [x], "coeffs": [factor], "offset": offset}

    def terms(self):
        rng = self.rng
        if rng.random() < 0.3:
            variables = self.some(lambda: self.variable(0, 1, strict=True), 1, 4)
            factors = rng.choice([[1], [1, -1]])
        else:
            variables, factors = self.some(self.variable, 1, 3), [1, 1, 1, -1, -1, 2, -3, 0]
        return {"vars": variables, "coeffs": rng.choices(factors, k=len(variables))}

    def listed(self, fewest, most, low=-3, high=4):
        """Expressions, or variables in the older field."""
        if self.rng.random() < 0.15:
            return {"vars": self.some(lambda: self.variable(low, high), fewest, most)}
        return {"exprs": self.some(lambda: self.affine(low, high), fewest, most)}

    def bool_or(self):
        return {"literals": self.some(self.literal, 1, 4)}

    bool_and = at_most_one = exactly_one = bool_xor = bool_or

    def int_div(self):
        divisor = self.at_least(1)
        if self.rng.random() < 0.4:
            domain = self.rng.choice([[-2, -1], [-2, -1, 1, 2], [-3, -3]])
            divisor = {"vars": [self.new(domain)], "coeffs": [1]}
        return {"target": self.affine(-2, 2), "exprs": [self.affine(), divisor]}

    def int_mod(self):
        return {"target": self.affine(-2, 2), "exprs": [self.affine(), self.at_least(1)]}

    def int_prod(self):
        return {"target": self.affine(), "exprs": self.some(lambda: self.affine(-2, 2), 2, 3)}

    def lin_max(self):
        def expression():
            return self.affine() if self.rng.random() < 0.8 else self.terms()

        target, items = expression(), self.some(expression, 1, 3)
        if items and self.rng.random() < 0.2:  # as add_abs_equality writes it
            items = [items[0], _negated(items[0])]
        if self.rng.random() < 0.3:  # as add_min_equality writes it
            target, items = _negated(target), list(map(_negated, items))
        return {"target": target, "exprs": items}

    def linear(self):
        rng = self.rng
        k = rng.choice([-2, -1, 0, 0, 1, 1, 2, 3])
        domains = [[_LOW, k], [k, _HIGH], [k, k], [_LOW, k - 1, k + 1, _HIGH]] * 2
        domains += [[k, k + 2], _domain(rng.sample(range(-4, 6), rng.randint(0, 5)))]
        return self.terms() | {"domain": rng.choice(domains)}

    def all_diff(self):
        return {"exprs": self.some(self.affine, 2, 4)}

    def element(self):
        items = self.listed(1, 4)
        if "vars" in items:
            return items | {"index": self.variable(-1, 3), "target": self.variable()}
        if self.rng.random() < 0.3:
            items = {"exprs": [{"offset": self.rng.randint(-2, 3)} for _ in range(3)]}
        return items | {"linear_index": self.affine(-1, 3), "linear_target": self.affine()}

    def table(self):
        rng, scope = self.rng, self.listed(1, 3, -1, 2)
        [columns] = scope.values()
        values = rng.choices(range(-1, 3), k=len(columns) * rng.randint(0, 4 ** len(columns) // 2))
        return scope | {"values": values, "negated": rng.random() < 0.5}

    def automaton(self):
        rng, states = self.rng, self.rng.choice([[0], [0, 1], [0, 1, 2], [1, 4, 7]])
        moves = [(s, label) for s in states for label in range(-1, 3) if rng.random() < 0.75]
        return self.listed(1, 4, -1, 2) | {
            "starting_state": rng.choice(states),
            "final_states": rng.sample(states, rng.randint(1, len(states))),
            "transition_tail": [state for state, _ in moves],
            "transition_label": [label for _, label in moves],
            "transition_head": rng.choices(states, k=len(moves)),
        }

    def inverse(self):
        size = self.rng.randint(1, 3)
        low, high = self.rng.choice([(0, size - 1), (0, size - 1), (-1, size)])
        sides = [[self.variable(low, high) for _ in range(size)] for _ in range(2)]
        return {"f_direct": sides[0], "f_inverse": sides[1]}

    def _arcs(self, nodes, loops):
        rng = self.rng
        tour = rng.sample(nodes, len(nodes))
        arcs = [(a, b) for a, b in zip(tour, tour[1:] + tour[:1], strict=True) if a != b]
        arcs += [(a, b) for a in nodes for b in nodes if a != b and rng.random() < 0.4]
        arcs += [(a, a) for a in loops if rng.random() < 0.4]
        arcs = [arc for arc in rng.sample(arcs, len(arcs)) if rng.random() < 0.95]
        fresh = len(arcs) <= 8 and len(self.planted) <= 2 + 10 * self.large and rng.random() < 0.6
        return {
            "tails": [tail for tail, _ in arcs],
            "heads": [head for _, head in arcs],
            "literals": [self.new([0, 1]) if fresh else self.literal() for _ in arcs],
        }

    def circuit(self):
        nodes = self.rng.choice([[0], [0, 1], [0, 1, 2], [0, 1, 2], [1, 3, 6], [0, 1, 2, 3]])
        return self._arcs(nodes, nodes)

    def routes(self):
        nodes = list(range(self.rng.randint(2, 4)))
        return self._arcs(nodes, nodes[1:])

    def reservoir(self):
        rng = self.rng
        times = self.some(lambda: self.affine(-1, 3), 1, 4)
        variable = rng.random() < 0.3
        return {
            "min_level": rng.randint(-2, 0),
            "max_level": rng.randint(0, 3),
            "time_exprs": times,
            "level_changes": [
                self.affine(-2, 2) if variable else {"offset": rng.randint(-2, 2)} for _ in times
            ],
            "active_literals": [self.literal() for _ in times] if rng.random() < 0.5 else [],
        }

    def presence(self):
        count = self.rng.choice([1, 1, 1, 2]) if self.rng.random() < self.enforcing else 0
        return [self.literal() for _ in range(count)]

    def new_interval(self, presence):
        rng, start = self.rng, self.affine(-1, 5)
        if rng.random() < 0.65:
            size = {"offset": rng.choice([0, 1, 1, 1, 2, 2, 3])}
            end = start | {"offset": start.get("offset", 0) + size["offset"]}
        else:
            size = self.affine(-1, 2) if presence else self.at_least(0)
            end = self.affine(0, 6)
        interval = {"start": start, "size": size, "end": end}
        self.message.constraints.add(enforcement_literal=presence, interval=interval)
        return len(self.message.constraints) - 1

    def interval(self):
        constraints = enumerate(self.message.constraints)
        earlier = [index for index, each in constraints if each.HasField("interval")]
        if earlier and self.rng.random() < self.repeating / 3:
            return self.rng.choice(earlier)
        return self.new_interval(self.presence())

    def no_overlap(self):
        return {"intervals": self.some(self.interval, 2, 3)}

    def no_overlap_2d(self):
        def box():
            if self.rng.random() < 0.3:
                return self.interval(), self.interval()
            presence = self.presence()
            return self.new_interval(presence), self.new_interval(presence)

        boxes = self.some(box, 2, 3)
        return {"x_intervals": [x for x, _ in boxes], "y_intervals": [y for _, y in boxes]}

    def cumulative(self):
        intervals = self.some(self.interval, 2, 3)
        return {
            "intervals": intervals,
            "demands": [self.at_least(0, 2) for _ in intervals],
            "capacity": self.affine(-1, 4) if self.rng.random() < 0.4 else self.at_least(1),
        }


def _negated(expression):
    factors = [-factor for factor in expression.get("coeffs", [])]
    return expression | {"coeffs": factors, "offset": -expression.get("offset", 0)}
