from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from acebridge import Advisor, Heuristic, InputError, Problem, Restarts, Stage, solve
from acebridge.engine.network import network_of
from acebridge.engine.scorer import Scorer
from acebridge.engine.start import new_state, send
from acebridge.heuristic import Rule, parse_heuristic
from acebridge.heuristic.catalogue import PLANNERS, RULES, tier_three
from acebridge.kernel.commands import Command
from acebridge_problems import AllDifferent, parse_class
from truth import all_solutions, mixed_problem

HARD = parse_class("random:30-8-.26-.34,tree")


def graph(edges, sizes):
    problem = Problem("graph", [f"x{x}" for x in range(len(sizes))], [range(k) for k in sizes])
    problem.constraints += [AllDifferent(tuple(edge)) for edge in edges]
    return problem


def ring(*vertices):
    return list(zip(vertices, [*vertices[1:], vertices[0]], strict=True))


def order(problem, heuristic, steps=None):
    """The variables of a dive, through the scorer that other solvers call."""
    scorer = Scorer(
        problem, parse_heuristic(heuristic) if isinstance(heuristic, str) else heuristic
    )
    chosen = []
    while len(chosen) != steps and scorer.propagate() and (choice := scorer.choose()):
        chosen.append(choice[0])
        scorer.assign(*choice)
    return chosen


def voters(*advisors, **fields):
    return Heuristic((Stage((advisors,)),), **fields)


def strengths(problem, advisor, comments):
    s = new_state(network_of(problem), Heuristic(comments=comments), panel=((advisor,), ()))
    send(s, Command.CHOOSE, -1)
    return s.trace_strength[: s.trace_count[0]].tolist()


def scores(problem, expression, x=-1):
    """Of every variable, or of the values of x."""
    heuristic = parse_heuristic(f"{'value' if x >= 0 else ''} max: {expression}")
    scorer = Scorer(problem, heuristic)
    scorer.choose(x)
    return scorer.state.support[: len(problem.domains[x] if x >= 0 else problem.names)].tolist()


def test_strengths_by_rank_and_in_proportion():
    problem = graph([], [2, 3, 3, 4, 5, 6, 7, 22])
    assert strengths(problem, Advisor("min", "dom"), "ranks") == [10, 9, 9, 8, 7, 6, 5, 5]
    assert strengths(problem, Advisor("max", "dom"), "scaled") == [0, 1, 1, 1, 2, 2, 3, 10]
    assert strengths(problem, Advisor("max", "1/(dom-2)"), "scaled")[:2] == [10, 10]
    for comments in ("ranks", "scaled"):
        assert strengths(problem, Advisor("max", "deg"), comments) == [5] * 8


def test_a_vote_weighs_strengths_and_not_the_size_of_scores():
    problem = graph([], [2, 3, 40])
    advisors = Advisor("max", "dom"), Advisor("min", "index", 3)
    assert order(problem, voters(*advisors), 1) == [2]
    assert order(problem, voters(*advisors, comments="scaled"), 1) == [0]
    heavier = Advisor("max", "dom", 4), advisors[1]
    assert order(problem, voters(*heavier, comments="scaled"), 1) == [2]


def test_vetoes():
    problem = graph([*combinations((1, 2, 3, 4), 2), (4, 5)], [3, 4, 4, 4, 4, 2])
    assert order(problem, "lex", 1) == [0]
    assert order(problem, "lex+degree-zero", 1) == [1]
    assert order(problem, "lex+later", 1) == order(problem, "lex+later-static", 1) == [4]
    assert order(problem, "veto: 1; max: index", 1) == [5]


def test_the_two_laters_differ_once_neighbours_are_assigned():
    problem = graph(
        [(0, 1), (0, 2), (0, 3), *combinations((4, 5, 6, 7), 2)], [4, 1, 1, 1, *[3] * 4]
    )
    scorers = [
        Scorer(problem, parse_heuristic(f"lex+{name}")) for name in ("later-static", "later")
    ]
    assert [scorer.propagate() and scorer.choose()[0] for scorer in scorers] == [0, 4]


