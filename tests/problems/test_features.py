import itertools
import random

import numpy as np
import pytest

from acebridge_problems import ArcCircuit, Problem, shuffled
from acebridge_problems.features import FEATURES, analysis_of, roles
from whole import KINDS, random_problem

JOBS = [[(0, 3), (1, 2), (2, 4)], [(0, 2), (2, 1), (1, 7)]]


def by_name(problem, feature):
    return dict(zip(problem.names, FEATURES[feature].column(problem).tolist(), strict=True))


def job_shop(style):
    """Precedences from a start to a start, from an end to a start, or from an end to an end."""
    problem = Problem()
    machines, ends = {}, []
    for j, job in enumerate(JOBS):
        for k, (machine, size) in enumerate(job):
            start, end = (problem.variable(f"{v}_{j}_{k}", range(40)) for v in "se")
            problem.linear([start, end], [1, -1], "==", -size)
            machines.setdefault(machine, []).append((start, size))
            if k and style == "starts":
                problem.linear([start, f"s_{j}_{k - 1}"], [1, -1], ">=", job[k - 1][1])
            elif k and style == "mixed":
                problem.linear([f"e_{j}_{k - 1}", start], [1, -1], "<=", 0)
            elif k:
                problem.linear([end, f"e_{j}_{k - 1}"], [2, -2], ">=", 2 * size)
        ends.append(end)
    for tasks in machines.values():
        problem.no_overlap(*zip(*tasks, strict=True))
    problem.maximum(problem.variable("makespan", range(40)), ends)
    problem.minimise("makespan")
    return problem


@pytest.mark.parametrize("style", ["starts", "mixed", "ends"])
@pytest.mark.parametrize("seed", [None, 1])
def test_a_job_shop_however_it_is_written(style, seed):
    problem = job_shop(style) if seed is None else shuffled(job_shop(style), seed)
    found = {name: by_name(problem, name) for name in FEATURES}
    loads = {0: 5, 1: 9, 2: 5}
    for j, job in enumerate(JOBS):
        for k, (machine, size) in enumerate(job):
            expected = {
                "head": sum(size for _, size in job[:k]),
                "tail": sum(size for _, size in job[k:]),
                "duration": size,
                "usage": 1,
                "load": loads[machine],
                "nextload": loads[job[k + 1][0]] if k < 2 else 0,
                "cost": 1,
                "position": 3 * j + k,
                "row": j,
                "column": k,
            }
            assert {name: found[name][f"s_{j}_{k}"] for name in expected} == expected
    assert found["head"]["makespan"] == 10
    assert set(roles(problem)) == {"start_s", "end_e", "objective", "constant"}


def test_heads_and_tails_are_longest_paths():
    rng = random.Random(1)
    for _ in range(20):
        problem = Problem()
        xs = problem.array("x", 7, range(100))
        lags = {p: rng.randint(0, 9) for p in itertools.combinations(xs, 2) if rng.random() < 0.4}
        for pair, lag in lags.items():
            problem.linear(pair, [-1, 1], ">=", lag)
        head, tail = [0] * 7, [0] * 7
        for _ in xs:
            for (a, b), lag in lags.items():
                head[b], tail[a] = max(head[b], head[a] + lag), max(tail[a], tail[b] + lag)
        assert FEATURES["head"].column(problem).tolist() == head
        assert FEATURES["tail"].column(problem).tolist() == tail


@pytest.mark.parametrize("own_starts", [False, True])
def test_alternative_tasks(own_starts):
    problem = Problem()
    machines = [[], []]
    for k, sizes in enumerate([(3, 5), (6, 4)]):
        start, end = (problem.variable(f"{v}{k}", range(30)) for v in "se")
        chosen = [problem.variable(f"p{k}_{m}", range(2)) for m in range(2)]
        problem.exactly_one(chosen)
        for m, (present, size) in enumerate(zip(chosen, sizes, strict=True)):
            own = problem.variable(f"s{k}_{m}", range(30)) if own_starts else start
            problem.linear([own, start], [1, -1], "==", 0, only_if={present: 1})
            problem.linear([end, own], [1, -1], "==", size, only_if={present: 1})
            machines[m].append((own, size, present))
    problem.linear(["e0", "s1"], [1, -1], "<=", 0)
    for tasks in machines:
        problem.no_overlap(*zip(*tasks, strict=True))
    duration, role = (
        by_name(problem, "duration"),
        dict(zip(problem.names, roles(problem), strict=True)),
    )
    assert [duration[x] for x in ("s0", "s1", "p0_0", "p0_1", "p1_0")] == [3, 4, 3, 5, 6]
    assert (by_name(problem, "tail")["s0"], by_name(problem, "head")["s1"]) == (7, 3)
    assert [role[x] for x in ("s0", "e0", "p0_1")] == ["start_s", "end_e", "presence_p"]
    assert role.get("s0_1", "alternative_s") == "alternative_s"
    assert analysis_of(problem).schedule.successor[problem.index("p0_1")] == problem.index("s1")


