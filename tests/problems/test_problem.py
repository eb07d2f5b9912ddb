"""Building by hand, copying, narrowing and writing."""

import itertools
import random

import pytest

from acebridge_problems import (
    ANY,
    InputError,
    Opaque,
    Problem,
    fingerprint,
    narrowed,
    parse_class,
    read_problem,
    shuffled,
    write_xcsp3,
)
from enumeration import count_solutions, named_solutions, solutions

COMPARE = {
    "<=": "__le__",
    "<": "__lt__",
    ">=": "__ge__",
    ">": "__gt__",
    "==": "__eq__",
    "!=": "__ne__",
}


def add_random_constraint(rng, problem, kind):
    """Returns the constraint's meaning. Scopes may repeat a variable."""
    scope = rng.choices(range(4), k=rng.randint(3 if kind == "element" else 1, 4))
    numbers = rng.choices(range(-2, 3), k=len(scope))
    signs = rng.choices([True, False], k=len(scope))
    rows = [rng.choices([-1, 0, 1, ANY], k=len(scope)) for _ in range(rng.randrange(6))]
    relation = rng.choice(list(COMPARE))

    def meaning(point):
        values = [point[x] for x in scope]
        match kind:
            case "table":
                found = (all(a in (b, ANY) for a, b in zip(r, values, strict=True)) for r in rows)
                return any(found) == signs[0]
            case "predicate":
                return sum(values) % 3
            case "all_different":
                return len(set(values)) == len(values)
            case "linear":
                return getattr(sum(map(int.__mul__, numbers, values)), COMPARE[relation])(1)
            case "clause":
                return any((a == b) == s for a, b, s in zip(values, numbers, signs, strict=True))
        index, result, *items = values
        return -1 <= index < len(items) - 1 and items[index + 1] == result

    arguments = {
        "table": (scope, rows, signs[0]),
        "predicate": (scope, lambda *values: sum(values) % 3),
        "all_different": (scope,),
        "linear": (scope, numbers, relation, 1),
        "clause": (scope, numbers, signs),
        "element": (scope[2:], *scope[:2], -1),
    }
    getattr(problem, kind)(*arguments[kind])
    return meaning


def random_model(seed):
    rng = random.Random(seed)
    problem = Problem()
    for name in ("x[0]", "x[2]", "a b", "x"):
        problem.variable(name, rng.sample(range(-2, 3), 3))
    kinds = rng.choices(["table", "predicate", "all_different", "linear", "clause", "element"], k=2)
    meanings = [add_random_constraint(rng, problem, kind) for kind in kinds]
    points = itertools.product(*problem.domains[:4])
    return problem, [point for point in points if all(meaning(point) for meaning in meanings)]


def test_models_built_by_hand_mean_what_they_say():
    for problem, expected in map(random_model, range(300)):
        assert named_solutions(problem) == expected
        assert all(len(set(c.scope)) == len(c.scope) for c in problem.constraints)


def test_shuffling_keeps_the_number_of_solutions():
    for seed, (problem, expected) in enumerate(map(random_model, range(150))):
        before = fingerprint(problem)
        copy = shuffled(problem, seed)
        assert count_solutions(copy) == len(expected)
        assert fingerprint(problem) == before
        assert fingerprint(copy) == fingerprint(shuffled(problem, seed))


def test_shuffling_renames_values_and_keeps_tables_shared():
    problem = parse_class("puzzle:n=6").generate(0)
    copies = [shuffled(problem, seed) for seed in range(5)]
    anchors = {c.tuples.item() for copy in copies for c in copy.constraints if len(c.scope) == 1}
    assert len(anchors) > 1 and copies[0].names != problem.names
    assert len({id(c.tuples) for c in copies[0].constraints if hasattr(c, "tuples")}) <= 6


def test_a_written_model_reads_back_with_the_same_solutions(tmp_path):
    for problem, expected in map(random_model, range(150)):
        write_xcsp3(problem, tmp_path / "a.xml")
        assert [s[:4] for s in named_solutions(read_problem(tmp_path / "a.xml"))] == expected


