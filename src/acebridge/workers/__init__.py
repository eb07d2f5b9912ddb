"""Running tasks on all cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from contextlib import closing
from typing import Any, Self, TypeVar

from acebridge.workers.cluster import Cluster
from acebridge.workers.pool import Job, Pool
from acebridge.workers.process import OUT_OF_MEMORY, Lost, deadline
from acebridge_problems import InputError

__all__ = ["OUT_OF_MEMORY", "Lost", "Workers", "cores", "deadline"]

T = TypeVar("T")
R = TypeVar("R")
MOST_WORKERS = 1024


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Lasting worker processes. They start when a task needs them and end with the `with` block.

    A worker gets `shared` once and keeps it (the last few are kept), so a function may cache on
    it, and must not count on seeing the caller's later changes to it. `prepare` is called
    before each worker is forked, so that what it loads is loaded once and inherited.
    """

    def __init__(
        self,
        count: int | None = None,
        cluster: str | None = None,
        prepare: Callable[[], object] = lambda: None,
    ) -> None:
        if count is not None and not 1 <= count <= MOST_WORKERS:
            raise InputError(f"the number of workers must be 1 to {MOST_WORKERS}, not {count}")
        self.count = count or cores()
        self._runner = Pool(self.count, prepare) if cluster is None else Cluster(cluster, prepare)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.close()

    def map(
        self, function: Callable[[Any, T], R], tasks: Iterable[T], shared: object = None
    ) -> list[R]:
        """`function(shared, task)` for each task, in order. Its exceptions reach the caller."""
        listed = list(tasks)
        if isinstance(self._runner, Pool) and (self.count == 1 or len(listed) == 1):
            return [function(shared, task) for task in listed]
        results: list[Any] = [None] * len(listed)
        with closing(self.stream(function, listed, shared)) as stream:
            for index, result in stream:
                if isinstance(result, Lost):
                    raise RuntimeError(f"a task of {function.__name__} {result.cause}")
                results[index] = result
        return results

    def stream(
        self,
        function: Callable[[Any, T], R],
        tasks: Sequence[T],
        shared: object = None,
        *,
        group: Callable[[T], Hashable] | None = None,
        memory: float | None = None,
    ) -> Generator[tuple[int, R | Lost], None, None]:
        """Each task's index and result as it ends, or `Lost` if it takes its worker down.

        Neighbouring tasks of one `group` stay on one worker while the others have work. A worker
        may use `memory` bytes; by default, its share of the machine's.
        """
        keys = range(len(tasks)) if group is None else [group(task) for task in tasks]
        return self._runner.run(Job(function, tasks, shared, keys, memory))
