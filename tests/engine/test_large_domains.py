"""Work and memory that must not grow with the square of a domain."""

import pytest

import acebridge
from acebridge import Problem
from acebridge.engine.network import network_of
from acebridge_problems import ANY


def with_variables(names, size):
    problem = Problem("wide")
    for name in names:
        problem.variable(name, range(size))
    return problem


@pytest.mark.parametrize("heuristic", ["maxsd", "min: dom; value min: demand"])
def test_value_metrics_are_linear(heuristic):
    problem = with_variables("abc", 10_000)
    problem.linear(list("abc"), [1, 1, -1], "<=", 5)
    run = acebridge.solve(problem, heuristic)
    assert (run.status, run.work < 0.02) == ("sat", True)


def test_a_probe_of_creeping_bounds_is_cut_short():
    size = 10**6
    problem = with_variables("b", 2)
    for name in "xy":
        problem.variable(name, range(size))
    for sign in (1, -1):
        problem.linear(list("bxy"), [size, sign, -sign], "<=", size - 1)
    assert acebridge.solve(problem, "impact", work_limit=0.005).work < 0.02


def test_a_starred_conflict_is_not_expanded():
    problem = with_variables("abc", 100_000)
    problem.table(list("abc"), [(0, ANY, 0)], supports=False)
    assert acebridge.solve(problem, "lex").solution == {"a": 0, "b": 0, "c": 1}


@pytest.mark.parametrize("size", [10**5, 10**9])
@pytest.mark.parametrize("propagation", ["arc", "global"])
def test_a_chain_of_wide_variables_needs_no_bitsets(size, propagation):
    problem = with_variables([f"x{x}" for x in range(100)], size)
    for x in range(99):
        problem.linear([x, x + 1], [1, -1], "<", 0)
    run = acebridge.solve(problem, "dom", propagation=propagation)
    assert (run.values, run.work < 0.005) == (list(range(100)), True)
    assert len(network_of(problem, propagation).initial_cells) < 1000


def test_the_path_and_the_trail_grow_with_a_long_search():
    problem = with_variables("xy", 5000)
    problem.linear(list("xy"), [1, -1], "<=", -4900)
    problem.linear(list("xy"), [1, 1], "!=", 4990)
    expected = sum(x + y != 4990 for y in range(4900, 5000) for x in range(y - 4899))
    problem.variable("z", range(10**6))
    problem.linear(list("xz"), [1, -1], "==", 0)
    assert (
        acebridge.solve(problem, "max: index", count=True, propagation="arc").solutions == expected
    )
