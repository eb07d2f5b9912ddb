"""CP-SAT as one of our solvers, against brute force."""

import random
from dataclasses import replace
from itertools import product

import pytest

import acebridge
import whole
from acebridge.heuristic import parse_heuristic
from acebridge.solver import Options
from acebridge.sources import Generated
from acebridge_exporters import cp_sat
from acebridge_exporters.static_order import MOST_FAILURES, static_order
from acebridge_problems import Constraint, InputError, Opaque, Problem, parse_class
from truth import KINDS, all_solutions, mixed_problem

LEARNED = "max: tsum(tdeg/dom)/dom; value max: belief"
ADAPTIVE = "max: confidence*wdeg/dom; value max: belief"


def generated(text, count=1):
    return [Generated(parse_class(text), 7, index).load() for index in range(count)]


def with_settings(text, **settings):
    return replace(parse_heuristic(text), settings={"cp-sat": settings})


@pytest.mark.parametrize("kind", KINDS)
def test_counts_are_those_of_brute_force(kind):
    searches = ["default", "native:bare", "native:dom", "dom/wdeg", LEARNED, "impact"]
    for seed in range(24):
        problem = mixed_problem(seed, (kind,) if seed % 2 else KINDS)
        run = acebridge.solve(problem, searches[seed // 2 % 6], "cp-sat", count=True)
        expected = len(all_solutions(problem))
        assert (run.solutions, run.status) == (expected, "sat" if expected else "unsat"), seed


@pytest.mark.parametrize("text", ["dom", "dom/deg+largest", "dom/ddeg+promise"])
def test_the_first_solution_is_the_first_in_the_order(text):
    for problem in generated("random:7-3-.4-.2", 8):
        heuristic = with_settings(text, search="fixed", dive=False)
        choices = static_order(problem, heuristic, dive=False).choices
        ranked = [dict.fromkeys([*values, *problem.domains[x]]) for x, values in choices]
        places = [place for _, place in sorted((x, place) for place, (x, _) in enumerate(choices))]
        candidates = ([row[place] for place in places] for row in product(*ranked))
        first = next(values for values in candidates if not problem.violation(values))
        assert acebridge.solve(problem, heuristic, "cp-sat").values == first


def test_a_good_heuristic_cuts_conflicts():
    problems = generated("random:150-5-.05-.24,tree", 4)
    dead_ends = {
        search: sum(acebridge.solve(problem, search, "cp-sat").dead_ends for problem in problems)
        for search in (LEARNED, "dom", "native:bare")
    }
    assert dead_ends[LEARNED] < min(dead_ends["dom"], dead_ends["native:bare"]) / 4


@pytest.mark.parametrize("heuristic", [LEARNED, ADAPTIVE])
def test_the_dive_is_counted_and_is_no_search(heuristic):
    [problem] = generated("random:30-8-.26-.34,tree,unsat")
    run = acebridge.solve(problem, heuristic, "cp-sat")
    assert 2 <= run.probe_failures <= min(run.probes, MOST_FAILURES + 1) < run.failures


def test_a_heuristic_that_learns_from_failures_dives_again_and_counts_it():
    problems, adaptive = generated("random:40-10-.49-.2,sat", 10), parse_heuristic(ADAPTIVE)
    once, again = ([static_order(p, adaptive, again=a) for p in problems] for a in (False, True))
    assert sum(order.dived == 1 for order in again) > sum(order.dived == 1 for order in once)
    for problem, first, last in zip(problems, once, again, strict=True):
        assert (last.probes > first.probes) == (first.dived < 1)
        if last.dived == 1:
            assert problem.violation([values[0] for _, values in sorted(last.choices)]) is None


@pytest.mark.parametrize(
    "limit", [{"failure_limit": 20}, {"node_limit": 20}, {"work_limit": 1e-3}, {"timeout": 0}]
)
def test_a_limit_gives_unknown(limit):
    [problem] = generated("random:50-10-.4048-.2")
    assert acebridge.solve(problem, "dom", "cp-sat", **limit).status == "unknown"


def test_a_count_stops_at_its_limit():
    problem = Problem(names=["a", "b"], domains=[range(5)] * 2)
    run = acebridge.solve(problem, "dom", "cp-sat", count=True, solution_limit=7)
    assert (run.status, run.solutions) == ("sat", 7)


def test_wide_domains_are_left_to_the_solver():
    problem = Problem()
    for name in "abc":
        problem.variable(name, range(10**12))
    problem.variable("d", range(3))
    problem.linear(list("abcd"), [1, 2, 3, 1], "==", 10**12 + 1)
    assert acebridge.solve(problem, LEARNED, "cp-sat").status == "sat"


def test_an_opaque_constraint_without_its_model_is_refused():
    problem = Problem(names=["a"], domains=[range(2)], constraints=[Opaque((0,), "circuit")])
    with pytest.raises(InputError, match="circuit"):
        acebridge.solve(problem, "dom", "cp-sat")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"parameters": {"relative_gap_limit": 0.5}}, "may not set"),
        ({"search": "fast"}, "must be one of"),
        ({"native": "best"}, "no search"),
        ({"rest": "max: nothing"}, "unknown variable metric"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        acebridge.solve(
            mixed_problem(1, ("different",), 1), with_settings("dom", **settings), "cp-sat"
        )


def test_an_unknown_parameter_is_refused():
    with pytest.raises(InputError, match="num_wrokers"):
        acebridge.solve(mixed_problem(1), "dom", "cp-sat", parameters={"num_wrokers": 2})


@pytest.mark.parametrize("kind", whole.KINDS)
def test_whole_constraints_have_the_solutions_of_brute_force(kind):
    for seed in range(25):
        problem = whole.random_problem(kind, random.Random(seed))
        expected = sum(not problem.violation(values) for values in product(*problem.domains))
        assert acebridge.solve(problem, "default", "cp-sat", count=True).solutions == expected, seed


def test_an_unknown_kind_of_constraint_is_refused():
    class Strange(Constraint):
        primitive = True

    problem = Problem(names=["a"], domains=[range(2)], constraints=[Strange((0,))])
    with pytest.raises(InputError, match="Strange"):
        acebridge.solve(problem, "default", "cp-sat")


def tour(size):
    rng, problem = random.Random(0), Problem()
    successors = [problem.variable(f"next{i}", set(range(size)) - {i}) for i in range(size)]
    costs = [problem.variable(f"cost{i}", range(100)) for i in range(size)]
    for successor, cost in zip(successors, costs, strict=True):
        problem.table([successor, cost], [(j, rng.randrange(100)) for j in range(size)])
    problem.circuit(successors)
    problem.minimise(costs)
    return problem


def test_a_run_reports_its_improvements_in_the_users_figures():
    problem = tour(12)
    plain = acebridge.solve(problem, "default", "cp-sat")
    problem.objective = replace(problem.objective, scale=0.5, offset=7)
    run = acebridge.solve(problem, "dom", "cp-sat")
    assert (run.optimal, run.objective, run.bound) == (True, *[plain.objective / 2 + 7] * 2)
    seconds, figures = map(list, zip(*run.improvements, strict=True))
    assert seconds == sorted(seconds) and seconds[-1] <= run.seconds
    assert figures == sorted(set(figures), reverse=True) and figures[-1] == run.objective


def test_a_solution_within_the_users_gap_limit_is_not_called_optimal():
    parameters = {"relative_gap_limit": 0.99, "linearization_level": 0}
    run = acebridge.solve(tour(12), "default", "cp-sat", parameters=parameters)
    assert (run.status, run.optimal) == ("unknown", False) and run.bound < run.objective


def test_several_workers_repeat_while_learning_and_keep_to_the_work_limit():
    options = Options(work_limit=0.05, parameters={"num_workers": 8})
    options = vars(cp_sat.SOLVER.tuning.repeatable(options))
    first, second = (acebridge.solve(tour(25), "default", "cp-sat", **options) for _ in range(2))
    assert (first.work, first.values, first.bound) == (second.work, second.values, second.bound)
    assert 0.04 < first.work < 0.2


@pytest.mark.parametrize("name", ["num_workers", "num_search_workers"])
def test_a_count_takes_one_worker_under_either_name(name):
    problem = Problem(names=["a", "b"], domains=[range(3)] * 2)
    assert (
        acebridge.solve(problem, "dom", "cp-sat", count=True, parameters={name: 2}).solutions == 9
    )


@pytest.mark.parametrize(
    ("arity", "relation", "linear"),
    [
        (2, lambda x, y: abs(x - y) > 4, True),
        (2, lambda x, y: abs(x + y) == 6, True),
        (2, lambda x, y: (x - y) % 3 == 0, False),
        (3, lambda x, y, z: x == y - z, True),
        (3, lambda x, y, z: x == y * z, False),
    ],
)
def test_a_large_table_of_a_sum_is_built_as_that_sum(arity, relation, linear):
    problem, values = Problem(), [*range(-7, 0), 1, 3, 4, 5, 9, 10]
    problem.predicate([problem.variable(name, values) for name in "xyz"[:arity]], relation)
    assert ("table" not in cp_sat.SOLVER.tuning.kinds(problem)) == linear
    expected = sum(relation(*row) for row in product(values, repeat=arity))
    assert acebridge.solve(problem, "default", "cp-sat", count=True).solutions == expected
