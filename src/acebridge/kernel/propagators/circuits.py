"""Circuits and routes: the arc that would close a path too early is removed (Caseau, Laburthe).

Other constraints give each node one arc in and one out. The first cell counts the nodes that
must be visited, and each node has the cells of `_Node`. The constant is the number of nodes.
"""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from acebridge.kernel.agenda import Agenda, next_change
from acebridge.kernel.arrays import starts
from acebridge.kernel.bounds import exclude, fix, is_fixed, lower, restrict
from acebridge.kernel.domains import write
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.propagators.distinct import propagate_distinct_values
from acebridge.kernel.registry import Event, Layout, Posting, Trait, encoder, propagator
from acebridge.kernel.state import State
from acebridge_problems import ArcCircuit, Circuit, Clause, Constraint, ExactlyOne

_NOTHING, _CONFLICT, _CLOSED = -1, -2, -3


class _Node(IntEnum):
    NEXT = 1  # or -1
    ENTERED = 2
    OTHER_END = 3  # for the two ends of a path
    LENGTH = 4  # for the start of a path
    VISITED = 5


def _first_cells(visited: list[bool]) -> list[int]:
    cells = [sum(visited)]
    for node, flag in enumerate(visited):
        cells += [-1, False, node, 1, flag]
    return cells


@inline
def _cell(s: State, c: int, node: int, field: int) -> int:
    return s.cell_start[c] + 5 * node + field


@compiled
def _join(s: State, c: int, tail: int, head: int, routes: bool) -> int:
    """Add an arc. Returns the start of its path if that must stay open, or one of the codes."""
    following = s.cells[_cell(s, c, tail, _Node.NEXT)]
    if following == head:
        return _NOTHING
    if following >= 0 or s.cells[_cell(s, c, head, _Node.ENTERED)]:
        return _CONFLICT
    write(s, _cell(s, c, tail, _Node.NEXT), head)
    write(s, _cell(s, c, head, _Node.ENTERED), 1)
    start, end = _other_end(s, c, tail), _other_end(s, c, head)
    if start == head:
        return _CONFLICT if routes else _CLOSED
    length = s.cells[_cell(s, c, start, _Node.LENGTH)] + s.cells[_cell(s, c, head, _Node.LENGTH)]
    write(s, _cell(s, c, start, _Node.OTHER_END), end)
    write(s, _cell(s, c, end, _Node.OTHER_END), start)
    write(s, _cell(s, c, start, _Node.LENGTH), length)
    for node in (tail, head):
        if not s.cells[_cell(s, c, node, _Node.VISITED)]:
            write(s, _cell(s, c, node, _Node.VISITED), 1)
            write(s, s.cell_start[c], s.cells[s.cell_start[c]] + 1)
    return start if routes or s.cells[s.cell_start[c]] > length else _NOTHING


@inline
def _other_end(s: State, c: int, node: int) -> int:
    return s.cells[_cell(s, c, node, _Node.OTHER_END)]


@compiled
def _mark_cycle(s: State, c: int, node: int) -> None:
    """In scratch."""
    for other in range(s.constant[c]):
        s.scratch[other] = False
    while not s.scratch[node]:
        s.scratch[node] = True
        node = s.cells[_cell(s, c, node, _Node.NEXT)]


@propagator(wakes_on=Event.FIXED, traits=Trait.INCREMENTAL, rank=35)
def propagate_successors(s: Agenda, c: int) -> bool:
    """A member's number is that of its node."""
    start, first = s.scope_start[c], s.member_number[s.scope_start[c]]
    member = next_change(s, c)
    while member >= 0:
        x, tail = s.member[member], member - start
        if not restrict(s, x, first, first + s.constant[c] - 1):
            return False
        if is_fixed(s, x) and lower(s, x) != first + tail:
            path = _join(s, c, tail, lower(s, x) - first, False)
            if path == _CONFLICT:
                return False
            if path >= 0 and not exclude(s, s.member[start + _other_end(s, c, path)], first + path):
                return False
            if path == _CLOSED:
                _mark_cycle(s, c, tail)
                for node in range(s.constant[c]):
                    if not s.scratch[node] and not fix(s, s.member[start + node], first + node):
                        return False
        member = next_change(s, c)
    return True


