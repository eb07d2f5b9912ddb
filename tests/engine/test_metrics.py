"""The kernel's value of every metric against its plain definition, along random searches."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import kstest

from acebridge.engine.scorer import Scorer
from acebridge.heuristic import parse_heuristic
from acebridge.kernel.metrics import METRICS
from acebridge_problems import AllDifferent, Clause, Problem, Table
from metric_definitions import DEFINITIONS, Open
from plain_search import random_search
from truth import KINDS, all_solutions, random_constraint

TESTED_APART = {("variable", "random"), ("value", "random"), ("variable", "planned")}
BELIEFS = ("belief", "confidence", "entropy", "firstbelief")


def kernel_scores(scorer, count, x=-1):
    """Choose, and give the scores of the `count` unassigned variables, or values of x, in order."""
    scorer.choose(x)
    return scorer.state.support[:count].tolist()


def maximising(subject, expression):
    return parse_heuristic(f"{'value ' if subject == 'value' else ''}max: {expression}")


def binary_table(rng, scope, domains, density):
    rows = [row for row in product(*(domains[x] for x in scope)) if rng.random() < density]
    return Table(scope, np.array(rows, np.int64).reshape(-1, 2))


def drawn_problem(seed):
    """Even seeds have few edges and many kinds. Odd ones have many edges, and so many failures."""
    rng, count = random.Random(seed), 9
    domains = [tuple(sorted(rng.sample(range(-2, 3), rng.randint(3, 4)))) for _ in range(count)]
    pairs = rng.sample(list(combinations(range(count), 2)), 30 if seed % 2 else 4)
    constraints = [binary_table(rng, pair, domains, 0.78) for pair in pairs]
    for kind in [KINDS[seed // 2 % len(KINDS)], *rng.sample(KINDS, 0 if seed % 2 else 3)]:
        constraint = random_constraint(rng, kind, domains)
        if not (isinstance(constraint, Clause) and 99 in constraint.values):
            constraints.append(constraint)
    if seed % 3 == 0:
        constraints.append(AllDifferent(tuple(rng.sample(range(count), rng.randint(3, 5)))))
    return Problem(f"drawn-{seed}", [f"x{x}" for x in range(count)], domains, constraints)


@cache
def searches():
    problems = {seed: drawn_problem(seed) for seed in range(56)}
    return [
        (problem, list(random_search(problem, seed, most=30 if seed % 2 else 8)))
        for seed, problem in problems.items()
    ]


def follow(scorer, search):
    """Tell the scorer of the search, as a host does, and stop at each node that has a choice."""
    for depth, step, node in search:
        if step.kind != "root":
            scorer.backtrack(depth)
            getattr(scorer, step.kind)(step.x, step.value)
        if step.failed:
            scorer.fail()
            continue
        scorer.narrow(range(len(node.domains)), node.domains)
        scorer.choose()
        if len(node.unassigned) > 1:
            yield node


def afresh(problem, heuristic, node):
    scorer = Scorer(problem, heuristic)
    scorer.narrow(range(len(node.domains)), node.domains)
    return scorer


def test_every_metric_has_a_definition():
    registered = {(metric.subject, metric.name) for metric in METRICS if not metric.structural}
    assert registered - set(DEFINITIONS) == TESTED_APART


@pytest.mark.parametrize(("subject", "expression"), DEFINITIONS)
def test_a_metric_has_the_value_of_its_definition(subject, expression):
    definition, heuristic = DEFINITIONS[subject, expression], maximising(subject, expression)
    compared = Counter()
    for problem, search in searches():
        scorer = Scorer(problem, heuristic)
        # Beliefs go on from those of the parent, so they are compared from a fresh start.
        for node in follow(scorer, search[:3] if expression in BELIEFS else search):
            if subject == "variable":
                x, options = -1, [(y,) for y in node.unassigned]
            else:
                x = node.unassigned[len(node.steps) % len(node.unassigned)]
                options = [(x, a) for a in node.domains[x]]
            with suppress(Open):
                expected = [float(definition(node, *option)) for option in options]
                asked = afresh(problem, heuristic, node) if expression in BELIEFS else scorer
                found = kernel_scores(asked, len(options), x)
                assert found == pytest.approx(expected, 1e-6, 1e-6), (problem.name, len(node.steps))
                compared.update(expected)
    assert compared.total() > 150 and len(compared) > 1


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("damping", [0, 0.3])
def test_beliefs_are_exact_on_trees_throughout_a_search(seed, damping):
    rng, count = random.Random(seed), 5
    sizes = [rng.randint(2, 4) for _ in range(count - 1)] + [(3, 12, 70)[seed % 3]]
    domains = [tuple(range(size)) for size in sizes]
    order = rng.sample(range(count), count)
    edges = [(x, rng.choice(order[:place])) for place, x in enumerate(order) if place]
    constraints = [
        AllDifferent(edge) if rng.random() < 0.3 else binary_table(rng, edge, domains, 0.8)
        for edge in edges
    ]
    problem = Problem("tree", [f"x{x}" for x in range(count)], domains, constraints)
    heuristic = maximising("value", "belief")
    heuristic = replace(heuristic, beliefs=replace(heuristic.beliefs, rounds=30, damping=damping))
    scorer, solutions = Scorer(problem, heuristic), np.array(all_solutions(problem))
    nodes = 0
    for node in follow(scorer, random_search(problem, seed, most=12)):
        nodes += 1
        left = [np.isin(solutions[:, x], domain) for x, domain in enumerate(node.domains)]
        for x in node.unassigned:
            taken = solutions[np.all(left, axis=0), x]
            marginals = [np.mean(taken == a) for a in node.domains[x]]
            assert kernel_scores(scorer, len(marginals), x) == pytest.approx(marginals, abs=1e-6)
    assert nodes > 1


@pytest.mark.parametrize(("subject", "x"), [("variable", -1), ("value", 0)])
def test_random_is_uniform_and_follows_the_seed(subject, x):
    problem = Problem("free", [f"x{x}" for x in range(500)], [range(500)] * 500)
    first, again, other = (
        kernel_scores(Scorer(problem, maximising(subject, "random"), seed), 500, x)
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert kstest(first, "uniform").pvalue > 0.01


def test_planned_holds_for_the_best_variables_of_the_planner():
    sizes = [3, 5, 2, 5, 4, 5]
    problem = Problem("free", [f"x{x}" for x in range(6)], [range(size) for size in sizes])
    for x, size in enumerate(sizes):
        nearest = parse_heuristic(f"plan max: dom; veto: 1 - planned; min: (index - {x})^2")
        assert (Scorer(problem, nearest).choose()[0] == x) == (size == max(sizes))
