"""Objectives, arrays and columns: by hand, in files, in copies and in a checked run."""

import itertools
import math
from dataclasses import replace

import pytest

from acebridge.solver import Abilities, Native, Options, Run
from acebridge.solving import WrongAnswer, checked_run
from acebridge_problems import (
    Array,
    Cumulative,
    InputError,
    Objective,
    Problem,
    Product,
    fingerprint,
    lower,
    read_problem,
    shuffled,
    write_xcsp3,
)
from enumeration import named_solutions, solutions


@pytest.fixture
def optimising(read):
    return lambda objectives, domain="-1..2", constraints="": read(
        f'<instance format="XCSP3" type="COP"><variables><array id="x" size="[3]">{domain}</array>'
        f"</variables><constraints>{constraints}</constraints>"
        f"<objectives>{objectives}</objectives></instance>"
    )


WEIGHTED = "<list>x[]</list><coeffs>2 -3 1</coeffs>"
OBJECTIVES = {
    ">x[1]": lambda x: x[1],
    ">7": lambda x: 7,
    ' type="expression"> sub(mul(x[0], x[1]), abs(x[2])) ': lambda x: x[0] * x[1] - abs(x[2]),
    ' type="sum">x[]': sum,
    f' type="sum">{WEIGHTED}': lambda x: 2 * x[0] - 3 * x[1] + x[2],
    ' type="sum"><list>x[0..1]</list><coeffs>x[2] x[1]</coeffs>': lambda x: x[0] * x[2] + x[1] ** 2,
    ' type="sum">eq(x[0],1) lt(x[1],x[2])': lambda x: (x[0] == 1) + (x[1] < x[2]),
    ' type="product">x[]': math.prod,
    ' type="minimum">x[]': min,
    f' type="maximum">{WEIGHTED}': lambda x: max(2 * x[0], -3 * x[1], x[2]),
    ' type="nValues">x[]': lambda x: len(set(x)),
}


@pytest.mark.parametrize("route", ["tabulated", "compact"], indirect=True)
@pytest.mark.parametrize("case", OBJECTIVES)
def test_an_objective_has_its_value_on_every_point(optimising, route, case):
    problem = optimising(f"<maximize{case}</maximize>")
    assert problem.objective.maximise
    expected = [(x, OBJECTIVES[case](x)) for x in itertools.product(range(-1, 3), repeat=3)]
    for form in (problem, lower(problem)):
        assert sorted((tuple(s[:3]), form.objective.value(s)) for s in solutions(form)) == expected


@pytest.mark.parametrize(
    ("objectives", "cause"),
    [
        ('<minimize type="lex">x[]</minimize>', "type='lex' is not supported"),
        ("<minimize>x[0]</minimize><maximize>x[1]</maximize>", "2 objectives"),
        ("", "no objective"),
        ("<satisfy>x[0]</satisfy>", "<satisfy>: it is not supported"),
        ('<minimize weight="2">x[0]</minimize>', "attribute weight"),
        ('<minimize type="sum"><list>x[]</list><coeffs>1</coeffs></minimize>', "1 items where 3"),
        ("<minimize>y</minimize>", "undeclared variable"),
    ],
)
def test_other_objectives_are_refused_by_name(optimising, objectives, cause):
    with pytest.raises(InputError, match=cause):
        optimising(objectives)


def test_wide_arithmetic_stays_whole(optimising, xcsp3):
    constraint = "<intension>le(add(mul(x[0],x[1]),5),x[2])</intension>"
    for problem in (
        optimising("<minimize>x[2]</minimize>", "0..1000000000", constraint),
        xcsp3('<array id="x" size="[3]">0..1000000000</array>', constraint),
    ):
        assert [type(c).__name__ for c in problem.constraints] == ["Product", "Linear"]
        assert problem.violation([30_000, 20_000, 600_000_005, 600_000_000]) is None
        assert problem.violation([30_000, 20_000, 600_000_004, 600_000_000])


