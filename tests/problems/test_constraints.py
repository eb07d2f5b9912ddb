"""Each whole constraint's decomposition against its plain meaning, on random small cases."""

import itertools
import random

import numpy as np
import pytest

from acebridge_problems import (
    ArcCircuit,
    Automaton,
    InputError,
    NoOverlap,
    Problem,
    fingerprint,
    limits,
    lower,
    narrowed,
    read_problem,
    shuffled,
    write_xcsp3,
)
from enumeration import solutions
from whole import KINDS, random_problem


def brute_force(problem):
    everything = itertools.product(*problem.domains)
    return [list(values) for values in everything if not problem.violation(values)]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("route", ["tabulated", "decomposed", "digits"], indirect=True)
def test_lowering_keeps_each_solution_once(kind, route):
    found = 0
    for seed in range(10):
        problem = random_problem(kind, random.Random(f"{seed}{route}"))
        lowered = lower(problem)
        assert all(c.primitive for c in lowered.constraints)
        expected = brute_force(problem)
        assert sorted(s[: len(problem.names)] for s in solutions(lowered)) == expected, problem
        found += len(expected)
    assert found


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="str is not a kind of constraint"):
        lower(Problem("p", ["a"], [range(2)], ["a > 0"]))


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_copies_and_files_keep_the_solutions(kind, tmp_path):
    for seed in range(8):
        problem = random_problem(kind, random.Random(seed))
        expected = brute_force(problem)
        copy = shuffled(problem, seed)
        back = [copy.index(name) for name in problem.names]
        assert sorted([values[x] for x in back] for values in brute_force(copy)) == expected
        write_xcsp3(problem, tmp_path / "a.xml")
        found = solutions(read_problem(tmp_path / "a.xml"))
        assert sorted(values[: len(problem.names)] for values in found) == expected


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_narrowing_loses_no_solution(kind, monkeypatch):
    monkeypatch.setattr(limits, "WIDE", 1)
    for seed in range(20):
        problem = random_problem(kind, random.Random(seed))
        assert brute_force(narrowed(problem)) == brute_force(problem)


def test_published_counts():
    """Tours and subsets of tours of 4 nodes, and the ways to split 3 visits into routes."""
    arcs = list(itertools.permutations(range(4), 2))
    loops = [(node, node) for node in range(4)]

    def count(arcs, multiple):
        circuit = ArcCircuit(
            tuple(range(len(arcs))), (1,) * len(arcs), *zip(*arcs, strict=True), multiple
        )
        choices = itertools.product(range(2), repeat=len(arcs))
        return sum(circuit.allows(values) for values in choices if 3 < sum(values) < 7)

    assert count(arcs, False) == 6
    assert count(arcs + loops, False) == 6 + 8 + 6 + 1
    assert count(arcs, True) == 13  # the Lah numbers 6 + 6 + 1


def test_a_supported_kind_is_kept_unless_it_is_declined_or_not_standard():
    problem = Problem()
    starts = problem.array("s", 2, range(4))
    problem.no_overlap(starts, [2, 1])
    before = fingerprint(problem)
    assert lower(problem, [NoOverlap]) is problem
    assert all(c.primitive for c in lower(problem, [NoOverlap], lambda *_: False).constraints)
    assert fingerprint(problem) == before
    problem.no_overlap(starts, [2, problem.variable("size", [-1, 1])])
    assert [type(c) for c in lower(problem, [NoOverlap]).constraints].count(NoOverlap) == 1


def test_a_decomposition_shares_the_indicators_of_a_file(xcsp3):
    count = "<count><list>x[]</list><values>1</values><condition>(le,2)</condition></count>"
    whole = "<cardinality><list>x[]</list><values>1</values><occurs>1..2</occurs></cardinality>"
    for constraints in (count + whole, whole + count):
        lowered = lower(xcsp3('<array id="x" size="[3]">0..2</array>', constraints))
        assert [type(c).__name__ for c in lowered.constraints] == ["Table"] * 3 + ["Linear"] * 3


def test_fingerprints_tell_long_automata_apart():
    def of(target):
        rows = np.array([(state, 0, state + 1) for state in range(2000)])
        rows[1000, 2] = target
        return fingerprint(Problem("p", ["a"], [range(2)], [Automaton((0,), rows, 0, (1,))]))

    assert of(5) == of(5) != of(6)
