"""Users' Choco models, against Choco's own search."""

import random
import subprocess
import sys
from dataclasses import replace

import pytest

from acebridge.heuristic import Restarts, parse_heuristic
from acebridge_exporters import choco

pychoco = pytest.importorskip("pychoco")

RESTLESS = replace(parse_heuristic("dom/wdeg"), restarts=Restarts(1, 1.1))


def colouring(seed, **settings):
    rng, model = random.Random(seed), pychoco.Model(**settings)
    variables = model.intvars(rng.randint(3, 9), 0, 2)
    for _ in range(3 * len(variables) // 2):
        one, other = rng.sample(variables, 2)
        model.arithm(one, "!=", other).post()
    return model.get_solver(), variables


def listed(solutions, variables):
    return sorted(tuple(map(solution.get_int_val, variables)) for solution in solutions)


@pytest.mark.parametrize("heuristic", ["dom/wdeg+restarts", "native:dom/wdeg+restarts"])
def test_restarts_and_hints_lose_no_optimal_solution(heuristic):
    def optimal(seed, steered):
        solver, variables = colouring(seed)
        if steered:
            choco.apply(heuristic, variables)
            for variable in variables[: seed % 3]:
                solver.add_hint(variable, 1)
        return listed(solver.find_all_optimal_solutions(variables[0], True), variables)

    assert all(optimal(seed, True) == optimal(seed, False) for seed in range(60))


def test_other_searches_do_restart():
    model = pychoco.Model()
    pigeons, solver = model.intvars(5, 0, 3), model.get_solver()
    model.all_different(pigeons, "NEQS").post()
    choco.apply(RESTLESS, pigeons)
    assert not solver.solve()
    assert solver.get_restart_count()


@pytest.mark.parametrize("heuristic", ["dom", "dom/wdeg+promise", RESTLESS])
def test_hints_change_no_answer(heuristic):
    def solutions(seed, steered):
        solver, variables = colouring(seed)
        if steered:
            choco.apply(heuristic, variables)
            for variable in variables:
                solver.add_hint(variable, 2 - seed % 2)
        return listed(solver.find_all_solutions(), variables)

    assert all(solutions(seed, True) == solutions(seed, False) for seed in range(20))


@pytest.mark.parametrize("heuristic", ["dom/wdeg", "native:dom"])
@pytest.mark.parametrize("late", [False, True])
def test_variables_that_the_program_dropped_or_added_later_are_assigned(heuristic, late):
    model = pychoco.Model()
    named = model.intvars(2, 0, 3)
    if late:
        choco.apply(heuristic, named)
    model.all_different(model.intvars(3, 0, 1), "NEQS").post()
    if not late:
        choco.apply(heuristic, named)
    assert not model.get_solver().solve()


@pytest.mark.parametrize("heuristic", ["dom", "dom/wdeg+promise", RESTLESS])
def test_a_model_that_learns_clauses_keeps_its_solutions(heuristic):
    for seed in range(20):
        solver, variables = colouring(seed, lcg=True)
        choco.apply(heuristic, variables)
        plain, own = colouring(seed)
        assert listed(solver.find_all_solutions(), variables) == listed(
            plain.find_all_solutions(), own
        )


EARLY = """
import acebridge, pychoco

def build(size, holes=2):
    model = pychoco.Model()
    model.all_different(model.intvars(holes + 1, 1, holes), "NEQS").post()
    return model.intvars(size, 0, 1)
"""


@pytest.mark.parametrize(
    "call, expected",
    [
        ("acebridge.solve(build(2), 'dom')", "variables that we cannot find"),
        ("print(acebridge.solve(build(2, 14), 'dom', node_limit=99))", "'unknown'"),
        ("xs = build(2); from acebridge_exporters.choco import *; apply('dom', xs)", "before you"),
        ("import os; del os.fork; acebridge.solve(build(2), 'dom')", "copied by os.fork"),
        ("acebridge.solve(build(2), 'dom', count=True)", "to count the solutions"),
        ("m = pychoco.Model(); print(acebridge.solve(m.intvars(2, 0, 1), 'dom'))", "'sat'"),
        ("print(acebridge.compare(acebridge.Builder(build, [2]), 'dom').runs[0])", "'unsat'"),
    ],
)
def test_a_program_that_never_imports_the_exporter(call, expected):
    done = subprocess.run([sys.executable, "-c", EARLY + call], capture_output=True, text=True)
    assert expected in done.stdout + done.stderr


def test_the_users_later_search_is_kept():
    model = pychoco.Model()
    first, solver = model.intvar(0, 3), model.get_solver()
    choco.apply("dom", [first])
    solver.set_input_order_ub_search(first, model.intvar(0, 1))
    assert solver.find_solution().get_int_val(first) == 3


@pytest.mark.parametrize("size", [12, 5000])
@pytest.mark.parametrize("hinted", [False, True])
def test_variables_with_only_bounds_keep_their_solutions(size, hinted):
    model = pychoco.Model()
    xs = [model.intvar(0, size, bounded_domain=not hinted) for _ in range(2)]
    xs.append(model.intvar(0, 3))
    model.scalar(xs, [1, 1, 1], "=", size).post()
    model.scalar(xs, [1, 0, -2], "=", 1).post()
    xs.append(free := model.intvar(0, size, bounded_domain=not hinted))
    choco.apply("max: index; value min: random", xs)
    if hinted:
        model.get_solver().add_hint(free, 4)
    found = listed(model.get_solver().find_all_solutions(), xs)
    assert len(set(found)) == len(found) == 4 * (size + 1)
