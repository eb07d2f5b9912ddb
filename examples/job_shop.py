"""A job shop in CP-SAT: each job visits every machine, and the last should end early."""

import random
from pathlib import Path

from ortools.sat.python import cp_model

SIZES = (5, 6, 8)


def model_of(jobs):
    """A job is a list of (machine, duration)."""
    horizon = sum(duration for job in jobs for _, duration in job)
    model = cp_model.CpModel()
    makespan = model.new_int_var(0, horizon, "makespan")
    on_machine = [[] for _ in jobs[0]]
    for j, job in enumerate(jobs):
        ready = 0
        for machine, duration in job:
            start = model.new_int_var(0, horizon, f"job{j}_machine{machine}")
            on_machine[machine].append(model.new_fixed_size_interval_var(start, duration, ""))
            model.add(start >= ready)
            ready = start + duration
        model.add(makespan >= ready)
    for intervals in on_machine:
        model.add_no_overlap(intervals)
    model.minimize(makespan)
    return model


def draw(size, seed=0):
    """As many jobs as machines."""
    rng = random.Random(seed)
    return [
        [(machine, rng.randint(1, 99)) for machine in rng.sample(range(size), size)]
        for _ in range(size)
    ]


def read(path):
    """The OR-Library's format: the numbers of jobs and machines, then machines and durations."""
    numbers = map(int, Path(path).read_text().split())
    jobs, machines = next(numbers), next(numbers)
    return [[(next(numbers), next(numbers)) for _ in range(machines)] for _ in range(jobs)]


def build(size, seed=0):
    return model_of(draw(size, seed))