BY_HAND = [
    (lambda p, x: p.exactly_one(x), lambda x: x.count(1) == 1),
    (lambda p, x: p.maximum(x[0], [x[1], 1]), lambda x: x[0] == max(x[1], 1)),
    (lambda p, x: p.minimum(1, ["x[1]", x[2]]), lambda x: min(x[1:3]) == 1),
    (lambda p, x: p.product(x[0], x[1], 2), lambda x: x[0] == 2 * x[1]),
    (lambda p, x: p.division(x[0], 2, x[1]), lambda x: x[1] and x[0] == 2 // x[1]),
    (lambda p, x: p.modulo(x[0], x[1], 2), lambda x: x[0] == x[1] % 2),
    (lambda p, x: p.no_overlap(x[:2], [1, 2]), lambda x: x[0] < x[1] or x[1] + 2 <= x[0]),
    (lambda p, x: p.no_overlap(x[:2], [2, 2], [1, 0]), lambda x: True),
    (lambda p, x: p.no_overlap_2d(x[:2], [1, 1], x[2:], [3, 3]), lambda x: x[0] != x[1]),
    (lambda p, x: p.cumulative(x[:2], [1, 1], [1, x[2]], 2), lambda x: x[0] != x[1] or x[2] < 2),
    (lambda p, x: p.circuit(x[:2], start=1), lambda x: x[:2] == (2, 1)),
    (
        lambda p, x: p.cardinality(x[:3], {0: x[3], 1: range(1, 3)}),
        lambda x: x[:3].count(0) == x[3] and x[:3].count(1) in (1, 2),
    ),
    (lambda p, x: p.lex(x[:2], x[2:], strict=True), lambda x: x[:2] < x[2:]),
    (lambda p, x: p.inverse(x[:2], x[2:]), lambda x: x in ((0, 1, 0, 1), (1, 0, 1, 0))),
    (
        lambda p, x: p.automaton(x, [(0, 1, 0), (0, 2, 5), (5, 0, 5)], 0, [5]),
        lambda x: "".join(map(str, x)).lstrip("1").rstrip("0") == "2",
    ),
    (
        lambda p, x: p.linear(x[:2], [1, 1], ">", 2, only_if={x[2]: 2, "x[3]": 0}),
        lambda x: x[2:] != (2, 0) or x[0] + x[1] > 2,
    ),
    (lambda p, x: p.linear([x[0]], [0], ">", 2, only_if={x[2]: 2}), lambda x: x[2] != 2),
]


@pytest.mark.parametrize(("state", "holds"), BY_HAND)
def test_constraints_by_hand(state, holds):
    problem = Problem()
    state(problem, problem.array("x", 4, range(3)))
    assert named_solutions(problem) == list(filter(holds, itertools.product(range(3), repeat=4)))


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        (lambda p, x: p.no_overlap(x, [1]), "1 sizes"),
        (lambda p, x: p.no_overlap(x, [1, 1.5]), "1.5 is not an integer"),
        (lambda p, x: p.no_overlap(x, [1, 1], x), "presence x.0. has values other"),
        (lambda p, x: p.maximum(x[0], []), "at least one item"),
        (lambda p, x: p.automaton(x, [(0, 1, 0), (0, 1, 1)], 0, [0]), "two transitions"),
        (lambda p, x: p.minimise(p.variable("colour", ["red"])), "takes symbols"),
        (lambda p, x: p.column("due date", x, [1, 2]), "one word"),
        (lambda p, x: p.column("due", x, [1, math.nan]), "not a finite number"),
        (lambda p, x: p.array("y", (2, -1), range(2)), "shape of array y"),
    ],
)
def test_mistakes_by_hand_are_named(state, cause):
    problem = Problem()
    with pytest.raises(InputError, match=cause):
        state(problem, problem.array("x", 2, range(3)))


def small_shop():
    problem = Problem("shop")
    (starts,) = problem.array("s", (1, 2), range(4))
    problem.cumulative(starts, [2, 1], [1, 1], 1)
    problem.column("due", starts, [3, 1.5])
    problem.minimise(starts, [1, 3])
    return problem


def test_copies_and_files_keep_what_the_user_wrote(tmp_path):
    problem = small_shop()
    problem.objective = replace(problem.objective, scale=2, offset=5)
    write_xcsp3(problem, tmp_path / "a.xml")
    for other in (shuffled(problem, 3), read_problem(tmp_path / "a.xml")):
        cells = other.index("s[0][0]"), other.index("s[0][1]")
        assert other.arrays == {"s": Array((1, 2), cells)}
        assert other.columns == {"due": {cells[0]: 3, cells[1]: 1.5}}
        assert Cumulative in map(type, other.constraints)
        assert min(map(other.objective.value, solutions(other))) == 2 * 1 + 5


def test_a_fingerprint_covers_the_objective_and_the_columns():
    problem = small_shop()
    others = [replace(problem, objective=Objective(0)), replace(problem, columns={})]
    assert len({fingerprint(each) for each in (problem, small_shop(), *others)}) == 3


def test_undefined_cells_of_an_array(xcsp3):
    problem = xcsp3('<array id="y" size="[2][2]"><domain for="y[][1]">0 1</domain></array>', "")
    assert problem.arrays == {"y": Array((2, 2), (-1, 0, -1, 1))}


class Enumerator:
    """A solver by brute force, which then reports what it is told to."""

    name, natives = "enumerator", ()

    def __init__(self, abilities, **report):
        self.abilities, self.report = abilities, report

    def solve(self, problem, search, options):
        self.kinds = set(map(type, problem.constraints))
        return replace(
            Run("sat", values=min(solutions(problem), key=problem.objective.value)), **self.report
        )


def run_with(solver, **options):
    return checked_run(solver, small_shop(), Native("default"), Options(**options))


@pytest.mark.parametrize(
    ("declared", "propagation", "whole"),
    [(Cumulative, None, True), (Cumulative, "arc", False), (Product, None, False)],
)
def test_a_solver_gets_the_kinds_that_it_declares(declared, propagation, whole):
    solver = Enumerator(Abilities(constraints=[declared], optimises=True))
    run = run_with(solver, propagation=propagation)
    assert (Cumulative in solver.kinds) == whole
    assert run.propagation == (propagation or "global")
    assert (run.objective, run.bound, run.optimal) == (1, 1, True)
    assert small_shop().violation(run.values) is None and run.processor_seconds >= 0


def test_reported_objectives_are_checked():
    able = Abilities(optimises=True)
    assert run_with(Enumerator(able, status="unknown")).optimal is False
    for report in (
        {"objective": 0},
        {"bound": 2},
        {"objective": 1, "values": None, "status": "unknown"},
    ):
        with pytest.raises(WrongAnswer):
            run_with(Enumerator(able, **report))
    with pytest.raises(InputError, match="has an objective, and enumerator cannot optimise"):
        run_with(Enumerator(Abilities()))
