"""An experiment's outcomes as figures, and those as tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

import numpy as np

from acebridge.heuristic import Advisor
from acebridge.learning.forr.phases import Outcome
from acebridge.learning.forr.protocol import Experiment
from acebridge.learning.forr.settings import parts_named
from acebridge.solver import Run
from acebridge.study.statistics import paired_ratio
from acebridge.study.tables import Table, number

RUNS_TO_RESAMPLE = 5
"""From this many runs, an interval resamples runs. Below it, problems, and so ignores the seed."""
BEST_SHOWN, STAGES_SHOWN = 3, 5
_MEASURES: dict[str, Callable[[Run], float | None]] = {
    "failures": lambda run: run.dead_ends,
    "nodes": lambda run: run.nodes,
    "retractions": lambda run: run.retractions,
    "checks": lambda run: run.checks,
    "work ms": lambda run: None if run.work is None else 1000 * run.work,
    "time ms": lambda run: 1000 * run.seconds,
}
_COMPARED = ("failures", "nodes", "checks", "work ms", "time ms")


def summarise(experiment: Experiment, outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """A row for each source of problems, testing phase and variant."""
    cells = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda outcome: outcome.run):
        cells[outcome.problems, outcome.phase, outcome.variant].append(outcome)
    rows = []
    for problems in dict.fromkeys(experiment.problems):
        for index, phase in enumerate(experiment.phase):
            for variant in experiment.variant if phase.kind == "testing" else ():
                baseline = variant.baseline or experiment.variant[0].name
                own, other = (cells[problems, index, name] for name in (variant.name, baseline))
                names = {
                    "problems": problems,
                    "phase": index + 1,
                    "tested_on": phase.problems or problems,
                }
                rows.append(
                    names | {"variant": variant.name, "baseline": baseline} | _figures(own, other)
                )
    return rows


def _figures(own: list[Outcome], baseline: list[Outcome]) -> dict[str, Any]:
    solved = np.array([[run.status != "unknown" for run in each.runs] for each in own])
    # Another solver may not count retractions, and a search without failures has none.
    faultless = [run.status == "sat" and not run.failures for each in own for run in each.runs]
    means, ratios = {}, {}
    for name, measure in _MEASURES.items():
        mine, theirs = (
            np.array([[measure(run) for run in each.runs] for each in side], float)
            for side in (own, baseline)
        )
        if not np.isnan(mine).any():
            means[name] = mine.mean()
            if name in _COMPARED and own is not baseline and not np.isnan(theirs).any():
                by_run = len(own) >= RUNS_TO_RESAMPLE
                units = (side.sum(axis=1) if by_run else side.ravel() for side in (mine, theirs))
                ratios[name] = asdict(paired_ratio(next(units), next(units)))
    return {
        "solved": float(solved.mean()),
        "power": np.mean(faultless),
        "consistency": np.mean([_longest_streak(each) for each in solved]),
        "means": means,
        "ratios": ratios,
        "failures_by_run": [np.mean([run.dead_ends for run in each.runs]) for each in own],
        "learning": [each.learning for each in own if each.learning],
        "advisors": _mean_size(own),
        "weights": _mean_weights(own),
    }


def _longest_streak(solved: Any) -> int:
    return max((len(list(streak)) for flag, streak in groupby(solved) if flag), default=0)


def _mean_size(outcomes: list[Outcome]) -> float | None:
    stages = [stage for each in outcomes if each.heuristic for stage in each.heuristic.stages]
    return float(np.mean([len(list(stage.advisors())) for stage in stages])) if stages else None


def _mean_weights(outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """For each stage and Advisor: its mean weight, and in how many runs it beat its benchmark."""
    records = defaultdict(list)
    for heuristic in (each.heuristic for each in outcomes if each.heuristic):
        for record in heuristic.provenance["metaknowledge"]:
            records[record["stage"], record["subject"], record["advisor"]].append(record)
    return [
        dict(zip(("stage", "subject", "advisor"), key, strict=True))
        | {"weight": np.mean([record["accuracy"] for record in own])}
        | {"kept": sum(record["above_benchmark"] for record in own)}
        for key, own in records.items()
    ]


def tables(experiment: Experiment, rows: list[dict[str, Any]]) -> Iterator[Table]:
    for (problems, phase, tested_on), group in groupby(
        rows, lambda row: (row["problems"], row["phase"], row["tested_on"])
    ):
        own = list(group)
        where = f"{problems}, phase {phase}"
        if tested_on != problems:
            where += f" on {tested_on}"
        yield _table(f"{where}: means", [_performance(row) for row in own])
        if compared := [_ratios(row) for row in own if row["ratios"]]:
            yield _table(f"{where}: ratios to the baseline, with 95% intervals", compared, 2)
        if learners := [row for row in own if row["learning"]]:
            yield _table(f"{where}: learning", [_learning(row) for row in learners], 3)
            if weights := list(_weights(experiment, learners[0])):
                yield _table(f"{where}: weights of {learners[0]['variant']}", weights, 3)


def _table(title: str, lines: list[dict[str, str]], names: int = 1) -> Table:
    header = list(dict.fromkeys(key for line in lines for key in line))
    return Table(title, header, [[line.get(key, "") for key in header] for line in lines], names)


def _performance(row: dict[str, Any]) -> dict[str, str]:
    at_least = ">=" if row["solved"] < 1 else ""
    return {
        "variant": row["variant"],
        "solved": f"{row['solved']:.1%}",
        "power": f"{row['power']:.1%}",
        "consistency": number(row["consistency"]),
        **{name: at_least + number(mean) for name, mean in row["means"].items()},
    }


def _ratios(row: dict[str, Any]) -> dict[str, str]:
    return {"variant": row["variant"], "baseline": row["baseline"]} | {
        name.removesuffix(" ms"): "{value:.2f} ({low:.2f} to {high:.2f})".format(**ratio)
        for name, ratio in row["ratios"].items()
    }


def _learning(row: dict[str, Any]) -> dict[str, str]:
    accounts = row["learning"]
    structures = Counter(f"{k}={v}" for each in accounts for k, v in each["structure"].items())
    new = Counter(name for each in accounts for name in each["new_advisors"][0][:1])
    return {
        "variant": row["variant"],
        "structure (runs)": ", ".join(
            f"{name} ({runs})" for name, runs in structures.most_common(4)
        ),
        "new early Advisor (runs)": ", ".join(
            f"{name} ({runs})" for name, runs in new.most_common(3)
        ),
        "Advisors": number(row["advisors"]),
        **{
            key.replace("_", " "): number(float(np.mean([each[key] for each in accounts])))
            for key in ("problems", "full_restarts", "seconds")
        },
    }


def _weights(experiment: Experiment, row: dict[str, Any]) -> Iterator[dict[str, str]]:
    parts = [part for name in experiment.watch for part in parts_named(name)]
    watched = {(subject, str(part)) for subject, part in parts if isinstance(part, Advisor)}
    sides = defaultdict(list)
    for record in sorted(
        row["weights"],
        key=lambda record: (
            int(record["stage"].split("%")[0]),
            record["subject"] == "value",
            -record["weight"],
        ),
    ):
        sides[record["stage"], record["subject"]].append(record)
    for (stage, subject), records in list(sides.items())[: 2 * STAGES_SHOWN]:
        for rank, record in enumerate(records, 1):
            name = record["advisor"]
            if rank <= BEST_SHOWN or name == "benchmark" or (subject, name) in watched:
                yield {
                    "assigned": stage,
                    "chooses": subject,
                    "Advisor": name,
                    "rank": str(rank),
                    "weight": f"{record['weight']:.3f}",
                    "runs kept": str(record["kept"]),
                }
