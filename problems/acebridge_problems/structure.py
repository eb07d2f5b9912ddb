"""What constraints tell about their variables. Roles and features are computed from it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from acebridge_problems.domains import Domain


class Resource(NamedTuple):
    """Tasks that compete. Each part holds variables. A machine has no demands and no capacity."""

    starts: Sequence[int]
    sizes: Sequence[int]
    presences: Sequence[int]
    demands: Sequence[int] | None = None
    capacity: int | None = None


class Precedence(NamedTuple):
    """`before + lag <= after`."""

    before: int
    after: int
    lag: int
    tight: bool = False
    """It is an equality, so that `after` may be the end of a task."""
    size: int | None = None
    """The variable whose least value is the lag, if the lag is not a constant."""
    condition: int | None = None
    """The variable on which it depends, if it need not hold."""


class Slope(NamedTuple):
    """By how much a constraint moves one variable when `variable` rises by 1."""

    variable: int
    slope: float
    adds: bool = True
    """False for one of several bounds, of which only the strongest counts."""


@dataclass
class Structure:
    """Each constraint adds to it in `describe`."""

    domains: Sequence[Domain]
    auxiliary: Collection[int]
    objective: int | None
    places: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The variables that occur as an `arc`, a `choice` and so on."""
    resources: list[Resource] = field(default_factory=list)
    precedences: list[Precedence] = field(default_factory=list)
    choices: list[list[tuple[int, int]]] = field(default_factory=list)
    """Groups of literals `(variable, value)` of which exactly one holds."""
    shares: list[tuple[int, float]] = field(default_factory=list)
    """A variable, and the part of some capacity that each unit of it takes."""
    indicators: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    """For a variable, the auxiliary 0/1 variables that tell something of its value."""

    def mark(self, place: str, variables: Iterable[int]) -> None:
        self.places[place].update(variables)

    def note_pair(self, scope: Sequence[int]) -> None:
        """A table or a clause on a variable and an auxiliary 0/1 variable defines an indicator."""
        if len(scope) == 2:
            for flag, owner in (scope, scope[::-1]):
                is_flag = flag in self.auxiliary and self.domains[flag] == range(2)
                if is_flag and not (owner in self.auxiliary and self.domains[owner] == range(2)):
                    self.indicators[owner].add(flag)
