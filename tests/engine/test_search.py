from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from acebridge import Heuristic, InputError, Options, Problem, Restarts, solve
from acebridge.engine import start
from acebridge.engine.mac import solve_network
from acebridge.engine.network import build_network
from acebridge.engine.scorer import Scorer
from acebridge.heuristic import Shortcut, parse_heuristic
from acebridge.heuristic.notation import MODIFIERS, ORDERS
from acebridge.kernel.metrics import METRICS
from acebridge_problems import AllDifferent, Linear, Opaque, Table, parse_class
from truth import all_solutions, mixed_problem

SUMS = (
    "max: nsum(tsum(1/dom))*wsum(ddeg)/vsum(1/(1+squeeze(vmax(promise)))); value min: squeeze(dom)"
)
NAMED = [*ORDERS, *(f"dom/wdeg+{modifier}" for modifier in MODIFIERS), "dom/tdeg+k-way+bp", SUMS]
EACH_METRIC = [f"{m.subject} {way}: {m.name}" for m in METRICS for way in ("min", "max")]
NOT_NUMBERS = ["max: 1/(dom-dom); value min: 0/0", "min: log(-dom); value max: exp(1e9*value)"]
CLASSES = ["random:20-6-.4-.33", "rb:n=20,alpha=.99,r=2,p=.38", "qwh:order=12,holes=.5"]


@pytest.fixture(scope="module")
def counted():
    return [(p, len(all_solutions(p))) for p in map(mixed_problem, range(150))]


def tree(run):
    return run.status, run.nodes, run.failures, run.retractions, run.checks, run.probes, run.values


@pytest.mark.parametrize("heuristic", NAMED + EACH_METRIC + NOT_NUMBERS)
def test_every_heuristic_counts_as_brute_force_does(counted, heuristic):
    for problem, count in counted:
        run = solve(problem, heuristic, count=True, propagation="arc")
        assert run.solutions == count, problem.name
        assert solve(problem, heuristic).status == ("sat" if count else "unsat")


@pytest.mark.parametrize("propagation", ["forward", "global"])
@pytest.mark.parametrize("heuristic", ["dom/wdeg", "cacd+k-way", "dom/tdeg+bp"])
def test_propagation_strength_keeps_the_count(counted, heuristic, propagation):
    for problem, count in counted:
        assert solve(problem, heuristic, count=True, propagation=propagation).solutions == count


@pytest.mark.parametrize("heuristic", NAMED)
def test_both_layouts_give_the_same_tree(heuristic):
    search, failures = parse_heuristic(heuristic), 0
    for text, seed, strength in product(CLASSES, range(3), ["arc", "forward"]):
        problem = parse_class(text).generate(seed)
        dense, per_arc = build_network(problem, "dense"), build_network(problem, "per-arc")
        assert dense.lane_bits and not per_arc.lane_bits
        options = Options(failure_limit=300, propagation=strength)
        one, other = (solve_network(network, search, options) for network in (dense, per_arc))
        assert tree(one) == tree(other)
        failures += one.failures
    assert failures > 100


@pytest.mark.parametrize(
    "heuristic", [name for name in NAMED if "belief" not in str(parse_heuristic(name))]
)
def test_incremental_scores_give_the_same_tree(heuristic, monkeypatch):
    search = parse_heuristic(heuristic)
    classes = ["colouring:n=150,degree=4.6,colours=3", "random:60-5-.05-.3,tree", CLASSES[2]]
    problems = [parse_class(text).generate(seed) for text in classes for seed in range(2)]
    for problem in problems + [mixed_problem(seed) for seed in range(20)]:
        trees = []
        for threshold in (2, 10**9):
            monkeypatch.setattr(start, "INCREMENTAL_FROM", threshold)
            trees.append(
                tree(solve_network(build_network(problem), search, Options(failure_limit=200)))
            )
        assert trees[0] == trees[1]