@pytest.mark.parametrize("suffix", [".xml", ".xml.xz", ".xml.lzma", ".xml.gz", ".xml.bz2"])
@pytest.mark.parametrize("text", ["random:9-4-.5-.3", "qwh:order=7", "colouring:n=9", "puzzle:n=4"])
def test_a_generated_problem_reads_back_unchanged(tmp_path, text, suffix):
    problem = parse_class(text).generate(0)
    write_xcsp3(problem, tmp_path / f"a{suffix}")
    again = read_problem(tmp_path / f"a{suffix}")
    assert (again.names, fingerprint(again)) == (problem.names, fingerprint(problem))


def test_symbols(tmp_path):
    problem = Problem()
    problem.variable("<a>", ["red", "green", ("dark", "blue")])
    problem.variable("b", {"red", "green"})
    problem.variable("n", range(2))
    problem.all_different(["<a>", "b"])
    problem.predicate(["<a>", "n"], lambda colour, n: (colour == "red") == n)
    problem.table(["<a>", "b"], [(("dark", "blue"), "red"), ("green", ANY)], supports=False)
    problem.clause(["b", "n"], ["green", 1])
    assert {tuple(problem.named(s).values()) for s in solutions(problem)} == {
        ("red", "green", 1),
        (("dark", "blue"), "green", 0),
    }
    write_xcsp3(problem, tmp_path / "a.xml")
    again = named_solutions(read_problem(tmp_path / "a.xml"))
    assert again == [("dark_blue", "green", 0), ("red", "green", 1)]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda p: p.variable("n", [1]), "declared twice"),
        (lambda p: p.variable("m", 5), "collection of values"),
        (lambda p: p.variable("m", [[1]]), "not hashable"),
        (lambda p: p.variable("m", [2**70]), "past the limit"),
        (lambda p: p.all_different(["n", "z"]), "undeclared variable 'z'"),
        (lambda p: p.all_different([0, -1]), "undeclared variable -1"),
        (lambda p: p.all_different(["n", "s"]), "symbols cannot be compared"),
        (lambda p: p.table(["n", "s"], [(1,)]), "1 values for the variables n, s"),
        (lambda p: p.table(["n"], [(1.5,)]), "1.5 is not an integer"),
        (lambda p: p.linear(["s"], [1], "<", 1), "s takes symbols"),
        (lambda p: p.linear(["n"], [1], "=<", 1), "unknown relation"),
        (lambda p: p.predicate(["n"] * 9, max), "past the limit"),
    ],
)
def test_mistakes_name_the_cause(mistake, cause):
    problem = Problem()
    problem.variable("n", range(10))
    problem.variable("s", ["a", "b"])
    with pytest.raises(InputError, match=cause):
        mistake(problem)


def test_an_opaque_constraint_is_never_dropped_from_a_file(tmp_path):
    with pytest.raises(InputError, match="circuit constraint has no XCSP3 form"):
        write_xcsp3(Problem("p", ["a"], [range(2)], [Opaque((0,), "circuit")]), tmp_path / "a.xml")


def test_narrowing_loses_no_solution(monkeypatch):
    monkeypatch.setattr("acebridge_problems.limits.WIDE", 1)
    for problem, expected in map(random_model, range(300)):
        assert named_solutions(narrowed(problem)) == expected


def test_wide_domains_are_narrowed_or_refused():
    problem = Problem()
    for name in "abc":
        problem.variable(name, range(10**9))
    problem.linear(["a", "b"], [1, -2], "==", 1)
    problem.linear(["b"], [1], "<", 3)
    with pytest.raises(InputError, match="variable c, even when narrowed"):
        narrowed(problem)
    problem.table(["c"], [[7], [10**8], [-1]])
    small = narrowed(problem)
    assert small.domains == [(1, 3, 5), range(3), (7, 10**8)]
    assert len(problem.domains[0]) == 10**9 and narrowed(small) is small
    small.linear(["a", "c"], [1, 2**40], "<=", 0)
    with pytest.raises(InputError, match="a sum or a product is past the limit"):
        narrowed(small)
