"""Resuming a learning run. It is repeatable, so replaying its measurements brings it back."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from acebridge_problems import InputError, check_writable

_START = b'\n["'


class Journal:
    """Measurements by the digest of what was measured, one JSON line each.

    `context` must name all that they depend on and the keys do not: the problems and the code.
    """

    def __init__(self, path: Path | None = None, context: object = None) -> None:
        self._path, self._context = path, context
        self._known: dict[str, object] = {}
        if path:
            check_writable(path)
        if path and path.exists():
            if not _START.startswith((content := path.read_bytes())[: len(_START)]):
                raise InputError(f"{path} is not a journal of learning; move it, or name another")
            for line in content.splitlines():
                with suppress(ValueError, TypeError):  # a kill can cut a line short
                    digest, measured = json.loads(line)
                    self._known[digest] = measured

    def recall(
        self, key: object, compute: Callable[[], NDArray[np.float64]]
    ) -> NDArray[np.float64]:
        if self._path is None:
            return compute()
        digest = hashlib.sha256(repr((self._context, key)).encode()).hexdigest()
        if digest in self._known:
            return np.array(self._known[digest], float)
        measured = compute()
        with self._path.open("a", newline="") as file:
            file.write("\n" + json.dumps([digest, measured.tolist()]))
        return measured

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
