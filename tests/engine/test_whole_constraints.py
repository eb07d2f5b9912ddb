"""Each propagator of a whole constraint against brute force, on bitsets and on bounds alone."""

import random
from itertools import product

import pytest

import acebridge_problems as ap
from acebridge import Problem, solve
from acebridge.engine import universes
from truth import all_solutions, mixed_problem
from whole import KINDS, random_problem

SEARCHES = ["min: random; value min: random", "max: dom; value max: random; split", "dom/wdeg+bp"]


@pytest.fixture(params=["bitsets", "bounds"])
def domains(request, monkeypatch):
    if request.param == "bounds":  # every range of two or more values is then wide
        monkeypatch.setattr(universes, "_WORD", 1)
        monkeypatch.setattr(universes, "_HOLES", 1)
        monkeypatch.setattr(universes, "_IN_TABLES", 1)


def check_count(problem, seed):
    count = len(all_solutions(problem))
    for search in SEARCHES:
        assert solve(problem, search, count=True, seed=seed).solutions == count, (seed, search)
    return count


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_constraint_counts_as_brute_force_does(kind, domains):
    counts = [check_count(random_problem(kind, random.Random(seed)), seed) for seed in range(120)]
    assert len(set(counts)) > 2


def test_primitive_constraints_count_as_brute_force_does(domains):
    for seed in range(150):
        problem = mixed_problem(seed)
        problem.domains = [range(own[0], own[0] + len(own)) for own in problem.domains]
        check_count(problem, seed)


def variables(problem, count, values):
    return tuple(problem.variable(f"v{len(problem.names)}", values) for _ in range(count))


@pytest.mark.parametrize("kind", [ap.NoOverlap, ap.Cumulative])
def test_crowded_resources(kind, domains):
    for seed in range(25):
        rng, problem = random.Random(seed), Problem()
        starts = tuple(
            variables(problem, 1, range(low := rng.randint(0, 6), low + rng.randint(1, 5)))[0]
            for _ in range(6)
        )
        sizes = tuple(problem.constant(rng.choice([0, 1, 1, 2, 2, 3])) for _ in starts)
        presences = (*variables(problem, 1, range(2)), *[problem.constant(1)] * 5)
        scope = starts + sizes + presences
        if kind is ap.Cumulative:
            scope += (*(problem.constant(rng.randint(1, 3)) for _ in starts), problem.constant(3))
        problem.constraints.append(kind(scope))
        check_count(problem, seed)


@pytest.mark.parametrize("relation", ["<=", "=="])
def test_a_long_sum(relation, domains):
    for seed in range(10):
        rng, problem = random.Random(seed), Problem()
        scope = variables(problem, 6, range(-1, 2)) + variables(problem, 2, range(2))
        scope += tuple(variables(problem, 1, [rng.randint(-2, 2)])[0] for _ in range(12))
        problem.linear(scope, [rng.choice([-9, -2, -1, 1, 3, 7]) for _ in scope], relation, seed)
        check_count(problem, seed)


@pytest.mark.parametrize(("multiple", "count"), [(False, 120), (True, 501)])
def test_tours_and_routes_of_a_complete_graph(multiple, count):
    """5! tours of six nodes; and the ways to cut five customers into lists (OEIS A000262)."""
    arcs = [arc for arc in product(range(6), repeat=2) if arc[0] != arc[1]]
    problem, (tails, heads) = Problem(), zip(*arcs, strict=True)
    scope = variables(problem, len(arcs), range(2))
    problem.constraints.append(ap.ArcCircuit(scope, (1,) * len(arcs), tails, heads, multiple))
    for search in SEARCHES:
        assert solve(problem, search, count=True).solutions == count


def test_a_circuit_through_any_two_or_more_of_six_nodes():
    problem = Problem()
    problem.constraints.append(ap.Circuit(variables(problem, 6, range(6))))
    run = solve(problem, "lex", count=True)
    assert run.solutions == 15 + 20 * 2 + 15 * 6 + 6 * 24 + 120


@pytest.mark.parametrize("kind", [ap.Product, ap.Division, ap.Modulo])
def test_arithmetic_on_large_numbers(kind):
    rng = random.Random(0)
    for _ in range(60):
        left, right = rng.randint(-(10**9), 10**9), rng.choice([-1, 1]) * rng.randint(1, 10**6)
        quotient = abs(left) // abs(right) * (1 if left * right > 0 else -1)
        expected = {ap.Product: left * right, ap.Division: quotient}.get(
            kind, left - quotient * right
        )
        problem = Problem()
        scope = variables(problem, 1, range(-(2**61), 2**61))
        scope += variables(problem, 2, range(-(2**30), 2**30))
        problem.constraints.append(kind(scope))
        problem.linear(["v1"], [1], "==", left)
        problem.linear(["v2"], [1], "==", right)
        run = solve(problem, "lex")
        assert (run.values[0], run.nodes) == (expected, 0)
