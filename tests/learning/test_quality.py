"""Learning rules for models with an objective."""

import random
from dataclasses import replace
from itertools import permutations

import pytest
from ortools.sat.python import cp_model

import acebridge
from acebridge import Builder, InputError, Problem
from acebridge.learning.parameters import Budget, LearnerParameters

SMALL = Budget(work=0.5, longest_run=0.01, least_effort=1, training_growth=1, validation_growth=1.5)
QUICK = {"workers": 1, "learner": LearnerParameters(rules=SMALL, judging_quality=SMALL)}


def tour(size, seed=0):
    rng, model = random.Random(seed), cp_model.CpModel()
    places = [complex(rng.randrange(1000), rng.randrange(1000)) for _ in range(size)]
    arcs = [(i, j, model.new_bool_var("")) for i, j in permutations(range(size), 2)]
    model.add_circuit(arcs)
    model.minimize(sum(int(abs(places[i] - places[j])) * used for i, j, used in arcs))
    return model


def knapsack(seed, size=60):
    """The best items are those with most profit for their weight, which only its column says."""
    rng, problem = random.Random(seed), Problem()
    taken = problem.array("take", (size,), range(2))
    weights, profits = ([rng.randint(5, 60) for _ in range(size)] for _ in range(2))
    problem.linear(taken, weights, "<=", sum(weights) // 3)
    problem.maximise(taken, profits)
    problem.column("yield_", taken, [p / w for p, w in zip(profits, weights, strict=True)])
    return problem


def test_a_rule_from_unnamed_variables_holds_in_cp_sat_on_a_larger_model():
    learned = acebridge.learn(Builder(tour, [20]), "ace", time_limit=10, **QUICK)
    assert learned.result.measure == "quality" and learned.provenance["time limit"] == 10
    assert "cost" in str(learned.phases[0])
    ours, default = (acebridge.solve(tour(50), h, work_limit=0.1) for h in (learned, "default"))
    assert ours.objective < (default.objective or float("inf"))
    optima = {acebridge.solve(tour(9), h).objective for h in (learned, "default")}
    assert len(optima) == 1


def test_the_users_own_column_is_found_on_a_model_that_maximises():
    learned = acebridge.learn([knapsack(seed) for seed in range(15)], **QUICK)
    tuned = next(trial for trial in learned.trials if trial.step == "Tuning the rule")
    assert "-data.yield_" in str(tuned.heuristic) and "value max" in str(tuned.heuristic)


def test_several_workers_repeat_from_a_seed():
    brief = replace(SMALL, work=0.05, longest_run=0.1, selection=0)
    options = {"learner": LearnerParameters(rules=brief, judging_quality=brief), "workers": 1}
    one, other = (acebridge.learn(tour(12), parameters={"num_workers": 4}, **options) for _ in "12")
    assert one == other
    before_the_test = [[t for t in each.trials if t.step != "Testing"] for each in (one, other)]
    assert before_the_test[0] == before_the_test[1]


def test_cp_sats_own_time_limit_is_the_time_limit():
    parameters = {"max_time_in_seconds": 7}
    learned = acebridge.learn(tour(5), parameters=parameters, timeout=0)
    assert learned.provenance["time limit"] == 7


@pytest.mark.parametrize("sources", ["random:20-8-.5-.34", [tour(4), knapsack(0, 5)]])
def test_quality_needs_objectives_of_one_sense(sources):
    with pytest.raises(InputError, match="all minimise or all maximise"):
        acebridge.learn(sources, objective="quality")


def test_cp_sats_curve_is_spread_over_its_work():
    run = acebridge.solve(tour(25), "native:bare", work_limit=0.02)
    assert 0 < run.improvement_work[0] < run.improvement_work[-1] <= run.work
