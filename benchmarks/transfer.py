"""Learn small, test large: the learned heuristic against the best that could be picked by hand.

    python benchmarks/transfer.py --instances FOLDER [--objective time] [--keep DIR] [--quick]
    python benchmarks/transfer.py --instances FOLDER --others --ablate [NAME...]

FOLDER holds `bqwh-15`, `bqwh-18` and `qwh-30`; without it their rows are left out. Both baselines
are chosen with hindsight, on the test problems themselves. `--keep` saves the baselines' names and
the heuristics, so that a broken run goes on where it stopped; empty it after changing the code.
Every row runs under arc consistency, with allDifferent as pairs.
`--work` judges time by the kernel's repeatable work. `--ablate` learns with each step or special
case switched off in turn, and prints the cost as a multiple of the whole learner's.
"""

import argparse
import hashlib
import json
import math
import statistics
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import acebridge
from acebridge.heuristic import CLASSICS
from acebridge.heuristic.notation import ORDERS
from acebridge.heuristic.storage import to_document
from acebridge.learning.parameters import LearnerParameters
from acebridge.learning.task import draw
from acebridge.sources import Stream, loaded, read_sources
from acebridge.workers import Workers

FAILURE_LIMITS = {"failures": 100_000, "seconds": 250_000, "work": 250_000}
RESTARTS = ("", "+restarts", "+nogoods")
WHOLE = LearnerParameters()


def without(**changes):
    budgets = {name: replace(getattr(WHOLE, name), **changes) for name in ("screening", "timing")}
    return {"learner": replace(WHOLE, **budgets)}


ABLATIONS = {
    "factors": without(factors=0),
    "proposals": {"method": "expressions"},
    "switches": without(switches=0),
    "hardening": without(enough_failures=0),
    "growth": without(training_growth=1, validation_growth=1),
    "projection": without(projection=0),
}


@dataclass(frozen=True)
class Row:
    name: str
    small: str
    large: str
    smallest_value: bool = False


def rows(folder):
    rb = "rb:n={},alpha=.7,r=3,p=.21,planted"
    colouring = "colouring:n={},degree=4.5,colours=3"
    yield Row("sparse", "random:30-8-.1-.5,tree", "random:150-5-.05-.24,tree")
    yield Row("sat", "random:30-8-.26-.34,tree,sat", "random:50-10-.38-.2,sat")
    yield Row("unsat", "random:30-8-.34-.35,unsat", "random:60-8-.16-.34,unsat")
    yield Row("rb", rb.format(25), rb.format(40))
    yield Row("rb-smallest", rb.format(25), rb.format(40), smallest_value=True)
    yield Row("colouring", colouring.format(120), colouring.format(300))
    yield Row("qwh", "qwh:order=14,holes=.42", "qwh:order=25,holes=.42")
    if folder:
        yield Row("bqwh", str(folder / "bqwh-15"), str(folder / "bqwh-18"))


def other_rows(folder):
    """Families and sizes beside those of the main table."""
    for name, pattern, small, large in (
        ("geometric", "geometric:n={},k=10,degree=12,t=.3", 50, 150),
        ("composed", "composed:n={},d=.45,t=.17,satellites=8", 25, 45),
        ("puzzle", "puzzle:n={},clues=1.2", 12, 20),
        ("ternary", "rb:n={},alpha=.6,r=3,p=.2,arity=3", 12, 18),
        ("4-colouring", "colouring:n={},degree=8.4,colours=4", 50, 90),
    ):
        yield Row(name, pattern.format(small), pattern.format(large))
    if folder:
        yield Row("public qwh", "qwh:order=14,holes=.42", str(folder / "qwh-30"))


def best_classic(problems, measure, workers):
    return best_of([a + b for b, a in product(RESTARTS, CLASSICS)], problems, measure, workers)


def best_hand_made(smallest_value, *test):
    """Every variable order with every value order; then the winner's other settings, and every
    variable order again under those. Likely winners go first, so the rest are given up early."""
    values = (
        ["+smallest"] if smallest_value else ["+bp", "+promise", "+density", "+min-conflicts", ""]
    )
    orders = sorted(ORDERS, key=lambda name: name not in ("dom/tdeg", "dom/wdeg"))
    best = best_of([f"{order}{value}+nogoods" for value, order in product(values, orders)], *test)
    pair = best["name"].removesuffix("+nogoods")
    extras = ["", "+lc", "+cos"] + ["+phase"] * (not smallest_value)
    others = [pair + restarts + extra for extra, restarts in product(extras, ("", "+nogoods"))]
    best = best_of([name for name in others if name != best["name"]], *test, best)
    if best["name"] == pair + "+nogoods":
        return best
    rest = best["name"].partition("+")[2]
    return best_of([f"{order}+{rest}".rstrip("+") for order in orders], *test, best)


