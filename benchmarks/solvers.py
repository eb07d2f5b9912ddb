"""Learn small for each solver, test large against that solver's own searches.

    python benchmarks/solvers.py [--objective time] [--solver S]... [--row NAME]... [--quick]

Under the failures objective the baseline is the solver's best own search, chosen with hindsight
on the test problems. Under the time objective it is the default, and each class grows until the
default takes a second. A stopped run counts at its figure so far. Our probes' failures are counted,
and our overhead is in the time. CP-SAT runs with one worker.
"""

import argparse
import math
from contextlib import suppress
from statistics import fmean, geometric_mean

import acebridge
from acebridge.solver import find_solver
from acebridge.sources import Generated, read_sources
from acebridge.workers import Workers
from acebridge_problems import FAMILIES


class Spoiled(FAMILIES["qwh"]):
    """A quasigroup with holes, less three values of each solution in turn until none is left."""

    family = "spoiled-qwh"

    def _check(self):
        if self.order > 20:
            raise acebridge.InputError("these take too long to make above order 20")

    def _draw(self, rng):
        problem = super()._draw(rng)
        while values := acebridge.solve(problem, "dom/wdeg+bp", propagation="global").values:
            widest = sorted(rng.permutation(len(values)), key=lambda x: -len(problem.domains[x]))
            for x in widest[:3]:
                problem.domains[x] = tuple(a for a in problem.domains[x] if a != values[x])
        return problem


SOLVERS = ("ortools-cp", "choco", "python-constraint", "cp-sat", "minizinc")
ROWS = {
    "random-sat": ("random:30-8-.1-.5,tree", "random:150-5-.05-.24,tree"),
    "random-unsat": ("random:25-8-.4-.35,unsat", "random:45-8-.22-.34,unsat"),
    "colouring-sat": (
        "colouring:n=100,degree=4.4,colours=3,sat",
        "colouring:n=250,degree=4.4,colours=3,sat",
    ),
    "colouring-unsat": (
        "colouring:n=100,degree=4.8,colours=3,unsat",
        "colouring:n=200,degree=4.8,colours=3,unsat",
    ),
    "quasigroup-sat": ("qwh:order=14,holes=.42", "qwh:order=22,holes=.42"),
    "quasigroup-unsat": (Spoiled(order=14), Spoiled(order=18)),
}
TEST_SEED = 101


def one_run(shared, index):
    problem_class, search, solver, limits = shared
    problem = Generated(problem_class, TEST_SEED, index).load()
    run = acebridge.solve(problem, search, solver, **limits)
    return run.dead_ends, run.seconds, run.status == "unknown"


def measure(workers, count, *shared):
    failures, seconds, stopped = zip(*workers.map(one_run, range(count), shared), strict=True)
    return {"failures": fmean(failures), "time": fmean(seconds), "stopped": sum(stopped)}


def hard_enough(workers, problem_class, solver):
    with suppress(acebridge.InputError):
        for _ in range(20):
            seconds = measure(workers, 4, problem_class, "default", solver, {"timeout": 4})["time"]
            if seconds >= 1:
                break
            growth = 1.15 if seconds < 0.2 else 1.06
            problem_class = problem_class.resized(math.ceil(growth * problem_class.size))
    return problem_class


def row(solver, name, arguments):
    """The cells of a row, and the gain over each baseline."""
    small, large = read_sources(ROWS[name])
    objective, count = arguments.objective, arguments.instances
    learned = acebridge.learn(
        small, solver, objective=objective, effort=arguments.effort, workers=arguments.workers
    )
    limits = {"timeout": arguments.timeout}
    natives = ["default"]
    if objective == "failures":
        limits["failure_limit"] = 50_000
        natives += [f"native:{own}" for own in find_solver(solver).natives if own != "default"]
    with Workers(1 if objective == "time" else arguments.workers) as workers:
        if objective == "time":
            large = hard_enough(workers, large, solver)
        ours = measure(workers, count, large, learned, solver, limits)
        own = {native: measure(workers, count, large, native, solver, limits) for native in natives}
    best = min(own, key=lambda native: (own[native]["stopped"], own[native][objective]))
    shown = {"default": "default", "bare": "native:bare", "best own": best}
    shift = 1 if objective == "failures" else 0
    gains = {
        label: (own[native][objective] + shift) / (ours[objective] + shift)
        for label, native in shown.items()
        if native in own
    }

    def cell(result):
        return f"{result[objective]:.4g}" + f" [{result['stopped']}]" * bool(result["stopped"])

    cells = [cell(own[native]) if native in own else "" for native in shown.values()]
    return [solver, large, *cells, best, cell(ours), f"{gains['best own']:.2f}"], gains


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--objective", choices=("failures", "time"), default="failures")
    parser.add_argument("--solver", action="append", choices=SOLVERS)
    parser.add_argument("--row", action="append", choices=ROWS)
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--instances", type=int, default=20)
    parser.add_argument("--timeout", type=float, default=20)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    if arguments.quick:
        vars(arguments).update(effort=0.05, instances=2, timeout=2, row=["random-sat"])
    print(f"Mean {arguments.objective} of {arguments.instances} problems; [runs stopped].\n")
    print("| solver | tested on | default | bare | best own | which | learned | gain |")
    print("|---" * 8 + "|")
    summary = []
    for solver in arguments.solver or SOLVERS:
        gains = []
        for name in arguments.row or ROWS:
            cells, gain = row(solver, name, arguments)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            gains.append(gain)
        for label in gains[0]:
            own = [gain[label] for gain in gains]
            summary.append(f"| {solver} | {label} | {geometric_mean(own):.2f} | {min(own):.2f} |")
    print("\n| solver | against | geometric mean gain | least gain |\n|---|---|---|---|")
    print("\n".join(summary))


if __name__ == "__main__":
    main()
