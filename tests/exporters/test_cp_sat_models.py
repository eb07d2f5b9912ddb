"""Users' own CP-SAT models: reading them, and what `apply` does and leaves alone."""

import pickle
import random
from dataclasses import replace
from itertools import combinations

import pytest
from ortools.sat.python import cp_model

import acebridge
from acebridge.heuristic import parse_heuristic
from acebridge_exporters import cp_sat
from acebridge_exporters.cp_sat.building import build_model
from acebridge_exporters.static_order import static_order
from acebridge_problems import InputError, NoOverlap, parse_class

pytestmark = pytest.mark.filterwarnings("ignore:cp_sat.apply")
LEARNED = "max: tsum(tdeg/dom)/dom; value max: belief"


def colouring(one_hot, size=30, colours=4):
    rng, model = random.Random(1), cp_model.CpModel()
    cliques = [*rng.sample(list(combinations(range(size), 2)), 2 * size), (0, 5, 9), (2, 3, 4, 7)]
    if one_hot:
        rows = [[model.new_bool_var(f"x{v},{c}") for c in range(colours)] for v in range(size)]
        for row in rows:
            model.add_exactly_one(row)
        for clique in cliques:
            for colour in range(colours):
                model.add(sum(rows[v][colour] for v in clique) <= 1)
        return model, rows
    xs = [model.new_int_var(0, colours - 1, f"x{v}") for v in range(size)]
    for clique in cliques:
        model.add_all_different(xs[v] for v in clique)
    return model, xs


@pytest.mark.parametrize("text", ["brelaz", "dom/tdeg+promise", LEARNED])
def test_both_encodings_get_the_same_order(text):
    one, other = (cp_sat.describe(colouring(one_hot)[0]) for one_hot in (True, False))
    heuristic = parse_heuristic(text)
    assert static_order(one, heuristic).choices == static_order(other, heuristic).choices


def test_a_one_hot_order_is_on_the_users_own_literals():
    model, rows = colouring(one_hot=True)
    constraints = len(model.proto.constraints)
    report = cp_sat.apply(LEARNED, model, cp_model.CpSolver())
    assert report.variables == len(rows)
    assert len(model.proto.constraints) == constraints


@pytest.mark.parametrize("size", [4, 18])
def test_overlapping_groups_are_each_a_variable(size):
    model = cp_model.CpModel()
    grid = [[model.new_bool_var("") for _ in range(size)] for _ in range(size)]
    for line in range(4, size):
        model.add(grid[line][line] == 1)
    for line in [*grid, *zip(*grid, strict=True)]:
        model.add_exactly_one(line)
    assert len(cp_sat.describe(model).names) == 2 * size
    assert acebridge.solve(model, "dom", "ace", count=True).solutions == 24


def test_applying_twice_is_applying_once():
    (model, _), solver = colouring(one_hot=False), cp_model.CpSolver()
    results = []
    for _ in range(2):
        report = replace(cp_sat.apply(LEARNED, model, solver), seconds=0)
        results.append((report, str(model.proto), str(solver.parameters)))
    assert results[0] == results[1]
    cp_sat.apply("default", model, solver)
    assert (len(model.proto.search_strategy), str(solver.parameters)) == (0, "")


def test_the_users_strategy_hint_and_parameters_stay():
    (model, xs), solver = colouring(one_hot=False), cp_model.CpSolver()
    solver.solve(model)
    hint = [solver.value(x) for x in xs]
    cp_sat.apply("dom+promise", model, solver)  # the hint comes after some of our Booleans
    for x, value in zip(xs, hint, strict=True):
        model.add_hint(x, value)
    model.add_decision_strategy(xs[:2], cp_model.CHOOSE_FIRST, cp_model.SELECT_MAX_VALUE)
    theirs = str(model.proto.search_strategy[1])
    solver.parameters.linearization_level = 1  # the default, but set
    for _ in range(2):
        report = cp_sat.apply(LEARNED, model, solver)
    assert [str(each) == theirs for each in model.proto.search_strategy] == [True, False]
    assert solver.parameters.linearization_level == 1
    assert "your linearization_level is kept" in report.adapted
    assert sorted(model.proto.solution_hint.vars) == list(range(len(model.proto.variables)))
    solver.parameters.fix_variables_to_their_hinted_value = True
    assert solver.solve(model) == cp_model.OPTIMAL
    assert [solver.value(x) for x in xs] == hint


