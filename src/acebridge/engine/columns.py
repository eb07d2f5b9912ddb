"""What a heuristic may read of a problem's structure, as arrays by variable."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from acebridge.heuristic.expression import DATA
from acebridge.kernel.struct import Floats, Ints
from acebridge_problems import InputError, Problem
from acebridge_problems.features import FEATURES, analysis_of, roles


class Columns:
    """Each is computed once, when it is first asked for. Lowering may append other variables."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._columns: dict[str, Floats] = {}

    def column(self, name: str) -> Floats:
        """A feature, or `data.NAME` for the user's own numbers."""
        if name not in self._columns:
            own = name.startswith(DATA)
            self._columns[name] = self._data(name) if own else FEATURES[name].column(self.problem)
        return self._columns[name]

    def _data(self, name: str) -> Floats:
        given = self.problem.columns.get(name.removeprefix(DATA))
        if given is None:
            known = ", ".join(DATA + each for each in self.problem.columns) or "no data"
            raise InputError(f"the heuristic reads {name}, but {self.problem.name} has {known}")
        numbers = np.zeros(len(self.problem.names))
        numbers[list(given)] = list(given.values())
        return numbers

    @cached_property
    def roles(self) -> dict[str, Ints]:
        members: dict[str, list[int]] = {}
        for x, role in enumerate(roles(self.problem)):
            members.setdefault(role, []).append(x)
        return {role: np.array(own) for role, own in members.items()}

    def having(self, wanted: Sequence[str]) -> Ints:
        """The variables of these roles. `start` also stands for `start_x` and `start_y`."""
        found = [
            members
            for role, members in self.roles.items()
            if any(role == word or self._is_kind(role, word) for word in wanted)
        ]
        if "start" in wanted:  # also where the role is an array's name
            found.append(np.setdiff1d(self.starts, self.having(["alternative"])))
        return np.unique(np.concatenate([np.zeros(0, np.int64), *found]))

    def _is_kind(self, role: str, word: str) -> bool:
        return role.startswith(f"{word}_") and role not in self.problem.arrays

    @cached_property
    def starts(self) -> Ints:
        """The variables that start a task."""
        return np.array(sorted(analysis_of(self.problem).schedule.starts), np.int64)

    @cached_property
    def task_parts(self) -> tuple[Ints, Ints]:
        """The starts and presences of tasks, and for each the variable of the role `start`."""
        tasks_of = analysis_of(self.problem).schedule.tasks_of
        leaders = {
            part: x
            for x in self.having(["start"]).tolist()
            for task in tasks_of.get(x, ())
            for part in (task.start, task.presence)
        }
        return np.array([*leaders], np.int64), np.array([*leaders.values()], np.int64)

    @cached_property
    def successors(self) -> Ints:
        following = analysis_of(self.problem).schedule.successor
        successors = np.full(len(self.problem.names), -1)
        successors[list(following)] = list(following.values())
        return successors
