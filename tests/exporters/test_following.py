"""A solver that takes a callback searches the same tree as ours."""

from dataclasses import replace

import pytest

import acebridge
from acebridge.heuristic import Shortcut, parse_heuristic
from acebridge.heuristic.notation import ORDERS
from acebridge.solver import find_solver
from acebridge.sources import Generated
from acebridge_problems import parse_class

CLASSES = ["random:16-6-.4-.33", "colouring:n=24,degree=4.6,colours=3", "qwh:order=7,holes=.7"]
PROBLEMS = [Generated(parse_class(name), 1, index).load() for name in CLASSES for index in range(2)]
MODIFIED = ["dom/wdeg+promise+lc", "dom/tdeg+bp+random-ties", "max: tsum(tdeg/dom)/dom; phase"]
SHORT = replace(parse_heuristic("dom/tdeg+promise"), shortcut=Shortcut("max", "ddeg", 0.6, 3, 4))


def both(host, heuristic, problems=PROBLEMS, **options):
    options.setdefault("propagation", find_solver(host).abilities.propagation)
    for problem in problems:
        yield [acebridge.solve(problem, heuristic, name, **options) for name in ("ace", host)]


def counts(run):
    return run.status, run.failures, run.nodes, run.probes, run.values


@pytest.mark.parametrize("heuristic", [*ORDERS, *MODIFIED, SHORT])
def test_exactly_our_failures(host, heuristic):
    runs = list(both(host, heuristic))
    assert [counts(theirs) for _, theirs in runs] == [counts(ours) for ours, _ in runs]
    assert sum(ours.failures for ours, _ in runs) > 0


def test_exactly_our_failures_in_a_count(host):
    for ours, theirs in both(host, "dom/wdeg", PROBLEMS[:2], count=True):
        assert (theirs.solutions, theirs.failures) == (ours.solutions, ours.failures)


def test_constraints_on_one_pair_are_as_strong_as_ours(host):
    problem = Generated(parse_class("random:12-6-.5-.2"), 0, 0).load()
    problem.constraints += Generated(parse_class("random:12-6-.5-.2"), 0, 1).load().constraints
    problem.all_different([0, 1, 2, 3])
    [(ours, theirs)] = both(host, "dom", [problem], count=True)
    assert theirs.failures == ours.failures > 0


@pytest.mark.parametrize("heuristic", ["dom/wdeg+restarts", "chs+nogoods+bp", "cacd+k-way+nogoods"])
@pytest.mark.parametrize("propagation", ["forward", "arc"])
def test_python_constraint_restarts_as_we_do(heuristic, propagation):
    pytest.importorskip("constraint")
    for ours, theirs in both("python-constraint", heuristic, propagation=propagation):
        assert counts(theirs) == counts(ours)


@pytest.mark.parametrize("heuristic", ["dom/wdeg+restarts", "chs+nogoods+bp"])
def test_the_classic_solver_restarts_at_the_first_node_after_we_do(heuristic):
    problems = [Generated(parse_class("random:25-8-.3-.36"), 1, i).load() for i in range(6)]
    for ours, theirs in both("ortools-cp", heuristic, problems):
        assert (theirs.status, theirs.values) == (ours.status, ours.values)
        assert theirs.failures == pytest.approx(ours.failures, rel=0.25)


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("name", ["node", "failure"])
def test_limits_stop_the_search(host, native, name):
    heuristic = f"native:{find_solver(host).natives[1]}" if native else "lex"
    problem = Generated(parse_class("random:40-10-.4-.25"), 0, 0).load()
    run = acebridge.solve(problem, heuristic, host, **{f"{name}_limit": 50})
    assert run.status == "unknown"
    assert getattr(run, f"{name}s") == pytest.approx(50, abs=15)