def test_only_the_named_variables_are_ordered():
    model, xs = colouring(one_hot=False)
    assert cp_sat.apply("dom", model, cp_model.CpSolver(), variables=xs[:5]).variables == 5
    with pytest.raises(InputError, match="flat list"):
        cp_sat.apply("dom", model, cp_model.CpSolver(), variables=[xs])


def schedule():
    model = cp_model.CpModel()
    starts = [model.new_int_var(0, 10**9, f"start{job}") for job in range(4)]
    model.add_no_overlap(
        model.new_fixed_size_interval_var(start, 3 + job, "") for job, start in enumerate(starts)
    )
    model.minimize(sum(starts))
    return model


def test_an_optimum_is_kept_and_reported():
    problem = pickle.loads(pickle.dumps(cp_sat.describe(schedule())))
    assert [c.starts for c in problem.constraints if isinstance(c, NoOverlap)] == [(0, 1, 2, 3)]
    run = acebridge.solve(problem, LEARNED)
    assert (run.status, run.objective, run.bound) == ("sat", 3 + 7 + 12, 22)
    assert run.solution == {"start0": 0, "start1": 3, "start2": 7, "start3": 12}


def applied(model, workers, **settings):
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = workers
    heuristic = replace(parse_heuristic("dom"), settings={"cp-sat": settings})
    return cp_sat.apply(heuristic, model, solver).parameters


def test_only_a_validated_heuristic_sets_parameters_under_an_objective():
    assert "cp_model_presolve" not in applied(schedule(), 1)
    assert "cp_model_presolve" in applied(schedule(), 1, validated={"variables": 4})
    assert "cp_model_presolve" not in applied(schedule(), 8, validated={"variables": 4})


@pytest.mark.parametrize(
    ("size", "workers", "branching"),
    [(30, 1, "FIXED_SEARCH"), (29, 1, "PARTIAL_FIXED_SEARCH"), (30, 8, "PARTIAL_FIXED_SEARCH")],
)
def test_fixed_search_holds_only_where_it_was_validated(size, workers, branching):
    parameters = applied(colouring(True)[0], workers, search="fixed", validated={"variables": size})
    assert parameters["search_branching"] == branching


@pytest.mark.parametrize(
    ("name", "validated", "ordered"),
    [
        ("random:70-8-.14-.35", 30, False),
        ("random:70-8-.14-.35", 50, True),
        ("random:70-8-.14-.1", 30, True),
    ],
)
def test_far_beyond_its_size_an_order_whose_dive_ends_early_is_given_up(name, validated, ordered):
    model = build_model(parse_class(name).generate(0))
    assert "search_branching" in applied(model, 1)
    settings = {"validated": {"variables": validated}, "fallback": {"symmetry_level": 0}}
    parameters = applied(model, 1, **settings)
    assert (parameters != {"symmetry_level": 0}) == ordered
    assert len(model.proto.search_strategy) == ordered


@pytest.mark.parametrize(("tightness", "validated"), [(0.1, 69), (0.35, 69), (0.35, 70)])
def test_beyond_its_size_the_fallback_serves_where_the_dive_finds_no_solution(tightness, validated):
    model = build_model(parse_class(f"random:70-8-.14-{tightness}").generate(0))
    parameters = applied(model, 1, validated={"variables": validated}, fallback={})
    assert ("cp_model_presolve" not in parameters) == (tightness == 0.35 and validated == 69)
    assert "search_branching" in parameters


