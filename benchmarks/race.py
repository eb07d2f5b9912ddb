"""Time to an answer with a learned heuristic, against four solvers at their defaults.

    python benchmarks/race.py [--instances FOLDER] [--keep DIR] [--rows NAME ...] [--global]

Each figure is the wall time of a whole command on one core, with starting and reading the file.
CP-SAT's is that of its search alone. A peer is given up once its total passes the best peer's.
Learning is that of `transfer.py`, whose `--keep` folder can be shared. A target is the last
class that is listed for its row. Learning never sees the test problems. `--global` learns and
solves with `--propagation global`, which matters only where there is an allDifferent.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import peers
import transfer

import acebridge
from acebridge.sources import Generated
from acebridge_problems import parse_class, write_xcsp3

LARGER = {
    "sparse": ["random:400-5-.0184-.24,tree", "random:700-5-.0105-.24,tree"],
    "sat": ["random:70-10-.27-.2,sat"],
    "unsat": ["random:110-8-.0866-.34"],
    "rb": ["rb:n=52,alpha=.7,r=3,p=.21,planted"],
    "colouring": [
        "colouring:n=450,degree=4.5,colours=3",
        "colouring:n=900,degree=4.4,colours=3",
        "colouring:n=450,degree=4.8,colours=3",
    ],
    "qwh": ["qwh:order=28,holes=.42", "qwh:order=42,holes=.42"],
    "bqwh": [None, "qwh:order=30,holes=.38,balanced"],
}
"""On the transfer table's own test problems (None), starting takes longer than the search. Where it
still does on the first class, a second is larger."""
TEST_SEED = 2028
LEARNING = ("for time, with a target", "for time", "for failures")


def command_of(peer):
    def answer(path, seconds):
        output, spent = peers.run(peer(path, math.ceil(seconds)), seconds, one_core=True)
        return peers.answer(output), spent

    return answer


def cp_sat(path, seconds):
    run = acebridge.solve(path, "default", "cp-sat", timeout=seconds, parameters={"num_workers": 1})
    return run.status, run.seconds


PEERS = {
    "cosoco": command_of(peers.cosoco),
    "Lecoutre's": command_of(peers.lecoutre),
    "Choco": command_of(peers.choco),
    "CP-SAT": cp_sat,
}


def ours(heuristic_path, options):
    def answer(path, seconds):
        command = [Path(sys.executable).with_name("ace"), "solve", path, "--json"]
        command += [f"--{name}={value}" for name, value in options.items()]
        output, spent = peers.run([*command, "--heuristic", heuristic_path], seconds, one_core=True)
        return json.loads(output)["status"] if output else "unknown", spent

    return answer


def total(solver, paths, answers, timeout, bound):
    """The seconds, and whether that is only a lower bound."""
    spent, stopped = 0.0, False
    for path in paths:
        if spent >= bound:
            return spent, True
        status, seconds = solver(path, min(timeout, bound - spent))
        spent, stopped = spent + seconds, stopped or status == "unknown"
        if status != "unknown" and answers.setdefault(path, status) != status:
            raise SystemExit(f"the solvers disagree on {path}")
    return spent, stopped


def heuristics(row, bench, options):
    """In the order of LEARNING."""
    yield bench.learned(row, 1, "time", target=LARGER[row.name][-1], **options)
    yield from (bench.learned(row, 1, objective, **options) for objective in ("time", "failures"))


def line(row, large, bench, folder):
    arguments = bench.arguments
    if large:
        problems = [
            Generated(parse_class(large), TEST_SEED, index).load()
            for index in range(arguments.count)
        ]
    else:
        large, problems = Path(row.large).name, bench.test_set(row)
    paths = [folder / f"{index}.xml" for index in range(len(problems))]
    for problem, path in zip(problems, paths, strict=True):
        write_xcsp3(problem, path)
    answers, best, results = {}, math.inf, []
    options = {"propagation": "global"} if arguments.is_global else {}
    for heuristic in heuristics(row, bench, options):
        heuristic.save(learned := folder / "learned.json")
        results.append(total(ours(learned, options), paths, answers, arguments.timeout, best))
    for peer in PEERS.values():
        results.append(total(peer, paths, answers, arguments.timeout, best))
        best = min(best, results[-1][0])
    cells = [f"{'>' * stopped}{seconds / len(paths):.2f}" for seconds, stopped in results]
    for place, (seconds, _) in enumerate(results[: len(LEARNING)]):
        cells[place] += f" ({seconds / best:.2f})"
    print(f"| `{large}` | {' | '.join(cells)} |", flush=True)


def main():
    parser = transfer.option_parser(__doc__)
    parser.add_argument("--timeout", type=float, default=8)
    parser.add_argument("--global", dest="is_global", action="store_true")
    parser.set_defaults(count=4)
    arguments = parser.parse_args()
    heads = ["mean seconds (share of the fastest peer's)", *LEARNING, *PEERS]
    print(f"| {' | '.join(heads)} |\n|---|" + "---:|" * (len(heads) - 1))
    with transfer.open_bench(arguments) as bench, tempfile.TemporaryDirectory() as folder:
        for row in bench.rows():
            for large in LARGER.get(row.name, ()):
                line(row, large, bench, Path(folder))


if __name__ == "__main__":
    main()
