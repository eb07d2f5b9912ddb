"""The target solver's verdict on the candidates."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

import acebridge
from acebridge.builders import named_builder
from acebridge.heuristic import parse_heuristic
from acebridge.learning.target import judge
from acebridge.learning.task import OutOfTime, Task
from acebridge.learning.trials import Trial, Trials
from acebridge.solver import Options
from acebridge.solving import own_search
from acebridge.sources import Generated, read_sources
from acebridge.workers import Workers
from acebridge_problems import parse_class

EXAMPLES = Path(__file__).parents[2] / "examples"
SPARSE = "random:60-5-.125-.24,tree"
GOOD = parse_heuristic("max: tsum(tdeg/dom)/dom; value max: belief")
BAD = parse_heuristic("max: dom/ddeg; value min: promise")


def judged(sources, solver, finalists=(), workers=1, **fields):
    task = Task(read_sources(sources), solver=solver, **{"effort": 0.04, **fields})
    with Workers(workers) as pool:
        result = judge(task, list(finalists), pool)
    assert task.best == result
    return result, task


def example(name, sizes):
    return replace(named_builder(f"{EXAMPLES / name}.py:build"), sizes=sizes)


@pytest.mark.parametrize("solver", ["cp-sat", "ortools-cp"])
def test_the_result_beats_a_bad_finalist_and_the_default(solver):
    result, task = judged(SPARSE, solver, [BAD, GOOD])
    problems = [Generated(parse_class("random:150-5-.05-.24,tree"), 3, i).load() for i in range(3)]
    ours, bad, default = (
        sum(acebridge.solve(p, search, solver, failure_limit=2000).dead_ends for p in problems)
        for search in (result, BAD, "default")
    )
    assert ours < min(bad, default) / 2
    assert any("the gain in failures" in note for note in task.notes)


def test_a_seed_gives_one_result_on_any_number_of_workers():
    (one, first), (two, second) = (judged(SPARSE, "cp-sat", [GOOD], count) for count in (1, 2))
    assert (one, first.notes) == (two, second.notes)


def test_an_order_that_only_harms_is_not_kept():
    result, task = judged(example("job_shop", [4, 6]), "cp-sat")
    settings = result.settings["cp-sat"]
    assert settings.get("native") or settings["search"] == "own"
    assert task.objective == "time"


def test_a_static_order_records_where_it_held():
    parameters = {"random_seed": 3}
    targets = read_sources("random:150-5-.05-.24,tree")
    result, _ = judged(
        SPARSE, "cp-sat", [GOOD], targets=targets, options=Options(parameters=parameters)
    )
    assert result.settings["cp-sat"]["validated"] == {"variables": 150, "parameters": parameters}


def test_a_learned_order_gives_way_on_a_far_larger_refutation():
    result, _ = judged(SPARSE, "cp-sat", [GOOD])
    small, large = (
        acebridge.solve(parse_class(name).generate(0), result, "cp-sat", failure_limit=10)
        for name in (SPARSE, "random:500-8-.02-.35")
    )
    assert small.probes > 0
    assert not any("not used" in note for note in small.adapted)
    assert any("not used" in note for note in large.adapted)
    assert "fallback" in result.settings["cp-sat"]


def test_the_conflicts_of_several_workers_are_not_compared():
    options = Options(parameters={"num_workers": 2})
    _, task = judged("random:10-3-.5-.3", "cp-sat", options=options, effort=0.005)
    assert task.objective == "time"
    assert "several workers" in task.notes[0]


def test_no_value_order_is_chosen_when_none_is_wanted():
    result, _ = judged(SPARSE, "cp-sat", orders_values=False, effort=0.02)
    assert not any(stage.values for stage in result.stages)


def test_out_of_time_leaves_the_untouched_default():
    task = Task(read_sources(SPARSE), solver="cp-sat", deadline=-math.inf)
    with Workers(1) as pool, pytest.raises(OutOfTime):
        judge(task, [GOOD], pool)
    assert task.best == own_search("cp-sat", "default")


def test_a_stopped_run_loses_whatever_its_count_and_then_the_gap_decides():
    trials = Trials(Task([]), Workers(1))
    runs = [Trial(900, 1, False, 0, 9), Trial(5, 1, True, 0.1, 9), Trial(5, 1, True, 0.4, 9)]
    finished, near, far = trials.scores([[run] for run in runs])
    assert finished < near < far


def test_a_result_of_the_solvers_own_runs_as_that_search():
    problem = Generated(parse_class(SPARSE), 0, 0).load()
    one, other = (
        acebridge.solve(problem, search, "cp-sat")
        for search in (own_search("cp-sat", "bare"), "native:bare")
    )
    assert (one.nodes, one.failures, one.probes) == (other.nodes, other.failures, 0)


def test_learning_from_a_builder_gives_a_file_that_applies(tmp_path):
    learned = acebridge.learn(example("job_shop", [3, 5]), effort=0.02, workers=1)
    learned.save(tmp_path / "h.json")
    assert json.loads((tmp_path / "h.json").read_text())["provenance"]["result"]["unseen"]
    model = example("job_shop", [6]).function(6)
    ours, default = (acebridge.solve(model, search) for search in (tmp_path / "h.json", "default"))
    assert (ours.status, ours.objective) == ("sat", default.objective)
