"""MAC with chronological backtracking. The search is a loop over `State`, so it can pause."""

from acebridge.kernel.choice import choose
from acebridge.kernel.domains import (
    first,
    has,
    keep_between,
    remove,
    schedule,
    strike,
    undo,
    universe,
)
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.history import observe, observe_reductions
from acebridge.kernel.propagation import clear_agenda, propagate_until
from acebridge.kernel.state import State

_PROBE_WORK = 10**7
"""A probe is judged on what it has removed by then, since sums can take millions of steps."""


@inline
def search(s: State) -> bool:
    """Search until a limit is reached. True once the whole tree is searched."""
    while True:
        if s.pending:
            consistent = propagate_until(s, s.work_limit)
            if s.paused:
                return False
            s.pending, s.closed = False, not consistent
            s.failures += s.closed
            if s.has_history and s.depth > 0:
                observe(s, not s.closed)
        if s.closed and not _find_alternative(s):
            return True
        if (
            s.solutions >= s.solution_limit
            or s.failures >= s.failure_limit
            or s.work >= s.work_limit
        ):
            return False
        if not s.closed and not probe_root(s):
            continue
        if not s.closed and not choose(s, -1):
            _record_solution(s)
            continue
        if s.nodes >= s.node_limit:
            return False
        s.nodes += 1
        s.pending = True
        if s.closed:
            _refute(s)
        else:
            _assign(s)


@compiled
def branch(s: State, x: int, a: int, positive: bool) -> None:
    step = s.depth
    s.path_variable[step], s.path_value[step], s.path_positive[step] = x, a, positive
    s.path_trail[step], s.path_last[step] = s.trail_top, s.size[x] == 1
    s.depth += 1
    s.work += 40
    if positive:
        keep_between(s, x, a, a)
    else:
        remove(s, x, a)


@inline
def _find_alternative(s: State) -> bool:
    """Leave the deepest assignment that has an alternative on top of the path."""
    while s.depth > 0:
        step = s.depth - 1
        if s.path_positive[step]:
            if not s.path_last[step]:
                return True
            s.retractions += 1
        s.depth -= 1
    return False


@inline
def _refute(s: State) -> None:
    s.depth -= 1
    s.retractions += 1
    x, a = s.path_variable[s.depth], s.path_value[s.depth]
    undo(s, s.path_trail[s.depth])
    branch(s, x, a, False)
    if s.interchangeable:
        unnamed = s.path_unnamed[s.depth] = s.path_unnamed[s.depth - 1]
        if unnamed >> a & 1 and unnamed & s.cells[x]:  # those would fail as a did
            strike(s, x, x, unnamed & s.cells[x])
            schedule(s, x)
    if s.k_way:
        choose(s, x)
        _assign(s)


@inline
def _assign(s: State) -> None:
    x, step = s.variable, s.depth
    before = s.cells[x]
    branch(s, x, s.value, True)
    if s.interchangeable:
        s.path_unnamed[step + 1] = s.path_unnamed[step] & ~s.cells[x]
        s.path_last[step] |= before & ~s.path_unnamed[step] == 0


@inline
def _record_solution(s: State) -> None:
    if s.solutions == 0:
        for x in range(s.variable_count):
            s.solution[x] = s.slot_value[s.slot_start[x] + first(s, x)]
    s.solutions += 1
    s.closed = True


@inline
def probe_root(s: State) -> bool:
    """Try the next value that activity or impacts have not seen. True if none is left."""
    x, a = s.probed_variables, s.probed_values
    if x == s.variable_count:
        return True
    if a + 1 < universe(s, x):
        s.probed_values += 1
    else:
        s.probed_variables, s.probed_values = x + 1, 0
    if s.size[x] > 1 and has(s, x, a):
        top = s.trail_top
        keep_between(s, x, a, a)
        consistent = propagate_until(s, s.work + _PROBE_WORK)
        if s.paused:
            s.paused = False
            clear_agenda(s)
        s.probes += 1
        s.probe_failures += not consistent
        observe_reductions(s, x, a, top, consistent)
        undo(s, top)
    return False
