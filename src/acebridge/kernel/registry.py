"""Metrics, propagators and hooks register here, each from its own file.

The kernel cannot call through a pointer, so each registry has a dispatcher: one generated
function with a branch for each entry.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from importlib import import_module
from pkgutil import iter_modules
from types import FunctionType
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.struct import PARTS, Ints, Struct
from acebridge_problems import Constraint

F = TypeVar("F", bound=Callable[..., Any])
Subject: TypeAlias = Literal["variable", "value"]


class Event(IntEnum):
    """What happened to a variable, as bits. Every change is also DOMAIN."""

    NEVER = 0
    LOWER = 1
    UPPER = 2
    BOUNDS = 3
    FIXED = 4
    DOMAIN = 8


class Trait(IntEnum):
    """How the agenda treats a propagator, as bits."""

    DEFERRED = 1  # it is expensive, so it waits for all that are not
    IDEMPOTENT = 2  # a second call would remove nothing, so its own changes do not wake it
    INCREMENTAL = 4  # it is told which members changed, by `next_change`
    FULL_STRENGTH = 8  # it works at full strength under forward checking too
    RESOURCE = 16  # its scope is tasks, laid out as `resources.py` says


@dataclass(frozen=True)
class Metric:
    name: str
    subject: Subject
    about: str
    function: Callable[..., float] | None = None
    """None for a column of numbers that is computed before search."""
    needs: tuple[str, ...] = ()
    reach: int = 0
    ages: bool = False
    structural: bool = False
    """It reads an objective, tasks or arrays, so it says nothing on a problem without them."""
    by_liveness: bool = False
    """Of its neighbours it reads only whether they are assigned."""


@dataclass
class Propagator:
    function: Callable[..., bool]
    wakes_on: int
    traits: int
    rank: int
    density: Callable[..., None] | None = None


@dataclass(slots=True)
class Posting:
    """One constraint as its propagator finds it in the record."""

    propagator: Callable[..., bool]
    scope: Sequence[int]
    constant: int = 0
    """`s.constant[c]`"""
    numbers: Sequence[int] = ()
    """`s.member_number[member]`, one for each place of the scope"""
    data: Sequence[int] = ()
    """From `s.data[s.data_start[c]]` on"""
    cells: Sequence[int] = ()
    """From `s.cells[s.cell_start[c]]` on. Backtracking restores them."""
    events: Sequence[int] = ()
    """For each place of the scope, where they are fewer than the propagator's `wakes_on`"""
    overwrites: int = 0
    """The most trail entries that it can make with `overwrite` on one path"""
    rank: int = 0
    """Added to the propagator's"""
    is_clique: bool = False


class Layout(Protocol):
    """What an encoder may ask about the problem that is being laid out."""

    whole: bool
    """False where constraints propagate as in plain MAC."""

    def is_wide(self, x: int) -> bool: ...

    def universe(self, x: int) -> Ints: ...

    def place(self, x: int, value: int) -> int | None:
        """Where the value is in the universe; for a wide variable, the value. None if it is not."""

    def bounds(self, x: int) -> tuple[int, int]: ...

    def check_sum(self, scope: Sequence[int], coefficients: Sequence[int], bound: int) -> None:
        """Refuse a sum that could overflow."""

    def derived(self, source: Ints, derive: Callable[[Ints], Ints]) -> Ints:
        """`derive(source)`, computed once for each array."""

    def shared(
        self, source: Ints, scope: Sequence[int], size: int, make: Callable[[], Ints]
    ) -> int:
        """Where in `s.data` an array starts that is made once for a source and its universes."""


@dataclass(frozen=True)
class Encoder:
    encode: Callable[[Any, Layout], Iterable[Posting | Constraint]]
    holes: Callable[[Any], Sequence[int]] = field(default=lambda _: ())
    """The variables from which it can remove inner values, which a bitset therefore helps."""


METRICS: list[Metric] = []
PROPAGATORS: dict[Callable[..., bool], Propagator] = {}
ENCODERS: dict[type, Encoder] = {}
_DISPATCHERS: dict[FunctionType, Callable[[], Iterable[tuple[str, Any]]]] = {}


def discover(package: str, path: Iterable[str]) -> None:
    """Import each module of a package, so that it registers."""
    for module in iter_modules(path):
        import_module(f"{package}.{module.name}")


