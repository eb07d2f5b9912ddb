"""Making runs on the workers, unless the store already has them."""

import json
import math
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from acebridge.evaluation.store import Record, Store
from acebridge.solver import Options, Run, Search, find_solver
from acebridge.solving import WrongAnswer, checked_run
from acebridge.workers import OUT_OF_MEMORY, Lost, Workers, deadline
from acebridge_problems import InputError, Problem

GRACE = 10.0
"""A solver has hung once it has taken twice its time limit and these seconds."""


class Problems(Protocol):
    """Each worker gets one copy, which may keep what it loads."""

    def load(self, place: int, repeat: int) -> tuple[Problem, Record]:
        """The problem, and fields to add to the record of each run on it."""


class Request(NamedTuple):
    key: str
    """Equal only for runs that are the same in all that decides their outcome."""
    place: int
    repeat: int
    solver: str
    search: Search
    options: Options
    checked: bool = True
    """False skips the adapting and checking that would cost more than a very short run."""


@dataclass
class Evaluator:
    workers: Workers
    store: Store
    memory: float | None = None
    """The bytes that a run may use."""
    until: float = math.inf
    """A time of `time.time()`, at which unfinished runs are abandoned with a TimeoutError."""

    def run(
        self,
        problems: Problems,
        requests: Sequence[Request],
        batch: int = 1,
        entry: Callable[[int, Record], Record] = lambda index, record: {"run": record},
    ) -> Generator[tuple[int, Record], None, None]:
        """The index and record of each request, as it ends. A solver's fault costs one batch.

        `batch` runs travel to a worker together, and `entry` makes what is stored of a run.
        """
        missing = []
        for index, request in enumerate(requests):
            record = self.store.get(request.key)
            # Unless a limit is given, fewer workers leave more memory to a run that lacked it.
            if record and record.get("workers", 0) <= self.workers.count:
                yield index, record
            else:
                missing.append(index)
        batches = [missing[start : start + batch] for start in range(0, len(missing), batch)]
        jobs = [([requests[index] for index in each], self.until) for each in batches]
        results = self.workers.stream(
            _run_batch, jobs, problems, group=lambda job: job[0][0].place, memory=self.memory
        )
        with closing(results):
            for number, result in results:
                if isinstance(result, Lost):
                    result = [self._lost(request, result) for request in jobs[number][0]]
                ended = list(zip(batches[number], result, strict=True))
                self.store.add([{"key": requests[i].key} | entry(i, run) for i, run in ended])
                yield from ended

    def _lost(self, request: Request, lost: Lost) -> Record:
        if time.time() >= self.until:
            raise TimeoutError
        record = _failed(request, lost.cause)
        if lost == OUT_OF_MEMORY and not self.memory:
            record["workers"] = self.workers.count
        return record


def _run_batch(problems: Problems, job: tuple[list[Request], float]) -> list[Record]:
    requests, until = job

    def allowing(seconds: float) -> Any:
        seconds = min(seconds, max(until - time.time(), 1e-3))
        return deadline(None if math.isinf(seconds) else seconds)

    records = []
    for request in requests:
        with allowing(math.inf):
            problem, fields = problems.load(request.place, request.repeat)
        timeout = request.options.timeout
        with allowing(math.inf if timeout is None else 2 * timeout + GRACE):
            records.append(_record(problem, request) | fields)
    return records


def _record(problem: Problem, request: Request) -> Record:
    solver = find_solver(request.solver)
    try:
        if request.checked:
            run = checked_run(solver, problem, request.search, request.options)
        else:
            run = solver.solve(problem, request.search, request.options)
    except (WrongAnswer, MemoryError):
        raise
    except InputError as error:
        return _failed(request, f"refused: {error}")
    except Exception as error:
        return _failed(request, f"crashed ({error!r})")
    run.solution = None
    record = run.as_json()
    if run.adapted or run.improvements:  # their tuples become lists, as the store gives them back
        record = json.loads(json.dumps(record))
    return record


def _failed(request: Request, cause: str) -> Record:
    spent = (request.options.timeout or 0.0) if cause == "hung" else 0.0
    propagation = request.options.propagation or find_solver(request.solver).abilities.propagation
    return Run("unknown", seconds=spent, propagation=propagation).as_json() | {"error": cause}
