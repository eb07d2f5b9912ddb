"""Every way to search finds and proves the optimum that brute force finds."""

import random
from dataclasses import replace

import pytest

import acebridge_problems as ap
from acebridge import Heuristic, InputError, Problem, solve
from acebridge.engine import universes
from acebridge.engine.scorer import Scorer
from acebridge.engine.searches import turns
from acebridge.heuristic import parse_heuristic
from acebridge.kernel.metrics import METRICS
from truth import all_solutions, mixed_problem
from whole import KINDS, Draw

SEARCHES = [
    "default",
    "lex",
    "dom/wdeg+nogoods+guided",
    "dom+k-way+split+restarts",
    "chs+earliest+lns",
    "max: effectgap; value min: effect; dives: 5, noise 2",
    "for x: max: cost; value max: value; split; free near: incumbent; free min: distance",
]


def with_objective(problem, seed):
    rng, count = random.Random(seed), len(problem.names)
    total = problem.auxiliary_variable(range(-500, 500))
    factors = [rng.randint(-9, 9) for _ in range(count)]
    plain = [sum(map(int.__mul__, factors, row)) for row in all_solutions(mixed_problem(seed))]
    problem.linear([*range(count), total], [*factors, -1], "==", 0)
    problem.objective = ap.Objective(total, maximise=seed % 2 == 1)
    return problem, (max if seed % 2 else min)(plain, default=None)


@pytest.mark.parametrize("search", SEARCHES)
def test_the_optimum_is_that_of_brute_force(search, monkeypatch):
    monkeypatch.setattr(turns, "_TURN", 2000)  # so that all the searches get turns
    for seed in range(80):
        problem, best = with_objective(mixed_problem(seed), seed)
        run = solve(problem, search, propagation="arc" if seed % 5 == 0 else None)
        assert (run.objective, run.optimal) == (best, best is not None), seed
        figures = [figure for _, figure in run.improvements]
        assert figures == sorted(set(figures), reverse=seed % 2 == 0)


@pytest.mark.parametrize("wide", [False, True])
def test_neighbourhoods_keep_every_whole_constraint(wide, monkeypatch):
    monkeypatch.setattr(turns, "_TURN", 300)
    for name in ("_WORD", "_HOLES") if wide else ():
        monkeypatch.setattr(universes, name, 1)
    for seed, kind in enumerate([*KINDS, *[ap.NoOverlap, ap.Cumulative] * 6] * 3):
        rng = random.Random(seed)
        problem = (draw := Draw(rng)).problem
        problem.constraints += [KINDS[kind](draw, 3), KINDS[ap.ConditionalLinear](draw, 2)]
        prices = [rng.randint(-9, 9) for _ in problem.names]
        totals = [sum(map(int.__mul__, prices, row)) for row in all_solutions(problem)]
        problem.minimise(range(len(prices)), prices)
        for search in ("default", "max: random; value max: random; earliest; dives: 1; lns"):
            assert solve(problem, search).objective == min(totals, default=None), (seed, search)


def test_a_phase_that_finds_no_variable_says_so():
    (note,) = solve(job_shop(SHOP), "for strat: min: lb").adapted
    assert note.startswith("no variable has the role strat") and "start_s" in note


def job_shop(jobs):
    """Each job is a list of machines and durations."""
    problem, machines = Problem("job shop"), {}
    horizon = sum(duration for job in jobs for _, duration in job)
    makespan = problem.variable("makespan", range(horizon + 1))
    for j, job in enumerate(jobs):
        starts = [problem.variable(f"s_{j}_{k}", range(horizon + 1)) for k in range(len(job))]
        for start, after, (machine, duration) in zip(
            starts, [*starts[1:], makespan], job, strict=True
        ):
            problem.linear([start, after], [1, -1], "<=", -duration)
            task = start, problem.constant(duration), problem.constant(1)
            machines.setdefault(machine, []).append(task)
    for tasks in machines.values():
        problem.constraints.append(ap.NoOverlap(sum(zip(*tasks, strict=True), ())))
    problem.objective = ap.Objective(makespan)
    return problem


