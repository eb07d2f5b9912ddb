"""Each metric as a plain function of a node of `plain_search`. Nothing is kept incrementally."""

from itertools import pairwise, product
from math import exp, inf, log, prod, sqrt
from statistics import fmean, pvariance

from acebridge_problems import ANY, AllDifferent, Element, Linear, Table
from plain_search import Edge, allowed_rows, propagated

DEFINITIONS = {}
"""By subject and expression."""


class Open(Exception):
    """Here the value depends on the workings of a propagator, which no definition fixes."""


def defines(expression=None):
    def register(function):
        subject = "variable" if function.__code__.co_argcount == 2 else "value"
        DEFINITIONS[subject, expression or function.__name__] = function
        return function

    return register


# Domains and the constraint graph


def unassigned_in(n, constraint):
    return [x for x in constraint.scope if len(n.domains[x]) > 1]


def live(n, x, constraints=None):
    constraints = n.network.constraints if constraints is None else constraints
    return [c for c in constraints if x in c.scope and len(unassigned_in(n, c)) > 1]


def neighbours(n, x, constraint):
    return [y for y in unassigned_in(n, constraint) if y != x]


@defines()
def dom(n, x):
    return len(n.domains[x])


@defines()
def sdom(n, x):
    return len(n.network.domains[x])


@defines()
def deg(n, x):
    return sum(x in c.scope for c in n.network.constraints)


@defines()
def ddeg(n, x):
    return len(live(n, x))


@defines()
def index(n, x):
    return x


@defines()
def value(n, x, a):
    return a


@defines()
def common(n, x, a):
    return n.domains.count((a,))


@defines()
def demand(n, x, a):
    return sum(a in n.domains[y] for y in n.unassigned)


@defines()
def unassigned(n, x, a):
    return len(n.unassigned)


# Supports


def supports(constraint, domains, x, a):
    place = constraint.scope.index(x)
    return sum(row[place] == a for row in allowed_rows(constraint, domains))


def share(n, constraint, x, a):
    """Of the other variables' tuples, those that support x=a: counted, or else estimated."""
    others = [y for y in constraint.scope if y != x]
    tuples = prod(dom(n, y) for y in others)
    match constraint:
        case Linear():
            return logistic_share(n, constraint, x, a)
        case AllDifferent():
            return prod(
                1 - 1 / dom(n, y) for y in neighbours(n, x, constraint) if a in n.domains[y]
            )
        case Element() if x in constraint.scope[2:]:  # an item's values are not told apart
            return len(allowed_rows(constraint, n.domains)) / tuples / dom(n, x)
        case Table(supports=True):  # a row counts once, however many tuples its stars stand for
            options = [(ANY, a) if y == x else (ANY, *n.domains[y]) for y in constraint.scope]
            rows = set(product(*options))
            return min(sum(tuple(row) in rows for row in constraint.tuples.tolist()) / tuples, 1)
    return supports(constraint, n.domains, x, a) / tuples


def logistic_share(n, linear, x, a):
    """The other terms' sum is taken to be logistic, with their mean and variance."""
    factor = dict(zip(linear.scope, linear.coefficients, strict=True))
    terms = [[factor[y] * b for b in n.domains[y]] for y in linear.scope if y != x]
    room = linear.bound - factor[x] * a - sum(map(fmean, terms))
    scale = 0.55 * sqrt(max(sum(map(pvariance, terms)), 0.01))
    at_most, below = (1 / (1 + exp(-(room + half) / scale)) for half in (0.5, -0.5))
    return {"<=": at_most, "==": at_most - below, "!=": 1 - at_most + below}[linear.relation]


def tightness(n, constraint, x):
    return 1 - fmean(share(n, constraint, x, a) for a in n.domains[x])


def factors(n, x):
    """The live constraints, with each allDifferent whole in place of its disequalities."""

    def within_clique(c):
        plain = isinstance(c, Edge) and all(isinstance(part, AllDifferent) for part in c.parts)
        return plain and any(set(c.scope) <= set(clique.scope) for clique in n.network.cliques)

    return [c for c in live(n, x) if not within_clique(c)] + live(n, x, n.network.cliques)


@defines()
def tdeg(n, x):
    return sum(tightness(n, c, x) for c in live(n, x))


@defines()
def promise(n, x, a):
    return prod(share(n, c, x, a) for c in live(n, x))


@defines()
def conflicts(n, x, a):
    def at_stake(c):
        return dom(n, sum(c.scope) - x) if isinstance(c, Edge) else len(unassigned_in(n, c))

    return sum((1 - share(n, c, x, a)) * at_stake(c) for c in live(n, x))


@defines()
def density(n, x, a):
    shares = [{b: share(n, c, x, b) for b in n.domains[x]} for c in factors(n, x)]
    return max((each[a] / sum(each.values()) for each in shares), default=0)


@defines()
def maxsd(n, x):
    return max(density(n, x, a) for a in n.domains[x])