@pytest.mark.parametrize("tightness", [0.1, 0.35])
def test_a_cautious_order_is_used_only_if_its_dive_finds_a_solution(tightness):
    model = build_model(parse_class(f"random:70-8-.14-{tightness}").generate(0))
    parameters = applied(model, 1, search="if-solved", fallback={"symmetry_level": 0})
    assert (parameters == {"symmetry_level": 0}) == (tightness == 0.35)
    assert len(model.proto.search_strategy) == ("search_branching" in parameters)


def test_a_fallback_may_set_only_what_cannot_change_an_answer():
    with pytest.raises(InputError, match="stop_after_first_solution"):
        applied(schedule(), 1, fallback={"stop_after_first_solution": True})


def test_a_native_result_leaves_the_solver_untouched():
    model = schedule()
    before = str(model.proto)
    assert applied(model, 1, native="default") == {}
    assert str(model.proto) == before


def test_a_cpmpy_model_is_read_and_steered():
    cp = pytest.importorskip("cpmpy")
    queens = cp.intvar(0, 5, shape=6, name="q")
    model = cp.Model(
        [cp.AllDifferent([queens[i] + slope * i for i in range(6)]) for slope in (-1, 0, 1)]
    )
    assert acebridge.solve(model, LEARNED, count=True).solutions == 4
    solver = cp.SolverLookup.get("ortools", model)
    assert cp_sat.apply(LEARNED, solver, variables=queens).variables == 6
    assert solver.solveAll() == 4


def test_an_enforced_product_lists_each_solution_once():
    model, solver, found = cp_model.CpModel(), cp_model.CpSolver(), []
    result, enforced, *factors = (model.new_bool_var(name) for name in "reabc")
    model.add_multiplication_equality(result, factors).only_enforce_if(enforced)
    cp_sat.apply("dom", model, solver)
    solver.parameters.enumerate_all_solutions = True

    class Counter(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found.append(1)

    solver.solve(model, Counter())
    assert len(found) == 16 + 8


def test_an_enforced_sum_with_no_allowed_value():
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    enforced = model.new_bool_var("enforced")
    model.add_linear_constraint(model.new_int_var(0, 3, "x"), 3, 2).only_enforce_if(enforced)
    cp_sat.apply("dom+largest", model, solver)
    assert (solver.solve(model), solver.value(enforced)) == (cp_model.OPTIMAL, 0)


def test_a_second_call_follows_a_changed_hint():
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    x = model.new_int_var(0, 9, "x")
    model.add_hint(x, 0)
    solver.parameters.fix_variables_to_their_hinted_value = True
    for hint in (0, 5):
        model.proto.solution_hint.values[0] = hint
        cp_sat.apply("min: dom; value min: (value - 5)**2", model, solver)
    assert (solver.solve(model), solver.value(x)) == (cp_model.OPTIMAL, 5)


def test_a_hint_on_our_booleans_alone_is_taken_back():
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    model.maximize(x := model.new_int_var(0, 9, "x"))
    cp_sat.apply("min: dom; value min: (value - 5)**2", model, solver)
    for index in range(1, len(model.proto.variables)):
        model.add_hint(model.get_int_var_from_proto_index(index), int(index == 1))
    solver.parameters.fix_variables_to_their_hinted_value = True
    cp_sat.apply("dom", model, solver)
    assert (solver.solve(model), solver.value(x)) == (cp_model.OPTIMAL, 9)


@pytest.mark.parametrize("alike", [False, True])
def test_rectangles_with_one_optional_side_are_left_alone(alike):
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    sides = [], []
    for _ in range(2):
        present = model.new_bool_var("")
        for own, literal in zip(sides, (present, present if alike else True), strict=True):
            start = model.new_int_var(0, 2, "")
            own.append(model.new_optional_fixed_size_interval_var(start, 2, literal, ""))
    model.add_no_overlap_2d(*sides)
    before = f"{model.proto}{solver.parameters}"
    cp_sat.apply("dom", model, solver)
    assert (f"{model.proto}{solver.parameters}" != before) == alike
