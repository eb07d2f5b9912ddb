"""The one line that a user adds to their own model, and learning from that model."""

import gc
import sys
import weakref
from dataclasses import replace

import pytest

import acebridge
from acebridge.heuristic import Restarts, parse_heuristic
from acebridge.solver import find_solver
from acebridge.sources import Generated, read_sources
from acebridge_exporters import choco, ortools_cp
from acebridge_exporters.hosting.posting import postable
from acebridge_problems import InputError, Problem, parse_class
from hosts import library, search
from truth import all_solutions, mixed_problem

pywrapcp = pytest.importorskip("ortools.constraint_solver.pywrapcp")

RESTLESS = [
    replace(parse_heuristic("dom/wdeg+bp+random-ties"), restarts=Restarts(1, 1.1, nogoods))
    for nogoods in (False, True)
]


def generated(name, index=0):
    return Generated(parse_class(name), 2, index).load()


@pytest.fixture(params=["ortools-cp", "choco"])
def blind(request):
    """Each solver whose models cannot be inspected."""
    pytest.importorskip({"choco": "pychoco"}.get(request.param, "ortools"))
    return request.param


def variables_of(host, problem):
    """With whatever keeps them alive."""
    if host == "choco":
        from acebridge_exporters.choco.building import build

        return None, build(postable(problem), False)
    from acebridge_exporters.ortools_cp.building import build

    return build(postable(problem))


@pytest.mark.parametrize("heuristic", RESTLESS)
def test_every_solution_is_found_once_despite_restarts(host, heuristic):
    for seed in range(15):
        problem = mixed_problem(seed)
        if expected := all_solutions(problem):
            assert sorted(search(host, library(heuristic), problem, 10**6)[0]) == expected
    for index in range(8):
        problem = generated("random:14-5-.5-.34", index)
        found, _, _ = search(host, library(heuristic), problem, 10**6)
        assert len(set(found)) == len(found) == acebridge.solve(problem, count=True).solutions
        assert not any(map(problem.violation, found))


def test_the_default_search_finds_every_solution_once(blind):
    problem = generated("random:14-5-.5-.28")
    found, _, _ = search(blind, library("default"), problem, 10**6)
    assert len(set(found)) == len(found) == acebridge.solve(problem, count=True).solutions > 200


def test_a_host_really_restarts(host):
    problem, heuristic = generated("random:20-6-.5-.35"), parse_heuristic("dom")
    restarting = replace(heuristic, restarts=Restarts(2, 1.5))
    remembering = replace(heuristic, restarts=Restarts(2, 1.5, nogoods=True))
    runs = [acebridge.solve(problem, each, host) for each in (heuristic, restarting, remembering)]
    assert {run.status for run in runs} == {"unsat"}
    assert runs[1].failures > max(runs[0].failures, runs[2].failures)


def test_probing_finds_the_graph_of_a_colouring(blind):
    problem = generated("colouring:n=40,degree=4.8,colours=3")
    _, failures, report = search(blind, library("dom/wdeg"), problem)
    assert failures == acebridge.solve(problem, "dom/wdeg").failures > 0
    assert (report.probes, report.probe_failures) == (120, 0)


def test_a_description_or_a_plain_heuristic_saves_the_probes(blind):
    problem = generated("random:14-5-.5-.35")
    _, failures, report = search(blind, library("chs"), problem, description=problem)
    assert (failures, report.probes) == (acebridge.solve(problem, "chs").failures, 0)
    assert search(blind, library("dom"), problem)[2].probes == 0


def test_a_wrong_description_changes_no_answer(blind):
    problem, other = generated("random:12-5-.5-.32"), generated("random:12-3-.6-.5")
    found, _, _ = search(blind, library(RESTLESS[1]), problem, 10**6, description=other)
    assert len(set(found)) == len(found) == acebridge.solve(problem, count=True).solutions > 0
    with pytest.raises(InputError, match="has 0 variables, but 12 were given"):
        search(blind, library("dom"), problem, description=Problem())


