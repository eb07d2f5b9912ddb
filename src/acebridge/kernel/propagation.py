"""The fixpoint of all constraints: arcs first, then the others by urgency, then nogoods."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acebridge.kernel.agenda import LAST, Agenda, dismiss, first_waiting, wake
from acebridge.kernel.arcs import revise_arcs
from acebridge.kernel.dense import Dense, revise_dense
from acebridge.kernel.domains import drop_events, report_loss
from acebridge.kernel.heap import pop
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.nogoods import Nogoods, propagate_nogoods
from acebridge.kernel.precedences import Precedences, follow_precedences, wait_for_its_time
from acebridge.kernel.registry import PROPAGATORS, Trait, dispatcher
from acebridge.kernel.state import NO_LIMIT

_PROBE_WORK = 10**7
"""A probe is judged on what it has removed by then, since sums can take millions of steps."""


class Propagation(Agenda, Dense, Nogoods, Precedences):
    paused: bool  # a propagation has met its limit on work, and can go on

    def allocate(self) -> None:
        size = self.size[: self.variable_count]
        waiting = np.flatnonzero((size <= self.slack) & (size > 0))
        self.revision_count = len(waiting) if size.all() else 0
        self.revisions[: len(waiting)] = np.sort(size[waiting] << 32 | waiting)


@compiled
def propagate_until(s: Propagation, work_limit: int) -> bool:
    """False on a dead end, with `culprit` and `victim` set as far as they are known.

    Sums can take millions of small steps. Past the limit it sets `paused`, and can be called again.
    """
    if not s.paused:
        s.culprit = s.victim = -1
        s.picked_count = 0
    s.paused, consistent = False, True
    while consistent:
        if s.revision_count > 0:
            consistent = _revise(s)
        elif s.changed_first < s.changed_end:
            _pass_on_events(s, -1)
        elif s.timed_count and (first_waiting(s) < 0 or s.urgency[first_waiting(s)] == LAST):
            x = pop(s.timed, s.timed_count) & 0xFFFFFFFF
            s.timed_count -= 1
            s.work += 30
            _wake_listeners(s, x, -1)
            consistent = follow_precedences(s, x)
        elif first_waiting(s) >= 0:
            if s.work > work_limit:
                s.paused = True
                return True
            consistent = _run(s, first_waiting(s))
        else:
            top = s.trail_top
            consistent = s.nogood_count == 0 or propagate_nogoods(s)
            if consistent and s.trail_top == top and s.changed_first == s.changed_end:
                return True
    clear_agenda(s)
    return False


@inline
def propagate(s: Propagation) -> bool:
    return propagate_until(s, NO_LIMIT)


@compiled
def probe(s: Propagation) -> bool:
    """Propagate a trial change, and count it. The caller undoes it."""
    consistent = propagate_until(s, s.work + _PROBE_WORK)
    if s.paused:
        s.paused = False
        clear_agenda(s)
    s.probes += 1
    s.probe_failures += not consistent
    return consistent


@compiled
def clear_agenda(s: Propagation) -> None:
    while first_waiting(s) >= 0:
        dismiss(s, first_waiting(s))
    drop_events(s)


@inline
def _revise(s: Propagation) -> bool:
    """Arcs keep no bounds and record no events, so that their inner loops stay short."""
    top = s.trail_top
    consistent = revise_dense(s) if s.lane_bits else revise_arcs(s)
    if consistent and s.listens:
        for entry in range(top, s.trail_top):
            report_loss(s, s.cell_owner[s.trail_cell[entry]])
    return consistent


@compiled
def _pass_on_events(s: Propagation, deaf: int) -> None:
    for place in range(s.changed_first, s.changed_end):
        if s.precedence_count:
            wait_for_its_time(s, s.changed[place & s.ring_mask])
        else:
            _wake_listeners(s, s.changed[place & s.ring_mask], deaf)
    s.changed_first = s.changed_end


@inline
def _wake_listeners(s: Propagation, x: int, deaf: int) -> None:
    """Wake the constraints that listen for the events of x, but for `deaf`."""
    events, s.events[x], size = s.events[x], 0, s.size[x]
    for link in range(
        s.arc_end[x], s.link_start[x + 1] if s.whole_cliques else s.constraint_end[x]
    ):
        if s.link_events[link] & events and s.link_constraint[link] != deaf:
            wake(s, link, size)


@inline
def _run(s: Propagation, c: int) -> bool:
    traits = s.traits[c]
    s.work += 20
    if not traits & Trait.INCREMENTAL:
        s.work += 4 * (s.scope_start[c + 1] - s.scope_start[c])
    s.checks += 1
    skipped = s.forward_only and not traits & Trait.FULL_STRENGTH and _unassigned(s, c) > 1
    consistent = skipped or _call(s, c)
    dismiss(s, c)
    if not consistent:
        s.culprit = c
    elif traits & Trait.IDEMPOTENT:
        _pass_on_events(s, c)
    return consistent


def _branches() -> Iterator[tuple[str, Any]]:
    for number, function in enumerate(PROPAGATORS):
        yield f"if s.propagator[c] == {number}: return entry(s, c)", function
    yield "return False", None


@dispatcher(_branches)
def _call(s: Propagation, c: int) -> Any:
    """Run the propagator of c."""


@inline
def _unassigned(s: Propagation, c: int) -> int:
    count = 0
    for member in range(s.scope_start[c], s.scope_start[c + 1]):
        count += s.size[s.member[member]] > 1
    return count
