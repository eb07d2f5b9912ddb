"""The file that holds each run from the moment that it ends."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from acebridge.study.folder import JOURNAL
from acebridge_problems import InputError

Record: TypeAlias = dict[str, Any]
"""`Run.as_json()`, and what the study knows of the run."""


def read_journal(folder: Path) -> dict[str, Record]:
    """The runs by key. A line that a kill cut short is passed over, and its run done again."""
    records = {}
    with open(folder / JOURNAL, encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                records[entry["key"]] = dict(entry["run"])
    return records


@contextmanager
def appending(folder: Path | None) -> Iterator[Callable[[Record], None]]:
    if folder is None:
        yield lambda entry: None
        return
    with open(folder / JOURNAL, "ab+", buffering=0) as file:

        def write(text: str) -> None:
            try:
                file.write(text.encode())
            except OSError as error:
                raise InputError(f"cannot write {folder / JOURNAL}: {error.strerror}") from None

        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            write("\n")
        yield lambda entry: write(json.dumps(entry) + "\n")