def totals(problems, job):
    """Sums over the problems, or None as soon as `measure` passes `bound`."""
    heuristic, measure, bound = job
    total = dict.fromkeys(("failures", "nodes", "seconds", "work", "stopped"), 0)
    for seed, problem in enumerate(problems):
        room = bound - total[measure]
        run = acebridge.solve(
            problem,
            heuristic,
            seed=seed,
            propagation="arc",
            parameters={"symmetry": False},  # only orders are compared
            failure_limit=min(
                FAILURE_LIMITS[measure], room + 1 if measure == "failures" else math.inf
            ),
            timeout=room if measure == "seconds" and room < math.inf else None,
            work_limit=room if measure == "work" and room < math.inf else None,
        )
        figures = run.dead_ends, run.nodes, run.seconds, run.work, run.status == "unknown"
        total = {key: total[key] + figure for key, figure in zip(total, figures, strict=True)}
        if total[measure] > bound:
            return None
    return total


def best_of(names, problems, measure, workers, best=None):
    best = best or {measure: math.inf}
    for start in range(0, len(names), workers.count):
        batch = names[start : start + workers.count]
        jobs = [(name, measure, best[measure]) for name in batch]
        for name, total in zip(batch, workers.map(totals, jobs, problems), strict=True):
            if total and total[measure] < best[measure]:
                best = total | {"name": name}
    return best