def part_of(function: Callable[..., Any]) -> type[Struct]:
    """The part that a kernel function's `s` is annotated with."""
    if not function.__module__.startswith("acebridge.kernel."):
        raise TypeError(f"{function.__name__} must be in acebridge/kernel, or it is not compiled")
    return function.__annotations__["s"]


def metric(
    *needs: str,
    reach: int = 0,
    ages: bool = False,
    name: str | None = None,
    structural: bool = False,
    by_liveness: bool = False,
) -> Callable[[F], F]:
    """Register a function of `(s, x)` as a variable metric, or of `(s, x, a)` as a value metric.

    The part that `s` is annotated with is allocated for it, with those that it builds on and any
    that `needs` names. `reach` is 1 if it reads the domains of x's neighbours. `ages` says that a
    failure anywhere can change it. The docstring is what users see.
    """

    def register(function: F) -> F:
        subject: Subject = "variable" if function.__code__.co_argcount == 2 else "value"
        about = " ".join((function.__doc__ or "").split())
        used = (*needs, *needs_of(part_of(function)))
        word = name or function.__name__
        traits = reach, ages, structural, by_liveness
        METRICS.append(Metric(word, subject, about, function, used, *traits))
        return inline(function)

    return register


def needs_of(part: type[Struct]) -> tuple[str, ...]:
    return tuple(need for base in part.__mro__ if (need := vars(base).get("need")))


def propagator(
    kind: type | None = None, *, wakes_on: int = Event.BOUNDS, traits: int = 0, rank: int = 50
) -> Callable[[F], F]:
    """Register a function of `(s, c)` that narrows domains, and returns False on a dead end.

    Once all its variables are fixed it must fail exactly if the constraint is broken. `kind` is a
    constraint whose scope is all that it needs; for more, write an `encoder`. At the root, those
    of lower `rank` run first.
    """

    def register(function: F) -> F:
        part_of(function)
        PROPAGATORS[function] = Propagator(function, wakes_on, traits, rank)
        if kind is not None:
            ENCODERS[kind] = Encoder(lambda constraint, _: [Posting(function, constraint.scope)])
        return compiled(function)

    return register


def encoder(kind: type, holes: Callable[[Any], Sequence[int]] = lambda _: ()) -> Callable[[F], F]:
    """Register a Python function from a constraint of this kind and a Layout to its Postings.

    It may also yield simpler constraints on the same variables, which are encoded in turn.
    """

    def register(function: F) -> F:
        ENCODERS[kind] = Encoder(function, holes)
        return function

    return register


def density_of(*propagators: Callable[..., bool]) -> Callable[[F], F]:
    """Register a function of `(s, c)` that estimates these constraints' solution densities."""

    def register(function: F) -> F:
        for each in propagators:
            PROPAGATORS[each].density = function
        return compiled(function)

    return register


def dispatcher(branches: Callable[[], Iterable[tuple[str, Any]]]) -> Callable[[F], F]:
    """Give a function the body that `branches` describes, once everything has registered.

    Each branch is a line of code and the function that it calls `entry`.
    """

    def register(function: Any) -> Any:
        twin = FunctionType(function.__code__, {"__name__": __name__}, function.__name__)
        _DISPATCHERS[twin] = branches
        return compiled(twin)

    return register


def write_dispatchers() -> None:
    for function, branches in _DISPATCHERS.items():
        code, namespace = function.__code__, function.__globals__
        lines = [f"def {function.__name__}({', '.join(code.co_varnames[: code.co_argcount])}):"]
        for number, (line, entry) in enumerate(branches()):
            namespace[f"entry_{number}"] = entry
            lines.append("    " + line.replace("entry(", f"entry_{number}("))
        exec("\n".join(lines), namespace)
        function.__code__ = namespace[function.__name__].__code__


class Hook:
    """A moment of the search. A function added to it is called then, if its part is in use."""

    def __init__(self, arguments: str) -> None:
        self._arguments = arguments
        self.functions: list[Callable[..., None]] = []

    def __call__(self, function: F) -> F:
        self.functions.append(function)
        return inline(function)

    def branches(self) -> Iterator[tuple[str, Any]]:
        for function in self.functions:
            number = PARTS.index(part_of(function))
            yield f"if s.in_use[{number}]: entry({self._arguments})", function


on_outcome = Hook("s, consistent")
"""The last decision on the path has been propagated. `failures` counts a dead end already."""
on_flip = Hook("s, x, change")
"""The scorer finds that x has been assigned (-1) or unassigned (1) since its last choice."""
