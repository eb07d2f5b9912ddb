"""Callbacks from which no exception escapes into a native solver.

OR-Tools is left broken by one, and Choco prints it and goes on with a meaningless answer.
"""

import sys
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any


def safe_callback(step: Callable[[], Any], stop: Callable[[], Any]) -> Callable[..., Any]:
    """A callback of at most one argument, which it ignores, that answers with `step()`.

    After an exception it answers with `stop()`, which must end the search, and the exception is
    raised when the solver returns to Python. It is a generator because a function could be
    interrupted on entry, before its `try`, and that is just where Ctrl-C is noticed.
    """

    def answers() -> Generator[Any, Any, None]:
        stopping = False
        while True:
            try:
                yield stop() if stopping else None
                while True:
                    yield step()
            except GeneratorExit:
                return
            except BaseException as error:
                _raise_on_return(sys._getframe(1), error)
                stopping = True

    generator = answers()
    next(generator)
    return generator.send


def _raise_on_return(caller: FrameType, error: BaseException) -> None:
    """The user calls the solver directly, so only a profiling hook can reach that call."""

    def hook(frame: FrameType, event: str, _: object) -> None:
        if frame is caller and event in ("return", "c_return"):
            raise error  # which also removes the hook

    sys.setprofile(hook)
