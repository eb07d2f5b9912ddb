"""Each whole constraint's decomposition against its plain meaning, on random small cases."""

import itertools
import random

import pytest

from acebridge_problems import InputError, Problem, lower
from enumeration import solutions
from whole import KINDS, random_problem


def brute_force(problem):
    everything = itertools.product(*problem.domains)
    return [list(values) for values in everything if not problem.violation(values)]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("route", ["tabulated", "decomposed", "digits"], indirect=True)
def test_lowering_keeps_each_solution_once(kind, route):
    found = 0
    for seed in range(10):
        problem = random_problem(kind, random.Random(f"{seed}{route}"))
        lowered = lower(problem)
        assert all(c.primitive for c in lowered.constraints)
        expected = brute_force(problem)
        assert sorted(s[: len(problem.names)] for s in solutions(lowered)) == expected, problem
        found += len(expected)
    assert found


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="str is not a kind of constraint"):
        lower(Problem("p", ["a"], [range(2)], ["a > 0"]))
