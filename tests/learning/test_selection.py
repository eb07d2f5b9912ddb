"""The selection rules, on made-up tables of failures."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from acebridge.heuristic import Heuristic
from acebridge.learning.final_test import final_test
from acebridge.learning.measures import MEASURES, Scale
from acebridge.learning.parameters import Budget
from acebridge.learning.racing import Racer, beats
from acebridge.learning.sizes import choose_sets, problem_set
from acebridge.learning.task import Task
from acebridge.solver import Options, Run
from acebridge.sources import Stream
from acebridge_problems import parse_class

CLASS = parse_class("random:20-8-.5-.34")
NOISE = np.random.default_rng(0).lognormal(0, 0.5, (8, 2000))


def named(*names):
    return [Heuristic(settings={"made up": {"name": name}}, name=str(name)) for name in names]


class Table:
    """In place of the evaluator. `failures(name, size, place)` is None for a stopped run."""

    def __init__(self, failures):
        self.failures, self.runs = failures, Counter()

    def run(self, problems, requests, batch):
        size = parse_class(problems.label).size
        for index, request in enumerate(requests):
            name = request.search.settings["made up"]["name"]
            failures = self.failures(name, size, request.place)
            self.runs[name] += 1
            status = "unknown" if failures is None else "sat"
            work = 1e-6 * (failures or 1)
            yield index, {"status": status, "failures": failures or 1, "work": work}


def racer_of(failures, effort=0.1, source=CLASS):
    task = Task([source], effort=effort)
    return Racer(task, Table(failures), "ace", Options(), "failures", Budget())


def problems_of(racer, size=20):
    return problem_set(racer, [CLASS.resized(size)], Stream.VALIDATION)


@pytest.mark.parametrize(
    "challenger, incumbent, accepted",
    [
        ([8, 9, 7, 8] * 3, [10, 10, 10, 10] * 3, True),
        ([10] * 12, [10] * 12, False),
        ([9.8] * 12, [10] * 12, False),  # within the margin
        ([1], [100], False),  # one problem is no evidence
        ([10] * 11 + [1], [10] * 11 + [1000], False),  # one lucky run
        ([1] * 11 + [1000], [10] * 12, False),  # it wins often, but loses in total
        ([11] * 11 + [10], [10] * 11 + [40], False),  # it wins in total, but loses often
        ([5, 15] * 6 + [5], [10] * 13, False),  # noise
        ([1000] * 9 + [1, 2, 1], [1000] * 9 + [9, 8, 9], True),  # ties do not dilute a gain
    ],
)
def test_acceptance(challenger, incumbent, accepted):
    assert beats(np.array(challenger), np.array(incumbent), Budget(margin=0.05)) == accepted


def test_an_equal_challenger_is_accepted_no_more_often_than_the_confidence_allows():
    pairs = np.random.default_rng(1).lognormal(0, 1.5, (2000, 2, 20))
    assert 0.05 < np.mean([beats(a, b, Budget(margin=0)) for a, b in pairs]) < 0.17


def test_a_race_finds_the_best_within_its_share_and_spends_least_on_the_worst():
    racer = racer_of(lambda name, size, place: (100 + 40 * abs(name - 5)) * NOISE[name, place])
    alive = [int(x.name) for x in racer.race(named(*range(8)), problems_of(racer), share=0.05)]
    assert alive[0] == 5 and 0 not in alive
    assert racer.evaluator.runs[0] < racer.evaluator.runs[5] / 2
    assert 0.04 < racer.spent / racer.total < 0.055


def test_the_incumbent_stays_unless_it_is_beaten():
    for best, winner in ((99.9, 0), (50, 1)):
        costs = [100, best, 300, 400, 500]
        racer = racer_of(lambda name, size, place, costs=costs: costs[name] * NOISE[0, place])
        assert racer.race(named(*range(5)), problems_of(racer), 0.05, held=True)[0].name == str(
            winner
        )


def test_a_climb_stops_where_no_neighbour_is_better():
    racer = racer_of(lambda name, size, place: (100 + 40 * abs(name - 2)) * NOISE[0, place])

    def neighbours(heuristic):
        return named(int(heuristic.name) - 1, int(heuristic.name) + 1)

    assert racer.climb(*named(0), neighbours, problems_of(racer), share=0.05).name == "2"
    assert racer.curve[-1] == [2, pytest.approx(100 / 180)]


def test_the_last_comparison_prefers_the_earlier_of_equals_and_shuns_a_heavy_tail():
    def failures(name, size, place):
        lottery = 10**4 if place % 20 == 3 else 1
        return {"classic": 100, "steady": 50, "equal": 50, "lottery": lottery}[name]

    racer = racer_of(failures)
    ranked = racer.select(named("classic", "steady", "equal", "lottery"), [problems_of(racer)])
    assert [each.name for each in ranked] == ["steady", "classic"]


@pytest.mark.parametrize("large, winner", [({"old": 100, "new": 200}, "old"), ({}, "new")])
def test_small_problems_decide_only_where_no_large_one_is_finished(large, winner):
    def failures(name, size, place):
        return (large if size == 40 else {"old": 100, "new": 10}).get(name)

    racer = racer_of(failures)
    sets = problems_of(racer, 20), problems_of(racer, 40)
    assert racer.select(named("old", "new"), sets)[0].name == winner


@pytest.mark.parametrize("measure", [MEASURES["failures"], MEASURES["time"]])
def test_a_stopped_run_loses_whatever_its_count_and_then_the_gap_decides(measure):
    stopped = Run("unknown", failures=5, work=0.1)
    runs = [Run("sat", failures=900, work=1), replace(stopped, objective=11, bound=10)]
    runs += [replace(stopped, objective=50, bound=-50), stopped]
    finished, near, far, none = measure.costs(runs, Scale(1, 0, 1))
    assert finished < near < far < none


def curve(*steps, status="unknown", work=1):
    improvements = tuple((0, objective) for _, objective in steps)
    final = steps[-1][1] if steps else None
    at = tuple(work for work, _ in steps)
    return Run(status, work=work, objective=final, improvements=improvements, improvement_work=at)


def test_quality_ranks_by_the_whole_curve_with_no_solution_last():
    runs = [curve((0, 100), status="sat", work=0.5), curve((0, 100)), curve((0, 200), (0.5, 100))]
    runs += [curve((0, 200)), curve((0.9, 1000)), curve()]
    costs = MEASURES["quality"].costs(runs, Scale(1, 0, 1))
    assert costs == sorted(set(costs))
    late, none = MEASURES["quality"].costs([curve((1.5, 100)), curve()], Scale(1, 0, 1))
    assert late == none
    assert MEASURES["quality"].figures(runs[2:4], Scale(1, 0, 1)) == [0.25, 0.5]
    assert MEASURES["quality"].figures(runs[1:4:2], Scale(1, 0, 1, maximise=True)) == [0.5, 0]


def test_time_is_projected_but_not_the_time_before_search():
    dive, search = Run("sat", work=2, setup_work=2), Run("sat", failures=99, work=1)
    assert MEASURES["time"].costs([dive, search], Scale(9, 0, 1, 0.5)) == [2, 10]


@pytest.mark.parametrize(
    "failures_at_20, sizes", [(100, (24, 30)), (1000, (24, 24)), (10**5, (13, 13))]
)
def test_the_sizes_are_the_largest_that_the_budget_affords(failures_at_20, sizes):
    racer = racer_of(lambda name, size, place: failures_at_20 * (size / 20) ** 8, effort=1)
    sets = choose_sets(racer, named("scout"))
    assert tuple(parse_class(each.label).size for each in sets[:2]) == sizes


def final(failures, method="best"):
    racer = racer_of(lambda name, size, place: failures(name, place))
    racer.task.method = method
    learned, baseline = named("learned", "baseline")
    best, result = final_test(racer, learned, baseline, problems_of(racer))
    return best.name, result, " ".join(racer.task.notes)


def test_a_result_that_loses_the_final_test_gives_way_or_says_so():
    def failures(name, place):
        return {"learned": 200, "baseline": 100}[name] * NOISE[0, place]

    best, result, notes = final(failures)
    assert (best, result.gain.value, result.is_baseline) == ("baseline", 1, True)
    assert "lost the final test" in notes and "Gain" not in str(result)
    best, result, notes = final(failures, method="advisors")
    assert (best, result.gain.value) == ("learned", pytest.approx(0.5))
    assert "lost the final test" in notes


@pytest.mark.parametrize(
    "stopping, said",
    [
        ((), "95% interval"),
        (["baseline"], "Gain at least"),
        (["learned"], "Gain at most"),
        (["learned", "baseline"], "of the baseline's.$"),
    ],
)
def test_stopped_runs_make_the_gain_a_bound(stopping, said):
    def failures(name, place):
        if name in stopping and place == 2:
            return None
        return 50 * NOISE[1, place] if name == "learned" else 100 * NOISE[0, place]

    assert said in f"{final(failures)[1]}$"
