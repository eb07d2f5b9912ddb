"""What a callback costs beside reading the changed domains.

    python benchmarks/callbacks.py [--quick]

Reading is timed at the same nodes in a second run: the size of each unassigned variable, and
the values of those that changed. It is timed as we do it, and through the solver's public methods
as a hand-written callback would. Our share is the rest of the callback.
"""

import argparse
import math
import time
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

import acebridge
from acebridge.solver import find_solver
from acebridge.sources import Generated
from acebridge_exporters.hosting.domain_sync import DomainSync
from acebridge_exporters.hosting.search_tracker import SearchTracker
from acebridge_problems import parse_class

CLASSES = [
    "random:40-8-.31-.28",
    "random:150-5-.05-.275,tree",
    "colouring:n=400,degree=4.8,colours=3",
]
HEURISTICS = {
    "dom/wdeg": "dom/wdeg",
    "tightness": "max: tsum(tdeg/dom)/dom; value max: promise",
    "beliefs": "max: tsum(tdeg/dom)/dom; value max: belief",
}
IN_A_CALLBACK = {
    "ortools-cp": [(SearchTracker, "decide")],
    "choco": [(SearchTracker, "decide")],
    "python-constraint": [(DomainSync, name) for name in ("choose", "enter", "fail", "retract")],
}


def read_as_we_do(sync):
    size, values, domains = sync.host.size, sync.host.values, sync.domains
    return [values(h, domains[x]) for x, h in sync._listed.items() if size(h) != len(domains[x])]


def read_classic(sync):
    domains, variables = sync.domains, sync.host.variables
    changed = [x for x in sync._listed if variables[x].Size() != len(domains[x])]
    return [[a for a in domains[x] if variables[x].Contains(a)] for x in changed]


def read_choco(sync):
    """It has no public way to ask for a size."""
    return [sync.host.variables[x].get_domain_values() for x in sync._listed]


PUBLIC = {"ortools-cp": read_classic, "choco": read_choco, "python-constraint": read_as_we_do}


def microseconds(solver, problem, heuristic, nodes, repeats, reader=None):
    """For a node: the time in the callback, or that of `reader`. Each call counts at its best."""
    spent = []

    def timed(method):
        def call(self, *arguments):
            began = time.perf_counter()
            result = reader(self) if reader else method(self, *arguments)
            spent.append(time.perf_counter() - began)
            return method(self, *arguments) if reader else result

        return call

    with ExitStack() as stack:
        for owner, name in [(DomainSync, "_read")] if reader else IN_A_CALLBACK[solver]:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        for _ in range(repeats):
            run = acebridge.solve(problem, heuristic, solver, node_limit=nodes)
    # The first call builds the scorer.
    return 1e6 * np.reshape(spent, (repeats, -1)).min(axis=0)[1:].sum() / run.nodes


def callbacks(problems, nodes, repeats):
    costs = "our share, µs | reading, µs | ratio | public reading, µs | ratio"
    print(f"| solver | problems | heuristic | {costs} |")
    print("|---|---|---|---:|---:|---:|---:|---:|")
    for solver in IN_A_CALLBACK:
        for name, problem in problems.items():
            for label, heuristic in HEURISTICS.items():
                whole, reading, public = (
                    microseconds(solver, problem, heuristic, nodes, repeats, r)
                    for r in (None, read_as_we_do, PUBLIC[solver])
                )
                share = whole - reading
                cells = share, reading, share / reading, public, share / public
                print(f"| {solver} | `{name}` | {label} |", *(f"{c:.1f} |" for c in cells))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="one class")
    quick = parser.parse_args().quick
    find_solver("choco").room = math.inf  # the timers cannot see into a fork
    names = CLASSES[:1] if quick else CLASSES
    problems = {name: Generated(parse_class(name), 0, 0).load() for name in names}
    callbacks(problems, 400 if quick else 2000, 5)


if __name__ == "__main__":
    main()
