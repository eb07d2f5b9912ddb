"""Project scheduling in CP-SAT: tasks with precedences share renewable resources."""

import random
from pathlib import Path
from typing import NamedTuple

from ortools.sat.python import cp_model

SIZES = (20, 30, 45)


class Task(NamedTuple):
    duration: int
    demands: list[int]
    successors: list[int]


def model_of(project):
    capacities, tasks = project
    horizon = sum(task.duration for task in tasks)
    model = cp_model.CpModel()
    starts = [model.new_int_var(0, horizon, f"start_{t}") for t in range(len(tasks))]
    makespan = model.new_int_var(0, horizon, "makespan")
    intervals = []
    for start, task in zip(starts, tasks, strict=True):
        intervals.append(model.new_fixed_size_interval_var(start, task.duration, ""))
        for successor in task.successors:
            model.add(starts[successor] >= start + task.duration)
        if not task.successors:
            model.add(makespan >= start + task.duration)
    for resource, capacity in enumerate(capacities):
        model.add_cumulative(intervals, [task.demands[resource] for task in tasks], capacity)
    model.minimize(makespan)
    return model


def draw(size, seed=0):
    """`size` tasks on four resources."""
    rng = random.Random(seed)
    tasks = []
    for t in range(size):
        demands = [rng.randint(1, 10) if rng.random() < 0.7 else 0 for _ in range(4)]
        later = range(t + 1, size)
        successors = rng.sample(later, min(rng.randint(1, 2), len(later)))
        tasks.append(Task(rng.randint(1, 10), demands, successors))
    return [rng.randint(12, 20) for _ in range(4)], tasks


def read(path):
    """Patterson's format, which numbers the tasks from 1."""
    numbers = map(int, Path(path).read_text().split())
    count, resources = next(numbers), next(numbers)
    capacities, tasks = [next(numbers) for _ in range(resources)], []
    for _ in range(count):
        duration, demands = next(numbers), [next(numbers) for _ in range(resources)]
        tasks.append(Task(duration, demands, [next(numbers) - 1 for _ in range(next(numbers))]))
    return capacities, tasks


def build(size, seed=0):
    return model_of(draw(size, seed))
