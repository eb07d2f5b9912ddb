"""Where `apply` holds back, what it says about that, and what a model is read as."""

import random
import warnings
from dataclasses import replace
from itertools import permutations

import pytest
from ortools.sat.python import cp_model

import acebridge
from acebridge.heuristic import parse_heuristic
from acebridge.solver import Validation
from acebridge_exporters import cp_sat
from acebridge_exporters.cp_sat.protos import parse_model
from acebridge_problems import ArcCircuit, Cumulative, ExactlyOne, InputError, Minimum, Opaque
from acebridge_problems.features import roles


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


@pytest.mark.parametrize(
    ("build", "cause"), [(tour, "circuit, cumulative"), (knapsack, "cumulative")]
)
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
    assert "cp_model_presolve" not in learned_on(parsed(DIVISION)).settings["cp-sat"]["parameters"]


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


def test_a_value_order_on_wide_variables_is_followed():
    model, solver = cp_model.CpModel(), one_worker()
    xs = [model.new_int_var(0, 10**9, f"x{i}") for i in range(3)]
    model.add_all_different(xs)
    report = cp_sat.apply("dom+largest", model, solver)
    solver.solve(model)
    assert (sorted(map(solver.value, xs)), report.adapted) == ([10**9 - 2, 10**9 - 1, 10**9], ())
    report = cp_sat.apply("dom+promise", model, solver)
    assert report.adapted == ("3 variables take their smallest value first",)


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


def shop(jobs=5):
    rng, model = random.Random(jobs), cp_model.CpModel()
    machines, starts = [[] for _ in range(4)], []
    makespan = model.new_int_var(0, 9999, "makespan")
    for job in range(jobs):
        end = 0
        for machine in rng.sample(range(4), 4):
            starts.append(model.new_int_var(0, 9999, f"start{job},{machine}"))
            model.add(starts[-1] >= end)
            duration = rng.randint(1, 99)
            machines[machine].append(model.new_fixed_size_interval_var(starts[-1], duration, ""))
            end = starts[-1] + duration
        model.add(makespan >= end)
    for intervals in machines:
        model.add_no_overlap(intervals)
    model.minimize(makespan)
    return model, starts


RULE = "for start: min: lb - .2*tail; earliest"


def rule(**settings):
    return replace(parse_heuristic(f"{RULE}; dives: 1"), settings={"cp-sat": settings})


def hint_of(model):
    hint = model.proto.solution_hint
    return dict(zip(hint.vars, hint.values, strict=True))


@pytest.mark.parametrize("build", [lambda: shop()[0], tour, knapsack, project])
def test_a_hint_is_a_complete_solution_and_the_optimum_stays(build):
    model, plain, solver = build(), one_worker(), one_worker()
    plain.solve(model)
    report = cp_sat.apply(rule(), model, solver)
    assert report.hinted and sorted(hint_of(model)) == list(range(len(model.proto.variables)))
    assert (solver.solve(model), solver.objective_value) == (
        cp_model.OPTIMAL,
        plain.objective_value,
    )
    solver.parameters.fix_variables_to_their_hinted_value = True
    assert (solver.solve(model), solver.objective_value) == (cp_model.OPTIMAL, report.objective)


def test_the_users_hint_is_the_start_and_comes_back():
    (model, _), solver = shop(8), one_worker()
    solver.solve(model)
    for index, value in enumerate(solver.response_proto.solution):
        model.add_hint(model.get_int_var_from_proto_index(index), value)
    theirs, poor = hint_of(model), replace(rule(hint=1e-9), phases=())
    assert cp_sat.apply(poor, model, solver).objective == solver.objective_value
    cp_sat.apply("default", model, solver)
    assert {x: a for x, a in hint_of(model).items() if x in theirs} == theirs
    model.clear_hints()
    cp_sat.apply(poor, model, solver)
    cp_sat.apply("default", model, solver)
    assert not hint_of(model)


def test_there_is_no_hint_where_it_would_fix_the_answer():
    model, solver = knapsack(), one_worker()
    solver.parameters.fix_variables_to_their_hinted_value = True
    with pytest.warns(match="you fix the variables"):
        assert not cp_sat.apply(rule(search="own"), model, solver).hinted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("min: lb - 3*index", [2, 1, 0]),
        ("min: 2*lb + index/2", [0, 1, 2]),
        ("max: ub + index; value max: value", [7, 8, 9]),
        ("for integer: max: index; value max: value", [7, 8, 9]),
    ],
)
def test_cp_sat_follows_a_phase_by_its_own_selectors(text, expected):
    model, solver = cp_model.CpModel(), one_worker()
    xs = [model.new_int_var(0, 9, "") for _ in range(3)]
    for one, other in permutations(xs, 2):
        model.add(one != other)
    heuristic = replace(parse_heuristic(text), settings={"cp-sat": {"search": "fixed"}})
    [role] = set(roles(cp_sat.describe(model)))
    phases = tuple(replace(phase, roles=(role,)) for phase in heuristic.phases)
    assert cp_sat.apply(replace(heuristic, phases=phases), model, solver).probes == 0
    solver.solve(model)
    assert list(map(solver.value, xs)) == expected


