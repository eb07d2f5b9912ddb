"""The parts of a heuristic: Advisors, stages, phases and the settings of the search."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from acebridge.heuristic.expression import parse
from acebridge.kernel.metrics import Subject
from acebridge_problems import InputError


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)


def _check_limit(limit: float | None) -> None:
    require(limit is None or 0 < limit < math.inf, f"a limit must be above 0, not {limit}")


@dataclass(frozen=True)
class Advisor:
    """It supports the options with the largest or smallest value of an expression."""

    direction: Literal["min", "max"]
    expression: str
    weight: float = 1.0
    limit: float | None = None
    """Its mean work for a decision, in about nanoseconds. It skips decisions to stay within it."""

    def __str__(self) -> str:
        return f"{self.direction} {self.expression}"

    def __post_init__(self) -> None:
        _check_limit(self.limit)
        require(self.direction in ("min", "max"), f"{self.direction!r} must be min or max")
        require(math.isfinite(self.weight), f"the weight of {self.expression!r} is {self.weight}")


Group: TypeAlias = tuple[Advisor, ...]
"""Advisors that vote together. A later group only hears the options that earlier ones left tied."""


@dataclass(frozen=True)
class Rule:
    """A tier-1 Advisor. It never leaves no option.

    `mandate` decides for the options where the expression is above 0, and nobody else is heard.
    `veto` removes them. `min` and `max` keep the best, as a promoted Advisor does.
    """

    action: Literal["mandate", "veto", "min", "max"]
    expression: str
    subject: Subject = "variable"
    limit: float | None = None

    def __post_init__(self) -> None:
        actions = ("mandate", "veto", "min", "max")
        require(self.action in actions, f"{self.action!r} must be one of {', '.join(actions)}")
        _check_limit(self.limit)
        parse(self.expression, self.subject)


@dataclass(frozen=True)
class Planner:
    """A tier-2 Advisor. The variables that it scores best are its plan, if it prefers any."""

    direction: Literal["min", "max"]
    expression: str
    steps: int | None = None
    """The plan is dropped after this many decisions, if it is not complete before."""
    limit: float | None = None

    def __post_init__(self) -> None:
        Advisor(self.direction, self.expression, limit=self.limit)
        require(self.steps is None or 1 <= self.steps <= 10**15, "a plan needs 1 to 10**15 steps")
        parse(self.expression, "variable")


Comments: TypeAlias = Literal["scores", "ranks", "scaled"]
Recognition: TypeAlias = Literal[
    "arbitrary", "minimalist", "take-the-last", "take-the-best", "vote"
]


@dataclass(frozen=True)
class Stage:
    variables: tuple[Group, ...] = ()
    values: tuple[Group, ...] = ()
    end: float = 1.0
    """The next stage begins when this share of the variables is assigned."""
    promoted: tuple[Rule, ...] = ()
    """In this stage, they follow the heuristic's own rules in tier 1."""

    def __post_init__(self) -> None:
        for subject, advisor in self.advisors():
            parse(advisor.expression, subject)

    def groups(self, subject: Subject) -> tuple[Group, ...]:
        return self.variables if subject == "variable" else self.values

    def advisors(self) -> Iterator[tuple[Subject, Advisor]]:
        for subject in SUBJECTS:
            yield from ((subject, advisor) for group in self.groups(subject) for advisor in group)


SUBJECTS: tuple[Subject, Subject] = ("variable", "value")


@dataclass(frozen=True)
class Shortcut:
    """A cheap variable order for the nodes with the fewest values left, where choices matter least.

    Those nodes take the smallest value first.
    """

    direction: Literal["min", "max"]
    expression: str
    share: float = 0.95
    """Of all nodes, in a long search."""
    warm_up: int = 100
    """About how many nodes pass before it is taken that often."""
    shortlist: int | None = None
    """At the other nodes, only this many of its best variables are scored, with any that tie."""

    def __post_init__(self) -> None:
        require(0 <= self.share < 1, "the share of a shortcut must be at least 0 and below 1")
        require(1 <= self.warm_up <= 10**15, "the warm-up of a shortcut must be 1 to 10**15 nodes")
        listed = self.shortlist is None or 1 <= self.shortlist <= 10**15
        require(listed, "a shortlist must hold 1 to 10**15 variables")
        require(bool(self.share or self.shortlist), "a shortcut needs a share or a shortlist")
        self.stage()

    def stage(self) -> Stage:
        return Stage(((Advisor(self.direction, self.expression),),))


