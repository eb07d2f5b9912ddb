"""Global constraints in which a variable's value is a place in a list."""

from collections.abc import Sequence

from acebridge_problems.constraints import Circuit, Inverse
from acebridge_problems.constraints.circuit import rank_nodes
from acebridge_problems.constraints.element import element, keep_within
from acebridge_problems.constraints.inverse import point_back
from acebridge_problems.decompose.decomposer import Decomposer
from acebridge_problems.terms import (
    Condition,
    Term,
    all_of,
    any_of,
    call,
    total,
)


def matrix_element(
    d: Decomposer, rows: Sequence[Sequence[Term]], at: Sequence[Term], starts: Sequence[int]
) -> Term:
    width = len(rows[0])
    for index, start, length in zip(at, starts, (len(rows), width), strict=True):
        keep_within(d, index, start, length)
    place = total([call("mul", width, at[0]), at[1]])
    return element(d, [item for row in rows for item in row], place, starts[0] * width + starts[1])


def found_at(
    d: Decomposer, items: Sequence[Term], value: Term, place: Condition, rank: str = "any"
) -> None:
    """The value occurs in the list, and any, the first or the last such place is a right one."""
    d.expect(3 * len(items))
    value = value if isinstance(value, int) else d.variable(value)
    options = []
    unseen: Term = 1
    for k in reversed(range(len(items))) if rank == "last" else range(len(items)):
        options.append(all_of([unseen, call("eq", items[k], value), place(k)]))
        if rank != "any":
            unseen = d.variable(all_of([unseen, call("ne", items[k], value)]))
    d.post(any_of(options))


def channel(
    d: Decomposer, xs: Sequence[Term], ys: Sequence[Term], x_start: int = 0, y_start: int = 0
) -> None:
    """`xs[i] == j` implies `ys[j] == i`. For lists of one length the converse follows."""
    if len(xs) == len(ys):
        d.add(Inverse(d.scope([*xs, *ys]), x_start, y_start))
    else:
        point_back(d, xs, ys, x_start, y_start)


def one_hot(d: Decomposer, flags: Sequence[Term], place: Term, start: int = 0) -> None:
    """The flag at `place` is 1, and no other is."""
    d.expect(len(flags))
    keep_within(d, place, start, len(flags))
    for k, flag in enumerate(flags, start):
        d.post(call("iff", call("eq", flag, 1), call("eq", place, k)))


def circuit(d: Decomposer, successors: Sequence[Term], start: int, size: Term | None) -> None:
    """The nodes that are not their own successors, two or more, form one cycle of that size."""
    if size is None:
        d.add(Circuit(d.scope(successors), start))
    else:
        rank_nodes(d, successors, start, size=size)
