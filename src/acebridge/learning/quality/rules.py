"""The rules that a model's roles and features suggest. Nothing here knows a kind of problem."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from acebridge.heuristic import Advisor, Heuristic, parse_heuristic
from acebridge.heuristic.model import Decisions, Dives, Phase
from acebridge_problems import Problem
from acebridge_problems.features import FEATURES, analysis_of

_BOUNDS, _INDICES = ("lb", "ub", "ready"), ("position", "row", "column")
_OF_TASKS = ("ub", "workleft", "nextwork", "idle", "nextwait")
"""Metrics in the unit of time, which the score of a task may add to its earliest start."""
NO_RULE = replace(parse_heuristic("min: dom/wdeg; value min: cost*value"), name="", dives=Dives())
"""It decides the variables that no phase has."""
_DERIVED = ("objective", "constant", "end", "alternative")
_MOST_ROLES, _FEW_VALUES, _STEPS = 6, 64, (0.8, 0.25, -0.25, -0.8)
_SMALLEST, _LARGEST = Advisor("min", "value"), Advisor("max", "value")


@dataclass(frozen=True)
class LinearPhase:
    """A phase that takes the variable with the least weighted sum."""

    roles: tuple[str, ...]
    weights: tuple[tuple[str, float], ...]
    value: Advisor
    decisions: Decisions = "assign"

    def phase(self) -> Phase:
        terms = [name if weight == 1 else f"{weight:g}*{name}" for name, weight in self.weights]
        text = " + ".join(terms).replace("-1*", "-").replace("+ -", "- ")
        values = () if self.value == _SMALLEST else ((self.value,),)
        return Phase(self.roles, ((Advisor("min", text or "index"),),), values, self.decisions)

    def shifted(self, name: str, step: float) -> "LinearPhase":
        weights = dict(self.weights)
        weights[name] = float(f"{weights.get(name, 0) + step:.2g}")
        return replace(self, weights=tuple((each, w) for each, w in weights.items() if w))


class RuleSpace:
    """A rule is a few phases. Its terms are the features that vary among a phase's variables."""

    def __init__(self, problem: Problem, orders_values: bool) -> None:
        self._problem, self._orders_values = problem, orders_values
        self._phases: dict[Heuristic, tuple[LinearPhase, ...]] = {NO_RULE: ()}
        members: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for x, role in enumerate(analysis_of(problem).roles):
            derived = x in problem.auxiliary or (
                role.split("_")[0] in _DERIVED and role not in problem.arrays
            )
            if len(problem.domains[x]) > 1 and not derived:
                members[role,].append(x)
        groups = sorted(members, key=lambda roles: -len(members[roles]))[:_MOST_ROLES]
        self.members = {roles: members[roles] for roles in groups if len(members[roles]) > 2}
        # Tasks compete for the same resources whatever they are called, and optional ones too.
        schedule = analysis_of(problem).schedule
        starts = self._merged(set(schedule.starts))
        tasks = self._merged({*schedule.starts, *(task.presence for task in schedule.tasks)})
        self._earliest = {tasks: "ready", starts: "lb"}
        columns = {name: each.column(problem) for name, each in FEATURES.items()}
        for name, numbers in problem.columns.items():
            columns[f"data.{name}"] = np.array(
                [numbers.get(x, 0) for x in range(len(problem.names))]
            )
        self._spreads = {
            roles: {name: float(c[own].std()) for name, c in columns.items() if np.ptp(c[own])}
            for roles, own in self.members.items()
        }

    def _merged(self, variables: set[int]) -> tuple[str, ...]:
        """Add a group of all the roles that lie within these variables."""
        within = [r for r, own in self.members.items() if len(r) == 1 and variables.issuperset(own)]
        if within:
            self.members[sum(within, ())] = [x for roles in within for x in self.members[roles]]
        return sum(within, ())

    def rule(self, *phases: LinearPhase) -> Heuristic:
        heuristic = replace(NO_RULE, phases=tuple(each.phase() for each in phases))
        self._phases[heuristic] = phases
        return heuristic

    def seeds(self, roles: tuple[str, ...]) -> Iterator[Heuristic]:
        """One phase on these roles, by each feature alone and with each way to choose a value."""
        keys = [((name, sign),) for name, sign in product(self._spreads[roles], (1.0, -1.0))]
        if self._size(roles) > 2:
            keys += [(("lb", 1.0),), (("dom", 1.0),), (("ub", -1.0),)]
        for weights, (value, decisions) in product([(), *keys], self._choices(roles)):
            yield self.rule(LinearPhase(roles, weights, value, decisions))
        if self._size(roles) > _FEW_VALUES or roles in self._earliest:
            # Bounds often tie, so `lb` alone says little of what it is worth with a second term.
            first = self._earliest.get(roles, "lb")
            lowest = LinearPhase(roles, ((first, 1.0),), *self._choices(roles)[0])
            yield from map(self.rule, self._changes(lowest))

    def neighbours(self, rule: Heuristic, leaders: list[Heuristic]) -> Iterator[Heuristic]:
        """With one of `leaders` before or after, one phase less, or one thing changed in one."""
        phases = self._phases[rule]
        for added in (phase for leader in leaders for phase in self._phases[leader]):
            others = [each for each in phases if each.roles != added.roles]
            yield from (self.rule(added, *others), self.rule(*others, added))
        for place, phase in enumerate(phases):
            before, after = phases[:place], phases[place + 1 :]
            yield self.rule(*before, *after)
            yield from (self.rule(*before, changed, *after) for changed in self._changes(phase))

    def _changes(self, phase: LinearPhase) -> Iterator[LinearPhase]:
        for value, decisions in self._choices(phase.roles):
            yield replace(phase, value=value, decisions=decisions)
        yield from (phase.shifted(name, -weight) for name, weight in phase.weights[1:])
        # A step moves the score by about as much as its first term varies. Bounds that compete
        # for a decision lie about a task apart.
        spreads, first = self._spreads[phase.roles], phase.weights[0][0] if phase.weights else ""
        unit = spreads.get(first) or (spreads.get("duration", 1) if first in _BOUNDS else 1)
        units = {name: unit / spread for name, spread in spreads.items()}
        if first in _BOUNDS and phase.roles in self._earliest:
            units |= dict.fromkeys(_OF_TASKS, 0.25)
        for name, step in product(units, _STEPS):
            # An index grows with the model, so its weight beside a cost would not hold.
            if name != first and (first in _INDICES or name not in _INDICES):
                yield phase.shifted(name, step * units[name])

    def _choices(self, roles: tuple[str, ...]) -> list[tuple[Advisor, Decisions]]:
        if roles in self._earliest:
            return [(_SMALLEST, "earliest")]
        values = [_SMALLEST, _LARGEST] if self._orders_values else [_SMALLEST]
        if self._orders_values and 2 < self._size(roles) <= _FEW_VALUES:
            values += [Advisor("min", "effect"), Advisor("min", "cost*value")]
        if self._orders_values and self._size(roles) == 2:
            values.append(Advisor("min", "cost*value"))
        return [(value, "assign") for value in values]

    def _size(self, roles: tuple[str, ...]) -> int:
        return max(len(self._problem.domains[x]) for x in self.members[roles])
