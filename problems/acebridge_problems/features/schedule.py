"""The tasks of a problem, and the variables that stand for each."""

from collections import defaultdict
from dataclasses import dataclass, field

from acebridge_problems.features.chains import Chains
from acebridge_problems.structure import Structure


@dataclass
class Task:
    """One start, size and presence. Its figures take the least size and demands."""

    start: int
    size: int
    presence: int
    duration: int
    resources: list[int] = field(default_factory=list)
    """Places in `Schedule.resources`."""
    usage: float = 0
    """Its demands, added over its resources. On a machine it demands 1."""
    share: float = 0
    """The same, each as a part of the resource's capacity."""
    load: float = 0
    """The work on its resources, each in units of time at full capacity."""


class Schedule:
    def __init__(self, structure: Structure, chains: Chains) -> None:
        self.resources = structure.resources
        self.tasks = _tasks(structure)
        by_moment = defaultdict(list)
        self.tasks_of: dict[int, list[Task]] = defaultdict(list)
        """The tasks that a variable starts, or whose presence it is. Several are alternatives."""
        for task in self.tasks:
            by_moment[chains.moment(task.start)].append(task)
            if len(structure.domains[task.presence]) > 1:
                self.tasks_of[task.presence].append(task)
        self.starts = {x for x in range(len(structure.domains)) if chains.moment(x) in by_moment}
        """The variables that start a task, or that equal one which does."""
        self.tasks_of = {**self.tasks_of, **{x: by_moment[chains.moment(x)] for x in self.starts}}
        self.successor = self._successors(chains)
        """For each variable of `tasks_of`, the start of the next task on the longest chain."""

    def _successors(self, chains: Chains) -> dict[int, int]:
        # Tasks at a fixed distance share an event, as in a job that may not wait.
        starts: dict[int, dict[int, int]] = defaultdict(dict)
        for x in sorted(self.starts, key=lambda x: (chains.offset[x], x)):
            starts[chains.event[x]].setdefault(chains.offset[x], x)
        first = {event: next(iter(by_offset.values())) for event, by_offset in starts.items()}
        after: dict[int, int | None] = {}
        for event in chains.order:
            if (following := chains.next.get(event)) is not None:
                after[event] = first.get(following, after.get(following))
        successors = {}
        for event, by_offset in starts.items():
            later = [*list(by_offset.values())[1:], after.get(event)]
            for offset, start in zip(by_offset, later, strict=True):
                if start is not None:
                    successors[event, offset] = start
        moments = {x: chains.moment(tasks[0].start) for x, tasks in self.tasks_of.items()}
        return {x: successors[moment] for x, moment in moments.items() if moment in successors}


def _tasks(structure: Structure) -> list[Task]:
    domains = structure.domains
    tasks: dict[tuple[int, int, int], Task] = {}
    for place, resource in enumerate(structure.resources):
        capacity = 1 if resource.capacity is None else max(domains[resource.capacity][-1], 1)
        members, work = [], 0.0
        for k, key in enumerate(
            zip(resource.starts, resource.sizes, resource.presences, strict=True)
        ):
            if domains[key[2]][-1] == 0:
                continue
            task = tasks.setdefault(key, Task(*key, duration=domains[key[1]][0]))
            demand = 1 if resource.demands is None else domains[resource.demands[k]][0]
            if resource.demands is not None and domains[resource.demands[k]][-1] == 0:
                continue
            task.resources.append(place)
            task.usage += demand
            task.share += demand / capacity
            work += task.duration * demand / capacity
            members.append(task)
        for task in members:
            task.load += work
    return list(tasks.values())
