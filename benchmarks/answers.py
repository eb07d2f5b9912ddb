"""Check a folder of instances against its published answers: status, count and optimum.

    python benchmarks/answers.py FOLDER [--quick] [--heuristic H]... [--solver S] [--timeout T]

The folder's answers.csv has the columns `file`, `colours`, `status` (sat, unsat or optimisation)
and `solutions`. Each best.csv in or below the folder has `file`, `best` and `proved_optimal`; of
its rows, those of instance files are checked. Several heuristics are tried in turn, until one
finishes. The exit status is 1 unless every row is met.
"""

import argparse
import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

import acebridge
from acebridge_problems import InputError, Problem, read_problem
from acebridge_problems.formats import is_instance

VERDICTS = ("met", "wrong", "timed out")


def without_free_variables(problem: Problem) -> Problem:
    """Published counts leave out the variables that occur in no constraint."""
    used = {x for constraint in problem.constraints for x in constraint.scope}
    problem.domains = [d if x in used else d[:1] for x, d in enumerate(problem.domains)]
    return problem


def rows_of(folder: Path) -> list[dict[str, str]]:
    def read(table: Path) -> list[dict[str, str]]:
        with table.open(newline="", encoding="utf-8-sig") as stream:
            return list(csv.DictReader(stream))

    rows = [row for table in folder.glob("answers.csv") for row in read(table)]
    blank = {"colours": "", "status": "optimisation", "solutions": ""}
    for table in sorted(folder.rglob("best.csv")):
        for row in read(table):
            if is_instance(path := table.parent / row["file"]):
                rows.append(blank | row | {"file": str(path.relative_to(folder))})
    return rows


def optimum_verdict(row: dict[str, str], problem: Problem, run: acebridge.Run) -> str:
    """A run that is stopped early can contradict the published value too."""
    if problem.objective is None:
        return "wrong"
    if row.get("best"):
        sign = -1 if problem.objective.maximise else 1
        best = sign * float(row["best"])
        beaten = run.objective is not None and sign * run.objective < best
        excluded = run.status == "unsat" or (run.bound is not None and sign * run.bound > best)
        if excluded or (beaten and row["proved_optimal"] == "yes"):
            return "wrong"
    return "timed out" if run.status == "unknown" else "met"


def check(row: dict[str, str], heuristic: str, options: argparse.Namespace) -> tuple[str, str]:
    """A verdict, and what we found."""
    count = row["status"] == "sat" and bool(row["solutions"])
    try:
        problem = read_problem(options.folder / row["file"], int(row["colours"] or 0) or None)
        run = acebridge.solve(
            without_free_variables(problem) if count else problem,
            heuristic,
            options.solver,
            count=count,
            timeout=options.timeout,
            propagation=options.propagation,
        )
    except InputError as error:
        return "wrong", str(error)
    found = f"{run.status}, {run.failures:,} failures, {run.seconds:.1f} s"
    if row["status"] == "optimisation":
        return optimum_verdict(row, problem, run), f"{found}, objective {run.objective}"
    if run.status == "unknown":
        return "timed out", found
    right = run.status == row["status"] and (not count or run.solutions == int(row["solutions"]))
    return "met" if right else "wrong", f"{found}, {run.solutions} solutions" if count else found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="every tenth row")
    parser.add_argument("--match", default="", help="only the files whose path holds this text")
    parser.add_argument("--heuristic", action="append", help="default: dom/wdeg")
    parser.add_argument("--solver")
    parser.add_argument("--propagation", choices=["arc", "global"])
    parser.add_argument("--timeout", type=float, default=60)
    options = parser.parse_args()
    rows = [row for row in rows_of(options.folder) if options.match in row["file"]]
    tallies: dict[Path, Counter[str]] = defaultdict(Counter)
    for row in rows[:: 10 if options.quick else 1]:
        for heuristic in options.heuristic or ["dom/wdeg"]:
            verdict, found = check(row, heuristic, options)
            print(verdict, row["file"], row["colours"], heuristic, found, file=sys.stderr)
            if verdict != "timed out":
                break
        tallies[Path(row["file"]).parent][verdict] += 1
    print(f"| folder | {' | '.join(VERDICTS)} |\n|---|---|---|---|")
    for folder, tally in tallies.items():
        print(f"| {folder} | {' | '.join(str(tally[verdict]) for verdict in VERDICTS)} |")
    return int(not tallies or any(tally["met"] < tally.total() for tally in tallies.values()))


if __name__ == "__main__":
    sys.exit(main())
