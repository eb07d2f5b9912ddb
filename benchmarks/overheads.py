"""What a node costs under each kind of heuristic, and how long commands take to start.

python benchmarks/overheads.py
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import acebridge
from acebridge import Advisor, Heuristic, Stage
from acebridge.heuristic import Shortcut, parse_heuristic
from acebridge_problems import parse_class, write_xcsp3

CLASSES = (
    "random:50-10-.4048-.2",
    "random:150-5-.05-.26,tree",
    "colouring:n=300,degree=4.7,colours=3",
)
VOTERS = "dom deg ddeg wdeg dom/deg dom/ddeg dom/wdeg deg*ddeg deg-ddeg ddeg/deg wdeg/deg failrate"
VOTE = Stage(
    (tuple(Advisor("min" if e.startswith("dom") else "max", e) for e in VOTERS.split()),),
    ((Advisor("max", "promise"), Advisor("min", "conflicts"), Advisor("min", "value")),),
)
FORK, QUICK_FORK = "min: vsum(1/squeeze(tdeg/dom))", "min: vsum(1/squeeze(ddeg/dom))"
HEURISTICS = {
    "`dom/wdeg`": "dom/wdeg",
    "`dom/tdeg`": "dom/tdeg",
    f"`{FORK}`": FORK,
    f"`{QUICK_FORK}` on a shortlist of 6": replace(
        parse_heuristic(QUICK_FORK), shortcut=Shortcut("min", "dom/ddeg", 0, shortlist=6)
    ),
    "the same, with a shortcut at 85% of the nodes": replace(
        parse_heuristic(QUICK_FORK), shortcut=Shortcut("min", "dom/ddeg", 0.85, 20, 6)
    ),
    "a vote of 15 Advisors": Heuristic((VOTE,), comments="ranks"),
    "`dom/wdeg+bp`": "dom/wdeg+bp",
}


def node_cost(problems, heuristic):
    runs = [acebridge.solve(problem, heuristic, work_limit=0.1) for problem in problems]
    return 1e6 * sum(run.seconds for run in runs) / sum(run.nodes for run in runs)


def wall_time(*command, repeats=7, **environment):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True, env=os.environ | environment)
        times.append(time.perf_counter() - began)
    return min(times)


def main():
    sets = [[parse_class(text).generate(seed) for seed in range(4)] for text in CLASSES]
    plain = [node_cost(problems, "dom/ddeg") for problems in sets]
    print(
        f"| cost of a node | {' | '.join(f'`{text}`' for text in CLASSES)} |\n|---|---:|---:|---:|"
    )
    print(f"| `dom/ddeg` | {' | '.join(f'{cost:.2f} µs' for cost in plain)} |")
    for name, heuristic in HEURISTICS.items():
        ratios = (node_cost(each, heuristic) / cost for each, cost in zip(sets, plain, strict=True))
        print(f"| {name} | {' | '.join(f'{ratio:.1f}x' for ratio in ratios)} |")

    python, ace = sys.executable, Path(sys.executable).with_name("ace")
    print("\n| command | seconds | beside | ratio |\n|---|---:|---|---:|")
    with tempfile.TemporaryDirectory() as folder:
        write_xcsp3(parse_class("random:20-5-.3-.3").generate(0), path := Path(folder, "small.xml"))
        for name, arguments, library in (
            ("--help", ["--help"], "click"),
            ("solve FILE", ["solve", path], "numba"),
        ):
            own, floor = wall_time(ace, *arguments), wall_time(python, "-c", f"import {library}")
            print(f"| `ace {name}` | {own:.3f} | `import {library}` | {own / floor:.1f}x |")
        first = wall_time(ace, "solve", path, repeats=1, NUMBA_CACHE_DIR=folder)
        print(f"| the first `ace solve`, which compiles | {first:.1f} | | |")


if __name__ == "__main__":
    main()
