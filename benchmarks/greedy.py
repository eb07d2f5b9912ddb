"""The textbook greedy rule of each optimisation example. These are baselines, not the product.

Each takes an example's data and gives the values of its decision variables, by name.
"""

from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from itertools import combinations, pairwise

import numpy as np
from examples import bin_packing, cvrp, shifts, tsp
from ortools.sat.python import cp_model


def most_work_remaining(jobs):
    """A non-delay schedule of jobs whose operations map machines to durations.

    Of the operations that can start first, that of the job with the most work left goes to the
    machine on which it ends first. Yields the job, the operation, the machine and the start.
    """
    done, ready, free = [0] * len(jobs), [0] * len(jobs), defaultdict(int)
    left = [sum(min(options.values()) for options in job) for job in jobs]
    waiting = set(range(len(jobs)))
    while waiting:
        j = min(
            waiting,
            key=lambda j: (
                max(ready[j], min(map(free.__getitem__, jobs[j][done[j]]))),
                -left[j],
                j,
            ),
        )
        options = jobs[j][done[j]]
        machine = min(options, key=lambda m: max(ready[j], free[m]) + options[m])
        start = max(ready[j], free[machine])
        yield j, done[j], machine, start
        ready[j] = free[machine] = start + options[machine]
        left[j] -= min(options.values())
        done[j] += 1
        if done[j] == len(jobs[j]):
            waiting.remove(j)


def job_shop_rule(jobs):
    schedule = most_work_remaining([[dict([operation]) for operation in job] for job in jobs])
    return {f"job{j}_machine{machine}": start for j, _, machine, start in schedule}


def flexible_job_shop_rule(jobs):
    values = {}
    for j, o, machine, start in most_work_remaining(jobs):
        values |= {f"start_{j}_{o}": start, f"on_{j}_{o}_{machine}": 1}
    return values


def latest_finish_time(project):
    """The serial scheme: the task that must finish first starts as early as it fits."""
    capacities, tasks = project
    tail, depth = {}, {}
    for t in TopologicalSorter({t: task.successors for t, task in enumerate(tasks)}).static_order():
        tail[t] = max((tasks[s].duration + tail[s] for s in tasks[t].successors), default=0)
        depth[t] = max((1 + depth[s] for s in tasks[t].successors), default=0)
    spare = np.tile(capacities, (sum(task.duration for task in tasks) + 1, 1))
    starts = [0] * len(tasks)
    for t in sorted(tail, key=lambda t: (-tail[t], -depth[t])):
        duration, demands, successors = tasks[t]
        while (spare[starts[t] : starts[t] + duration] < demands).any():
            starts[t] += 1
        spare[starts[t] : starts[t] + duration] -= demands
        for s in successors:
            starts[s] = max(starts[s], starts[t] + duration)
    return {f"start_{t}": start for t, start in enumerate(starts)}


def nearest_neighbour(cities):
    tour, left = [0], set(range(1, len(cities)))
    while left:
        tour.append(min(left, key=lambda j: tsp.distance(cities[tour[-1]], cities[j])))
        left.remove(tour[-1])
    return {f"arc_{i}_{j}": 1 for i, j in pairwise([*tour, 0])}


def savings(data):
    """Clarke and Wright's: join the ends of two routes, the largest saving first."""
    places, demands, capacity = data
    home = [cvrp.distance(places[0], place) for place in places]
    route = {i: [i] for i in range(1, len(places))}

    def saving(pair):
        return home[pair[0]] + home[pair[1]] - cvrp.distance(places[pair[0]], places[pair[1]])

    for i, j in sorted(combinations(route, 2), key=saving, reverse=True):
        first = route[i] if route[i][-1] == i else route[i][::-1]
        second = route[j] if route[j][0] == j else route[j][::-1]
        joined = first + second
        at_ends = route[i] is not route[j] and (first[-1], second[0]) == (i, j)
        if at_ends and sum(demands[k] for k in joined) <= capacity:
            route |= dict.fromkeys(joined, joined)
    return {f"arc_{i}_{j}": 1 for each in route.values() for i, j in pairwise([0, *each, 0])}


def first_fit_decreasing(weights):
    loads, values = [0] * len(weights), {}
    for i in sorted(range(len(weights)), key=weights.__getitem__, reverse=True):
        b = next(b for b, load in enumerate(loads) if load + weights[i] <= bin_packing.CAPACITY)
        loads[b] += weights[i]
        values[f"item{i}_bin{b}"] = 1
    return values


def earliest_start(data):
    """The next job is the one that can start first, after its release and its setup."""
    durations, releases, setups = data
    last = min(range(len(durations)), key=releases.__getitem__)
    start, left = releases[last], set(range(len(durations))) - {last}
    values = {f"first_{last}": 1, f"start_{last}": start}
    while left:
        end = start + durations[last]
        start, j = min((max(releases[j], end + setups[last][j]), j) for j in left)
        values |= {f"follows_{last}_{j}": 1, f"start_{j}": start}
        left.remove(last := j)
    return values


def cheapest_cover(data):
    """Day by day, each shift takes the cheapest staff that the rules allow.

    Those who have worked least go first among equals, and nobody runs far ahead of their share of
    days, so that the last days are covered too.
    """
    dislike, demand = data
    given = [[] for _ in dislike]

    def allowed(past, shift):
        counts, recent = Counter(past), past[-shifts.MOST_IN_A_ROW :]
        return (
            (not past or (past[-1], shift) not in shifts.TOO_LITTLE_REST)
            and (len(recent) < shifts.MOST_IN_A_ROW or shifts.OFF in recent)
            and worked(past) < min(shifts.MOST_DAYS, 2 + len(past) * shifts.MOST_DAYS / shifts.DAYS)
            and (shift != shifts.NIGHT or counts[shifts.NIGHT] < shifts.MOST_NIGHTS)
        )

    def worked(past):
        return len(past) - past.count(shifts.OFF)

    for d in range(shifts.DAYS):
        today = {}
        for s in (shifts.EARLY, shifts.LATE, shifts.NIGHT):
            free = [e for e, past in enumerate(given) if e not in today and allowed(past, s)]
            free.sort(key=lambda e: (dislike[e][d][s], worked(given[e])))
            today |= dict.fromkeys(free[: demand[d][s]], s)
        for e, past in enumerate(given):
            past.append(today.get(e, shifts.OFF))
    return {f"works_{e}_{d}_{s}": 1 for e, past in enumerate(given) for d, s in enumerate(past)}


RULES = {
    "job_shop": job_shop_rule,
    "flexible_job_shop": flexible_job_shop_rule,
    "rcpsp": latest_finish_time,
    "tsp": nearest_neighbour,
    "cvrp": savings,
    "bin_packing": first_fit_decreasing,
    "setup_times": earliest_start,
    "shifts": cheapest_cover,
}


def completed(model, decisions):
    """The best solution with these decisions, as a value for each variable, and its objective."""
    fixed = model.clone()
    index = {variable.name: i for i, variable in enumerate(model.proto.variables)}
    for name, value in decisions.items():
        fixed.add(fixed.get_int_var_from_proto_index(index[name]) == value)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    if solver.solve(fixed) != cp_model.OPTIMAL:
        raise RuntimeError("the greedy rule broke a constraint")
    return list(solver.response_proto.solution), solver.objective_value
