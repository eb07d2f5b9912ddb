"""The fixpoint of all constraints: arcs first, then the others by urgency, then nogoods."""

from acebridge.kernel.agenda import LAST, dismiss, enqueue, first_waiting
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.propagators.arcs import revise_arcs
from acebridge.kernel.propagators.arithmetic import (
    propagate_clause,
    propagate_element,
    propagate_linear,
)
from acebridge.kernel.propagators.dense import revise_dense
from acebridge.kernel.propagators.distinct import propagate_distinct, propagate_matching
from acebridge.kernel.propagators.nogoods import propagate_nogoods
from acebridge.kernel.propagators.tables import propagate_table
from acebridge.kernel.state import Kind, State


@compiled
def propagate_until(s: State, work_limit: int) -> bool:
    """False on a dead end, with `culprit` and `victim` set as far as they are known.

    Sums can take millions of small steps. Past the limit it sets `paused`, and can be called again.
    """
    if not s.paused:
        s.culprit = s.victim = -1
        s.picked_count = 0
    s.paused, consistent = False, True
    while consistent:
        if s.revision_count > 0:
            consistent = revise_dense(s) if s.lane_bits else revise_arcs(s)
            continue
        _wake(s)
        c = first_waiting(s)
        if c >= 0:
            if s.work > work_limit:
                s.paused = True
                return True
            consistent = _run(s, c)
            continue
        top = s.trail_top
        consistent = s.nogood_count == 0 or propagate_nogoods(s)
        if consistent and s.trail_top == top:
            return True
    clear_agenda(s)
    return False


@inline
def propagate(s: State) -> bool:
    return propagate_until(s, 2**62)


@inline
def clear_agenda(s: State) -> None:
    while first_waiting(s) >= 0:
        dismiss(s, first_waiting(s))
    s.revision_count = 0
    s.woken_top = s.trail_top


@compiled
def _wake(s: State) -> None:
    """A constraint is as urgent as its smallest changed domain. Matchings, being dear, wait."""
    for entry in range(s.woken_top, s.trail_top if s.kind_count else 0):
        x = s.cell_owner[s.trail_cell[entry]]
        if x == s.variable_count:
            continue
        for link in range(
            s.arc_end[x], s.link_start[x + 1] if s.whole_cliques else s.constraint_end[x]
        ):
            c = s.link_constraint[link]
            urgency = LAST if s.kind[c] == Kind.DISTINCT else min(s.size[x], LAST - 1)
            if urgency < s.urgency[c]:
                enqueue(s, c, urgency)
    s.woken_top = s.trail_top


@inline
def _run(s: State, c: int) -> bool:
    kind, arity = s.kind[c], s.scope_start[c + 1] - s.scope_start[c]
    s.work += 20 + 4 * arity
    s.checks += 1
    consistent = True
    if kind == Kind.DISTINCT:
        consistent = propagate_matching(s, c) if s.whole_cliques else propagate_distinct(s, c)
    elif s.forward_only and _unassigned(s, c) > 1:
        pass
    elif kind == Kind.CLAUSE:
        consistent = propagate_clause(s, c)
    elif kind == Kind.ELEMENT:
        consistent = propagate_element(s, c)
    elif kind == Kind.SUPPORTS or kind == Kind.CONFLICTS:
        consistent = propagate_table(s, c)
        s.urgency[c] = 0  # so that it does not wake itself: a second call would remove nothing
        _wake(s)
    elif kind != Kind.OPAQUE:
        consistent = propagate_linear(s, c)
    dismiss(s, c)
    if not consistent:
        s.culprit = c
    return consistent


@inline
def _unassigned(s: State, c: int) -> int:
    count = 0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        count += s.size[s.member[member]] > 1
    return count
