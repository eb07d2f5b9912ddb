"""Whole constraints, objectives and time limits in the solvers other than ours and CP-SAT."""

import itertools
import random
import shutil
import subprocess
from dataclasses import dataclass, replace

import numpy as np
import pytest

import acebridge
import acebridge_problems as ap
from acebridge.solver import Native, Options, find_solver
from acebridge_exporters.hosting.posting import GLOBALS, lowered_for
from whole import KINDS, random_problem


@pytest.fixture(params=["ortools-cp", "python-constraint", "choco", "minizinc"])
def solver(request):
    try:
        find_solver(request.param).version()
    except ap.InputError as error:
        pytest.skip(str(error))
    return request.param


def solutions(problem):
    return [each for each in itertools.product(*problem.domains) if not problem.violation(each)]


def schedule(seed, maximise=False):
    """Tasks on one machine and one shared resource, with a weighted sum of their starts."""
    rng, problem = random.Random(seed), ap.Problem("schedule")
    starts = tuple(problem.variable(f"s{x}", range(7)) for x in range(4))
    sizes, demands = ([problem.constant(rng.randint(1, 2)) for _ in starts] for _ in range(2))
    present = problem.constant(1)
    problem.constraints += [
        ap.NoOverlap((*starts[:3], *sizes[:3], *[present] * 3)),
        ap.Cumulative((*starts, *sizes, *[present] * 4, *demands, problem.constant(3))),
    ]
    weights = [rng.randint(-3, 4) for _ in starts]
    costs = [np.dot(weights, each[:4]) for each in solutions(problem)]
    total = problem.auxiliary_variable(range(-100, 101))
    problem.linear([*starts, total], [*weights, -1], "==", 0)
    problem.objective = ap.Objective(total, maximise, scale=0.5, offset=10)
    return problem, 0.5 * (max if maximise else min)(costs) + 10


@pytest.mark.parametrize("kind", KINDS)
def test_each_whole_constraint_has_the_solutions_of_brute_force(solver, kind):
    """Half of the cases are among those that the solver receives whole."""
    problems = [random_problem(kind, random.Random(seed)) for seed in range(100)]
    if kind in (ap.Division, ap.Modulo):
        problems += [replace(p, domains=[range(1, 7)] * len(p.names)) for p in problems]
    whole = [p for p in problems if kind in map(type, lowered_for("", p, GLOBALS).constraints)]
    assert bool(whole) == (kind in GLOBALS)
    cases = [p for p in whole if solutions(p)][:8] + problems[:8]
    for problem, search in zip(cases, itertools.cycle(["default", "dom/wdeg+promise"])):
        run = acebridge.solve(problem, search, solver, count=True)
        assert run.solutions == len(solutions(problem)), problem.constraints
        if solver == "minizinc":  # it starts a process for each run
            break


@pytest.mark.parametrize("search", ["default", "dom", "dom/wdeg+nogoods+largest"])
def test_the_optimum_is_that_of_brute_force(solver, search):
    for seed in range(1 if solver in ("minizinc", "python-constraint") else 4):
        maximise = bool((seed + len(search)) % 2)
        problem, best = schedule(seed, maximise)
        run = acebridge.solve(problem, search, solver)
        assert (run.status, run.objective, run.bound, run.optimal) == ("sat", best, best, True)
        times, objectives = zip(*run.improvements, strict=True)
        assert list(objectives) == sorted(set(objectives), reverse=not maximise)
        assert objectives[-1] == best
        assert list(times) == sorted(times) and times[-1] <= run.seconds


def test_a_stopped_optimisation_keeps_its_solution_and_a_true_bound(solver):
    problem = ap.Problem()
    xs = [problem.variable(f"x{x}", range(12)) for x in range(9)]
    for pair in itertools.combinations(xs, 2):
        problem.all_different(pair)
    largest = problem.variable("largest", range(12))
    for x in xs:
        problem.linear([x, largest], [1, -1], "<=", 0)
    problem.objective = ap.Objective(largest)
    run = acebridge.solve(problem, "lex", solver, failure_limit=50)
    assert (run.status, run.optimal, run.objective) == ("unknown", False, 8)
    assert 0 <= run.bound < 8