class Bench:
    def __init__(self, arguments, folder, workers):
        self.arguments, self.folder, self.workers = arguments, folder, workers
        self.measure = "failures"
        if arguments.objective == "time":
            self.measure = "work" if arguments.work else "seconds"
        self.problems = {}

    def rows(self):
        named, table = self.arguments.rows, other_rows if self.arguments.others else rows
        return [row for row in table(self.arguments.instances) if not named or row.name in named]

    def kept(self, key, compute):
        path = self.folder / f"{key[0]}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}.json"
        if not path.exists():
            path.write_text(json.dumps(compute()))
        return json.loads(path.read_text())

    def test_set(self, row):
        if row.large not in self.problems:
            sources = read_sources(row.large)
            instances = (
                sources
                if len(sources) > 1
                else draw(sources, 2027, Stream.TEST, self.arguments.count)
            )
            self.problems = {
                row.large: [loaded(each) for each in instances[: self.arguments.count]]
            }
        return self.problems[row.large]

    def best(self, row, kind, find):
        key = "baseline", row.large, kind, self.measure, self.arguments.count
        best = self.kept(key, lambda: find(self.test_set(row), self.measure, self.workers))
        return self.tested(row, best["name"]) | {"name": best["name"]}

    def tested(self, row, heuristic):
        """Seconds are always measured afresh and alone, as one run on an idle machine."""
        run = partial(totals, self.test_set(row), (heuristic, self.measure, math.inf))
        if self.measure == "seconds":
            return run()
        return self.kept(("tested", row.large, self.arguments.count, str(heuristic)), run)

    def learned(self, row, seed, objective, **more):
        options = {"objective": objective, "effort": self.arguments.effort, "propagation": "arc"}
        options |= {"seed": seed, "smallest_value": row.smallest_value, **more}
        # The journal spares the runs that an ablation shares with the whole learner.
        journal = {"journal": self.folder / f"{row.name}-{objective}-{seed}", "keep_journal": True}
        learn = partial(
            acebridge.learn, row.small, workers=self.arguments.workers, **journal, **options
        )
        return acebridge.Heuristic.from_document(
            self.kept(("learned", row.small, options), lambda: to_document(learn()))
        )

    def ablated(self, row, names):
        """The cost of the whole learner's results, then that of each ablation's over it."""
        costs = []
        for options in ({}, *(ABLATIONS[name] for name in names)):
            seeds = range(1, self.arguments.seeds + 1)
            learned = (self.learned(row, s, self.arguments.objective, **options) for s in seeds)
            means = [self.tested(row, h)[self.measure] / len(self.test_set(row)) for h in learned]
            # One is added to the failures, so that means near zero do not decide the table.
            costs.append(statistics.geometric_mean(m + (self.measure == "failures") for m in means))
        ratios = [cost / costs[0] for cost in costs[1:]]
        cells = [row.name, f"{costs[0]:.4g}", *(f"{ratio:.2f}" for ratio in ratios)]
        print(f"| {' | '.join(cells)} |", flush=True)
        return ratios

    def line(self, row):
        measure, count = self.measure, len(self.test_set(row))
        if name := dict(self.arguments.classic).get(row.name):
            hand = classic = self.tested(row, name) | {"name": name}
        else:
            hand = classic = self.best(row, "classic", best_classic)
        if self.arguments.hand_made:
            find = partial(best_hand_made, row.smallest_value)
            hand = self.best(row, f"hand-made {row.smallest_value}", find)
        seeds = range(1, self.arguments.seeds + 1)
        learned = [self.learned(row, seed, self.arguments.objective) for seed in seeds]
        starts = [
            acebridge.Heuristic.from_document(each.provenance.get("start", to_document(each)))
            for each in learned
        ]
        results = {each: self.tested(row, each) for each in {*learned, *starts}}
        runs = sorted((results[each] for each in learned), key=lambda run: run[measure])
        median = runs[len(runs) // 2]

        def mean(total):
            return f"{total * (1 if measure == 'failures' else 1000) / count:,.1f}"

        def cell(total):
            return mean(total[measure]) + (f" [{total['stopped']}]" if total["stopped"] else "")

        clock = "work" if self.arguments.work else "seconds"
        gains = [other[measure] / max(median[measure], 1e-9) for other in (classic, hand)]
        cells = [
            row.name,
            f"{cell(classic)} `{classic['name']}`",
            f"{cell(hand)} `{hand['name']}`" if self.arguments.hand_made else "",
            mean(statistics.median(results[each][measure] for each in starts)),
            f"**{cell(median)}** ({mean(runs[0][measure])} to {mean(runs[-1][measure])})",
            f"**{gains[0]:,.1f}x**",
            f"{gains[1]:.2f}x" if self.arguments.hand_made else "",
            f"{classic['nodes'] / count:,.0f} / {median['nodes'] / count:,.0f}",
            " / ".join(f"{1000 * each[clock] / count:.1f}" for each in (classic, median)),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        return gains


@contextmanager
def open_bench(arguments):
    with tempfile.TemporaryDirectory() as scratch, Workers(arguments.workers) as workers:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        yield Bench(arguments, folder, workers)


def option_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--instances", type=Path)
    parser.add_argument("--objective", choices=["failures", "time"], default="failures")
    parser.add_argument("--rows", nargs="+")
    parser.add_argument("--others", action="store_true", help="a table of other families")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--work", action="store_true")
    return parser


def ablate(arguments, names):
    print(f"| row | whole learner | {' | '.join(names)} |\n{'|---' * (2 + len(names))}|")
    with open_bench(arguments) as bench:
        ratios = [bench.ablated(row, names) for row in bench.rows()]
    means = (f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    print(f"| geometric mean | | {' | '.join(means)} |")


def main():
    parser = option_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-hand-made", dest="hand_made", action="store_false")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--ablate", nargs="*", choices=list(ABLATIONS))
    parser.add_argument(
        "--classic", nargs=2, action="append", default=[], metavar=("ROW", "NAME"),
        help="the best classic of a row, if it is known, which saves the search for it",
    )  # fmt: skip
    arguments = parser.parse_args()
    if arguments.quick:
        vars(arguments).update(seeds=1, count=5, effort=0.05, hand_made=False)
    if arguments.ablate is not None:
        return ablate(arguments, arguments.ablate or list(ABLATIONS))
    unit, measure = ("ms", "seconds") if arguments.objective == "time" else ("failures",) * 2
    print(f"Mean {unit} a problem; [runs stopped at {FAILURE_LIMITS[measure]:,} failures].\n")
    heads = "row|best classic|best hand-made|untuned start|learned (range of seeds)|gain on classic"
    heads += "|gain on hand-made|nodes, classic / learned|ms, classic / learned"
    print(f"| {heads.replace('|', ' | ')} |\n{'|---' * 9}|")
    with open_bench(arguments) as bench:
        gains = [bench.line(row) for row in bench.rows()]
    classic, hand = map(statistics.geometric_mean, zip(*gains, strict=True))
    print(
        f"\nGeometric mean gain: {classic:.2f}x on the best classic"
        + f", {hand:.2f}x on the best hand-made" * arguments.hand_made
    )


if __name__ == "__main__":
    main()
