"""The cost of `cp_sat.apply` beside that of building the model, a graph colouring.

python benchmarks/applying.py
"""

import random
import statistics
import time

from ortools.sat.python import cp_model

from acebridge_exporters import cp_sat

VARIABLES, CONSTRAINTS = 10_000, 50_000
HEURISTICS = ("dom/wdeg", "dom/tdeg+promise", "max: tsum(tdeg/dom)/dom; value max: belief")


def seconds(heuristic, variables, constraints):
    rng = random.Random(0)
    edges = [rng.sample(range(variables), 2) for _ in range(constraints)]
    began = time.perf_counter()
    model = cp_model.CpModel()
    colours = [model.new_int_var(0, 5, f"x{x}") for x in range(variables)]
    for x, y in edges:
        model.add(colours[x] != colours[y])
    built = time.perf_counter()
    cp_sat.apply(heuristic, model, cp_model.CpSolver())
    return built - began, time.perf_counter() - built


def main():
    seconds("dom", 100, 500)  # imports
    print("| heuristic | build, s | apply, s | ratio |\n|---|---:|---:|---:|")
    for heuristic in HEURISTICS:
        runs = [seconds(heuristic, VARIABLES, CONSTRAINTS) for _ in range(5)]
        building, applying = map(statistics.median, zip(*runs, strict=True))
        print(f"| `{heuristic}` | {building:.2f} | {applying:.2f} | {applying / building:.1f}x |")


if __name__ == "__main__":
    main()
