"""Users' python-constraint models. `make test` runs these on version 1.4 too."""

import random
import runpy
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest

import acebridge
from acebridge.sources import as_problem
from acebridge_exporters.python_constraint import LearnedSolver
from acebridge_problems import AllDifferent, InputError, Linear, Opaque, Table

pc = pytest.importorskip("constraint")

HEURISTICS = ["dom", "dom/wdeg+nogoods+bp", "cacd+k-way+promise"]


def random_model(seed, solver=None):
    rng, model = random.Random(seed), pc.Problem(solver)
    for name in "abcde":
        model.addVariable(name, rng.sample(range(6), rng.randint(2, 4)))
    rules = [
        pc.AllDifferentConstraint(),
        pc.AllEqualConstraint(),
        pc.MaxSumConstraint(9, [1, 2, 1]),
        pc.MinSumConstraint(5),
        pc.ExactSumConstraint(7),
        pc.InSetConstraint({0, 1, 2, 3, 4}),
        pc.SomeInSetConstraint({1, 2}),
        pc.SomeNotInSetConstraint({1, 2}, 2, True),
        lambda x, y, z: (x + y) % 3 != z,
    ]
    for rule in rng.sample(rules, 2):
        model.addConstraint(rule, rng.sample("abcde", 3))
    if hasattr(pc, "compile_to_constraints"):
        model.addConstraint(rng.choice(["a + b <= c", "a != d", "b * e >= 2", "a + e == b"]))
    return model


def stock_answers():
    """The library's own preprocessing raises on some models without a solution."""
    for seed in range(60):
        with suppress(ValueError):
            yield seed, random_model(seed).getSolutions()


ANSWERS = list(stock_answers())


def listed(solutions):
    return sorted(sorted(map(repr, each.items())) for each in solutions)


@pytest.mark.parametrize("heuristic", HEURISTICS)
@pytest.mark.parametrize("propagation", ["forward", "arc"])
def test_the_solutions_are_those_of_the_stock_solver(heuristic, propagation):
    for seed, expected in ANSWERS:
        solver = LearnedSolver(heuristic, propagation=propagation)
        assert random_model(seed, solver).getSolution() in (expected or [None])
        assert listed(random_model(seed, solver).getSolutions()) == listed(expected), seed


def test_a_model_is_read_with_its_meaning_and_left_unchanged():
    for seed, expected in ANSWERS:
        model, count = random_model(seed), len(expected)
        before = repr(model._variables), len(model._constraints)
        for solver in ("ace", None):
            assert acebridge.solve(model, "dom/wdeg", solver, count=True).solutions == count, seed
        assert acebridge.solve(model, count=True).solutions == count
        assert (repr(model._variables), len(model._constraints)) == before


def test_any_hashable_variables_and_values():
    keys, values = [1, "1", (0, 1), ""], ["red", None, (1, 2), 1.5, 1]
    model = pc.Problem(LearnedSolver("dom/tdeg+bp"))
    model.addVariables(keys[:3], values)
    model.addVariable("", [1, 2])
    model.addConstraint(pc.AllDifferentConstraint())
    model.addConstraint(lambda a, b: str(a) < str(b), [1, "1"])
    rows = product(values, values, values, [1, 2])
    expected = [row for row in rows if len(set(row)) == 4 and str(row[0]) < str(row[1])]
    assert listed(model.getSolutions()) == listed(
        dict(zip(keys, row, strict=True)) for row in expected
    )
    assert acebridge.solve(model, "dom/ddeg", "ace", count=True).solutions == len(expected)


def test_what_cannot_be_tabulated_is_still_enforced():
    model = pc.Problem(LearnedSolver("dom/wdeg+promise"))
    model.addVariables(range(6), range(8))
    model.addVariable("wide", range(5000))
    model.addConstraint(pc.AllDifferentConstraint(), range(6))
    model.addConstraint(lambda a, b: 6 % (a - b) == 0, [0, 1])  # it raises where they are equal
    model.addConstraint(lambda *xs: sum(xs) == 17, range(6))
    model.addConstraint(lambda a, wide: wide == 600 * a + 1, [2, "wide"])
    model.addConstraint(pc.MaxSumConstraint(5), [3, 4])
    kinds = [type(c) for c in as_problem(model).constraints]
    assert kinds == [AllDifferent, Opaque, Opaque, Table, Linear]
    found = model.getSolution()
    assert sum(found[x] for x in range(6)) == 17
    assert found["wide"] == 600 * found[2] + 1


def test_decision_variables_are_assigned_first():
    model = pc.Problem(LearnedSolver("dom", decision_variables=["b"]))
    model.addVariables("ab", range(2))
    model.addConstraint(pc.AllDifferentConstraint())
    assert model.getSolution() == {"a": 1, "b": 0}
    model.setSolver(LearnedSolver("dom", decision_variables=["c"]))
    with pytest.raises(InputError, match="no variable 'c'"):
        model.getSolution()


def test_a_stock_solver_is_counted_as_we_count():
    model = pc.Problem()
    model.addVariables(range(4), range(3))
    model.addConstraint(pc.AllDifferentConstraint())
    run = acebridge.solve(model)
    assert (run.status, run.nodes, run.failures) == ("unsat", 3 + 3 * 2, 6)


def test_fuzzed_models_give_what_the_stock_solver_gives():
    fuzzer = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/fuzz_python_constraint.py"))
    outcomes = [fuzzer["outcome"](seed) for seed in range(200)]
    assert set(outcomes) <= set(fuzzer["AGREEMENTS"])
    assert outcomes.count("the same solutions") > 50


def test_a_sum_of_floats_keeps_its_solutions():
    model = pc.Problem()
    for name, values in zip("abc", [[0.3, 0.6], [0.1, 0.3], [0.5, 0.7]], strict=True):
        model.addVariable(name, values)
    model.addConstraint(pc.ExactSumConstraint(1.2), "abc")
    expected = model.getSolutions()  # one solution, which the stock solver of 1.4 loses
    model.setSolver(LearnedSolver("dom/wdeg"))
    assert model.getSolutions() == expected


def test_an_error_in_a_function_is_raised():
    model = pc.Problem(LearnedSolver("dom/wdeg"))
    model.addVariables("ab", range(3))
    model.addConstraint(lambda a, b: a.missing, "ab")
    with pytest.raises(AttributeError):
        model.getSolution()


@pytest.mark.parametrize("values", [[[1], [2]], [(1, [1]), (2, [])], [1, 1.0], [2**70, 1]])
def test_values_that_we_cannot_read_are_left_to_the_stock_solver(values):
    model = pc.Problem(LearnedSolver("dom"))
    model.addVariables("ab", values)
    with pytest.warns(UserWarning, match="the stock solver searches"):
        assert len(model.getSolutions()) == 4
