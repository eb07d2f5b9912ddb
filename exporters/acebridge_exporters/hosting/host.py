"""What we need of a solver that asks our heuristic at each node."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from acebridge_problems import limits

Decision: TypeAlias = tuple[int, int]
"""A variable and a value."""
Values: TypeAlias = list[int] | range
"""A variable's values, or as a range only its bounds. One that we cannot follow has none."""
Domains: TypeAlias = list[Values]
_MOST_LISTED = 2**16


def values_or_bounds(low: int, high: int, size: int, listed: Callable[[], list[int]]) -> Values:
    """How we follow a variable that the host can list."""
    if max(-low, high) >= limits.MAGNITUDE.most // 2:
        return []
    most = limits.WIDE if size == high - low + 1 else _MOST_LISTED
    return listed() if size <= most else range(low, high + 1)


class Host(Protocol):
    """How to reach the host's variables. Each has a handle, which only the host understands."""

    handles: list[Any]

    def size(self, handle: Any, /) -> int: ...

    def values(self, handle: Any, before: Values, /) -> list[int]:
        """The values that are left. They are among `before`."""

    def bounds(self, handle: Any, /) -> tuple[int, int]: ...

    def restrict(self, x: int, low: int, high: int, /) -> bool:
        """Keep only these values and propagate. False on a dead end."""

    def remove(self, x: int, values: list[int], /) -> bool:
        """Remove the values and propagate. False on a dead end."""


class SearchingHost(Host, Protocol):
    """A host that runs its own binary search. The *mark* is an integer that it backtracks."""

    get_mark: Callable[[], int]
    set_mark: Callable[[int], None]
    deadline: float
    """Probing stops at this `time.perf_counter()`."""

    def domains(self) -> Domains: ...

    def outcome(self, x: int, value: int, before: Values, /) -> tuple[int, bool]:
        """At a child of the node where we offered x=value: the value tried, and whether it held."""

    def can_probe(self) -> bool: ...

    def probe(self, x: int, value: int, read: Callable[[], None], /) -> None:
        """Assign, propagate, call `read` unless that failed, and undo it all."""

    def can_restart(self) -> bool:
        """Whether we may ask it to restart. It is asked at the first node."""


@dataclass
class Report:
    """What a one-line call set. The counts grow as the search runs."""

    search: str
    adapted: tuple[str, ...] = ()
    """What the solver could not follow."""
    probes: int = 0
    """Assignments propagated in order to learn the constraints, or to start a metric."""
    probe_failures: int = 0
    restarts: int = 0
