"""Finding the binary constraints of a model that cannot be inspected, by trying each value."""

import time
from collections import defaultdict
from functools import partial

import numpy as np

from acebridge.heuristic import Heuristic
from acebridge.heuristic.expression import NEIGHBOUR_SUMS
from acebridge_exporters.hosting.host import Domains, Report, SearchingHost
from acebridge_problems import AllDifferent, InputError, Problem, Table
from acebridge_problems.domains import domain_of

MOST_READS = 10**8
"""Each probe reads the size of every domain."""
MOST_CONFLICTS = 2_000_000
_OF_DOMAINS_ALONE = {"dom", "index", "random", "value", "common"}


def needs_constraints(heuristic: Heuristic) -> bool:
    expressions = [a.expression for stage in heuristic.all_stages for _, a in stage.advisors()]
    sums = any(name in expression for name in NEIGHBOUR_SUMS for expression in expressions)
    names = {metric.name for metric in heuristic.metrics()}
    return sums or heuristic.deliberates or not names <= _OF_DOMAINS_ALONE


def check_description(description: Problem | None, count: int) -> None:
    if description is None:
        return
    if not isinstance(description, Problem):
        raise InputError(f"a description is a Problem, not a {type(description).__name__}")
    described = len(description.names)
    if count > described or not description.auxiliary.issuperset(range(count, described)):
        raise InputError(f"the description has {described} variables, but {count} were given")


def probed(host: SearchingHost, domains: Domains, report: Report, pairs: bool = True) -> Problem:
    """The domains and, with `pairs`, the pairs of values that rule each other out."""
    names = [f"x[{x}]" for x in range(len(domains))]
    problem = Problem("model", names, [domain_of(own or [0]) for own in domains])
    if not pairs:
        return problem
    if not host.can_probe():
        report.adapted += ("the model cannot be probed, so no constraint is seen",)
        return problem
    seen = _try_each_value(host, domains, report)
    if seen is None:
        report.adapted += ("the model is too large to probe, so no constraint is seen",)
        return problem
    for (x, y), rows in sorted(seen.items()):
        common = set(domains[x]).intersection(domains[y])
        if len(rows) == len(common) and all(a == b for a, b in rows):
            problem.constraints.append(AllDifferent((x, y)))
        else:
            problem.constraints.append(Table((x, y), np.array(sorted(rows), np.int64), False))
    return problem


def _try_each_value(
    host: SearchingHost, domains: Domains, report: Report
) -> dict[tuple[int, int], list[tuple[int, int]]] | None:
    free = {
        x: host.handles[x]
        for x, own in enumerate(domains)
        if isinstance(own, list) and len(own) > 1
    }
    if len(free) * sum(len(domains[x]) for x in free) > MOST_READS:
        return None
    removed: set[tuple[int, int, int, int]] = set()
    survivors, size = set(), host.size

    def read(x: int, a: int) -> None:
        survivors.add((x, a))
        for y in [y for y, own in free.items() if size(own) != len(domains[y]) and y != x]:
            lost = set(domains[y]).difference(host.values(free[y], domains[y]))
            removed.update((x, a, y, b) for b in lost)

    for x in free:
        for a in domains[x]:
            host.probe(x, a, partial(read, x, a))
            report.probes += 1
            report.probe_failures += (x, a) not in survivors
        if len(removed) > MOST_CONFLICTS or time.perf_counter() > host.deadline:
            return None
    # A constraint shows from both of its ends. A chain of several seldom does.
    conflicts = defaultdict(list)
    for x, a, y, b in removed:
        if x < y and (y, b, x, a) in removed:
            conflicts[x, y].append((a, b))
    return conflicts
