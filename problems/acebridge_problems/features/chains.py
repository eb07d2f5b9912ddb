"""The longest chains of precedences before and after each variable."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from acebridge_problems.structure import Precedence, Structure


class Chains:
    """Variables at a fixed distance, such as a start and its end, form one event.

    An event is named by its earliest variable. So it makes no difference whether a model states
    its precedences on ends or on starts. Negative lags, and precedences that would close a cycle,
    are left out, so that one pass finds the longest chains.
    """

    def __init__(self, structure: Structure) -> None:
        count = len(structure.domains)
        self.event = list(range(count))
        self.offset = [0] * count
        """How long after its event each variable is."""
        presences = {x for resource in structure.resources for x in resource.presences}
        self.precedences = [
            p for p in structure.precedences if p.condition is None or p.condition in presences
        ]
        """Those that always hold, and those that hold if a task is present."""
        self._merge([p for p in self.precedences if _is_fixed_distance(p)])
        lags = self._lags()
        self.order = list(_after_successors(lags))
        """The events with precedences, the last first."""
        self.next: dict[int, int] = {}
        """The event that follows on the longest chain."""
        self.heads, self.tails = [0] * count, [0] * count
        for event, offset in zip(self.event, self.offset, strict=True):
            self.tails[event] = max(self.tails[event], offset)
        sizes = defaultdict(list)
        for resource in structure.resources:
            for start, size in zip(resource.starts, resource.sizes, strict=True):
                sizes[self.moment(start)].append(structure.domains[size][0])
        for (event, offset), alternatives in sizes.items():
            self.tails[event] = max(self.tails[event], offset + min(alternatives))
        self._measure(lags)

    def _merge(self, equalities: list[Precedence]) -> None:
        links = defaultdict(list)
        for p in equalities:
            links[p.before].append((p.after, p.lag))
            links[p.after].append((p.before, -p.lag))
        merged: set[int] = set()
        for first in links:
            if first in merged:
                continue
            times, reached = {first: 0}, [first]
            for x in reached:
                for other, lag in links[x]:
                    if other not in times:
                        times[other] = times[x] + lag
                        reached.append(other)
            earliest = min(reached, key=lambda x: (times[x], x))
            for x in reached:
                self.event[x], self.offset[x] = earliest, times[x] - times[earliest]
            merged.update(reached)

    def _lags(self) -> dict[int, dict[int, int]]:
        """The lag between events. Of a task's alternatives, the shortest counts."""
        certain: dict[tuple[int, int], int] = {}
        optional: dict[tuple[int, int], int] = {}
        for p in self.precedences:
            pair = self.event[p.before], self.event[p.after]
            lag = self.offset[p.before] + p.lag - self.offset[p.after]
            if pair[0] != pair[1] and lag >= 0:
                lags, pick = (certain, max) if p.condition is None else (optional, min)
                lags[pair] = pick(lag, lags.get(pair, lag))
        successors: dict[int, dict[int, int]] = defaultdict(dict)
        for (before, after), lag in (*certain.items(), *optional.items()):
            successors[before][after] = max(lag, successors[before].get(after, 0))
        return dict(successors)

    def _measure(self, lags: Mapping[int, Mapping[int, int]]) -> None:
        rank = {event: place for place, event in enumerate(self.order)}
        forward = {
            event: [(after, lag) for after, lag in lags[event].items() if rank[after] < rank[event]]
            for event in lags
        }
        for event in self.order:
            chains = [(lag + self.tails[after], after) for after, lag in forward.get(event, ())]
            if chains:
                length, self.next[event] = max(chains)
                self.tails[event] = max(self.tails[event], length)
        for event in reversed(self.order):
            for after, lag in forward.get(event, ()):
                self.heads[after] = max(self.heads[after], self.heads[event] + lag)

    def moment(self, x: int) -> tuple[int, int]:
        """The same for variables that are equal."""
        return self.event[x], self.offset[x]

    def head(self, x: int) -> int:
        return self.heads[self.event[x]] + self.offset[x]

    def tail(self, x: int) -> int:
        return self.tails[self.event[x]] - self.offset[x]


def _is_fixed_distance(p: Precedence) -> bool:
    """An optional task's own start counts as the start that it equals when it is present."""
    return p.tight and p.size is None and (p.condition is None or p.lag == 0)


def _after_successors(successors: Mapping[int, Mapping[int, int]]) -> Iterator[int]:
    """A depth-first postorder: each node comes after its successors, but for those on a cycle."""
    seen: set[int] = set()
    for root in successors:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(successors[root]))]
        while stack:
            following = next((node for node in stack[-1][1] if node not in seen), None)
            if following is None:
                yield stack.pop()[0]
            else:
                seen.add(following)
                stack.append((following, iter(successors.get(following, ()))))
