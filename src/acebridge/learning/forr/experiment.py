"""`ace experiment`: read the file, share out the runs, and write what they found."""

import json
import os
import tomllib
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from acebridge.engine.start import load_kernel
from acebridge.heuristic.model import require
from acebridge.heuristic.storage import build
from acebridge.learning.forr.phases import Outcome, run_once
from acebridge.learning.forr.protocol import Experiment
from acebridge.learning.forr.report import summarise, tables
from acebridge.learning.forr.settings import parts_named
from acebridge.solver import find_solver
from acebridge.solving import as_heuristic, as_search, check_search
from acebridge.sources import read_sources
from acebridge.study.comparing import compare
from acebridge.study.experiment import beside, heuristic_beside, read_study
from acebridge.study.results import Study
from acebridge.study.tables import markdown_text, printable
from acebridge.workers import Lost, Workers
from acebridge_problems import InputError, check_writable, make_folder, write_atomically
from acebridge_problems.files import read_bytes

FORMAT = "acebridge-experiment"
_LEARNED = "experiment-{}-{}.json"
FIGURES, REPORT = "experiment.json", "experiment.md"


def run_file(path: Path, solvers: tuple[str, ...] = (), **arguments: Any) -> "Findings | Study":
    """`arguments` are those of `run_experiment`. A file with a `[study]` table runs `compare`."""
    run: Callable[..., Findings | Study]
    try:
        document = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
        if "study" in document:
            require(len(document) == 1, "a file with a [study] table can hold nothing else")
            run = partial(compare, **read_study(document["study"], path.parent))
            if solvers:
                run = partial(run, solvers=solvers)
        else:
            require(not solvers, "each of its variants names its own solver, so leave out --solver")
            run = partial(run_experiment, read_experiment(document, path.parent))
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    return run(**arguments)


def read_experiment(document: dict[str, Any], folder: Path) -> Experiment:
    """Paths are relative to `folder`, where the file lies."""
    if isinstance(document.get("problems"), str):
        document = document | {"problems": [document["problems"]]}
    given: Experiment = build(Experiment, document, "the experiment")
    return replace(
        given,
        problems=tuple(beside(folder, text) for text in given.problems),
        phase=tuple(
            replace(p, problems=p.problems and beside(folder, p.problems)) for p in given.phase
        ),
        variant=tuple(
            replace(v, heuristic=v.heuristic and heuristic_beside(folder, v.heuristic))
            for v in given.variant
        ),
    )


@dataclass
class Findings:
    experiment: Experiment
    outcomes: list[Outcome]
    summary: list[dict[str, Any]]

    def __str__(self) -> str:
        parts = [table.text() for table in tables(self.experiment, self.summary)]
        return "\n\n".join(filter(None, [printable(self.experiment.title), *parts]))

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "title": self.experiment.title, "summary": self.summary}

    def write(self, folder: Path) -> None:
        """The figures, the tables, and what the first run of each variant learned."""
        experiment = self.experiment
        names = [variant.name for variant in experiment.variant]
        learned = {
            _LEARNED.format(
                experiment.problems.index(each.problems) + 1, names.index(each.variant) + 1
            ): each.heuristic
            for each in sorted(self.outcomes, key=lambda outcome: outcome.phase)
            if each.heuristic and each.run == 0
        }
        for name in _written_earlier(folder) - {FIGURES, REPORT}:
            (folder / name).unlink()
        figures = self.as_json() | {"heuristics": list(learned)}
        write_atomically(folder / FIGURES, json.dumps(figures, indent=1) + "\n")
        parts = [table.markdown() for table in tables(experiment, self.summary)]
        title = f"# {markdown_text(experiment.title or 'Experiment')}"
        write_atomically(folder / REPORT, "\n\n".join([title, *parts]) + "\n")
        for name, heuristic in learned.items():
            heuristic.save(folder / name)


def run_experiment(
    experiment: Experiment,
    out: Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    on_progress: Callable[[str, float], None] = lambda step, done: None,
) -> Findings:
    _check_names(experiment)
    names = [
        *experiment.problems,
        *(phase.problems for phase in experiment.phase if phase.problems),
    ]
    sources = {name: read_sources(name, experiment.colours) for name in names}
    if out:
        _claim(out, experiment)
    jobs = [
        (name, run) for name in dict.fromkeys(experiment.problems) for run in range(experiment.runs)
    ]
    outcomes: list[Outcome] = []
    on_progress("Running", 0)
    with (
        Workers(workers, cluster, prepare=load_kernel) as pool,
        closing(pool.stream(run_once, jobs, (experiment, sources))) as stream,
    ):
        for done, (_, result) in enumerate(stream, 1):
            if isinstance(result, Lost):
                raise RuntimeError(f"a run of the experiment {result.cause}")
            outcomes += result
            on_progress("Running", done / len(jobs))
    findings = Findings(experiment, outcomes, summarise(experiment, outcomes))
    if out:
        findings.write(out)
    return findings


def _check_names(experiment: Experiment) -> None:
    for name in experiment.watch:
        parts_named(name)
    for variant in experiment.variant:
        find_solver(variant.solver).version()
        if variant.heuristic:
            read = as_heuristic if variant.new_advisor else as_search
            check_search(find_solver(variant.solver), read(variant.heuristic))


def _present(folder: Path) -> set[str]:
    """The files that are named as an experiment's are."""
    patterns = FIGURES, REPORT, _LEARNED.format("*", "*")
    return {path.name for pattern in patterns for path in folder.glob(pattern)}


def _written_earlier(folder: Path) -> set[str]:
    with suppress(OSError, ValueError):
        match json.loads((folder / FIGURES).read_bytes()):
            case {"format": kind, "heuristics": list(names)} if kind == FORMAT:
                return {name for name in _present(folder) if name in (FIGURES, REPORT, *names)}
    return set()


def _claim(folder: Path, experiment: Experiment) -> None:
    """Only an earlier experiment's files may be replaced, and not if this one reads them."""
    make_folder(folder)
    present = _present(folder)
    if others := present - _written_earlier(folder):
        raise InputError(f"no experiment wrote {folder / min(others)}; choose another folder")
    inputs = {os.path.realpath(each.heuristic) for each in experiment.variant if each.heuristic}
    for path in (folder / name for name in present):
        require(os.path.realpath(path) not in inputs, f"{path} is an input; choose another folder")
    for name in (FIGURES, REPORT):
        check_writable(folder / name)
