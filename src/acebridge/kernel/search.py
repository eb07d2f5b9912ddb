"""MAC with chronological backtracking. The search is a loop over the record, so it can pause."""

from acebridge.kernel.bounds import HUGE, lower, signed_lower, signed_restrict, signed_upper, upper
from acebridge.kernel.choice import Choice, choose
from acebridge.kernel.decisions import branch
from acebridge.kernel.domains import first, integer, mark_stale, notify, remove_bits, undo
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.impacts import Impacts, probe_root
from acebridge.kernel.neighbourhood import Kept, Neighbourhood, next_useful_start, settle_kept_tasks
from acebridge.kernel.propagation import clear_agenda, propagate_until
from acebridge.kernel.registry import dispatcher, on_outcome
from acebridge.kernel.state import NO_LIMIT
from acebridge.kernel.struct import Const, Ints
from acebridge.kernel.tournament import mark_arcs, mark_scope


class Search(Choice, Impacts, Neighbourhood):
    k_way: Const[bool]
    interchangeable: Const[int]  # as bits, values that any solution may swap; 0 to search them all
    path_unnamed: Ints  # those of them that no earlier assignment names
    pending: bool  # the last decision has not been propagated
    closed: bool  # this node is a dead end or a solution
    root_top: int  # the trail after the root's propagation
    solutions: int

    # A cost is the objective times its sign, so that less is better.
    cost_limit: Const[int]  # every node keeps to it. It is not on the trail.
    cost_target: Const[int]  # the first decision, if it lies within the root's bounds
    root_cost: int  # no solution within the limit costs less

    node_limit: Const[int]
    failure_limit: Const[int]
    solution_limit: Const[int]
    work_limit: Const[int]

    def allocate(self) -> None:
        self.pending, self.root_cost = True, -NO_LIMIT
        self.node_limit = self.failure_limit = self.solution_limit = self.work_limit = NO_LIMIT
        self.cost_limit = self.cost_target = NO_LIMIT


@inline
def search(s: Search) -> bool:
    """Search until a limit is reached or room runs out. True once the whole tree is searched."""
    while True:
        if s.pending:
            consistent = _propagate_node(s)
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
            or is_cramped(s)
        ):
            return False
        if not s.closed and not probe_root(s):
            continue
        if not s.closed and not choose(s, -1):
            _record_solution(s)
            continue
        kept = s.in_neighbourhood and not s.closed and s.kept_of[s.variable] == Kept.ORDER
        if kept and settle_kept_tasks(s):
            continue
        if s.nodes >= s.node_limit:
            return False
        s.nodes += 1
        s.pending = True
        if s.closed:
            _refute(s)
        else:
            _take(s)


@inline
def is_cramped(s: Search) -> bool:
    return s.trail_top > s.trail_limit or s.depth > s.path_limit


@inline
def _propagate_node(s: Search) -> bool:
    x, sign = s.objective, s.objective_sign
    if x >= 0 and s.size[x] > 0 and not signed_restrict(s, x, sign, -HUGE, s.cost_limit):
        s.culprit, s.picked_count, s.paused = -1, 0, False
        clear_agenda(s)
        return False
    consistent = propagate_until(s, s.work_limit)
    if s.depth == 0:
        s.root_top = s.trail_top
        if x >= 0 and consistent:
            s.root_cost = signed_lower(s, x, sign)
    return consistent


@compiled
def observe(s: Search, consistent: bool) -> None:
    """Let the metrics hear how the last decision's propagation ended."""
    _tell_of_outcome(s, consistent)
    if not consistent:
        s.all_stale |= s.ages
        if s.incremental and s.culprit >= s.posted_count:
            mark_stale(s, s.victim)
            mark_arcs(s, s.victim)
        elif s.incremental and s.culprit >= 0:
            mark_scope(s, s.culprit)


@dispatcher(on_outcome.branches)
def _tell_of_outcome(s: Search, consistent: bool) -> None:
    """Call the functions of `on_outcome`."""


@inline
def _find_alternative(s: Search) -> bool:
    """Leave the deepest positive decision that has an alternative on top of the path."""
    while s.depth > 0:
        step = s.depth - 1
        if s.path_positive[step]:
            if not s.path_last[step]:
                return True
            s.retractions += 1
        s.depth -= 1
    return False


@inline
def _refute(s: Search) -> None:
    s.depth -= 1
    s.retractions += 1
    step = s.depth
    x, a = s.path_variable[step], s.path_value[step]
    undo(s, s.path_trail[step])
    branch(s, x, a, s.path_side[step], s.path_bound[step], False)
    if not (s.in_neighbourhood and s.is_start[x]):  # a delay has replaced postponing and splitting
        s.refuted_at[x] = step
    if s.interchangeable:
        unnamed = s.path_unnamed[step + 1] = s.path_unnamed[step]
        if unnamed >> a & 1 and unnamed & s.cells[x]:  # those would fail as a did
            remove_bits(s, x, x, unnamed & s.cells[x])
            notify(s, x)
    if s.k_way and s.path_side[step] == 0:
        choose(s, x)
        _take(s)


@inline
def _take(s: Search) -> None:
    x, step, sign = s.objective, s.depth, s.objective_sign
    if (
        step == 0
        and x >= 0
        and signed_lower(s, x, sign) <= s.cost_target < signed_upper(s, x, sign)
    ):
        branch(s, x, 0, -sign, sign * s.cost_target, True)
        return
    x = s.variable
    if s.in_neighbourhood and s.is_start[x] and s.side < 0 and s.bound == lower(s, x):
        _start_or_delay(s, x)
        return
    before = s.cells[x]
    branch(s, x, s.value, s.side, s.bound, True)
    if s.interchangeable:
        s.path_unnamed[step + 1] = s.path_unnamed[step] & ~s.cells[x]
        s.path_last[step] |= before & ~s.path_unnamed[step] == 0


@inline
def _start_or_delay(s: Search, x: int) -> None:
    """The refutation of this step will skip the starts that are of no use."""
    step, delayed, latest = s.depth, next_useful_start(s, x), upper(s, x)
    branch(s, x, s.value, s.side, s.bound, True)
    s.path_bound[step], s.path_last[step] = delayed - 1, delayed > latest


@inline
def _record_solution(s: Search) -> None:
    if s.solutions == 0 or s.objective >= 0:
        for x in range(s.variable_count):
            s.solution[x] = integer(s, x, first(s, x))
        s.work += s.variable_count * (s.objective >= 0)
    s.solutions += 1
    s.closed = True
