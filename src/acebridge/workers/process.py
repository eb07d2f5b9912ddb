"""One worker process.

It is a fork, so it starts in milliseconds with the kernel loaded, never runs the user's script
again, and inherits models that do not pickle.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NoReturn

_GUARD = "trap '' TERM; read _; kill -s TERM 0; sleep 0.3; kill -s KILL 0"
"""A shell script that waits until its input closes, which happens however the main process ends.
It then ends its process group: the worker, even inside a solver that holds the GIL, and any program
that the worker ran. SIGTERM comes first, since MiniZinc has to pass it on to a solver in another
group."""

_in_worker = False
_STARTING = threading.Lock()
"""Another thread's fork must not inherit this worker's end of the pipe, and so hide its death."""


@dataclass(frozen=True)
class Lost:
    """In place of the result of a task that ended its worker."""

    cause: str


HUNG, OUT_OF_MEMORY = Lost("hung"), Lost("ran out of memory")


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """In a worker, the task is `Lost` if the block lasts longer, even inside foreign code."""
    if not _in_worker or seconds is None:
        yield
        return
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class Process:
    """Answers each message with what `prepare(message)()` returns or raises."""

    def __init__(self, prepare: Callable[[bytes], Callable[[], object]]) -> None:
        with _STARTING, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            guard = ["/bin/sh", "-c", _GUARD]
            self._guard = subprocess.Popen(guard, stdin=subprocess.PIPE, process_group=0)
            self._connection, theirs = Pipe()
            self.pid = os.fork()
            if self.pid:
                theirs.close()
        if not self.pid:
            self._serve(theirs, prepare)
        self._inherited = _resident(self.pid)

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: bytes) -> None:
        with suppress(OSError):  # `receive` will tell that it died
            self._connection.send_bytes(message)

    def receive(self) -> Any:
        """Raises the task's own exception, or ChildProcessError if the worker has died."""
        try:
            failed, result = self._connection.recv()
        except (EOFError, OSError):
            raise ChildProcessError from None
        if failed:
            raise result
        return result

    def memory(self) -> int:
        """The bytes that the worker and its descendants add to what they share with us."""
        return sum(
            max(_resident(pid) - self._inherited * is_fork, 0) for pid, is_fork in _family(self.pid)
        )

    def stop(self) -> Lost:
        """End the process, and say what ended it first."""
        with suppress(ProcessLookupError, PermissionError):
            os.kill(self.pid, signal.SIGKILL)
            os.killpg(self._guard.pid, signal.SIGTERM)
        self._guard.kill()
        self._connection.close()
        self._guard.communicate()
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        if code == -signal.SIGALRM:
            return HUNG
        return Lost(f"crashed ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})")

    def _serve(self, connection: Any, prepare: Callable[[bytes], Callable[[], object]]) -> NoReturn:
        global _in_worker
        try:
            _in_worker = True
            os.setpgid(0, self._guard.pid)  # which also leaves Ctrl-C to the parent
            assert self._guard.stdin
            self._guard.stdin.close()
            self._connection.close()
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGALRM, signal.SIGTERM, signal.SIGINT):
                signal.signal(number, signal.SIG_DFL)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)
            # A solver's chatter must not spoil `--json`, and a notebook's streams need its threads.
            os.dup2(2, 1)
            sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
            with suppress(OSError):  # short of memory, Linux should kill us and not the parent
                Path("/proc/self/oom_score_adj").write_text("1000")
            while True:
                connection.send_bytes(_outcome(prepare(connection.recv_bytes())))
        finally:
            os._exit(1)


def _outcome(call: Callable[[], object]) -> bytes:
    try:
        return pickle.dumps((False, call()))
    except MemoryError:
        return pickle.dumps((False, OUT_OF_MEMORY))
    except Exception as error:
        trace = f"In a worker:\n{traceback.format_exc()}"
        try:
            copy = pickle.loads(pickle.dumps(error))
        except Exception:
            copy = RuntimeError(repr(error))
        copy.add_note(trace)
        return pickle.dumps((True, copy))


def _resident(pid: int) -> int:
    """The bytes that a process holds; 0 once it has ended, or where there is no /proc."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0


def _family(pid: int) -> Iterator[tuple[int, bool]]:
    """A process and its descendants, each with whether it still runs our program."""
    with suppress(OSError):
        yield pid, Path(f"/proc/{pid}/exe").samefile("/proc/self/exe")
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from _family(int(child))