def test_tier_one_is_heard_in_order_and_authority_ends_the_decision():
    problem = graph([], [2, 3, 4, 5])
    assert order(problem, "mandate: dom - 3; veto: 3 - index; max: dom", 1) == [2]
    assert order(problem, "veto: 3 - index; mandate: dom - 3; min: dom", 1) == [3]
    assert order(problem, "mandate: dom - 9; max: dom", 1) == [3]


def test_victory_gives_the_last_variable_any_value():
    problem = graph([], [3, 3])
    assert solve(problem, "lex+largest").values == [2, 2]
    assert solve(problem, "lex+largest+victory").values == [2, 0]


def test_a_promoted_advisor_outranks_every_vote():
    stage = Stage(((Advisor("max", "dom", 100),),), promoted=(Rule("min", "dom"),))
    assert order(graph([], [4, 2, 3]), Heuristic((stage,))) == [1, 2, 0]


def test_disconnect_takes_the_cut_vertex():
    problem = graph([*ring(0, 1, 2), *ring(4, 5, 6), (2, 3), (3, 4)], [4] * 7)
    assert order(problem, "lex+disconnect", 1) == [3]


def test_enforcer_keeps_to_one_component():
    problem = graph([*ring(0, 2, 4, 6, 8), *ring(1, 3, 5, 7)], [5] * 9)
    planned = parse_heuristic("lex+one-component")
    assert order(problem, planned)[:5] == [0, 2, 4, 6, 8]
    assert order(problem, replace(planned, rules=()))[:3] == [0, 1, 2]


def test_enforcer_abandons_a_plan_when_search_leaves_its_node():
    problem = graph([*ring(0, 1, 2, 3), *ring(4, 5, 6)], [5] * 7)
    scorer = Scorer(problem, parse_heuristic("lex+one-component"))
    scorer.assign(0, 0)
    scorer.assign(1, 1)
    assert scorer.choose()[0] == 4
    scorer.backtrack(0)
    assert scorer.choose()[0] == 0


def test_no_tree_postpones_trees_as_they_appear():
    problem = graph([(0, 1), *ring(2, 3, 4), *ring(5, 6, 7)], [5] * 8)
    assert order(problem, "lex+no-tree")[:3] == [2, 5, 0]


def test_maximally_restricted_takes_the_tightest_component():
    problem = graph([*ring(0, 1, 2, 3), *ring(4, 5, 6)], [9] * 4 + [4] * 3)
    assert order(problem, "lex+maximally-restricted")[:3] == [4, 5, 6]


@pytest.mark.parametrize("seed", range(20))
def test_component_metrics_against_scipy(seed):
    rng, n = np.random.default_rng(seed), 14
    edges = {tuple(sorted(rng.choice(n, 2, replace=False).tolist())) for _ in range(13)}
    matrix = np.zeros((n, n), bool)
    matrix[tuple(np.array(list(edges)).T)] = True
    labels = connected_components(matrix, directed=False)[1]
    expected = {"component": [], "acyclic": [], "cut": [], "root": []}
    for x in range(n):
        own = np.flatnonzero(labels == labels[x])
        rest = own[own != x]
        pieces = np.bincount(connected_components(matrix[np.ix_(rest, rest)], directed=False)[1])
        expected["component"].append(len(own))
        expected["root"].append(own[0])
        expected["acyclic"].append(matrix[own].sum() == len(own) - 1)
        expected["cut"].append(sum(sorted(pieces[pieces > 1])[:-1]))
    for name, values in expected.items():
        assert scores(graph(edges, [3] * n), name) == values, name


def test_components_join_through_wide_constraints():
    problem = graph([(2, 3)], [3] * 5)
    problem.table(["x0", "x1", "x2"], list(permutations(range(3))))
    assert scores(problem, "component") == [4, 4, 4, 4, 1]
    assert scores(problem, "acyclic") == [1] * 5


