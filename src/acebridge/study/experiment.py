"""A study that an experiment file describes, in a `[study]` table."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acebridge.heuristic.storage import build
from acebridge.solver import Propagation
from acebridge.study.comparing import TIMEOUT


@dataclass(frozen=True)
class StudyTable:
    """The arguments of `compare`."""

    sources: tuple[str, ...]
    heuristics: tuple[str, ...] = ()
    solvers: tuple[str, ...] = ()
    baseline: str | None = None
    instances: int | None = None
    seed: int = 0
    seeds: int = 1
    sweep: Any = None
    timeout: float = TIMEOUT
    node_limit: int | None = None
    failure_limit: int | None = None
    work_limit: float | None = None
    memory: float | None = None
    best: str | None = None
    count: bool = False
    colours: int | None = None
    propagation: Propagation | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)


def read_study(table: Any, folder: Path) -> dict[str, Any]:
    """The arguments of `compare`. A path is relative to `folder`, where the file lies."""
    if isinstance(table, dict):  # a list of one may be written as its item
        lists = ("sources", "heuristics", "solvers")
        table = {k: [v] if k in lists and isinstance(v, str) else v for k, v in table.items()}
    study: StudyTable = build(StudyTable, table, "study")
    sweep = study.sweep
    if not isinstance(sweep, str | None):
        sweep = build(Mapping[str, tuple[float, ...]], sweep, "study.sweep")
    return vars(study) | {
        "sources": [beside(folder, text) for text in study.sources],
        "heuristics": [heuristic_beside(folder, text) for text in study.heuristics],
        "baseline": study.baseline and heuristic_beside(folder, study.baseline),
        "best": study.best and os.path.join(folder, study.best),
        "sweep": sweep,
    }


def beside(folder: Path, text: str, exists: Callable[[str], bool] = os.path.exists) -> str:
    """`text` as a path from `folder`, if it is one. It never means a file of the current folder."""
    path = os.path.join(folder, text)
    return os.path.normpath(path) if exists(path) or exists(text) else text


def heuristic_beside(folder: Path, text: str) -> str:
    return beside(folder, text, os.path.isfile)