@defines()
def smallest(n, x, a):
    return min((supports(c, n.domains, x, a) for c in live(n, x, n.network.edges)), default=inf)


@defines()
def forces(n, x, a):
    return sum(supports(c, n.domains, x, a) == 1 for c in live(n, x, n.network.edges))


@defines()
def touches(n, x, a):
    return sum(share(n, c, x, a) < 1 for c in live(n, x))


@defines()
def sconflicts(n, x, a):
    edges, given = [c for c in n.network.edges if x in c.scope], n.network.domains
    return sum(len(given[sum(c.scope) - x]) - supports(c, given, x, a) for c in edges)


@defines()
def spairs(n, x):
    return sum(sconflicts(n, x, a) for a in n.network.domains[x])


# The sums of the expression language


@defines("nsum(dom)")
def nsum(n, x):
    return sum(dom(n, y) for c in live(n, x) for y in neighbours(n, x, c))


@defines("tsum(dom)")
def tsum(n, x):
    return sum(tightness(n, c, x) * dom(n, y) for c in live(n, x) for y in neighbours(n, x, c))


@defines("wsum(dom)")
def wsum(n, x):
    return sum(weight(n, c) * dom(n, y) for c in live(n, x) for y in neighbours(n, x, c))


@defines("vsum(promise)")
def vsum(n, x):
    return sum(promise(n, x, a) for a in n.domains[x])


@defines("vmax(conflicts)")
def vmax(n, x):
    return max(conflicts(n, x, a) for a in n.domains[x])


@defines("squeeze(dom)")
def squeeze(n, x, a):
    shares = [(share(n, c, x, a), neighbours(n, x, c)) for c in live(n, x)]
    return sum((1 - kept) / kept * fmean(dom(n, y) for y in ys) for kept, ys in shares)


# AllDifferent as a whole


def spare_values(n, clique):
    members = unassigned_in(n, clique)
    return len({a for x in members for a in n.domains[x]}) - len(members)


@defines("places")
def places_of_value(n, x, a):
    counts = [
        sum(a in n.domains[y] for y in c.scope) + max(spare_values(n, c), 0)
        for c in n.network.cliques
        if x in c.scope
    ]
    return min(counts, default=dom(n, x))


@defines()
def places(n, x):
    return min(places_of_value(n, x, a) for a in n.domains[x])


@defines()
def overfull(n, x):
    return sum(x in c.scope and spare_values(n, c) < 0 for c in n.network.cliques)


# Components


def reached(n, x, without=None):
    found, waiting = {x}, [x]
    for y in waiting:
        joined = {z for c in live(n, y) for z in unassigned_in(n, c)} - found - {without}
        found |= joined
        waiting += joined
    return frozenset(found)


@defines()
def component(n, x):
    return len(reached(n, x))


@defines()
def root(n, x):
    return min(reached(n, x))


@defines()
def acyclic(n, x):
    """A tree of variables and constraints has one link fewer than it has nodes."""
    links = [c for y in reached(n, x) for c in live(n, y)]
    return len(links) == component(n, x) + len(set(map(id, links))) - 1


@defines()
def cut(n, x):
    pieces = {reached(n, y, without=x) for y in reached(n, x) - {x}}
    return sum(sorted(len(piece) for piece in pieces if len(piece) > 1)[:-1])


@defines()
def kappa(n, x):
    """An estimated tightness differs by variable, so a constraint counts with its mean."""
    members = reached(n, x)
    links = [(y, c) for y in members for c in live(n, y)]
    forbidden = sum(-log(1 - tightness(n, c, y)) / len(unassigned_in(n, c)) for y, c in links)
    return forbidden / sum(log(dom(n, y)) for y in members)


# The history of the search


def failures(n, needs=None):
    """Each failed step with its number, from 1."""
    failed = [step for step in n.steps if step.failed]
    if any(needs in step.open for step in failed):
        raise Open
    return list(enumerate(failed, 1))


def weight(n, constraint):
    return 1 + sum(step.culprit is constraint for _, step in failures(n, "culprit"))


@defines()
def wdeg(n, x):
    return sum(weight(n, c) for c in live(n, x))


@defines()
def cacd(n, x):
    total = ddeg(n, x)
    for _, step in failures(n, "extent"):
        sizes = {y: len(step.after[y]) for y in step.culprit.scope if len(step.after[y]) > 1}
        sizes[step.victim] = 0.5
        if x in sizes and step.culprit in live(n, x):
            total += 1 / (len(sizes) * sizes[x])
    return total


@defines()
def chs(n, x):
    total = 0
    for constraint in live(n, x):
        score = last = 0
        for number, step in failures(n, "culprit"):
            if step.culprit is constraint:
                rate = max(0.4 - 1e-6 * number, 0.06)
                score, last = (1 - rate) * score + rate / (number - last + 1), number
        total += score + 1e-4
    return total


def assignments(n, x):
    return [step for step in n.steps if step.kind == "assign" and step.x == x]


