"""Running tasks on a Dask cluster.

Each thread of a Dask worker hands its tasks to a lasting process of its own, as this machine's
pool does. So threads do not share a GIL, and a solver that hangs or crashes costs one task.
"""

import logging
import math
import pickle
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from acebridge.installation import code_digest
from acebridge.workers.pool import KEPT, Job, Pool, Results, memory_share
from acebridge.workers.process import Lost
from acebridge_problems import InputError

_BATCH_SECONDS = 0.25
"""Dask spends milliseconds on a task of its own, so ours travel in batches about this long."""


class Cluster:
    def __init__(self, address: str, prepare: Callable[[], object]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a cluster needs Dask: pip install 'acebridge[dask]'") from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
        self._prepare = _packed(prepare)
        self._sent: dict[int, tuple[object, Any]] = {}
        if not self._client.nthreads():
            logging.getLogger("acebridge").warning("Waiting for the cluster's first worker.")

    def close(self) -> None:
        try:
            if self._client.status == "running":
                self._client.run(_close_idle_pools, on_error="ignore")
        finally:
            self._client.close()

    def run(self, job: Job) -> Results:
        from distributed import as_completed

        parcel, waiting, running = (
            self._send(job.shared),
            job.grouped(),
            as_completed(loop=self._client.loop),
        )
        left, done, seconds, threads, counted = len(job.tasks), 0, 0.0, 1, -math.inf
        while waiting or not running.is_empty():
            if time.monotonic() > counted + 1:  # workers come and go
                threads, counted = sum(self._client.nthreads().values()) or 1, time.monotonic()
            while waiting and running.count() < 2 * threads:
                size = min(_BATCH_SECONDS * done / (seconds or 1), left / (2 * threads))
                batch = {i: _packed((job.function, job.tasks[i])) for i in _take(waiting, size)}
                left -= len(batch)
                arguments = batch, parcel, job.memory, code_digest(), self._prepare
                running.add(self._client.submit(_run_batch, *arguments, pure=False))
            try:
                results, spent = next(running).result()
            except CancelledError:
                raise InputError("the connection to the Dask scheduler was lost") from None
            done, seconds = done + len(results), seconds + spent
            for index, result in results:
                yield index, result if isinstance(result, Lost) else pickle.loads(result)

    def _send(self, shared: object) -> Any:
        """As a task and not by `scatter`, so that it outlives the workers that hold it."""
        if id(shared) not in self._sent:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # a large graph
                future = self._client.submit(Parcel, _packed(shared), pure=False)
            self._sent = dict([*self._sent.items(), (id(shared), (shared, future))][-KEPT:])
        return self._sent[id(shared)][1]


def _take(waiting: deque[deque[int]], size: float) -> Iterator[int]:
    for _ in range(max(int(size), 1)):
        if waiting:
            yield waiting[0].popleft()
            if not waiting[0]:
                waiting.popleft()


def _packed(value: object) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"this model cannot be sent to a cluster; run it locally ({error})"
        ) from None


@dataclass
class Parcel:
    """A `shared` object, which only the process that runs the tasks unpacks."""

    content: bytes

    @cached_property
    def value(self) -> object:
        return pickle.loads(self.content)


# The rest runs on the Dask workers.

_IDLE: list[Pool] = []
_LOADING = threading.Lock()


def _run_batch(
    batch: dict[int, bytes], parcel: Parcel, memory: float | None, code: str, prepare: bytes
) -> tuple[list[tuple[int, bytes | Lost]], float]:
    from distributed import get_worker

    with _LOADING:  # no thread may fork while another is halfway through an import
        if code != code_digest():
            raise InputError("a worker of the cluster has another version of acebridge")
        pickle.loads(prepare)()
    worker, began = get_worker(), time.perf_counter()
    state = worker.state.tasks[worker.get_current_task()]
    memory = memory or worker.memory_manager.memory_limit or memory_share(worker.state.nthreads)
    indices = list(batch)
    job, pool = Job(_call, list(batch.values()), parcel, indices, memory), _idle_pool() or Pool(1)
    # Dask cannot stop a running task. It only marks one whose client has left or been killed.
    results = [(indices[i], r) for i, r in pool.run(job, lambda: state.state == "cancelled")]
    _IDLE.append(pool)
    return results, time.perf_counter() - began


def _call(parcel: Parcel, packed: bytes) -> bytes:
    """Only the client unpacks the result: that may import, which is unsafe beside a fork."""
    function, task = pickle.loads(packed)
    return pickle.dumps(function(parcel.value, task))


def _idle_pool() -> Pool | None:
    with suppress(IndexError):
        return _IDLE.pop()
    return None


def _close_idle_pools() -> None:
    while pool := _idle_pool():
        pool.close()
