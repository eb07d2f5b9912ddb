"""Running tasks on the worker processes of this machine."""

import itertools
import os
import pickle
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Hashable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property, partial
from multiprocessing.connection import wait
from typing import Any, TypeAlias

from acebridge.workers.process import HUNG, OUT_OF_MEMORY, Lost, Process

Results: TypeAlias = Generator[tuple[int, Any], None, None]

ATTEMPTS = 3
"""A task that sees this many workers die is taken to be the cause."""
KEPT = 8
"""How many `shared` objects a worker holds."""
_WATCH_SECONDS = 0.1


@dataclass(eq=False)
class Job:
    function: Callable[[Any, Any], Any]
    tasks: Sequence[Any]
    shared: object
    groups: Sequence[Hashable]
    memory: float | None

    def grouped(self) -> deque[deque[int]]:
        runs = itertools.groupby(range(len(self.tasks)), self.groups.__getitem__)
        return deque(deque(indices) for _, indices in runs)

    @cached_property
    def pickled_shared(self) -> bytes:
        return pickle.dumps(self.shared)


class Worker(Process):
    """A worker process. It inherits the job that it was forked for, and gets later ones pickled."""

    def __init__(self, job: Job) -> None:
        self.first_job = job
        self.held = {id(job.shared): job.shared}  # parent and child keep this alike
        self.task: int | None = None
        self.backlog: deque[int] = deque()
        super().__init__(self._prepare)

    def start(self, job: Job, index: int) -> None:
        key = id(job.shared)
        if job is self.first_job:
            message = pickle.dumps(index)
        else:
            shared = None if key in self.held else job.pickled_shared
            message = pickle.dumps((job.function, job.tasks[index], key, shared))
            self._hold(key, job.shared)
        self.task = index
        self.send(message)

    def _prepare(self, message: bytes) -> Callable[[], object]:
        content, job = pickle.loads(message), self.first_job
        if isinstance(content, int):
            return partial(job.function, job.shared, job.tasks[content])
        function, task, key, shared = content
        self._hold(key, self.held[key] if shared is None else pickle.loads(shared))
        return partial(function, self.held[key], task)

    def _hold(self, key: int, shared: object) -> None:
        self.held.pop(key, None)
        self.held[key] = shared
        if len(self.held) > KEPT:
            del self.held[next(iter(self.held))]


@dataclass
class Pool:
    count: int
    prepare: Callable[[], object] = lambda: None
    workers: list[Worker] = field(default_factory=list)

    def close(self) -> None:
        for worker in list(self.workers):
            self._retire(worker)

    def run(self, job: Job, cancelled: Callable[[], bool] = lambda: False) -> Results:
        if not hasattr(os, "fork"):
            yield from enumerate(job.function(job.shared, task) for task in job.tasks)
            return
        waiting, deaths = job.grouped(), Counter[int]()
        memory, watched = job.memory or memory_share(self.count), time.monotonic()
        try:
            self._assign(job, waiting)
            while busy := self._busy():
                if cancelled():
                    raise CancelledError
                ready: list[Any] = wait(busy, _WATCH_SECONDS)  # type: ignore[arg-type]
                ended = [self._collect(worker, waiting, deaths) for worker in ready]
                if time.monotonic() > watched + _WATCH_SECONDS:
                    ended += self._enforce_memory(memory, waiting)
                    watched = time.monotonic()
                self._assign(job, waiting)
                yield from filter(None, ended)
        except BaseException:
            self.close()
            raise

    def _busy(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.task is not None]

    def _assign(self, job: Job, waiting: deque[deque[int]]) -> None:
        idle = [worker for worker in self.workers if worker.task is None]
        idle.sort(key=lambda worker: not worker.backlog)
        for worker in [*idle, *[None] * (self.count - len(self.workers))]:
            backlog = (worker and worker.backlog) or self._next_group(waiting)
            if not backlog:
                return
            index = backlog.popleft()
            if worker:
                try:
                    worker.start(job, index)
                except Exception:  # it does not pickle, but a new worker inherits it
                    self._retire(worker)
                    worker = None
            if not worker:
                worker = self._fork(job)
                worker.start(job, index)
            worker.backlog = backlog

    def _next_group(self, waiting: deque[deque[int]]) -> deque[int]:
        """The next group of tasks or, once none is waiting, half of the longest backlog."""
        if waiting:
            return waiting.popleft()
        longest = max((worker.backlog for worker in self.workers), key=len, default=deque())
        return deque(reversed([longest.pop() for _ in range((len(longest) + 1) // 2)]))

    def _collect(
        self, worker: Worker, waiting: deque[deque[int]], deaths: Counter[int]
    ) -> tuple[int, Any] | None:
        index, worker.task = worker.task, None
        assert index is not None
        try:
            return index, worker.receive()
        except ChildProcessError:
            lost = self._retire(worker, waiting)
        deaths[index] += 1
        if lost is HUNG or deaths[index] == ATTEMPTS:
            return index, lost
        waiting.appendleft(deque([index]))
        return None

    def _enforce_memory(self, memory: float, waiting: deque[deque[int]]) -> list[tuple[int, Lost]]:
        stopped = []
        for worker in list(self.workers):
            if worker.task is not None and worker.memory() > memory:
                self._retire(worker, waiting)
                stopped.append((worker.task, OUT_OF_MEMORY))
        return stopped

    def _fork(self, job: Job) -> Worker:
        self.prepare()
        self.workers.append(Worker(job))
        return self.workers[-1]

    def _retire(self, worker: Worker, waiting: deque[deque[int]] | None = None) -> Lost:
        self.workers.remove(worker)
        if waiting is not None and worker.backlog:
            waiting.appendleft(worker.backlog)
        return worker.stop()


def memory_share(workers: int) -> float:
    """The bytes that a worker may hold: its part of the machine, but at least a quarter."""
    return 0.8 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / min(workers, 4)
