"""Small random problems of one whole constraint, with constants and repeated variables."""

import math

import numpy as np

import acebridge_problems as ap


class Draw:
    def __init__(self, rng):
        self.rng, self.problem = rng, ap.Problem("whole")

    def one(self, low, high):
        """A variable within the range: a constant, an earlier one, or a new one with holes."""
        rng, domains, low = self.rng, self.problem.domains, int(low)
        earlier = [x for x, domain in enumerate(domains) if low <= domain[0] <= domain[-1] <= high]
        chance = rng.random()
        if chance < 0.1 and earlier:
            return rng.choice(earlier)
        if chance < 0.2 or math.prod(map(len, domains)) > 150:
            return self.problem.constant(rng.randint(low, high))
        values = [a for a in range(low, high + 1) if rng.random() < 0.85]
        return self.problem.variable(f"x{len(domains)}", values or [low])

    def some(self, count, low, high):
        return tuple(self.one(low, high) for _ in range(count))

    def tasks(self, count, *ranges):
        """A block of the scope for each range, drawn in random order so that any can vary."""
        slots = [(block, task) for block in range(len(ranges)) for task in range(count)]
        drawn = {slot: self.one(*ranges[slot[0]]) for slot in self.rng.sample(slots, len(slots))}
        return tuple(drawn[slot] for slot in slots)

    def numbers(self, count, low, high):
        return tuple(self.rng.randint(low, high) for _ in range(count))

    def flag(self):
        return self.rng.random() < 0.5

    def least(self):
        """The least size or demand. Now and then it is negative."""
        return self.rng.choice([-1, 0, 0, 0, 1])


def _conditional(d, n):
    conditions = d.rng.randint(0, 2)
    scope = d.some(conditions, 0, d.rng.choice([1, 1, 2])) + d.some(n, -2, 2)
    relation = d.rng.choice(["<=", "==", "!="])
    values, factors = d.numbers(conditions, 0, 1), d.numbers(n, -3, 3)
    return ap.ConditionalLinear(scope, values, factors, relation, d.rng.randint(-3, 3))


def _circuit(d, n):
    start = d.rng.randint(0, 1)
    return ap.Circuit(d.some(n + 1, start - d.flag(), start + n), start, d.flag())


def _arc_circuit(d, n):
    nodes = [0, 1, 3, 4][: n + 1]
    arcs = list(zip(nodes, nodes[1:] + nodes[:1], strict=True))
    arcs += [(d.rng.choice(nodes), d.rng.choice(nodes)) for _ in range(5)]
    tails, heads = zip(*d.rng.sample(arcs, len(arcs)), strict=True)
    return ap.ArcCircuit(
        d.some(len(arcs), 0, 1), d.numbers(len(arcs), 0, 1), tails, heads, d.flag()
    )


def _cardinality(d, n):
    items, lows = d.some(n, 0, 2), d.some(2, 0, 2)
    highs = lows if d.flag() else d.some(2, 1, 3)
    return ap.Cardinality(items + lows + highs, d.numbers(2, 0, 3), d.flag())


def _inverse(d, n):
    a, b = d.numbers(2, 0, 1)
    return ap.Inverse(d.some(n, b, b + n - d.flag()) + d.some(n, a, a + n - 1), a, b)


def _automaton(d, n):
    rows = [
        (q, a, d.rng.randint(1, 3)) for q in (1, 2, 3) for a in (0, 1, 2) if d.rng.random() < 0.8
    ]
    transitions = np.array(rows, dtype=np.int64).reshape(-1, 3)
    return ap.Automaton(d.some(n + 1, 0, 2), transitions, 2, d.numbers(2, 1, 3))


KINDS = {
    ap.ConditionalLinear: _conditional,
    ap.ExactlyOne: lambda d, n: ap.ExactlyOne(
        d.some(n + 1, 0, 1 + d.flag()), d.numbers(n + 1, 0, 1)
    ),
    ap.Maximum: lambda d, n: ap.Maximum(d.some(n + 1, -2, 2)),
    ap.Minimum: lambda d, n: ap.Minimum(d.some(n + 1, -2, 2)),
    ap.Product: lambda d, n: ap.Product(d.some(3, -4, 4)),
    ap.Division: lambda d, n: ap.Division(d.some(3, -4, 4)),
    ap.Modulo: lambda d, n: ap.Modulo(d.some(3, -4, 4)),
    ap.NoOverlap: lambda d, n: ap.NoOverlap(
        d.tasks(n, (0, 3), (d.least(), 2), (d.flag(), 1)), d.flag()
    ),
    ap.NoOverlap2D: lambda d, n: ap.NoOverlap2D(
        d.tasks(n, (0, 2), (d.least(), 2), (0, 2), (0, 2), (d.flag(), 1)), d.flag()
    ),
    ap.Cumulative: lambda d, n: ap.Cumulative(
        (*d.tasks(n, (0, 2), (d.least(), 2), (d.flag(), 1), (d.least(), 2)), d.one(-1, 3))
    ),
    ap.Circuit: _circuit,
    ap.ArcCircuit: _arc_circuit,
    ap.Cardinality: _cardinality,
    ap.Lex: lambda d, n: ap.Lex(d.some(2 * n, 0, 2), d.flag()),
    ap.Inverse: _inverse,
    ap.Automaton: _automaton,
}


def random_problem(kind, rng):
    draw = Draw(rng)
    draw.problem.constraints.append(KINDS[kind](draw, rng.randint(1, 3)))
    return draw.problem
