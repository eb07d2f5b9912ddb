"""Work and memory that must not grow with the square of a domain."""

import pytest

import acebridge
from acebridge import Problem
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