@encoder(Circuit, holes=lambda circuit: circuit.scope)
def encode_circuit(circuit: Circuit, layout: Layout) -> Iterator[Posting | Constraint]:
    scope, count = circuit.scope, len(circuit.scope)
    numbers = tuple(range(circuit.start, circuit.start + count))
    visited = [layout.place(x, number) is None for x, number in zip(scope, numbers, strict=True)]
    if not circuit.may_be_empty:
        yield Clause(scope, numbers, (False,) * count)
    if scope:
        yield Posting(propagate_distinct_values, scope)
        yield Posting(propagate_successors, scope, count, numbers, cells=_first_cells(visited))


@propagator(wakes_on=Event.FIXED, traits=Trait.INCREMENTAL, rank=35)
def propagate_arcs(s: Agenda, c: int) -> bool:
    """The members are the arcs between two nodes other than a depot, in order of their tails.

    The data say whether there is a depot; then each arc's tail and head; then where each node's
    arcs start.
    """
    start, end, ends = s.scope_start[c], s.scope_start[c + 1], s.data_start[c] + 1
    outgoing = ends + 2 * (end - start)
    member = next_change(s, c)
    while member >= 0:
        x, at = s.member[member], ends + 2 * (member - start)
        if is_fixed(s, x) and lower(s, x) == s.member_number[member]:
            path = _join(s, c, s.data[at], s.data[at + 1], s.data[ends - 1] != 0)
            if path == _CONFLICT:
                return False
            low = high = 0
            if path == _CLOSED:
                _mark_cycle(s, c, s.data[at])
                high = end - start
            elif path >= 0:
                last = _other_end(s, c, path)
                low, high = s.data[outgoing + last], s.data[outgoing + last + 1]
            s.work += 2 * (high - low)
            for arc in range(low, high):
                tail, head = s.data[ends + 2 * arc], s.data[ends + 2 * arc + 1]
                barred = s.scratch[tail] == 0 if path == _CLOSED else head == path
                if barred and not exclude(s, s.member[start + arc], s.member_number[start + arc]):
                    return False
        member = next_change(s, c)
    return True


@encoder(ArcCircuit, holes=lambda circuit: circuit.scope)
def encode_arcs(circuit: ArcCircuit, layout: Layout) -> Iterator[Posting | Constraint]:
    scope, values = np.array(circuit.scope, np.int64), np.array(circuit.values, np.int64)
    for ends in (circuit.tails, circuit.heads):
        for arcs in circuit.arcs_by(ends).values():
            yield ExactlyOne(tuple(scope[arcs].tolist()), tuple(values[arcs].tolist()))
    tails, heads = np.array(circuit.tails, np.int64), np.array(circuit.heads, np.int64)
    inner = tails != heads
    if circuit.multiple:
        for arc in np.flatnonzero(~inner & (tails == 0)):
            yield Clause((circuit.scope[arc],), (circuit.values[arc],), (False,))
        inner &= (tails != 0) & (heads != 0)
    arcs = np.flatnonzero(inner)[np.argsort(tails[inner], kind="stable")].tolist()
    if not arcs:
        return
    nodes = np.unique([tails[arcs], heads[arcs]])
    pairs = np.searchsorted(nodes, np.stack([tails[arcs], heads[arcs]], axis=1))
    outgoing = starts(np.bincount(pairs[:, 0], minlength=len(nodes)))
    yield Posting(
        propagate_arcs,
        scope[arcs].tolist(),
        len(nodes),
        values[arcs].tolist(),
        [circuit.multiple, *pairs.ravel().tolist(), *outgoing.tolist()],
        _first_cells(np.isin(nodes, tails[tails == heads], invert=True).tolist()),
    )