def random_jobs(count, machines, seed):
    rng = random.Random(seed)
    orders = (rng.sample(range(machines), machines) for _ in range(count))
    return [[(machine, rng.randint(1, 30)) for machine in order] for order in orders]


@pytest.mark.parametrize("search", ["default", "for start: min: lb - .2*tail; earliest; lns"])
def test_job_shops_have_the_optimum_that_cp_sat_proves(search):
    for seed in range(4):
        problem = job_shop(random_jobs(4, 4, seed))
        run = solve(problem, search)
        assert (run.objective, run.optimal) == (solve(problem, solver="cp-sat").objective, True)


def test_dives_and_neighbourhoods_improve_on_one_dive():
    problem, rule = job_shop(random_jobs(15, 15, 0)), "for start: min: lb - .1*tail; earliest"
    one, noisy, freed = (
        solve(problem, f"{rule}; {more}", work_limit=0.2)
        for more in ("dives: 1", "dives: 200, noise 8", "dives: 1; lns")
    )
    first = one.improvements[0][1]
    assert noisy.improvements[0][1] == freed.improvements[0][1] == first
    assert freed.objective < noisy.objective < first
    assert (freed.status, freed.optimal, freed.bound <= freed.objective) == ("unknown", False, True)


@pytest.mark.parametrize("search", ["default", "lex", "dom/wdeg+restarts"])
def test_a_range_of_a_billion_is_not_walked(search):
    problem = Problem()
    for name in "xyz":
        problem.variable(name, range(10**9 + 1))
    problem.linear(list("xyz"), [1, 1, -1], "==", 0)
    problem.linear(list("xy"), [3, -1], "==", 0)
    problem.objective = ap.Objective(2, maximise=True)
    run = solve(problem, search, node_limit=5000)
    assert (run.objective, run.optimal) == (10**9, True)


def scores(scorer, x=-1):
    scorer.choose(x)
    s = scorer.state
    if x >= 0:
        return s.support[: len(scorer.values(x))].tolist()
    names = scorer.state.source.problem.names
    options = [y for y in s.scored[: s.scored_count] if s.phase[y] == 0]
    return dict(zip((names[y] for y in options), s.support.tolist(), strict=False))


SHOP = [[(0, 30), (1, 20)], [(1, 40), (0, 10)], [(0, 5), (1, 7)]]
AFTER_TWO_STARTS = {
    # With s_0_0 = 0 and s_1_0 = 2: the values for s_0_1, s_1_1, s_2_0 and s_2_1.
    "lb": [42, 42, 30, 42],
    "ub": [92, 102, 100, 105],
    "workleft": [27, 15, 15, 27],
    "idle": [0, 12, 0, 0],
    "ready": [42, 42, 30, 42],
    "nextwork": [0, 0, 27, 0],
    "nextwait": [0, 0, 7, 0],
    "tail": [20, 10, 12, 7],
    "incumbent": [0, 50, 0, 0],
    "jitter": [0, 0, 0, 0],
    "data.due": [0, 0, 2.5, 0],
}


@pytest.mark.parametrize("name", AFTER_TWO_STARTS)
def test_metrics_of_tasks_on_a_shop_worked_by_hand(name):
    problem = job_shop(SHOP)
    problem.hint[problem.index("s_1_1")] = 50
    problem.column("due", ["s_2_0"], [2.5])
    scorer = Scorer(problem, parse_heuristic(f"max: {name}"), propagation=None)
    scorer.narrow_bounds(problem.index("s_0_0"), 0, 0)
    scorer.narrow_bounds(problem.index("s_1_0"), 2, 2)
    assert scorer.propagate()
    assert list(scores(scorer).values()) == AFTER_TWO_STARTS[name]


def priced():
    problem = Problem()
    for name, values in (("x", [0, 2, 3]), ("y", [1, 2]), ("z", [0, 1]), ("w", [0, 1])):
        problem.variable(name, values)
    total = problem.auxiliary_variable(range(-100, 100))
    problem.linear(["x", "y", total], [5, -2, -1], "==", 0)
    problem.linear(["y", "z"], [1, 1], "<=", 2)
    problem.objective = ap.Objective(total)
    return problem


