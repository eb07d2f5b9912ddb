from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from acebridge import InputError, Problem, compare, solve
from acebridge.heuristic import Restarts, parse_heuristic
from acebridge_problems import parse_class

ON, OFF = {"symmetry": True}, {"symmetry": False}
RESTLESS = replace(parse_heuristic("dom/wdeg+nogoods"), restarts=Restarts(1, 1.1, nogoods=True))
SEARCHES = ["default", "lex", "dom+k-way", "dom/wdeg+bp", "dom+largest", RESTLESS]


def complete_graph(vertices, domain):
    problem = Problem("clique")
    for pair in combinations([problem.variable(f"v{x}", domain) for x in range(vertices)], 2):
        problem.all_different(pair)
    return problem


def nearly_symmetric(seed):
    """A colouring at its threshold, in which a few domains or constraints may single out values."""
    rng = np.random.default_rng(seed)
    colours, degree = [(3, 3.6), (4, 6.8), (5, 10.2)][seed % 3]
    problem = parse_class(f"colouring:n=24,degree={degree},colours={colours}").generate(seed)
    for x in rng.choice(24, rng.integers(3)):
        problem.domains[x] = tuple(sorted(rng.choice(colours, rng.integers(1, 4), False).tolist()))
    if seed % 5 == 0:
        problem.predicate([0, 1], lambda a, b: a > b)
    if seed % 7 == 0:
        problem.all_different([2, 3, 4])
    return problem


@pytest.mark.parametrize("search", SEARCHES)
def test_skipping_interchangeable_values_keeps_the_answer(search):
    statuses, saved = [], 0
    for problem in map(nearly_symmetric, range(200)):
        whole, skipping = (solve(problem, search, parameters=each) for each in (OFF, ON))
        assert skipping.status == whole.status
        statuses.append(whole.status)
        saved += skipping.failures < whole.failures
    assert 40 < statuses.count("sat") < 160
    assert saved > 20


@pytest.mark.parametrize("heuristic", ["dom", "dom+k-way"])
def test_one_failure_refutes_the_pigeons_where_a_factorial_did(heuristic):
    problem = complete_graph(7, range(6))
    assert solve(problem, heuristic).failures == 720
    assert solve(problem, heuristic, parameters=ON).failures == 1


def test_all_64_values_of_a_word_can_be_interchangeable():
    assert solve(complete_graph(65, range(64)), failure_limit=100).status == "unsat"


def test_a_count_skips_nothing():
    assert solve(complete_graph(4, range(5)), count=True, parameters=ON).solutions == 5 * 4 * 3 * 2


def test_the_users_parameter_overrides_the_heuristics():
    problem = complete_graph(5, range(4))
    heuristic = replace(parse_heuristic("dom"), settings={"ace": ON})
    assert solve(problem, heuristic).failures == 1
    assert solve(problem, heuristic, parameters=OFF).failures == 24


def test_a_study_says_which_side_skipped_values():
    study = compare([complete_graph(5, range(4))], ["dom", "default"], workers=1)
    [note] = [note for note in study.notes if "interchangeable" in note]
    assert "default" in note


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"symetry": True}, "no parameter symetry"), ({"symmetry": "no"}, "true or false")],
)
def test_a_bad_parameter_is_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        solve(complete_graph(2, range(2)), parameters=parameters)