def test_lookahead_metrics_on_a_problem_worked_by_hand():
    problem = graph([(0, 1), (0, 2)], [4, 2, 3, 4])
    expected = {
        "smallest": [1, 1, 2, 2],
        "forces": [1, 1, 0, 0],
        "touches": [2, 2, 1, 0],
        "sconflicts": [2, 2, 1, 0],
        "demand": [4, 4, 3, 2],
    }
    assert {name: scores(problem, name, 0) for name in expected} == expected
    assert scores(problem, "spairs") == [5, 2, 3, 0]
    assert scores(problem, "sdom") == [4, 2, 3, 4]


@pytest.mark.parametrize(
    ("standard", "expected"),
    [
        (None, {3}),
        ("arbitrary", {0}),
        ("take-the-best", {2}),
        ("vote", {1}),
        ("minimalist", {1, 2}),
    ],
)
def test_recognition_prefers_what_was_chosen_before(standard, expected):
    problem, chosen = graph([], [3, 9, 2, 10]), set()
    advisors = Advisor("max", "dom", 1), Advisor("max", "index", 1.2)
    for seed in range(20):
        scorer = Scorer(problem, voters(*advisors, recognition=standard), seed)
        for x in range(3):
            scorer.choose(x)
        chosen.add(scorer.choose()[0])
    assert chosen == expected


def test_take_the_last_starts_with_the_reason_that_last_decided():
    advisors = Advisor("max", "dom", 2), Advisor("min", "index")
    chosen = {}
    for standard in ("take-the-last", "take-the-best"):
        scorer = Scorer(graph([], [3, 3, 9]), voters(*advisors, recognition=standard))
        for x in (0, 1, -1, 2, -1):  # dom cannot tell 0 from 1, so index decides
            chosen[standard] = scorer.choose(x)[0]
    assert chosen == {"take-the-last": 0, "take-the-best": 2}


def test_an_advisor_keeps_to_its_limit_on_work():
    def run(*costly):
        groups = ((Advisor("min", "dom/ddeg"), *costly),)
        return solve(HARD.generate(1), Heuristic((Stage(groups),), comments="ranks"))

    useless = Advisor("max", "0*confidence")
    alone, free, limited = run(), run(useless), run(replace(useless, limit=500))
    assert alone.nodes == free.nodes == limited.nodes > 20
    assert (limited.work - alone.work) * 1e9 < 500 * alone.nodes + 50_000
    assert (free.work - alone.work) * 1e9 > 2000 * alone.nodes


def test_only_representations_in_use_are_computed():
    network = network_of(HARD.generate(0))
    lean, full = (new_state(network, parse_heuristic(h)) for h in ("dom+later", "max: kappa"))
    assert not (hasattr(lean, "visit") or hasattr(lean, "tightness"))
    assert len(full.visit) and len(full.tightness)


@pytest.mark.parametrize("comments", ["ranks", "scaled"])
@pytest.mark.parametrize("branching", ["binary", "k-way"])
def test_the_whole_hierarchy_keeps_every_solution(comments, branching, tmp_path):
    groups = [
        (tuple(replace(a, weight=1 + i % 7) for i, (s, a) in enumerate(tier_three()) if s == own),)
        for own in ("variable", "value")
    ]
    heuristic = Heuristic(
        (Stage(*groups, 0.3, (Rule("min", "dom"),)), Stage(*groups)),
        "random",
        branching,
        Restarts(1, 1.1),
        rules=tuple(RULES.values()),
        planners=tuple(PLANNERS.values()),
        comments=comments,
        recognition="take-the-last",
    )
    heuristic.save(tmp_path / "all.json")
    assert Heuristic.load(tmp_path / "all.json") == heuristic
    for problem in map(mixed_problem, range(60)):
        count = len(all_solutions(problem))
        assert solve(problem, heuristic, count=True).solutions == count
        assert solve(problem, heuristic).status == ("sat" if count else "unsat")


def test_the_catalogue_has_duals_and_the_papers_number():
    assert len(set(tier_three())) >= 60
    assert len(set(tier_three(papers_only=True))) == 38


@pytest.mark.parametrize("text", ["plan veto: cut", "veto: promise", "plan max: nothing"])
def test_bad_tiers_are_refused(text):
    with pytest.raises(InputError):
        parse_heuristic(text)