@defines()
def failrate(n, x):
    return (sum(step.failed for step in assignments(n, x)) + 0.5) / (len(assignments(n, x)) + 1)


@defines()
def lastmiss(n, x):
    return max((k for k, step in failures(n) if (step.kind, step.x) == ("assign", x)), default=0)


@defines()
def recency(n, x):
    return 1 / (1 + len(failures(n)) - lastmiss(n, x))


@defines()
def lastconflict(n, x):
    held = None
    for step in n.steps:
        if step.kind == "assign" and step.failed and held is None:
            held = step.x
        elif step.kind == "assign" and not step.failed and held == step.x:
            held = None
    return held == x


@defines()
def picks(n, x):
    revisions = [step.revised for _, step in failures(n, "extent")]
    return 1 + sum(revised.count(x) / len(revised) for revised in revisions)


@defines()
def saved(n, x, a):
    """The value is saved at a node where x has it, if x was unassigned at the node before."""
    domains = [n.root[x], *(step.after[x] for step in n.steps if not step.failed)]
    taken = [new[0] for old, new in pairwise(domains) if len(new) == 1 < len(old)]
    return taken[-1:] == [a]


def observations(n, needs):
    """A probe of each value at the root, and then the assignments of the search."""
    pairs = [(x, a) for x, domain in enumerate(n.root) if len(domain) > 1 for a in domain]
    if not hasattr(n.network, "probes"):
        n.network.probes = [propagated(n.network, "assign", x, a, n.root) for x, a in pairs]
    steps = n.network.probes + [step for step in n.steps if step.kind == "assign"]
    if any("strength" in step.open for step in n.network.probes):
        raise Open
    if any(step.failed and needs in step.open for step in steps):
        raise Open
    return steps


@defines()
def activity(n, x):
    """In place of the old counts decaying by 0.999, each new one is that much larger."""
    steps = enumerate(observations(n, "extent"), 1)
    return sum(0.999**-time for time, step in steps if step.after[x] != step.before[x])


@defines()
def impact(n, x, a):
    return fmean(
        1 if step.failed else 1 - prod(map(len, step.after)) / prod(map(len, step.before))
        for step in observations(n, None)
        if (step.x, step.value) == (x, a)
    )


@defines()
def space(n, x):
    return sum(1 - impact(n, x, a) for a in n.domains[x])


# Belief propagation


def normalised(weights):
    return {a: weight / sum(weights.values()) for a, weight in weights.items()}


def beliefs(n, rounds=3):
    """From uniform messages. In a round each variable sends in turn, then each allDifferent."""
    linked = {x: factors(n, x) for x in n.unassigned}
    messages = {
        (c, x): {
            a: 1 if isinstance(c, Edge | AllDifferent) else share(n, c, x, a) for a in n.domains[x]
        }
        for x in linked
        for c in linked[x]
    }

    def heard(x, without=None):
        weights = {
            a: prod(max(messages[c, x][a], 1e-9) for c in linked[x] if c is not without)
            for a in n.domains[x]
        }
        return normalised(weights)

    def send_over_edge(edge, y):
        x, cavity = sum(edge.scope) - y, heard(y, edge)
        rows = [dict(zip(edge.scope, row, strict=True)) for row in allowed_rows(edge, n.domains)]
        messages[edge, x] = {a: sum(cavity[r[y]] for r in rows if r[x] == a) for a in n.domains[x]}

    def send_from_clique(clique):
        """For each value: at most one variable takes it, and exactly one if none is spare."""
        members, odds = unassigned_in(n, clique), {}
        for x in members:
            for a, chance in held[x].items():
                if chance > 1 - 1e-4:  # near certainty, rounding decides
                    raise Open
                odds[x, a] = chance / (1 - chance) / messages[clique, x][a]
        for x in members:
            for a, old in messages[clique, x].items():
                rivals = sum(odds.get((y, a), 0) for y in members if y != x)
                messages[clique, x][a] = 1 / max(rivals + (spare_values(n, clique) > 0), 1e-9)
                held[x][a] *= messages[clique, x][a] / old
            held[x] = normalised(held[x])

    held = {}  # what each variable believed when it last sent
    for _ in range(rounds):
        for y in linked:
            held[y] = heard(y)
            for edge in linked[y]:
                if isinstance(edge, Edge):
                    send_over_edge(edge, y)
        for clique in dict.fromkeys(c for x in linked for c in live(n, x, n.network.cliques)):
            send_from_clique(clique)
    return {x: heard(x) for x in linked}


@defines()
def belief(n, x, a):
    if not hasattr(n, "beliefs"):
        n.beliefs = beliefs(n)
    return n.beliefs[x][a]


@defines()
def confidence(n, x):
    return max(belief(n, x, a) for a in n.domains[x])


@defines()
def entropy(n, x):
    return -sum(belief(n, x, a) * log(belief(n, x, a)) for a in n.domains[x])


@defines()
def firstbelief(n, x):
    return belief(n, x, n.domains[x][0])
