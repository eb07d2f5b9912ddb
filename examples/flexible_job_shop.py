"""A flexible job shop in CP-SAT: each operation runs on one of several machines."""

import random
from collections import defaultdict
from pathlib import Path

from ortools.sat.python import cp_model

SIZES = (6, 10, 15)


def model_of(jobs):
    """A job is a list of operations, and an operation maps machines to durations."""
    horizon = sum(max(options.values()) for job in jobs for options in job)
    model = cp_model.CpModel()
    on_machine, job_ends = defaultdict(list), []
    for j, job in enumerate(jobs):
        previous_end = 0
        for o, options in enumerate(job):
            start = model.new_int_var(0, horizon, f"start_{j}_{o}")
            end = model.new_int_var(0, horizon, f"end_{j}_{o}")
            model.add(start >= previous_end)
            choices = []
            for machine, duration in options.items():
                chosen = model.new_bool_var(f"on_{j}_{o}_{machine}")
                interval = model.new_optional_interval_var(start, duration, end, chosen, "")
                on_machine[machine].append(interval)
                choices.append(chosen)
            model.add_exactly_one(choices)
            model.add(end >= start + min(options.values()))
            previous_end = end
        job_ends.append(previous_end)
    for intervals in on_machine.values():
        model.add_no_overlap(intervals)
    makespan = model.new_int_var(0, horizon, "makespan")
    model.add_max_equality(makespan, job_ends)
    model.minimize(makespan)
    return model


def draw(size, seed=0):
    """`size` jobs of five operations, each with two to four of the machines."""
    rng, machines = random.Random(seed), range(max(size // 2, 4))

    def operation():
        return {machine: rng.randint(10, 30) for machine in rng.sample(machines, rng.randint(2, 4))}

    return [[operation() for _ in range(5)] for _ in range(size)]


def read(path):
    """Brandimarte's format: after the first line, each list follows its length."""
    header, body = Path(path).read_text().split("\n", 1)
    numbers = map(int, body.split())

    def operation():
        return {next(numbers): next(numbers) for _ in range(next(numbers))}

    return [[operation() for _ in range(next(numbers))] for _ in range(int(header.split()[0]))]


def build(size, seed=0):
    return model_of(draw(size, seed))