@pytest.mark.parametrize("branching", ["binary", "k-way"])
def test_restarts_and_nogoods_keep_the_answer(branching):
    stages, saved, statuses = parse_heuristic("dom/ddeg").stages, 0, set()
    for seed in range(60):
        problem = parse_class("random:16-5-.5-.3").generate(seed)
        plain, kept = (
            solve(problem, Heuristic(stages, "random", branching, Restarts(1, 1.1, nogoods)))
            for nogoods in (False, True)
        )
        assert plain.status == kept.status == solve(problem, "dom").status
        saved += plain.failures - kept.failures
        statuses.add(kept.status)
    assert saved > 0
    assert statuses == {"sat", "unsat"}


@pytest.mark.parametrize("name", ["dom/tdeg+bp", "chs+k-way", "dom+no-tree"])
def test_a_shortcut_keeps_the_count(counted, name):
    heuristic = replace(parse_heuristic(name), shortcut=Shortcut("min", "dom/wdeg", 0.5, 2))
    for problem, count in counted:
        assert solve(problem, heuristic, count=True).solutions == count


@pytest.mark.parametrize("length", [1, 3, 8, 9, 19, 20])
def test_a_shortlist_holds_the_best_of_the_cheap_order_and_their_ties(length):
    shortcut = Shortcut("min", "dom", 0, shortlist=length)
    heuristic = replace(parse_heuristic("max: dom"), shortcut=shortcut)
    for seed in range(5):
        sizes, problem = np.random.default_rng(seed).integers(2, 12, 20).tolist(), Problem()
        for x, size in enumerate(sizes):
            problem.variable(f"x{x}", range(size))
        assert Scorer(problem, heuristic).choose()[0] == sizes.index(sorted(sizes)[length - 1])


def test_a_shortlist_keeps_the_gain_for_a_fraction_of_the_work():
    dear = parse_heuristic("min: vsum(1/squeeze(ddeg/dom))")
    searches = [dear, replace(dear, shortcut=Shortcut("min", "dom/ddeg", 0, shortlist=6))]
    problems = [parse_class("random:60-8-.16-.35").generate(seed) for seed in range(10)]
    runs = [[solve(problem, search) for problem in problems] for search in searches]
    whole, listed = (np.sum([(r.failures, r.work) for r in own], axis=0) for own in runs)
    assert listed[0] < 1.1 * whole[0]
    assert listed[1] < 0.5 * whole[1]


def test_a_shortcut_saves_most_of_the_work_and_keeps_much_of_the_gain():
    dear = parse_heuristic("min: vsum(1/squeeze(tdeg/dom))")
    searches = [dear, replace(dear, shortcut=Shortcut("min", "dom/ddeg")), "dom/ddeg"]
    problems = [parse_class("random:70-8-.14-.35").generate(seed) for seed in range(10)]
    runs = [[solve(problem, search) for problem in problems] for search in searches]
    whole, mixed, cheap = (np.sum([(r.failures, r.work) for r in own], axis=0) for own in runs)
    assert whole[0] < mixed[0] < 0.9 * cheap[0]
    assert mixed[1] < 0.5 * whole[1]


@pytest.mark.parametrize(
    "one, other",
    [
        ("wdeg", "wsum(1)"),
        ("(tdeg + wdeg)**1.7", "exp(1.7*log(tdeg + wdeg))"),
        ("(1e-5*tdeg)**(9*dom)", "exp(9*dom*log(1e-5*tdeg))"),
    ],
)
def test_two_ways_to_a_number_agree_at_every_node(one, other):
    def run(error):
        return tree(solve(problem, f"mandate: (({one})/({other}) - 1)**2 - {error}; min: dom/wdeg"))

    problem = parse_class("random:40-8-.25-.33").generate(0)
    assert run(1e-20) == tree(solve(problem, "dom/wdeg")) != run(-1)


def queens(n):
    problem = Problem()
    rows = [problem.variable(f"q{row}", range(n)) for row in range(n)]
    problem.all_different(rows)
    for x, y in product(rows, rows):
        if x < y:
            problem.predicate([x, y], lambda a, b, gap=y - x: abs(a - b) != gap)
    return problem