def test_an_optimisation_without_a_solution(solver):
    problem, _ = schedule(0)
    problem.linear(range(3), [1, 1, 1], "<=", 1)
    run = acebridge.solve(problem, "default", solver)
    assert (run.status, run.objective, run.optimal) == ("unsat", None, False)


def test_a_count_ignores_the_objective(solver):
    problem, _ = schedule(1)
    expected = acebridge.solve(replace(problem, objective=None), count=True).solutions
    assert acebridge.solve(problem, "dom", solver, count=True).solutions == expected


def test_an_unknown_kind_is_an_error(solver):
    @dataclass(frozen=True)
    class Even(ap.Constraint):
        def allows(self, values):
            return sum(values) % 2 == 0

    problem = ap.Problem(names=["a", "b"], domains=[range(3)] * 2, constraints=[Even((0, 1))])
    with pytest.raises(ap.InputError, match="Even"):
        find_solver(solver).solve(problem, Native("default"), Options())


def test_the_time_limit_stops_the_set_up(solver):
    """The second constraint would be an error if it were reached."""

    class Unreachable(ap.Linear):
        def __getattribute__(self, name):
            assert name != "relation"
            return super().__getattribute__(name)

    problem = ap.Problem(names=["a", "b"], domains=[range(3)] * 2)
    problem.constraints = [ap.AllDifferent((0, 1)), Unreachable((0, 1), (1, 1), "<=", 3)]
    assert acebridge.solve(problem, "default", solver, timeout=0).status == "unknown"


@pytest.mark.skipif(not shutil.which("minizinc"), reason="MiniZinc is not installed")
def test_gecode_receives_its_own_globals_from_an_export(tmp_path):
    problem, best = schedule(2)
    successors = [problem.variable(f"n{x}", set(range(3)) - {x}) for x in range(3)]
    problem.constraints.append(ap.Circuit(tuple(successors)))
    acebridge.export("dom", "minizinc", model := tmp_path / "m.mzn", problem)
    command = ["minizinc", "--solver", "gecode", "--fzn", tmp_path / "m.fzn", model]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"% objective: {best}" in output
    flat = (tmp_path / "m.fzn").read_text()
    assert "constraint cumulatives(" in flat and "constraint gecode_circuit(" in flat


def wide_schedule(seed, unit):
    """Three tasks in a window that leaves little slack."""
    rng, problem = random.Random(seed), ap.Problem("wide")
    sizes = [unit * rng.randint(1, 3) for _ in range(3)]
    starts = [problem.variable(f"s{x}", range(sum(sizes) - sizes[x] + 3)) for x in range(3)]
    problem.no_overlap(starts, sizes)
    problem.linear(starts[:2], [1, -1], "!=", sizes[1])
    return problem, sizes


@pytest.mark.parametrize("host", ["ortools-cp", "choco"])
@pytest.mark.parametrize("unit", [30, 10**6])
def test_wide_variables_are_ordered_by_their_bounds(host, unit):
    problem, sizes = wide_schedule(0, unit)
    first = acebridge.solve(problem, "max: index; value max: value", host)
    assert first.values[2] == sum(sizes) - sizes[2] + 2
    assert first.nodes <= 3


@pytest.mark.parametrize("host", ["ortools-cp", "choco", "python-constraint"])
@pytest.mark.parametrize("heuristic", ["dom/wdeg", "min: random; value max: random; k-way"])
def test_wide_variables_keep_every_solution(host, heuristic):
    problem = ap.Problem()
    x, y = (problem.variable(name, range(-9, 4200)) for name in "xy")
    z = problem.variable("z", range(5))
    problem.linear([x, y], [1, 1], "==", 4190)
    problem.linear([x, z], [1, -900], "==", 3)
    problem.linear([y], [1], "!=", 3287)
    assert acebridge.solve(problem, heuristic, host, count=True).solutions == 4
