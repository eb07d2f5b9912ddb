"""Each optimisation example against brute force or a worked case, and its greedy rule."""

import itertools
from importlib import import_module

import pytest
from benchmarks.greedy import RULES, completed
from examples import bin_packing, cvrp, flexible_job_shop, job_shop, rcpsp, setup_times, tsp
from ortools.sat.python import cp_model


def optimum(model):
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value


@pytest.mark.parametrize("name", RULES)
def test_a_greedy_rule_gives_a_solution(name):
    example = import_module(f"examples.{name}")
    for seed in range(2):
        data = example.draw(example.SIZES[0], seed)
        model = example.model_of(data)
        values, objective = completed(model, RULES[name](data))
        assert len(values) == len(model.proto.variables) and objective > 0


def length(places, route):
    return sum(tsp.distance(places[i], places[j]) for i, j in itertools.pairwise([0, *route, 0]))


def test_a_tour_against_brute_force():
    cities = tsp.draw(7)
    tours = itertools.permutations(range(1, 7))
    assert optimum(tsp.model_of(cities)) == min(length(cities, tour) for tour in tours)


def test_setups_against_brute_force():
    durations, releases, setups = data = setup_times.draw(6)

    def makespan(order):
        end = releases[order[0]] + durations[order[0]]
        for i, j in itertools.pairwise(order):
            end = max(end + setups[i][j], releases[j]) + durations[j]
        return end

    assert optimum(setup_times.model_of(data)) == min(
        map(makespan, itertools.permutations(range(6)))
    )


def test_first_fit_decreasing_misses_an_optimum():
    weights = [60, 60, 45, 45, 45, 45]
    model = bin_packing.model_of(weights)
    assert (optimum(model), completed(model, RULES["bin_packing"](weights))[1]) == (2, 3)


VEHICLES = """CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 3 4
3 6 8
4 0 7
DEMAND_SECTION
1 0
2 5
3 5
4 5
DEPOT_SECTION
1
-1
"""


@pytest.mark.parametrize(
    ("example", "text", "expected"),
    [
        (job_shop, "2 2\n0 3 1 2\n0 1 1 4\n", 7),
        (flexible_job_shop, "2 2 1.3\n2 2 1 3 2 5 1 2 2\n1 1 1 4\n", 7),
        (rcpsp, "3 1\n4\n2 3 1 3\n3 2 0\n4 2 0\n", 6),
        (tsp, "TYPE: TSP\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n3 3 0\n4 0 4.0\nEOF\n", 14),
        (cvrp, VEHICLES, 10 + 23),
    ],
)
def test_a_file_worked_by_hand(tmp_path, example, text, expected):
    (tmp_path / "file").write_text(text)
    assert optimum(example.model_of(example.read(tmp_path / "file"))) == expected
