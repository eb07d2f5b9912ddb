"""One machine in CP-SAT, with release dates and a setup time between each two jobs."""

import random
from itertools import permutations

from ortools.sat.python import cp_model

SIZES = (10, 15, 22)


def model_of(data):
    durations, releases, setups = data
    jobs = range(len(durations))
    horizon = max(releases) + sum(durations) + sum(map(max, setups))
    model = cp_model.CpModel()
    starts = [model.new_int_var(releases[j], horizon, f"start_{j}") for j in jobs]
    model.add_no_overlap(
        model.new_fixed_size_interval_var(starts[j], durations[j], "") for j in jobs
    )

    # Node 0 of the circuit stands for the idle machine, and node j + 1 for job j.
    arcs = [(0, j + 1, model.new_bool_var(f"first_{j}")) for j in jobs]
    arcs += [(j + 1, 0, model.new_bool_var(f"last_{j}")) for j in jobs]
    for i, j in permutations(jobs, 2):
        follows = model.new_bool_var(f"follows_{i}_{j}")
        arcs.append((i + 1, j + 1, follows))
        model.add(starts[j] >= starts[i] + durations[i] + setups[i][j]).only_enforce_if(follows)
    model.add_circuit(arcs)

    makespan = model.new_int_var(0, horizon, "makespan")
    model.add_max_equality(makespan, [starts[j] + durations[j] for j in jobs])
    model.minimize(makespan)
    return model


def draw(size, seed=0):
    rng = random.Random(seed)
    durations = [rng.randint(5, 25) for _ in range(size)]
    releases = [rng.randint(0, 8 * size) for _ in range(size)]
    return durations, releases, [[rng.randint(1, 40) for _ in range(size)] for _ in range(size)]


def build(size, seed=0):
    return model_of(draw(size, seed))
