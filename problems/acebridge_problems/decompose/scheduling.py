"""Global constraints on tasks, each with an origin and a length."""

from collections.abc import Sequence

from acebridge_problems.constraints import Cumulative, NoOverlap, NoOverlap2D
from acebridge_problems.constraints.no_overlap import keep_apart
from acebridge_problems.decompose.decomposer import Decomposer
from acebridge_problems.terms import Term


def no_overlap(
    d: Decomposer,
    origins: Sequence[Sequence[Term]],
    lengths: Sequence[Sequence[Term]],
    zero_ignored: bool = True,
) -> None:
    """Boxes, with an origin and a length in each dimension, lie apart in one dimension at least."""
    boxes = [list(zip(*box, strict=True)) for box in zip(origins, lengths, strict=True)]
    present = [1] * len(boxes)
    if len(boxes) < 2 or len(boxes[0]) not in (1, 2):
        keep_apart(d, boxes, present, not zero_ignored)
        return
    dimensions = range(len(boxes[0]))
    sides = [box[axis][part] for axis in dimensions for part in (0, 1) for box in boxes]
    kind = NoOverlap if len(dimensions) == 1 else NoOverlap2D
    d.add(kind(d.scope([*sides, *present]), not zero_ignored))


def cumulative(
    d: Decomposer,
    origins: Sequence[Term],
    lengths: Sequence[Term],
    heights: Sequence[Term],
    capacity: Term,
) -> None:
    """At no moment do the heights of the running tasks add up to more than the capacity."""
    present = [1] * len(origins)
    d.add(Cumulative(d.scope([*origins, *lengths, *present, *heights, capacity])))
