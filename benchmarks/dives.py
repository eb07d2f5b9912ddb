"""One dive of a rule on Taillard's job shops, each written as an ordinary CP-SAT model.

    python benchmarks/dives.py FOLDER [--heuristic RULE] [--seconds 2] [--every 1]

FOLDER holds best.csv and job-shop/large/. The gap is makespan / best known - 1. With --seconds, the
heuristic's whole search runs for that long instead. Times are the processor's.
"""

import argparse
import csv
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from ortools.sat.python import cp_model

import acebridge
from acebridge.engine.network import network_of
from acebridge.engine.searches.turns import Turns
from acebridge.heuristic import Dives
from acebridge.solving import as_heuristic
from acebridge_exporters import cp_sat

MOST_WORK_REMAINING = "for start: min: lb; max: tail; earliest"


def job_shop(path):
    _, *rows = ([int(word) for word in line.split()] for line in path.read_text().splitlines())
    jobs = [list(zip(row[::2], row[1::2], strict=True)) for row in rows if row]
    horizon = sum(duration for job in jobs for _, duration in job)
    model, machines, last_ends = cp_model.CpModel(), defaultdict(list), []
    for j, job in enumerate(jobs):
        ready = None
        for k, (machine, duration) in enumerate(job):
            start = model.new_int_var(0, horizon, f"start_{j}_{k}")
            end = model.new_int_var(0, horizon, f"end_{j}_{k}")
            machines[machine].append(model.new_interval_var(start, duration, end, f"task_{j}_{k}"))
            if ready is not None:
                model.add(start >= ready)
            ready = end
        last_ends.append(ready)
    for intervals in machines.values():
        model.add_no_overlap(intervals)
    makespan = model.new_int_var(0, horizon, "makespan")
    model.add_max_equality(makespan, last_ends)
    model.minimize(makespan)
    return model, f"{len(jobs)} by {len(machines)}"


def timed(function, *arguments, **keywords):
    began = time.process_time()
    return function(*arguments, **keywords), 1000 * (time.process_time() - began)


def one_dive(problem, heuristic):
    turns = Turns(network_of(problem), acebridge.Options())
    return turns.run(turns.dives(replace(heuristic, dives=Dives(1))))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--heuristic", default=MOST_WORK_REMAINING)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--every", type=int, default=1, help="take every so many files")
    arguments = parser.parse_args()
    heuristic, rows = as_heuristic(arguments.heuristic), defaultdict(list)
    with open(arguments.folder / "best.csv") as file:
        best = {row["file"]: float(row["best"]) for row in csv.DictReader(file)}
    for path in sorted(arguments.folder.glob("job-shop/large/*"))[:: arguments.every]:
        (model, size), building = timed(job_shop, path)
        problem, reading = timed(cp_sat.describe, model)
        _, first = timed(one_dive, problem, heuristic)
        if arguments.seconds:
            run, diving = timed(
                acebridge.solve, problem, heuristic, "ace", timeout=arguments.seconds
            )
        else:
            run, diving = timed(one_dive, problem, heuristic)
        assert problem.violation(run.values) is None
        gap = 100 * (run.objective / best[f"job-shop/large/{path.name}"] - 1)
        rows[size].append((gap, building, reading, first, diving))
    print("| size | gap, % | build, ms | read, ms | lay out and dive, ms | search, ms |")
    print("|---|" + "---:|" * 5)
    everything = [row for own in rows.values() for row in own]
    for size, own in {**rows, "all": everything}.items():
        print(f"| {size} |", *(f"{fmean(column):.1f} |" for column in zip(*own, strict=True)))


if __name__ == "__main__":
    main()
