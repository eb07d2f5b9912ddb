"""MiniZinc with Gecode, against brute force and our own solver."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import acebridge
from acebridge.heuristic import parse_heuristic
from acebridge.solver import Export
from acebridge.sources import Generated
from acebridge_exporters.minizinc import SOLVER
from acebridge_problems import ANY, InputError, Problem, Table, parse_class
from truth import KINDS, all_solutions, mixed_problem

pytestmark = pytest.mark.skipif(not shutil.which("minizinc"), reason="MiniZinc is not installed")
LEARNED = "max: tsum(tdeg/dom)/dom; value max: belief"


def generated(text, index=0):
    return Generated(parse_class(text), 7, index).load()


def with_settings(text, **settings):
    return replace(parse_heuristic(text), settings={"minizinc": settings})


@pytest.mark.parametrize("kind", KINDS)
def test_counts_are_those_of_brute_force(kind):
    searches = [
        with_settings(LEARNED, values="ranks", select="input_order"),
        with_settings(LEARNED, values="hint", restarts=True),
        "dom/wdeg+largest",
        "default",
    ]
    for seed, search in enumerate(searches):
        problem = mixed_problem(seed, (kind,), 2)
        run = acebridge.solve(problem, search, "minizinc", count=True)
        expected = len(all_solutions(problem))
        assert (run.solutions, run.status) == (expected, "sat" if expected else "unsat"), seed


@pytest.mark.parametrize(("supports", "first"), [(True, [0, 0]), (False, [1, 0])])
def test_a_table_too_large_to_list(supports, first):
    problem = Problem(names=["a", "b"], domains=[range(300)] * 2)
    problem.constraints.append(Table((0, 1), np.array([[0, ANY]]), supports))
    run = acebridge.solve(problem, "dom", "minizinc")
    assert run.values == first


@pytest.mark.parametrize("heuristic", ["dom", "lex"])
def test_gecode_has_exactly_our_failures(heuristic):
    problem = generated("random:20-6-.4-.36,unsat")
    ours, theirs = (acebridge.solve(problem, heuristic, name) for name in ("ace", "minizinc"))
    assert (theirs.failures, theirs.nodes) == (ours.failures, ours.nodes)
    assert ours.failures > 5


def test_a_good_heuristic_cuts_failures():
    problem = generated("random:150-5-.05-.24,tree")
    learned, own = (acebridge.solve(problem, each, "minizinc") for each in (LEARNED, "default"))
    assert learned.dead_ends < own.dead_ends / 4


@pytest.mark.parametrize(
    "limit", [{"failure_limit": 20}, {"node_limit": 20}, {"work_limit": 0}, {"timeout": 0}]
)
def test_a_limit_gives_unknown(limit):
    run = acebridge.solve(generated("random:50-10-.4048-.2"), "dom", "minizinc", **limit)
    assert run.status == "unknown"


def test_an_exported_model_runs_and_its_names_stay_text(tmp_path):
    problem, names = Problem(), ['a"; \\(1+1)', "b\n%"]
    for name in names:
        problem.variable(name, ["red", 'gr"een'])
    problem.all_different(names)
    (tmp_path / "m.mzn").write_text(SOLVER.export(parse_heuristic(LEARNED), Export(problem)))
    command = ["minizinc", "--solver", "gecode", tmp_path / "m.mzn"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[:2] == ['a"; \\(1+1) = red', 'b % = gr"een']


def test_an_export_restarts_only_on_request(tmp_path):
    def output(problem, *flags):
        heuristic = with_settings("dom/wdeg", restarts=True)
        acebridge.export(heuristic, "minizinc", path := tmp_path / "m.mzn", problem)
        command = ["minizinc", "--solver", "gecode", "--time-limit", "20000", *flags, path]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    small, hard = generated("random:4-3-.5-.3"), generated("random:20-6-.4-.36,unsat")
    assert output(small, "-a").count("----------") == len(all_solutions(small)) > 1
    assert "restarts=0" in output(hard, "-s")
    assert "restarts=0" not in output(hard, "-s", "-D", "restarts=true")


@pytest.mark.parametrize(
    ("tightness", "validated", "ordered"), [(0.35, 30, False), (0.35, 50, True), (0.1, 30, True)]
)
def test_far_beyond_its_size_a_shallow_dive_leaves_the_search_to_gecode(
    tightness, validated, ordered
):
    problem = generated(f"random:60-8-.16-{tightness}")
    heuristic = with_settings(LEARNED, validated={"variables": validated})
    run, own = (acebridge.solve(problem, each, "minizinc") for each in (heuristic, "default"))
    assert run.status == own.status
    assert ("int_search" in SOLVER.export(heuristic, Export(problem))) == ordered
    assert ordered or (run.failures == own.failures and run.probe_failures > 0)


def test_values_beyond_gecode_are_refused():
    with pytest.raises(InputError, match="Gecode"):
        acebridge.solve(Problem(names=["a"], domains=[range(2**40)]), "dom", "minizinc")


def test_a_missing_program_names_the_install_command(monkeypatch):
    assert "Gecode" in SOLVER.version()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="apt install minizinc"):
        SOLVER.version()


@pytest.mark.parametrize("value, bound", [(2**31, 1), (1, 2**31)])
def test_numbers_beyond_gecode_are_not_exported(value, bound):
    problem = Problem("large")
    problem.linear([problem.variable(name, [0, value]) for name in "ab"], [1, 1], "==", bound)
    with pytest.raises(InputError, match="Gecode"):
        SOLVER.export(parse_heuristic("dom"), Export(problem))