def test_published_count_of_queens():
    assert [solve(queens(n), count=True).solutions for n in (3, 6, 8, 10)] == [0, 4, 92, 724]


@pytest.mark.parametrize("heuristic", ["dom/wdeg", "dom/tdeg+bp", "impact+k-way", "maxsd"])
def test_domains_of_several_words(heuristic):
    values = range(-100, 100)
    step = np.array([(a, b) for a in values for b in (a + 70, 3 * a)])
    constraints = [Table((0, 1), step), AllDifferent((0, 1, 2)), Linear((1, 2), (1, 1), "==", 40)]
    problem = Problem("wide", ["x", "y", "z"], [values] * 3, constraints)
    pairs = {(x, y) for x, y in step.tolist() if y in values and 40 - y in values}
    expected = sum(len({x, y, 40 - y}) == 3 for x, y in pairs)
    assert solve(problem, heuristic, count=True).solutions == expected


def test_counters_on_a_tree_worked_by_hand():
    # Three pigeons, two holes: x=0 fails, then x!=0 (or under k-way, x=1) fails.
    problem = Problem("pigeons", list("xyz"), [range(2)] * 3, [AllDifferent((0, 1, 2))])
    binary, k_way = (solve(problem, each, propagation="arc") for each in ("dom", "dom+k-way"))
    assert (binary.nodes, binary.failures, binary.retractions) == (2, 2, 1)
    assert (k_way.nodes, k_way.failures, k_way.retractions) == (2, 2, 2)
    whole = solve(problem, "dom")
    assert (whole.nodes, whole.failures) == (0, 1)
    probed = solve(problem, "impact", propagation="arc")
    assert (probed.probes, probed.probe_failures, probed.dead_ends) == (6, 6, 8)


def test_limits_give_unknown():
    problem = parse_class("random:80-12-.3-.2").generate(0)
    assert solve(problem, node_limit=77).nodes == 77
    assert solve(problem, failure_limit=55).failures == 55
    assert solve(problem, timeout=0.05).status == "unknown"


def test_a_long_propagation_can_be_stopped_and_is_finished_otherwise():
    cycle = [Linear((0, 1), (1, -1), "<=", -1), Linear((0, 1), (-1, 1), "<=", -1)]
    problem = Problem("cycle", ["x", "y"], [range(4000)] * 2, cycle)
    assert solve(problem, "dom", work_limit=1e-5).status == "unknown"
    assert solve(problem, "dom").status == "unsat"


def test_degenerate_problems():
    assert solve(Problem(), count=True).solutions == 1
    empty = Problem("empty", ["x", "y"], [(), range(3)], [Linear((0, 1), (1, 1), "<=", 5)])
    assert solve(empty, "dom/tdeg+bp").status == "unsat"
    free = Problem("free", [f"x{i}" for i in range(40)], [range(100)] * 40)
    assert solve(free, count=True).solutions == 100**40
    with pytest.raises(InputError, match="circuit"):
        solve(Problem("opaque", ["x"], [range(2)], [Opaque((0,), "circuit")]))


def test_a_changed_problem_is_prepared_again():
    problem = queens(6)
    assert solve(problem, count=True).solutions == 4
    problem.table(["q0"], [[1]])
    assert solve(problem, count=True).solutions == 1


def test_a_table_keeps_the_rows_that_it_was_given():
    problem, rows = Problem("refilled"), np.zeros((1, 2), np.int64)
    for name in "abc":
        problem.variable(name, range(3))
    for scope, row in (("ab", [0, 1]), ("bc", [1, 2])):
        rows[0] = row
        problem.table(list(scope), rows)
    assert solve(problem, seed=np.int64(1)).solution == {"a": 0, "b": 1, "c": 2}


def test_a_count_cannot_stop_at_no_solution():
    with pytest.raises(InputError, match="solution limit"):
        solve(Problem("empty"), count=True, solution_limit=0)
