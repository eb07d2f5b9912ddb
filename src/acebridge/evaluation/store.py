"""An append-only file of runs, one JSON line each, written as they end."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from acebridge_problems import write_errors

Record: TypeAlias = dict[str, Any]
"""`Run.as_json()`, with whatever the caller adds. A run that failed has an "error"."""

_MOST_RECENT = 50_000


class Store:
    """Runs by key: all that the file held at the start, and the most recent of the others."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._earlier: dict[str, Record] = {}
        self._recent: dict[str, Record] = {}
        if path and path.exists():
            with write_errors(path), path.open(encoding="utf-8-sig", errors="replace") as lines:
                for line in lines:
                    with suppress(ValueError, KeyError, TypeError):  # a kill can cut a line short
                        entry = json.loads(line)
                        self._earlier[entry["key"]] = dict(entry["run"])

    def get(self, key: str) -> Record | None:
        return self._recent.get(key) or self._earlier.get(key)

    def add(self, entries: list[Record]) -> None:
        """Each entry has a "key" and a "run"."""
        if len(self._recent) > _MOST_RECENT:
            self._recent.clear()
        self._recent.update((entry["key"], entry["run"]) for entry in entries)
        if self.path is None:
            return
        with write_errors(self.path), self.path.open("ab+") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                file.write(b"\n")
            file.write("".join(json.dumps(entry) + "\n" for entry in entries).encode())