def test_a_run_under_a_work_limit_repeats_with_its_hint():
    heuristic = parse_heuristic(f"{RULE}; dives: 3, noise 20; lns")
    first, second = (acebridge.solve(shop(12)[0], heuristic, work_limit=0.02) for _ in range(2))
    assert (first.values, first.improvement_work) == (second.values, second.improvement_work)
    assert len(first.improvement_work) == len(first.improvements) and first.probes


@pytest.mark.parametrize("name", ["steered.pb", "steered.pbtxt"])
def test_a_steered_model_is_written_with_its_parameters(tmp_path, name):
    (model, _), plain = shop(), one_worker()
    plain.solve(model)
    model.export_to_file(str(source := tmp_path / "model.pb"))
    heuristic = rule(validated={"variables": 99, "parameters": {"num_workers": 1}})
    for _ in range(2):  # it may replace its own
        acebridge.export(heuristic, "cp-sat", tmp_path / name, source)
    steered = parse_model((tmp_path / name).read_bytes(), binary=name.endswith(".pb"))
    solver = cp_model.CpSolver()
    assert solver.parameters.parse_text_format((tmp_path / "steered.parameters.txt").read_text())
    assert hint_of(steered) and steered.proto.search_strategy
    assert (solver.parameters.num_workers, solver.parameters.cp_model_presolve) == (1, False)
    assert (solver.solve(steered), solver.objective_value) == (
        cp_model.OPTIMAL,
        plain.objective_value,
    )
    model.export_to_file(str(other := tmp_path / "other.pb"))
    with pytest.raises(InputError, match="exists"):
        acebridge.export(heuristic, "cp-sat", other, source)


def test_an_earliest_phase_takes_the_best_alternative_and_then_the_lowest_start():
    model, solver, presences = cp_model.CpModel(), one_worker(), []
    starts = [model.new_int_var(release, 999, f"start{release}") for release in (1, 0)]
    machines = [], []
    for start in starts:
        presences += [model.new_bool_var(""), model.new_bool_var("")]
        model.add_exactly_one(presences[-2:])
        for machine, duration, present in zip(machines, (9, 4), presences[-2:], strict=True):
            machine.append(model.new_optional_fixed_size_interval_var(start, duration, present, ""))
    for machine in machines:
        model.add_no_overlap(machine)
    heuristic = parse_heuristic("for presence, start: min: ready + duration; earliest")
    cp_sat.apply(replace(heuristic, settings={"cp-sat": {"search": "fixed"}}), model, solver)
    solver.solve(model)
    assert list(map(solver.value, presences + starts)) == [0, 1, 0, 1, 4, 0]


@pytest.mark.filterwarnings("ignore:cp_sat.apply")
def test_a_cumulative_with_variable_demands_keeps_its_solutions():
    """CP-SAT calls this model infeasible without probing."""
    model, solver = cp_model.CpModel(), one_worker()
    start, one, free = (model.new_int_var(*ends, "") for ends in ((-1, 0), (1, 1), (0, 1)))
    tasks = [
        model.new_fixed_size_interval_var(*task, "") for task in ((0, 3), (start, 1), (one, 1))
    ]
    model.add_cumulative(tasks, [one + 1, 2 - one, free], 2)
    solver.parameters.enumerate_all_solutions = True
    settings = {"cp-sat": {"search": "fixed", "parameters": {"cp_model_probing_level": 0}}}
    report = cp_sat.apply(replace(parse_heuristic("dom"), settings=settings), model, solver)
    assert (report.parameters, report.variables, solver.solve(model)) == ({}, 0, cp_model.OPTIMAL)


def test_cuts_stay_off_an_optional_interval_whose_start_depends_on_its_presence():
    """With these parameters, CP-SAT 9.15 calls the model infeasible."""
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    present = model.new_bool_var("present")
    optional = model.new_optional_fixed_size_interval_var(2 * present + 2, 1, present, "")
    model.add_no_overlap([optional, model.new_fixed_size_interval_var(2, 3, "")])
    solver.parameters.num_workers, solver.parameters.enumerate_all_solutions = 1, True
    parameters = {"cp_model_probing_level": 0, "linearization_level": 2}
    settings = {"cp-sat": {"search": "own", "parameters": parameters}}
    report = cp_sat.apply(acebridge.Heuristic(settings=settings), model, solver)
    assert solver.solve(model) == cp_model.OPTIMAL and not solver.value(present)
    assert report.parameters == {"cp_model_probing_level": 0}