def test_arcs_without_names():
    distances = {(0, 1): 2, (0, 2): 7, (1, 0): 0, (1, 2): 4, (2, 0): 5, (2, 1): 6}
    problem = Problem(names=[f"#{x}" for x in range(6)], domains=[range(2)] * 6)
    problem.constraints.append(ArcCircuit(tuple(range(6)), (1,) * 6, *zip(*distances, strict=True)))
    problem.minimise(range(6), distances.values())
    assert roles(problem) == ["arc"] * 6 + ["objective"]
    assert FEATURES["cost"].column(problem)[:6].tolist() == list(distances.values())
    assert FEATURES["regret"].column(problem)[:6].tolist() == [5, -5, 4, -4, 1, -1]


def test_costs_pass_through_definitions_and_not_through_capacities():
    problem = Problem()
    items = problem.array("take", 3, range(2))
    problem.linear(items, [2, 3, 5], "<=", 8)
    problem.linear([*items, problem.variable("worth", range(99))], [4, 0, 9, -1], "==", 0)
    problem.maximise(["worth"], [2])
    assert FEATURES["cost"].column(problem)[items].tolist() == [-8, 0, -18]
    assert FEATURES["share"].column(problem)[items].tolist() == pytest.approx(
        [2 / 8 + 4 / 98, 3 / 8, 5 / 8 + 9 / 98]
    )


def test_shares_of_bins_and_resources(xcsp3):
    problem = xcsp3(
        '<array id="b" size="[3]">0..2</array><array id="s" size="[2][1]">0..9</array>',
        "<binPacking><list>b[]</list><sizes>2 5 4</sizes>"
        "<condition>(le,10)</condition></binPacking>"
        "<cumulative><origins>s[][]</origins><lengths>2 3</lengths><heights>1 4</heights>"
        "<condition>(le,4)</condition></cumulative>",
    )
    assert FEATURES["share"].column(problem)[:5].tolist() == [0.2, 0.5, 0.4, 0.25, 1]
    assert FEATURES["usage"].column(problem)[3:5].tolist() == [1, 4]
    assert FEATURES["load"].column(problem)[3] == 3.5
    assert roles(problem)[:5] == ["b", "b", "b", "s", "s"]


def test_regret_of_a_variable_with_an_indicator_for_each_value():
    problem = Problem()
    x = problem.variable("x", range(3))
    flags = [problem.auxiliary_variable(range(2)) for _ in range(3)]
    for value, flag in enumerate(flags):
        problem.table([x, flag], [(a, int(a == value)) for a in range(3)])
    problem.minimise(flags, [9, 2, 5])
    assert FEATURES["regret"].column(problem)[x] == 3


def test_a_changed_problem_is_analysed_again():
    problem = Problem()
    a, b = problem.array("x", 2, range(9))
    assert by_name(problem, "tail")["x[0]"] == 0
    problem.linear([a, b], [1, -1], "<=", -3)
    assert by_name(problem, "tail")["x[0]"] == 3


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_every_column_is_finite(kind):
    for seed in range(10):
        problem = random_problem(kind, random.Random(seed))
        problem.minimise(0)
        if seed == 0:
            problem.domains[-1] = ()
        assert all(role.isidentifier() for role in roles(problem))
        for feature in FEATURES.values():
            numbers = feature.column(problem)
            assert numbers.shape == (len(problem.names),) and np.isfinite(numbers).all()
