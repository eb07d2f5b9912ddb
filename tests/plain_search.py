"""A search in plain Python, which records all that the metrics are defined on."""

import random
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, product

from acebridge_problems import AllDifferent, Clause, Table


@dataclass(frozen=True, eq=False)
class Edge:
    """The binary tables and disequalities on one pair of variables count as one constraint."""

    scope: tuple
    parts: tuple

    def allows(self, row):
        value = dict(zip(self.scope, row, strict=True))
        return all(part.allows([value[x] for x in part.scope]) for part in self.parts)


class Network:
    """A problem as the metrics see it: edges, other constraints, and allDifferents whole."""

    def __init__(self, problem):
        self.domains = [tuple(domain) for domain in problem.domains]
        self.others, self.cliques, parts = [], [], {}
        for constraint in problem.constraints:
            scope = constraint.scope
            if isinstance(constraint, AllDifferent):
                if len(scope) > 2:
                    self.cliques.append(constraint)
                for pair in combinations(sorted(scope), 2):
                    parts.setdefault(pair, []).append(AllDifferent(pair))
            elif isinstance(constraint, Table) and len(scope) == 1:
                kept = [a for a in self.domains[scope[0]] if constraint.allows([a])]
                self.domains[scope[0]] = tuple(kept)
            elif isinstance(constraint, Table) and len(scope) == 2:
                parts.setdefault(tuple(sorted(scope)), []).append(constraint)
            else:
                self.others.append(constraint)
        self.edges = [Edge(pair, tuple(parts[pair])) for pair in sorted(parts)]
        self.constraints = self.edges + self.others


def allowed_rows(constraint, domains):
    return _allowed_rows(constraint, tuple(domains[x] for x in constraint.scope))


@cache
def _allowed_rows(constraint, domains):
    return [row for row in product(*domains) if constraint.allows(row)]


def supported(constraint, domains, x):
    place = constraint.scope.index(x)
    return tuple(sorted({row[place] for row in allowed_rows(constraint, domains)}))


@dataclass
class Step:
    """A decision or a probe, and its propagation. After a failure, `after` is how far that got."""

    kind: str
    x: int
    value: int
    before: list
    after: list
    culprit: object = None
    victim: int | None = None
    revised: list = field(default_factory=list)
    """The variables whose revision removed a neighbour's value."""
    open: set = field(default_factory=set)
    """What is left to the workings of the propagators: "culprit", "extent" or "strength"."""

    @property
    def failed(self):
        return self.culprit is not None


def propagated(network, kind, x, value, domains):
    """Edges first, then the other constraints, each made arc consistent."""
    step = Step(kind, x, value, domains, list(domains))
    if kind != "root":
        step.after[x] = tuple(a for a in domains[x] if (a == value) == (kind != "refute"))
    waiting = set(range(len(domains))) if kind == "root" else {x}
    while not step.failed and waiting:
        _revise_edges(network, step, waiting)
        if not step.failed:
            waiting = _revise_another(network, step)
    return step


def _revise_edges(network, step, waiting):
    """From the smallest domain, then the lowest index. The lowest emptied neighbour is blamed."""
    while waiting:
        x = min(waiting, key=lambda y: (len(step.after[y]), y))
        waiting.remove(x)
        edges = {sum(edge.scope) - x: edge for edge in network.edges if x in edge.scope}
        kept = {y: supported(edge, step.after, y) for y, edge in edges.items()}
        changed = sorted(y for y in kept if kept[y] != step.after[y])
        if changed:
            step.revised.append(x)
        if emptied := [y for y in changed if not kept[y]]:
            step.culprit, step.victim = edges[emptied[0]], emptied[0]
            return
        for y in changed:
            step.after[y] = kept[y]
            waiting.add(y)


def _revise_another(network, step):
    """Revise one constraint that is not arc consistent, and return the variables changed."""
    domains = step.after
    due = [
        c for c in network.others if any(supported(c, domains, x) != domains[x] for x in c.scope)
    ]
    if not due:
        return set()
    constraint = due[0]
    unassigned = sum(len(domains[x]) > 1 for x in constraint.scope)
    if len(due) > 1:
        step.open |= {"culprit", "extent"}
    if unassigned > 1 and not isinstance(constraint, Table | Clause):
        step.open |= {"culprit", "extent", "strength"}
    if not allowed_rows(constraint, domains):
        step.culprit = constraint
        step.open.add("extent")
        return set()
    kept = {x: supported(constraint, domains, x) for x in constraint.scope}
    changed = {x for x in kept if kept[x] != domains[x]}
    for x in changed:
        domains[x] = kept[x]
    return changed


@dataclass
class Node:
    network: Network
    domains: list
    root: list
    steps: list
    """The decisions so far, with those that were undone."""

    @property
    def unassigned(self):
        return [x for x, domain in enumerate(self.domains) if len(domain) > 1]


def random_search(problem, seed, most):
    """Depth first with random decisions: the depth before each step, the step, and its node."""
    network, rng, steps = Network(problem), random.Random(seed), []
    if not all(network.domains):
        return

    def visit(step, depth):
        if len(steps) == most:
            return
        if step.kind != "root":
            steps.append(step)
        node = Node(network, step.after, root.after, list(steps))
        yield depth, step, node
        if not step.failed and node.unassigned:
            x = rng.choice(node.unassigned)
            value = rng.choice(node.domains[x])
            for kind in ("assign", "refute"):
                yield from visit(propagated(network, kind, x, value, node.domains), depth + 1)

    root = propagated(network, "root", -1, 0, network.domains)
    if not root.failed:
        yield from visit(root, -1)