def test_effects_are_counted_probes():
    scorer = Scorer(priced(), parse_heuristic("max: effectgap; value max: effect"), 0, None)
    scorer.propagate()
    assert scores(scorer, 0) == [0, 10, 15]
    assert scorer.state.probes == 3
    scorer = Scorer(priced(), parse_heuristic("max: effectgap"), 0, None)
    scorer.propagate()
    assert scores(scorer) == {"x": 10, "y": 2, "z": 2, "w": 0}


def test_distance_counts_constraints_from_one_variable():
    problem = Problem("path", [f"x{x}" for x in range(9)], [range(3)] * 9)
    for x in range(8):
        problem.linear([x, x + 1], [1, 1], "<=", 3)
    found = list(scores(Scorer(problem, parse_heuristic("max: distance"), 5)).values())
    assert found == [abs(x - found.index(0)) for x in range(9)]


def test_every_structural_metric_is_tested_here():
    tested = {*AFTER_TWO_STARTS, "effect", "effectgap", "distance"}
    assert {metric.name for metric in METRICS if metric.structural} <= tested


def test_phases_come_first_and_in_order():
    problem = Problem()
    for name in ("a1", "a2", "b1", "b2", "c1", "c2"):
        problem.variable(name, range(3))
    heuristic = parse_heuristic(
        "max: index; for c: min: index; for a: max: index; value max: value"
    )
    for incremental_from in (None, 2):
        scorer, decisions = Scorer(problem, heuristic, incremental_from=incremental_from), []
        while choice := scorer.choose():
            scorer.assign(*choice)
            decisions.append(choice)
        assert decisions == [(4, 0), (5, 0), (1, 2), (0, 2), (3, 0), (2, 0)]


def test_data_that_the_problem_lacks_is_named():
    with pytest.raises(InputError, match=r"reads data\.due, but problem has no data"):
        solve(priced(), "min: data.due")


def test_a_file_keeps_the_whole_search(tmp_path):
    heuristic = parse_heuristic(f"guided; {SEARCHES[-1]}; dives: 3, noise 0.5")
    heuristic.save(tmp_path / "h.json")
    assert Heuristic.load(tmp_path / "h.json") == heuristic != replace(heuristic, lns=None)


def test_the_earliest_of_alternative_tasks_is_made_present_and_then_started():
    problem, machines = Problem(), [[], []]
    for job, durations in enumerate([(4, 6), (4, 6), (5, 9)]):
        start = problem.variable(f"s{job}", range(100))
        presences = [problem.variable(f"on{job}_{machine}", range(2)) for machine in range(2)]
        problem.constraints.append(ap.ExactlyOne(tuple(presences), (1, 1)))
        for tasks, duration, presence in zip(machines, durations, presences, strict=True):
            tasks.append((start, problem.constant(duration), presence))
    problem.constraints += [ap.NoOverlap(sum(zip(*tasks, strict=True), ())) for tasks in machines]
    run = solve(problem, "for presence, start: min: ready + duration; earliest")
    taken = [name for name, value in run.solution.items() if name.startswith("on") and value]
    assert taken == ["on0_0", "on1_1", "on2_0"]
    assert [run.solution[f"s{job}"] for job in range(3)] == [0, 0, 4]


@pytest.mark.parametrize("search", ["default", "min: random; value min: random"])
def test_priced_choices_have_the_optimum_and_the_count_of_brute_force(search):
    for seed in range(40):
        rng, problem = random.Random(seed), Problem()
        flags = [problem.variable(f"b{x}", range(2)) for x in range(8)]
        for _ in range(3):
            scope = tuple(rng.sample(flags, 3))
            problem.constraints.append(ap.ExactlyOne(scope, tuple(rng.choices((0, 1, 1), k=3))))
        prices = [rng.choice([-70, -2, 1, 1, 5, 90]) for _ in flags]
        totals = [sum(map(int.__mul__, prices, row)) for row in all_solutions(problem)]
        total = problem.auxiliary_variable(range(-800, 800))
        problem.linear([*flags, total], [*prices, -1], "==", 0)
        problem.objective = ap.Objective(total, maximise=seed % 2 == 1)
        assert solve(problem, search).objective == (max if seed % 2 else min)(totals, default=None)
        assert solve(problem, search, count=True).solutions == len(totals)