def test_a_list_of_variables_is_a_model(blind):
    problem = Problem()
    xs = [problem.variable(f"x{x}", range(5)) for x in range(5)]
    problem.all_different(xs)
    problem.linear(xs[:4], [1, 1, -1, -1], "==", 0)  # which probing cannot see
    _owner, variables = variables_of(blind, problem)
    [described] = read_sources([variables])
    for heuristic in ("default", "dom/tdeg", "dom/tdeg"):
        run = acebridge.solve(described, heuristic, count=True)
        assert (run.solver, run.solutions) == (blind, len(all_solutions(problem)))
        assert problem.violation(run.values) is None
    assert run.probes == 25
    with pytest.raises(InputError, match=f"only {blind} knows all of its constraints"):
        acebridge.solve(described, "dom", "ace")


def test_a_model_that_fails_at_once(blind):
    problem = Problem()
    x, y = problem.variable("x", range(3)), problem.variable("y", range(3))
    problem.linear([x, y], [1, 1], "==", 7)
    _owner, variables = variables_of(blind, problem)
    assert acebridge.solve(variables, "dom/ddeg").status == "unsat"
    assert search(blind, library("dom/ddeg"), problem)[0] == []


def test_a_native_search_that_learning_chose_is_used(host):
    name = find_solver(host).natives[1]
    heuristic = replace(parse_heuristic("dom+largest"), settings={host: {"native": name}})
    problem = generated("qwh:order=5,holes=.8")
    found, _, report = search(host, library(heuristic), problem)
    assert report.search == f"native:{name}"
    assert list(found[0]) == acebridge.solve(problem, report.search, host).values


def test_the_native_search_takes_over_at_a_depth():
    problem, solver = generated("random:20-6-.4-.32"), find_solver("ortools-cp")
    count = acebridge.solve(problem, count=True).solutions
    variants = list(solver.tuning.neighbours(parse_heuristic("dom/tdeg+nogoods"), problem))
    runs = [acebridge.solve(problem, each, "ortools-cp", count=True) for each in variants]
    assert [run.solutions for run in runs] == [count] * 3
    assert len({run.failures for run in runs}) > 1


def knapsack():
    solver = pywrapcp.Solver("knapsack")
    items = [solver.IntVar(0, 3) for _ in range(7)]
    value = solver.IntVar(0, 10**9)
    solver.Add(solver.ScalProd(items, [12, 7, 11, 8, 9, 5, 14]) <= 47)
    solver.Add(solver.ScalProd(items, [24, 13, 23, 15, 16, 8, 30]) * 1000 >= value)
    solver.Add(value % 50_000 <= 1)
    solver.Add(items[0] != items[1])
    return solver, items, value


def solutions(solver, builder, variables, *monitors):
    solver.NewSearch(builder, list(monitors))
    found = []
    while solver.NextSolution():
        found.append(tuple(variable.Value() for variable in variables))
    solver.EndSearch()
    return found


@pytest.mark.parametrize("heuristic", RESTLESS)
def test_the_classic_solver_keeps_its_optimum_and_its_own_builders(heuristic):
    solver, items, value = knapsack()
    every = [*items, value]

    def plain(variables):
        return solver.Phase(variables, solver.CHOOSE_FIRST_UNBOUND, solver.ASSIGN_MIN_VALUE)

    expected = solutions(solver, plain(every), every)
    builder = ortools_cp.decision_builder(heuristic, every)
    for _ in range(2):
        assert sorted(solutions(solver, builder, every)) == expected
    after_theirs = solver.Compose([plain(items[:2]), ortools_cp.decision_builder(heuristic, every)])
    assert sorted(solutions(solver, after_theirs, every)) == expected
    monitors = solver.Maximize(value, 1), solver.LubyRestart(3)
    best = solutions(solver, ortools_cp.decision_builder(heuristic, every), every, *monitors)[-1]
    assert best[-1] == max(each[-1] for each in expected)


