"""Tasks on one machine, and rectangles in the plane."""

import itertools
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
from acebridge_problems.terms import Term, any_of, call, total


@dataclass(frozen=True, slots=True)
class NoOverlap(Constraint):
    """Of any two present tasks, one ends no later than the other starts.

    The scope is `(*starts, *sizes, *presences)`. A presence is a 0/1 variable. A task of size 0 may
    lie anywhere, unless `zero_counts`: then it may touch another task, but not lie inside it.
    """

    zero_counts: bool = False

    starts = Block(0, 3)
    sizes = Block(1, 3)
    presences = Block(2, 3)

    def allows(self, values: Sequence[int]) -> bool:
        tasks = sorted(
            (start, start + size)
            for start, size, present in zip(*split(values, 3), strict=True)
            if present and (size or self.zero_counts)
        )
        # Only the tasks that start before one ends can overlap it.
        for place, (start, end) in enumerate(tasks):
            for later in range(place + 1, len(tasks)):
                if tasks[later][0] >= end:
                    break
                if tasks[later][1] > start:
                    return False
        return True

    def is_standard(self, domains: Sequence[Domain]) -> bool:
        return never_negative(self.sizes, domains)

    def describe(self, structure: Structure) -> None:
        structure.resources.append(Resource(self.starts, self.sizes, self.presences))

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        if not all_present(self.presences, domains):
            return None
        origins, lengths = listed(names, self.starts), listed(names, self.sizes)
        return _written(origins, lengths, self.zero_counts)

    def decompose(self, d: Builder) -> None:
        starts, sizes, presences = split(d.terms(self.scope), 3)
        boxes = [[task] for task in zip(starts, sizes, strict=True)]
        keep_apart(d, boxes, presences, self.zero_counts)


@dataclass(frozen=True, slots=True)
class NoOverlap2D(Constraint):
    """Any two present rectangles lie apart along x or along y, as the tasks of `NoOverlap` do.

    The scope is `(*xs, *widths, *ys, *heights, *presences)`. A rectangle without area may lie
    anywhere, unless `zero_counts`.
    """

    zero_counts: bool = False

    xs = Block(0, 5)
    widths = Block(1, 5)
    ys = Block(2, 5)
    heights = Block(3, 5)
    presences = Block(4, 5)

    def allows(self, values: Sequence[int]) -> bool:
        boxes = [
            (x, x + width, y, y + height)
            for x, width, y, height, present in zip(*split(values, 5), strict=True)
            if present and (width * height or self.zero_counts)
        ]
        return all(
            a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]
            for a, b in itertools.combinations(boxes, 2)
        )

    def is_standard(self, domains: Sequence[Domain]) -> bool:
        return never_negative(self.widths + self.heights, domains)

    def describe(self, structure: Structure) -> None:
        """Along each axis, a rectangle is a task that demands its other side."""
        structure.resources.append(Resource(self.xs, self.widths, self.presences, self.heights))
        structure.resources.append(Resource(self.ys, self.heights, self.presences, self.widths))

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        if not all_present(self.presences, domains):
            return None
        origins, lengths = (
            "".join(f"({names[a]},{names[b]})" for a, b in zip(*sides, strict=True))
            for sides in ((self.xs, self.ys), (self.widths, self.heights))
        )
        return _written(origins, lengths, self.zero_counts)

    def decompose(self, d: Builder) -> None:
        *sides, presences = split(d.terms(self.scope), 5)
        boxes = [[(x, width), (y, height)] for x, width, y, height in zip(*sides, strict=True)]
        keep_apart(d, boxes, presences, self.zero_counts)


def _written(origins: str, lengths: str, zero_counts: bool) -> str:
    parts = tag("origins", origins), tag("lengths", lengths)
    return tag("noOverlap", *parts, zeroIgnored=str(not zero_counts).lower())


def keep_apart(
    d: Builder,
    boxes: Sequence[Sequence[tuple[Term, Term]]],
    presences: Sequence[Term],
    zero_counts: bool,
) -> None:
    """A disjunction for each pair of boxes. A box has an origin and a length in each dimension."""
    d.expect(len(boxes) * sum(map(len, boxes)))
    for (first, one), (second, other) in itertools.combinations(
        zip(boxes, presences, strict=True), 2
    ):
        options = []
        for (a, a_length), (b, b_length) in zip(first, second, strict=True):
            options += [call("le", total([a, a_length]), b), call("le", total([b, b_length]), a)]
        if not zero_counts:
            flat = (call("eq", length, 0) for _, length in (*first, *second))
            options += [test for test in flat if d.bounds(test)[1]]
        d.post(any_of([*options, call("not", one), call("not", other)]))
