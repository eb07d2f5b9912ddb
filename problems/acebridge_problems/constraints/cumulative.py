"""Tasks that share a resource."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import (
    Block,
    Builder,
    Constraint,
    all_present,
    listed,
    never_negative,
    split,
    tag,
)
from acebridge_problems.domains import Domain
from acebridge_problems.structure import Resource, Structure
from acebridge_problems.terms import Term, all_of, call, total

# Up to this many pairs of a task and a moment, the load is bounded at every moment.
_TIMETABLE = 20_000


@dataclass(frozen=True, slots=True)
class Cumulative(Constraint):
    """At every moment, the demands of the present tasks that run add up to at most the capacity.

    The scope is `(*starts, *sizes, *presences, *demands, capacity)`. A task runs from its start
    until just before `start + size`, so one of size 0 uses nothing. The capacity is at least 0.
    """

    starts = Block(0, 4)
    sizes = Block(1, 4)
    presences = Block(2, 4)
    demands = Block(3, 4)

    @property
    def capacity(self) -> int:
        return self.scope[-1]

    def allows(self, values: Sequence[int]) -> bool:
        changes: Counter[int] = Counter()
        for start, size, present, demand in zip(*split(values, 4), strict=True):
            if present and size > 0:
                changes[start] += demand
                changes[start + size] -= demand
        loads = itertools.accumulate((changes[moment] for moment in sorted(changes)), initial=0)
        return max(loads) <= values[-1]

    def is_standard(self, domains: Sequence[Domain]) -> bool:
        return never_negative(self.sizes + self.demands, domains)

    def describe(self, structure: Structure) -> None:
        tasks = self.starts, self.sizes, self.presences, self.demands
        structure.resources.append(Resource(*tasks, self.capacity))

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        if not self.starts or not all_present(self.presences, domains):
            return None
        return tag(
            "cumulative",
            tag("origins", listed(names, self.starts)),
            tag("lengths", listed(names, self.sizes)),
            tag("heights", listed(names, self.demands)),
            tag("condition", f"(le,{names[self.capacity]})"),
        )

    def decompose(self, d: Builder) -> None:
        terms = d.terms(self.scope)
        (starts, sizes, presences, demands), capacity = split(terms, 4), terms[-1]
        d.post(call("le", 0, capacity))
        ends = [total(pair) for pair in zip(starts, sizes, strict=True)]
        first = min((d.bounds(start)[0] for start in starts), default=0)
        last = max((d.bounds(end)[1] for end in ends), default=0)
        moments: Sequence[Term] = range(first, last)
        if (last - first) * len(starts) > _TIMETABLE:
            # The load rises only where a task starts, or where one of negative demand ends.
            pairs = zip(ends, demands, strict=True)
            moments = [*starts, *(end for end, demand in pairs if d.bounds(demand)[0] < 0)]
        d.expect(len(moments) * len(starts))
        for moment in moments:
            shares = []
            for start, end, present, demand in zip(starts, ends, presences, demands, strict=True):
                started = 1 if start == moment else call("le", start, moment)
                running = all_of([started, call("lt", moment, end), present])
                if demand != 0 and d.bounds(running)[1]:
                    shares.append(call("mul", demand, d.variable(running)))
            d.post_sum(call("le", total(shares), capacity))