def test_a_builder_lives_as_long_as_its_solver():
    from acebridge_exporters.ortools_cp.search import Callback

    gc.collect()
    earlier = [each for each in gc.get_objects() if type(each) is Callback]
    solver, items, _ = knapsack()
    solver.NewSearch(ortools_cp.decision_builder("dom", items))
    gc.collect()
    [callback] = [
        weakref.ref(c) for c in gc.get_objects() if type(c) is Callback and c not in earlier
    ]
    assert solver.NextSolution()
    solver.EndSearch()
    del solver
    gc.collect()
    assert callback() is None


def test_choco_keeps_its_optimum_on_bounded_domains():
    pychoco = pytest.importorskip("pychoco")
    model = pychoco.Model()
    items = [model.intvar(0, 3, bounded_domain=x % 2 == 0) for x in range(5)]
    value = model.intvar(0, 10**6)
    model.scalar(items, [12, 7, 11, 8, 9], "<=", 26).post()
    model.scalar(items, [24, 13, 23, 15, 16], "=", value).post()
    for _ in range(2):
        report = choco.apply(RESTLESS[0], [*items, value])
    assert model.get_solver().find_optimal_solution(value, True).get_int_val(value) == 51
    assert report.adapted == ("restarts keep nogoods",)


@pytest.mark.parametrize("heuristic", ["dom/wdeg", "native:dom"])
def test_choco_also_assigns_the_variables_that_were_not_named(heuristic):
    model = pytest.importorskip("pychoco").Model()
    named, pigeons = model.intvar(0, 3), model.intvars(3, 0, 1)
    model.all_different(pigeons, "NEQS").post()
    assert acebridge.solve([named], heuristic).status == "unsat"
    choco.apply(heuristic, [named])
    assert not model.get_solver().solve()


def test_choco_gives_the_same_run_in_a_fork(monkeypatch):
    pytest.importorskip("pychoco")
    problem, runs = generated("random:14-5-.5-.35"), []
    for room in (10**9, 0):
        monkeypatch.setattr(find_solver("choco"), "room", room)
        runs.append(
            replace(acebridge.solve(problem, "chs", "choco"), seconds=0, processor_seconds=0)
        )
    assert runs[0] == runs[1]


@pytest.mark.parametrize("call", [ortools_cp.decision_builder, choco.apply])
@pytest.mark.parametrize("variables", [[], [1, 2], [[]]])
def test_other_things_than_variables_are_refused(call, variables):
    with pytest.raises(InputError):
        call("dom", variables)


def test_variables_without_their_solver_are_refused():
    variables = knapsack()[1]
    with pytest.raises(InputError, match="outlived their Solver"):
        acebridge.solve(variables)


def test_a_missing_solver_names_the_install_command(host, monkeypatch):
    module = {"ortools-cp": pywrapcp.__name__, "choco": "pychoco"}.get(host, "constraint")
    monkeypatch.setitem(sys.modules, module, None)
    problem = mixed_problem(0)
    with pytest.raises(InputError, match="pip install"):
        acebridge.solve(problem, "dom", host)
    assert acebridge.solve(problem, "dom", "cp-sat").status == "sat"


def test_a_search_that_a_limit_ends_at_a_restart_leaves_no_nogoods():
    for failures in range(1, 12):
        solver = pywrapcp.Solver("reused")
        xs = [solver.IntVar(0, 4) for _ in range(5)]
        solver.Add(solver.AllDifferent(xs, False))
        builder = ortools_cp.decision_builder(RESTLESS[1], xs)
        impossible = solver.Compose([solver.ConstraintAdder(solver.Sum(xs) == 9), builder])
        assert not solver.Solve(impossible, [solver.FailuresLimit(failures)])
        solver.NewSearch(builder)
        assert sum(iter(solver.NextSolution, False)) == 120
        solver.EndSearch()
