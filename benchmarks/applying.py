"""The processor time of reading a CP-SAT model and of `cp_sat.apply`, beside that of building it.

python benchmarks/applying.py [--reading]
"""

import random
import statistics
import sys
import time
from functools import partial
from itertools import pairwise, permutations

from ortools.sat.python import cp_model

from acebridge_exporters import cp_sat

HEURISTICS = ("dom/wdeg", "dom/tdeg+promise", "max: tsum(tdeg/dom)/dom; value max: belief")


def colouring(edges, vertices):
    model = cp_model.CpModel()
    colours = [model.new_int_var(0, 5, f"x{x}") for x in range(vertices)]
    for x, y in edges:
        model.add(colours[x] != colours[y])
    return model


def job_shop(jobs):
    model, machines, last = cp_model.CpModel(), {}, []
    horizon = sum(duration for job in jobs for _, duration in job)
    for number, job in enumerate(jobs):
        tasks = []
        for machine, duration in job:
            start = model.new_int_var(0, horizon, f"start{number},{machine}")
            end = model.new_int_var(0, horizon, f"end{number},{machine}")
            interval = model.new_interval_var(start, duration, end, f"task{number},{machine}")
            machines.setdefault(machine, []).append(interval)
            tasks.append((start, end))
        for (_, end), (start, _) in pairwise(tasks):
            model.add(start >= end)
        last.append(tasks[-1][1])
    for intervals in machines.values():
        model.add_no_overlap(intervals)
    makespan = model.new_int_var(0, horizon, "makespan")
    model.add_max_equality(makespan, last)
    model.minimize(makespan)
    return model


def tour(distances):
    model = cp_model.CpModel()
    arcs = [(i, j, model.new_bool_var(f"arc{i},{j}")) for i, j in distances]
    model.add_circuit(arcs)
    model.minimize(sum(distances[i, j] * arc for i, j, arc in arcs))
    return model


def builders():
    """The data are drawn beforehand, so that building is the model's calls alone."""
    rng = random.Random(0)
    edges = [rng.sample(range(10_000), 2) for _ in range(50_000)]
    jobs = [[(m, rng.randint(1, 99)) for m in rng.sample(range(20), 20)] for _ in range(100)]
    distances = {arc: rng.randint(1, 999) for arc in permutations(range(101), 2)}
    return {
        "colouring, 10,000 vertices and 50,000 edges": partial(colouring, edges, 10_000),
        "job shop, 100 by 20": partial(job_shop, jobs),
        "tour, 10,100 arcs": partial(tour, distances),
    }


def row(label, build, use):
    runs = []
    for _ in range(5):
        began = time.process_time()
        model = build()
        built = time.process_time()
        use(model)
        runs.append((built - began, time.process_time() - built))
    building, using = map(statistics.median, zip(*runs, strict=True))
    print(f"| {label} | {building:.3f} | {using:.3f} | {using / building:.1f}x |")


def apply(heuristic, model):
    cp_sat.apply(heuristic, model, cp_model.CpSolver(), seconds=60)


def main():
    models = builders()
    apply("dom", colouring([(0, 1)], 2))  # imports
    print("| model | build, s | read, s | ratio |\n|---|---:|---:|---:|")
    for label, build in models.items():
        row(label, build, cp_sat.describe)
    if "--reading" not in sys.argv:
        print(
            "\n| heuristic, on the colouring | build, s | apply, s | ratio |\n|---|---:|---:|---:|"
        )
        for heuristic in HEURISTICS:
            row(f"`{heuristic}`", next(iter(models.values())), partial(apply, heuristic))


if __name__ == "__main__":
    main()
