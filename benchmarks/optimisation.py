"""Our default search against Lecoutre's ACE, cosoco and Choco, on optimisation problems.

    python benchmarks/optimisation.py FOLDER [--seconds 10] [--solvers ours cosoco]

FOLDER has a folder of uncompressed XCSP3 files for each family, such as those that the models of
xcsp3team/PyCSP3-models write. The solvers run one at a time, each as a new process, and the clock
starts with the process, so starting and reading count for all. A gap is measured from the best
objective of any solver, and the primal integral is the mean gap over the time limit. Our solutions
are checked; the others' objectives are taken as printed.
"""

import argparse
import json
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from statistics import fmean

import peers

from acebridge.quality import primal_integral

PEERS = {"ACE": peers.lecoutre, "cosoco": peers.cosoco, "Choco": peers.choco}


def ours(path, seconds):
    """The times and objectives of its solutions, and whether it proved the last."""
    command = [sys.executable, "-m", "acebridge", "solve", path, "--json", f"--timeout={seconds}"]
    output, wall = peers.run(command, 6 * seconds + 60)
    if not output:
        print(f"{path}: our solver gave no result", file=sys.stderr)
        return [], False
    run = json.loads(output)
    before = wall - run["seconds"]  # all that is not search is charged as if it came first
    found = [(before + at, objective) for at, objective in run.get("improvements", [])]
    return found, bool(run.get("optimal")) and wall <= seconds


def peer(name, path, seconds):
    found, proved, began = [], False, time.perf_counter()
    command = PEERS[name](path, seconds)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, cwd=path.parent
    ) as process:
        watchdog = threading.Timer(seconds, process.kill)
        watchdog.start()
        for coloured in process.stdout:
            line = re.sub(r"\x1b\[[\d;]*m", "", coloured)
            if objective := re.match(r"\s*o\s+(-?\d+)", line):
                found.append((time.perf_counter() - began, int(objective[1])))
            proved |= "s OPTIMUM" in line
        watchdog.cancel()
    return found, proved


def measured(path, solvers, seconds):
    """Each solver's primal integral. It prints a row with their last objectives too."""
    results = [ours(path, seconds) if s == "ours" else peer(s, path, seconds) for s in solvers]
    curves = [[point for point in found if point[0] <= seconds] for found, _ in results]
    choose = max if "<maximize" in path.read_text() else min
    best = choose((objective for curve in curves for _, objective in curve), default=0)
    integrals = [primal_integral(curve, best, seconds) for curve in curves]
    cells = []
    for integral, curve, (_, proved) in zip(integrals, curves, results, strict=True):
        last = f"{curve[-1][1]:.10g}" if curve else "none"
        cells.append(f"{integral:.3f} ({last}{', proved' if proved else ''})")
    print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)
    return integrals


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--solvers", nargs="+", choices=["ours", *PEERS], default=["ours", *PEERS])
    arguments = parser.parse_args()
    families = [
        sorted(each.glob("*.xml")) for each in sorted(arguments.folder.resolve().glob("*/"))
    ]
    if not (families := [files for files in families if files]):
        parser.error(f"no folder in {arguments.folder} has .xml files")
    if "ours" in arguments.solvers:
        ours(families[0][0], 1)  # the first run after an installation compiles the kernel
    print(f"| primal integral (objective) | {' | '.join(arguments.solvers)} |")
    print("|---|" + "---:|" * len(arguments.solvers))
    means = []
    for files in families:
        rows = [measured(path, arguments.solvers, arguments.seconds) for path in files]
        means.append([fmean(column) for column in zip(*rows, strict=True)])
    cells = (f"**{fmean(column):.3f}**" for column in zip(*means, strict=True))
    print(f"| **mean of {len(means)} families** | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
