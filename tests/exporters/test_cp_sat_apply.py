"""Where `apply` holds back, what it says about that, and what a model is read as."""

import warnings
from dataclasses import replace
from itertools import permutations

import pytest
from ortools.sat.python import cp_model

import acebridge
from acebridge.heuristic import parse_heuristic
from acebridge.solver import Validation
from acebridge_exporters import cp_sat
from acebridge_problems import ArcCircuit, Cumulative, ExactlyOne, InputError, Minimum, Opaque


def parsed(text):
    model = cp_model.CpModel()
    assert model.proto.parse_text_format(text)
    return model


def one_worker():
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    return solver


def project():
    model = cp_model.CpModel()
    starts = [model.new_int_var(0, 9, f"start{task}") for task in range(4)]
    model.add_cumulative([model.new_fixed_size_interval_var(s, 2, "") for s in starts], [1] * 4, 2)
    model.minimize(sum(starts))
    return model


def tour():
    model = cp_model.CpModel()
    arcs = [(i, j, model.new_bool_var(f"arc{i},{j}")) for i, j in permutations(range(4), 2)]
    model.add_circuit(arcs)
    model.add_exactly_one(arc for tail, _, arc in arcs if tail == 0)
    model.minimize(sum((i * j + i) * arc for i, j, arc in arcs))
    return model


def knapsack():
    model = cp_model.CpModel()
    taken = [model.new_bool_var(f"item{i}") for i in range(4)]
    model.add(sum((2 + i) * item for i, item in enumerate(taken)) <= 7)
    model.maximize(sum(taken))
    return model


def learned_on(model):
    tuning = cp_sat.SOLVER.tuning
    kinds = frozenset(tuning.kinds(cp_sat.describe(model)))
    validation = Validation(100, kinds, True, {"num_workers": 1})
    return tuning.validated(parse_heuristic("dom/wdeg"), validation, None)


@pytest.mark.parametrize(("build", "cause"), [(tour, "no circuit"), (knapsack, "cumulative")])
def test_it_steps_aside_on_other_kinds_of_constraint(build, cause):
    heuristic, model, solver = learned_on(project()), build(), one_worker()
    before = f"{model.proto}{solver.parameters}"
    with pytest.warns(match=f"changed nothing.*{cause}") as caught:
        cp_sat.apply(heuristic, model, solver)
    assert caught[0].filename == __file__
    assert f"{model.proto}{solver.parameters}" == before
    with warnings.catch_warnings(action="error"):
        assert cp_sat.apply(heuristic, project(), solver).variables == 4


def test_it_warns_of_other_workers_than_it_was_learned_with():
    with pytest.warns(match="another number of workers"):
        cp_sat.apply(learned_on(project()), project(), cp_model.CpSolver())


def test_learning_records_no_parameter_that_is_unsafe_on_its_models():
    assert "cp_model_presolve" in learned_on(project()).settings["cp-sat"]["parameters"]
    assert "cp_model_presolve" not in learned_on(tour()).settings["cp-sat"]["parameters"]


DIVISION = """variables{domain:[0,2]} constraints{int_div{target{vars:0 coeffs:1}
    exprs{vars:0 coeffs:2 offset:2} exprs{offset:2}}}"""


@pytest.mark.filterwarnings("ignore:cp_sat.apply")
@pytest.mark.parametrize("heuristic", ["dom/wdeg", "native:bare", "native:dom", "default"])
@pytest.mark.parametrize("build", [project, tour, knapsack, lambda: parsed(DIVISION)])
def test_the_report_names_exactly_what_was_set(heuristic, build):
    model, solver = build(), cp_model.CpSolver()
    report = cp_sat.apply(heuristic, model, solver)
    changed = {line.split(":")[0] for line in str(solver.parameters).splitlines()}
    assert changed == report.parameters.keys()
    assert bool(model.proto.search_strategy) == bool(report.variables) == (report.search != "own")
    assert not any(name in note for name in changed for note in report.adapted)


def test_presolve_stays_on_where_cp_sat_would_abort_without_it():
    model, solver = parsed(DIVISION), cp_model.CpSolver()
    assert "cp_model_presolve" not in cp_sat.apply("native:bare", model, solver).parameters
    assert solver.solve(model) == cp_model.INFEASIBLE


@pytest.mark.parametrize(
    "choose",
    [
        lambda parameters: setattr(parameters, "linearization_level", 0),
        lambda parameters: parameters.merge_text_format("linearization_level: 0"),
    ],
)
def test_a_parameter_set_to_our_value_becomes_the_users(choose):
    model, solver = knapsack(), cp_model.CpSolver()
    cp_sat.apply("native:bare", model, solver)
    choose(solver.parameters)
    cp_sat.apply("default", model, solver)
    assert str(solver.parameters).strip() == "linearization_level: 0"


def test_a_value_order_on_wide_variables_is_followed_or_reported():
    model, solver = cp_model.CpModel(), one_worker()
    xs = [model.new_int_var(0, 10**9, f"x{i}") for i in range(3)]
    model.add_all_different(xs)
    report = cp_sat.apply("dom+largest", model, solver)
    solver.solve(model)
    assert (max(map(solver.value, xs)) == 10**9) != bool(report.adapted)


def test_without_time_there_is_no_order():
    with pytest.warns(match="all the time allowed"):
        assert not cp_sat.apply("dom", knapsack(), one_worker(), seconds=0).variables
    with pytest.raises(InputError, match="seconds"):
        cp_sat.apply("dom", knapsack(), one_worker(), seconds=-1)


def test_globals_are_read_whole_and_arcs_stay_variables():
    assert Cumulative in map(type, cp_sat.describe(project()).constraints)
    problem = cp_sat.describe(tour())
    assert {ArcCircuit, ExactlyOne} <= set(map(type, problem.constraints))
    assert len(problem.names) - len(problem.auxiliary) == 12


def test_a_minimum_needs_no_negated_copies():
    model = cp_model.CpModel()
    least, *items = (model.new_int_var(0, 5, name) for name in "abc")
    model.add_min_equality(least, items)
    assert cp_sat.describe(model).constraints == [Minimum((0, 1, 2))]


@pytest.mark.parametrize("solver", ["ace", "cp-sat"])
def test_a_wide_domain_keeps_its_holes(solver):
    model = cp_model.CpModel()
    spans = [[-(10**12), -7], [5, 10**6], [10**9, 10**12]]
    x = model.new_int_var_from_domain(cp_model.Domain.from_intervals(spans), "x")
    model.add(x > 10**6)
    model.minimize(0.25 * x - 1.5)
    problem = replace(cp_sat.describe(model), origin=None)
    assert Opaque not in map(type, problem.constraints)
    run = acebridge.solve(problem, "default", solver)
    assert (run.solution, run.objective, run.optimal) == ({"x": 10**9}, 249_999_998.5, True)


def test_hints_and_columns_are_read():
    model = cp_model.CpModel()
    first, second = ([model.new_bool_var(f"{row}{i}") for i in range(3)] for row in "ab")
    for row in (first, second):
        model.add_exactly_one(row)
        model.add_hint(row[2], 1)
    problem = cp_sat.describe(model, columns={"cost": dict(zip(second, [5, 6, 7], strict=True))})
    assert problem.names[1:] == ["b0", "b1", "b2"]
    assert (problem.hint, problem.columns) == ({0: 2, 3: 1}, {"cost": {1: 5, 2: 6, 3: 7}})
