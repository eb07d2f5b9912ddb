import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from acebridge.workers import Lost, Workers, deadline
from acebridge_problems import InputError


def scaled(shared, task):
    return shared["factor"] * task


def count_calls(shared, task):
    shared["calls"] = shared.get("calls", 0) + 1
    return os.getpid(), shared["calls"]


def misbehave(folder, task):
    if task == "refuse":
        raise InputError("no such thing")
    if task == "crash" or (task == "die once" and not (folder / "died").exists()):
        (folder / "died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if task == "hang":
        with deadline(0.05):
            time.sleep(60)
    if task == "eat":
        hoard = b"x" * 2**28
        time.sleep(30)
        return len(hoard)
    return task


def nap(shared, task):
    if task == "in a fork":
        with Workers(1) as workers:
            return dict(workers.stream(nap, ["itself"]))[0]
    time.sleep(0.5)
    return "rested"


@pytest.mark.parametrize("count", [1, 2])
def test_results_come_in_order(count):
    with Workers(count) as workers:
        for factor in range(12):
            expected = [factor * task for task in range(50)]
            assert workers.map(scaled, range(50), {"factor": factor}) == expected
        assert workers.map(scaled, []) == []


def test_a_worker_keeps_what_is_shared():
    first, second, calls = {}, {}, {}
    with Workers(2) as workers:
        for _ in range(3):
            workers.map(count_calls, range(10), first)
            calls |= dict(workers.map(count_calls, range(10), second))
    assert len(calls) == 2
    assert sum(calls.values()) == 30


def test_what_does_not_pickle_is_inherited():
    with Workers(2) as workers:
        for factor in (2, 3):
            shared = {"factor": factor, "model": threading.Lock()}
            assert workers.map(scaled, [1, 2], shared) == [factor, 2 * factor]
        assert workers.map(lambda _, task: task(), [lambda: 1, lambda: 2]) == [1, 2]


def test_errors_reach_the_caller_and_the_workers_go_on(tmp_path):
    with Workers(2) as workers:
        with pytest.raises(InputError, match="no such thing"):
            workers.map(misbehave, [1, "refuse", 2], tmp_path)
        assert workers.map(misbehave, [1, "die once", 2], tmp_path) == [1, "die once", 2]
        assert (tmp_path / "died").exists()


def test_a_task_that_ends_its_worker_costs_only_itself(tmp_path):
    tasks = [0, "hang", 2, "crash", "eat", 5]
    with Workers(2) as workers:
        workers.map(misbehave, [0, 1])
        stream = workers.stream(misbehave, tasks, tmp_path, group=lambda _: 0, memory=2**27)
        results = [result for _, result in sorted(stream)]
    assert results[::2] == [0, 2, Lost("ran out of memory")]
    assert results[1::2] == [Lost("hung"), results[3], 5]
    assert results[3].cause.startswith("crashed")


def test_a_worker_is_not_charged_for_the_memory_of_its_parent():
    hoard = b"x" * 2**28
    with Workers(2) as workers:
        results = dict(workers.stream(nap, ["itself", "in a fork"], hoard, memory=2**27))
    assert results == {0: "rested", 1: "rested"}


UNGUARDED = """
import subprocess, sys
from acebridge.workers import Workers

# As MiniZinc does, it runs a solver in another process group and passes SIGTERM on.
DRIVER = '''
import os, signal, subprocess
solver = subprocess.Popen(["sleep", "60"], process_group=0)
signal.signal(signal.SIGTERM, lambda *_: solver.kill())
os.write(2, b"started" + os.linesep.encode())
solver.wait()
'''

def spin(shared, task):
    subprocess.Popen([sys.executable, "-c", DRIVER])
    sum(range(10**12))  # holds the GIL

with Workers(2) as workers:
    workers.map(spin, [1, 2])
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_parent(tmp_path, number):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    with subprocess.Popen([sys.executable, script], stderr=subprocess.PIPE, text=True) as parent:
        for _ in range(2):
            assert "started\n" in parent.stderr
        family = psutil.Process(parent.pid).children(recursive=True)
        assert len(family) >= 4
        parent.send_signal(number)
        try:
            parent.communicate(timeout=20)  # each descendant holds the pipe open while it lives
        finally:
            parent.kill()


def test_a_cluster_runs_the_same_way(cluster):
    def task_of(shared, task):  # a local function, since the cluster cannot import this file
        if task == "refuse":
            raise InputError("no such thing")
        if task == "hang":
            with deadline(0.05):
                time.sleep(60)
        return os._exit(3) if task == "crash" else shared * task

    with Workers(cluster=cluster.scheduler_address) as workers:
        for factor in (2, 3):
            assert workers.map(task_of, range(200), factor) == [factor * i for i in range(200)]
        with pytest.raises(InputError, match="no such thing"):
            workers.map(task_of, [1, "refuse"], 1)
        results = dict(workers.stream(task_of, ["hang", "crash", 5], 1))
        assert results == {0: Lost("hung"), 1: Lost("crashed (exit status 3)"), 2: 5}
        with pytest.raises(InputError, match="cannot be sent to a cluster"):
            workers.map(task_of, [1], threading.Lock())


def test_a_dask_worker_never_opens_a_result(cluster):
    """That could import a module while another thread forks, and leave the fork waiting for it."""

    class Opener:
        def __reduce__(self):
            return os.getpid, ()

    with Workers(cluster=cluster.scheduler_address) as workers:
        assert workers.map(lambda *_: Opener(), [1]) == [os.getpid()]
