import time
from dataclasses import replace
from functools import cache

import pytest

from acebridge import Heuristic, InputError, Options, Problem, solve
from acebridge.engine.network import network_of
from acebridge.heuristic import parse_heuristic
from acebridge.learning.forr import Learner, Settings, learn_advisors, promising_advisors
from acebridge.learning.forr.phases import without_poor_advisors
from acebridge.learning.forr.trace import attempt
from acebridge.learning.task import Task
from acebridge.sources import Generated, Stream, read_sources
from acebridge_problems import AllDifferent, parse_class
from truth import mixed_problem

HARD, EASY = "random:20-6-.3-.33,tree", "random:12-5-.2-.2"
LONG = "random:30-8-.26-.33,tree"
FEW = tuple(
    f"{subject} {way}: {name}"
    for subject, name in [("", "dom"), ("", "ddeg"), ("", "dom/tdeg"), ("value", "promise")]
    for way in ("min", "max")
)


@cache
def networks(text, count, stream=Stream.TRAINING):
    return [network_of(Generated(parse_class(text), 0, i, stream).load()) for i in range(count)]


def taught(text=HARD, count=30, **settings):
    learner = Learner(Settings(**{"advisors": FEW, "subset": 0.6, **settings}), Options(seed=1))
    learner.learn(networks(text, count))
    return learner


def failures(heuristic, text=HARD):
    unseen = networks(text, 30, Stream.REPORT)
    return sum(attempt(each, heuristic, Options(node_limit=2000))[0].failures for each in unseen)


@pytest.mark.parametrize("weights", ["share", "support"])
def test_learned_weights_beat_equal_ones_and_dom_ddeg(weights):
    learner = taught(count=60, weights=weights)
    equal = learner.heuristic(replace(learner.structure, drop=False, equal_weights=True))
    assert failures(learner.heuristic()) <= min(
        failures(equal) / 2, failures(parse_heuristic("dom/ddeg"))
    )


def test_only_the_subset_that_voted_is_judged():
    heard = [
        taught(count=1, text=EASY, subset=subset).ledgers[0].sums["heard"][0, :6]
        for subset in (1, 0.5)
    ]
    assert heard[0].all()
    assert 0 < heard[1].astype(bool).sum() < 6


@pytest.mark.parametrize(
    "change",
    [
        {"risk": True},
        {"weights": "share"},
        {"weights": "digression"},
        {"comments": "scaled"},
        {"ties": "lexical"},
        {"continual": ("drop",)},
        {"seconds": 1e-9},
    ],
    ids=str,
)
def test_each_setting_reaches_the_learner(change):
    usual = {"falling": 0, "steps": 20_000, "window": 3, "tolerance": 1, "subset": 0.3}
    plain, changed = (taught(f"{LONG},sat", 6, **usual | own) for own in ({}, change))
    assert plain.ledgers[0].weights().tolist() != changed.ledgers[0].weights().tolist()


def test_analysis_adopts_a_planner_where_it_pays():
    # Lexical order refutes the four pigeons again for each colouring of the pair.
    constraints = [AllDifferent((0, 1)), AllDifferent((2, 3, 4, 5))]
    problem = Problem("p", list("xyabcd"), [range(3)] * 6, constraints, pairwise=True)
    composed = [network_of(problem)] * 5
    learner = Learner(Settings((), ties="lexical", steps=200), Options())
    learner.analyse(composed, ["planners"], "failures")
    assert learner.heuristic().planners


def test_refutations_teach_variable_order():
    def learned(**settings):
        (stage,) = taught("random:20-6-.3-.42,tree,unsat", **settings).heuristic().stages
        return [str(advisor) for _, advisor in stage.advisors()]

    assert "min dom/tdeg" in learned()
    assert learned(refutations=False) == []


def test_rising_bounds_solve_what_the_first_cannot():
    solved = [
        taught(count=10, steps=2, falling=0, rising=rising).knowledge.solved for rising in (0, 12)
    ]
    assert (sum(solved[0]), sum(solved[1])) == (0, 10)


def test_falling_bounds_learn_from_better_solutions():
    wasted = [
        taught(f"{HARD},sat", 10, steps=5000, falling=falling).ledgers[0].sums["wasted"][0, -1]
        for falling in (0, 10)
    ]
    assert wasted[1] < wasted[0] / 2


def test_full_restart():
    misled = {"advisors": ("max: dom/tdeg",), "steps": 20, "falling": 0}
    assert taught(**misled).full_restarts > 0
    assert taught(**misled, full_restart=0).full_restarts == taught(EASY).full_restarts == 0


