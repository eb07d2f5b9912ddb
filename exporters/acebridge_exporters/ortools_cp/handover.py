"""A heuristic for the first levels only, above the solver's own search, which is much cheaper."""

import time
from dataclasses import replace
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Propagation
from acebridge_exporters.hosting.host import Report
from acebridge_exporters.hosting.probing import check_description, probed
from acebridge_exporters.ortools_cp.search import Variables, at_root, learned_builder
from acebridge_exporters.static_order import static_order
from acebridge_problems import Problem


def shallow_builder(
    host: Variables,
    heuristic: Heuristic,
    description: Problem | None,
    report: Report,
    seed: int,
    propagation: Propagation,
    depth: int,
) -> Any:
    """The native search breaks its ties by the order of one dive of the heuristic."""
    check_description(description, len(host.variables))
    if heuristic.restarts:
        heuristic = replace(heuristic, restarts=None)
        report.adapted += ("no restarts above a native search",)
    description = description or at_root(host, lambda: probed(host, host.domains(), report))
    order = []
    if description:
        dive = static_order(
            description, heuristic, seed, again=False, seconds=host.deadline - time.perf_counter()
        )
        order = [x for x, _ in dive.choices if x < len(host.variables)]
        report.probes += int(dive.probes)
        report.probe_failures += int(dive.probe_failures)
    return learned_builder(host, heuristic, description, report, seed, propagation, depth, order)
