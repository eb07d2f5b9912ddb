"""Metrics of the resources that a task needs. A task is known by its start or its presence."""

from math import inf

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.bounds import HUGE, is_fixed, lower, upper
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.registry import metric
from acebridge.kernel.resources import (
    PRESENCE,
    SIZE,
    START,
    capacity_of,
    demand_of,
    task_at,
    task_part,
)
from acebridge.kernel.state import State
from acebridge.kernel.struct import Floats, Ints


class Loads(State, need="loads"):
    work_left: Floats  # by constraint
    busy_until: Ints
    load_at: Ints

    def allocate(self) -> None:
        self.work_left = np.zeros(self.posted_count)
        self.busy_until, self.load_at = zeros(self.posted_count), zeros(self.posted_count)


class Successors(Loads, need="successors"):
    successor: Ints  # by variable, the start of the task that follows it, or -1


@compiled
def _refresh(s: Loads, c: int) -> None:
    work, until = 0.0, -HUGE
    for task in range(s.constant[c]):
        x, size = task_part(s, c, START, task), lower(s, task_part(s, c, SIZE, task))
        presence = task_part(s, c, PRESENCE, task)
        if not is_fixed(s, x):
            work += upper(s, presence) * float(size) * demand_of(s, c, task)
        elif lower(s, presence):
            until = max(until, lower(s, x) + size)
    s.load_at[c], s.busy_until[c], s.work_left[c] = s.clock, until, work / capacity_of(s, c)
    s.work += 4 * s.constant[c]


@compiled
def _survey(s: Loads, x: int) -> tuple[float, int, int]:
    """Over the resources of the task of x: the most work left, the latest end of a fixed
    task or else -HUGE, and the size of this one.
    """
    work, until, size = 0.0, -HUGE, 0
    s.work += 2 * (s.constraint_end[x] - s.arc_end[x])
    for link in range(s.arc_end[x], s.constraint_end[x]):
        c, task = s.link_constraint[link], max(task_at(s, link, START), task_at(s, link, PRESENCE))
        if task >= 0 and upper(s, task_part(s, c, PRESENCE, task)):
            if s.load_at[c] != s.clock:
                _refresh(s, c)
            work, until = max(work, s.work_left[c]), max(until, s.busy_until[c])
            size = max(size, lower(s, task_part(s, c, SIZE, task)))
    return work, until, size


@inline
def _next(s: Successors, x: int) -> tuple[float, int, int]:
    return _survey(s, s.successor[x]) if s.successor[x] >= 0 else (0.0, -HUGE, 0)


@metric("everything", structural=True)
def workleft(s: Loads, x: int) -> float:
    """The time that the tasks without a start still need, on the busiest of its resources."""
    work, _, _ = _survey(s, x)
    return work


@metric("everything", structural=True)
def ready(s: Loads, x: int) -> float:
    """When its task could start. For a start whose presence is still open, that is never."""
    s.work += 3 * (s.constraint_end[x] - s.arc_end[x])
    for link in range(s.arc_end[x], s.constraint_end[x]):
        c = s.link_constraint[link]
        own, optional = task_at(s, link, START), task_at(s, link, PRESENCE)
        if own >= 0 and not is_fixed(s, task_part(s, c, PRESENCE, own)):
            return inf
        if optional >= 0:  # no resource pushes an optional task, so its bound knows none
            _, until, _ = _survey(s, x)
            return max(lower(s, task_part(s, c, START, optional)), until)
    return lower(s, x)


@metric("everything", structural=True)
def idle(s: Loads, x: int) -> float:
    """How long its resources would have waited, if it started as early as it can."""
    _, until, size = _survey(s, x)
    return max(lower(s, x) - max(until, s.initial_cells[s.word_count + 2 * x]), 0) * (size > 0)


@metric("everything", structural=True)
def nextwork(s: Successors, x: int) -> float:
    """The workleft of the task that follows it."""
    work, _, _ = _next(s, x)
    return work


@metric("everything", structural=True)
def nextwait(s: Successors, x: int) -> float:
    """How long after its earliest end the resources of the task that follows it are still busy."""
    (_, until, _), (_, _, size) = _next(s, x), _survey(s, x)
    return max(until - float(lower(s, x) + size), 0.0)