def test_stopping_rules():
    assert taught(EASY, 60).problems == 60
    assert 5 <= taught(EASY, 60, stop="expert", expert_solutions=5).problems < 30
    assert taught(EASY, 60, stop="expert", expert_solutions=5, expert_steps=1).problems == 60
    assert 10 <= taught(EASY, 60, stop="stable", window=10).problems < 60
    assert taught(EASY, 60, stop="stable", window=10, tolerance=1e-9).problems == 60


def test_a_limit_on_processor_time():
    network = network_of(parse_class("random:80-12-.3-.2").generate(0))
    run, _ = attempt(network, parse_heuristic("dom"), Options(node_limit=10**7), seconds=0.01)
    assert run.status == "unknown"
    assert run.nodes < 10**7


def test_the_break_point_follows_the_errors_and_outlasts_a_phase():
    assert taught(EASY).knowledge.break_point < 0.1
    learner = taught("colouring:n=60,degree=4.4,sat", falling=0)
    assert 0.1 < learner.knowledge.break_point < 0.9
    heard = learner.ledgers[0].sums["heard"].copy()
    learner.learn(networks(EASY, 3))
    assert learner.knowledge.break_point > 0.1
    assert (learner.ledgers[0].sums["heard"] >= heard).all()


def test_continual_restructuring():
    settings = {"advisors": ("papers",), "count": 20, "window": 10}
    assert taught(EASY, **settings).structure.final_stage is None
    assert taught(EASY, **settings, continual=("final-stage",)).structure.final_stage == "arbitrary"


def test_a_preliminary_phase_suppresses_poor_advisors():
    kept = without_poor_advisors(Settings(FEW), networks(f"{HARD},sat", 30), Options())
    names = [str(advisor) for _, advisor in kept.parts]
    assert {"min dom/tdeg", "max promise"} <= set(names)
    assert not {"max dom/tdeg", "min promise"} & set(names)


def test_ablation_and_limits():
    advisors = ("later", "no-tree", "min: dom", "max: dom")
    assert len(Settings(advisors).parts) == 5  # with Enforcer
    for name, left in {"tier1": 3, "tier2": 4, "tier3": 3, "min:(dom)": 4, "enforcer": 4}.items():
        assert len(Settings(advisors, without=(name,)).parts) == left
    learner = taught(EASY, 5, advisors=advisors, limits={"later": 70, "tier3": 90})
    heuristic = learner.heuristic(replace(learner.structure, drop=False))
    assert [heuristic.rules[1].limit, heuristic.stages[0].variables[0][0].limit] == [70, 90]
    with pytest.raises(InputError, match="not among"):
        Settings(advisors, without=("max: deg",))


@pytest.mark.parametrize("branching", ["binary", "k-way"])
def test_learning_on_every_kind_of_constraint(branching, tmp_path):
    learner = Learner(Settings(branching=branching, equal_stages=3, comments="scaled"), Options())
    learner.learn(network_of(mixed_problem(seed)) for seed in range(60))
    heuristic = replace(learner.heuristic(), provenance={"metaknowledge": learner.metaknowledge()})
    heuristic.save(tmp_path / "learned.json")
    assert Heuristic.load(tmp_path / "learned.json") == heuristic
    for problem in map(mixed_problem, range(60, 80)):
        assert (
            solve(problem, heuristic, count=True).solutions == solve(problem, count=True).solutions
        )


def task(**fields):
    return Task(read_sources(HARD), **{"effort": 0.1, "seed": 2, **fields})


def test_learn_advisors_repeats_and_reports():
    first = task()
    heuristic = learn_advisors(first)
    assert heuristic == first.best == learn_advisors(task())
    assert [age for age, _ in heuristic.provenance["curve"]] == [4, 8, 16, 20]
    assert heuristic.provenance["metaknowledge"]
    assert failures(heuristic) <= failures(parse_heuristic("dom/ddeg"))


def test_learn_advisors_leaves_values_alone_if_asked():
    heuristic = learn_advisors(task(orders_values=False, effort=0.05))
    assert not any(stage.values for stage in heuristic.stages)
    assert all(rule.subject == "variable" for rule in heuristic.rules)


def test_learn_advisors_keeps_its_best_when_time_runs_out():
    calls = []

    def expire(step, done):
        calls.append(step)
        late.deadline = time.monotonic() - 1 if len(calls) > 100 else late.deadline

    late = task(on_progress=expire)
    with pytest.raises(TimeoutError):
        learn_advisors(late)
    assert late.best.comments == "ranks"


def test_promising_advisors_come_best_first():
    found = promising_advisors(task(effort=1), 30)
    weights = [advisor.weight for _, advisor in found]
    assert weights == sorted(weights, reverse=True)
    names = [str(advisor) for _, advisor in found]
    assert "min dom/tdeg" in names
    assert "max dom/tdeg" not in names
