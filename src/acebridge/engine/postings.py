"""The constraints that are not edges, as the kernel's arrays."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from acebridge.engine.universes import Universes
from acebridge.kernel.arrays import aligned, starts
from acebridge.kernel.registry import PROPAGATORS, Event, Posting
from acebridge.kernel.simd import LANES
from acebridge.kernel.struct import Ints
from acebridge_problems import Problem, limits
from acebridge_problems.domains import magnitude

_SHARED_BITS = limits.Limit(2**34, "rows times values in its tables of three or more variables")


class Layout:
    """What encoders may ask, as `kernel.registry.Layout` describes it."""

    def __init__(self, problem: Problem, universes: Universes, whole: bool) -> None:
        self.whole, self._problem, self._universes = whole, problem, universes
        self._largest = max(map(magnitude, set(problem.domains)), default=0)
        self._places: dict[int, dict[int, int]] = {}
        # Each entry holds its source, so that no other array can take its id.
        self._derived: dict[int, tuple[Ints, Ints]] = {}
        self._shared: dict[tuple[int, ...], tuple[Ints, int]] = {}
        self.arrays: list[Ints] = []
        self.size = 0

    def is_wide(self, x: int) -> bool:
        return x in self._universes.wide

    def universe(self, x: int) -> Ints:
        return self._universes[x]

    def place(self, x: int, value: int) -> int | None:
        if self.is_wide(x):
            return value if value in self._problem.domains[x] else None
        number = self._universes.of[x]
        if number not in self._places:
            self._places[number] = {v: a for a, v in enumerate(self._universes[x].tolist())}
        return self._places[number].get(value)

    def bounds(self, x: int) -> tuple[int, int]:
        domain = self._problem.domains[x] or (0,)
        return domain[0], domain[-1]

    def check_sum(self, scope: Sequence[int], coefficients: Sequence[int], bound: int) -> None:
        if abs(bound) + self._largest * sum(map(abs, coefficients)) > limits.MAGNITUDE.most:
            terms = zip(coefficients, scope, strict=True)
            reach = sum(abs(a) * max(magnitude(self._problem.domains[x]), 1) for a, x in terms)
            limits.MAGNITUDE.check(abs(bound) + reach, f"{self._problem.name}: a sum")

    def derived(self, source: Ints, derive: Callable[[Ints], Ints]) -> Ints:
        if id(source) not in self._derived:
            self._derived[id(source)] = source, derive(source)
        return self._derived[id(source)][1]

    def shared(
        self, source: Ints, scope: Sequence[int], size: int, make: Callable[[], Ints]
    ) -> int:
        key = (id(source), *(self._universes.of[x] for x in scope))
        if key not in self._shared:
            _SHARED_BITS.check(64 * (self.size + size), self._problem.name)
            self._shared[key] = source, self.size
            self.arrays.append(make())
            self.size += size
        return self._shared[key][1]


def posting_fields(postings: list[Posting], layout: Layout, first_cell: int) -> dict[str, Any]:
    """Besides the network's fields: `cells` for the propagators, and `events` by member."""
    numbers = {function: number for number, function in enumerate(PROPAGATORS)}
    kinds = [PROPAGATORS[posting.propagator] for posting in postings]

    def joined(pieces: Any) -> Ints:
        return np.fromiter(chain.from_iterable(pieces), np.int64)

    events = joined(
        posting.events or [kind.wakes_on] * len(posting.scope)
        for posting, kind in zip(postings, kinds, strict=True)
    )
    if not layout.whole:  # the order of the agenda decides the blame, and so MAC's counts
        events[events != Event.NEVER] = Event.DOMAIN
    data = [*layout.arrays, joined(posting.data for posting in postings), np.zeros(LANES, np.int64)]
    return {
        "posted_count": len(postings),
        "propagator": [numbers[posting.propagator] for posting in postings],
        "traits": [kind.traits for kind in kinds],
        "is_clique": [posting.is_clique for posting in postings],
        "constant": [posting.constant for posting in postings],
        "data_start": layout.size + starts([len(posting.data) for posting in postings]),
        "data": np.concatenate(data, out=aligned(sum(map(len, data)), np.int64)),
        "cell_start": first_cell + starts([len(posting.cells) for posting in postings]),
        "scope_start": starts([len(posting.scope) for posting in postings]),
        "member": joined(posting.scope for posting in postings),
        "member_number": joined(each.numbers or [0] * len(each.scope) for each in postings),
        "unstamped_changes": sum(posting.overwrites for posting in postings),
        "keeps_bounds": any(kind.wakes_on not in (Event.DOMAIN, Event.NEVER) for kind in kinds),
        "cells": joined(posting.cells for posting in postings),
        "events": events,
    }
