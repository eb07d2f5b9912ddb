"""The files of a study's folder. Each replaces only an earlier file of its own kind."""

import re
from pathlib import Path

from acebridge_problems import FileKind, InputError, check_writable, make_folder

JOURNAL = "journal.jsonl"
FIGURES = "figures"
_CONTENTS = {
    # A kill can cut the first line short, and an editor can put a byte order mark before it.
    JOURNAL: rb'\W*("key": "|\w{0,3}\W*$)',
    "report.html": rb"(?s).*?<title>Heuristics on ",
    "results.json": rb'\{\s*"runs":',
    "runs.csv": rb"\W*instance,solver,heuristic,",
    "summary.csv": rb"\W*solver,heuristic,part,",
    "summary.md": rb"(?s).*?\n\| solver \| heuristic \|",
    "summary.tex": rb"(?s).*?\nsolver & heuristic &",
}
KINDS = {name: FileKind("from a study", re.compile(text).match) for name, text in _CONTENTS.items()}


def claim(folder: Path) -> None:
    """Make `folder` a study's, unless that would replace files that no study wrote."""
    make_folder(folder)
    if (folder / FIGURES).exists() and not (folder / JOURNAL).exists():
        raise InputError(f"{folder / FIGURES} is not from a study; choose another folder")
    for name, kind in KINDS.items():
        check_writable(folder / name, kind)
    (folder / JOURNAL).touch()