@dataclass(frozen=True)
class Restarts:
    """Start again after `first` failures, and allow `growth` times as many each time."""

    first: int = 10
    growth: float = 1.5
    nogoods: bool = False

    def __post_init__(self) -> None:
        require(1 <= self.first <= 10**15, "restarts must allow 1 to 10**15 failures at first")
        require(1.01 <= self.growth <= 1000, "the growth of restarts must be from 1.01 to 1000")

    def cutoffs(self) -> Iterator[int]:
        cutoff = float(self.first)
        while True:
            yield round(cutoff)
            cutoff = min(cutoff * self.growth, 1e18)


RAPID_RESTARTS = Restarts(1, 1.05, nogoods=True)
"""For a search so well guided that a new dive beats backtracking."""


@dataclass(frozen=True)
class Beliefs:
    """How belief propagation runs at each node, if a metric asks for it."""

    rounds: int = 3
    damping: float = 0.0

    def __post_init__(self) -> None:
        require(1 <= self.rounds <= 100, "belief propagation takes 1 to 100 rounds")
        require(0 <= self.damping < 1, "the damping of beliefs must be at least 0 and below 1")


Decisions: TypeAlias = Literal["assign", "split", "earliest"]
"""`x = v`; or the half of the domain that holds v; or the smallest value, and if that is refuted,
other variables first until this one's smallest value has moved."""


def check_decisions(decisions: str) -> None:
    require(decisions in get_args(Decisions), "decisions must be assign, split or earliest")


@dataclass(frozen=True)
class Phase:
    """The variables of some roles, which are decided before those of later phases and the rest."""

    roles: tuple[str, ...]
    variables: tuple[Group, ...] = ()
    values: tuple[Group, ...] = ()
    decisions: Decisions = "assign"

    def __post_init__(self) -> None:
        named = isinstance(self.roles, tuple) and len(self.roles) > 0 and all(self.roles)
        require(named, "a phase needs a tuple of one or more roles")
        check_decisions(self.decisions)
        self.stage()

    def stage(self) -> Stage:
        return Stage(self.variables, self.values)


@dataclass(frozen=True)
class Dives:
    """Short searches for a solution, before any other search."""

    count: int = 1
    noise: float = 0.0
    """After the first dive, up to this much is added at random to each variable's first score."""
    failures: int = 50
    """A dive is given up after so many."""

    def __post_init__(self) -> None:
        require(1 <= self.count <= 10**15, "there must be 1 to 10**15 dives")
        require(0 <= self.noise < math.inf, "the noise of dives must be 0 or more")
        require(1 <= self.failures <= 10**15, "a dive must be allowed 1 to 10**15 failures")


@dataclass(frozen=True)
class Neighbourhood:
    """Which variables to free: those with the lowest or highest scores, or with similar ones."""

    direction: Literal["min", "max", "near"]
    expression: str
    roles: tuple[str, ...] = ()
    """The roles of which it keeps the rest. Without any, the search finds out which do best."""

    def __post_init__(self) -> None:
        known = self.direction in ("min", "max", "near")
        require(known, f"{self.direction!r} must be min, max or near")
        parse(self.expression, "variable")


@dataclass(frozen=True)
class Lns:
    """Large-neighbourhood search, in turns with the complete search, once there is a solution."""

    neighbourhoods: tuple[Neighbourhood, ...] = (
        Neighbourhood("max", "random"),
        Neighbourhood("near", "incumbent"),
        Neighbourhood("near", "index"),
        Neighbourhood("min", "distance"),
    )
    share: float = 0.8
    """Of the work. The rest goes to the complete search, so that there is a proof in the end."""
    failures: int = 30
    """A neighbourhood is given up after so many."""
    sideways: float = 0.5
    """The share of the neighbourhoods in which a solution may be only as good as the best."""

    def __post_init__(self) -> None:
        require(len(self.neighbourhoods) > 0, "large-neighbourhood search needs a neighbourhood")
        require(0 < self.share < 1, "the share of neighbourhoods must be above 0 and below 1")
        require(1 <= self.failures <= 10**15, "a neighbourhood needs 1 to 10**15 failures")
        require(0 <= self.sideways <= 1, "the share of sideways moves must be from 0 to 1")
