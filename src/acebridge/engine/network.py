"""A Problem as the kernel's Network."""

from collections import deque
from typing import Any, Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from acebridge.engine.choice_costs import with_choice_costs
from acebridge.engine.columns import Columns
from acebridge.engine.edges import MATRIX_CELLS, Edges, build_edges
from acebridge.engine.postings import Layout, posting_fields
from acebridge.engine.universes import (
    Universes,
    choose_universes,
    domain_fields,
    with_wide_variables,
)
from acebridge.kernel.arrays import aligned, groups_of, pieces, starts, zeros
from acebridge.kernel.commands import Kernel, Record
from acebridge.kernel.dense import INDEX_BITS
from acebridge.kernel.propagators.clause import propagate_clause
from acebridge.kernel.propagators.distinct import propagate_distinct
from acebridge.kernel.registry import ENCODERS, PROPAGATORS, Posting, part_of
from acebridge.kernel.simd import BLOCK_BITS, LANES
from acebridge.kernel.state import NOT_EQUAL, State
from acebridge.solver import Propagation
from acebridge_problems import AllDifferent, Constraint, Problem, Table, lower

ArcLayout: TypeAlias = Literal["auto", "dense", "per-arc"]

CLIQUE_ARITY = 200
"""A larger allDifferent stays one constraint, of the same strength, instead of becoming pairs."""
_DENSE_BYTES = 2**22
_CONTRADICTION = Posting(propagate_clause, (), rank=-1)
"""It goes first, before anything reads an empty domain."""


class Prepared(Columns):
    """A problem as it was when it was given, and its network for each strength of propagation."""

    def __init__(self, problem: Problem, arcs: ArcLayout) -> None:
        super().__init__(problem.copy())
        self.problem.columns = {name: dict(own) for name, own in problem.columns.items()}
        self.problem.origin = None  # the user's model may hold the problem, which is a weak key
        self._arcs, self._networks = arcs, dict[bool, Kernel]()
        self.needs = frozenset[str | None]()
        """Those of the propagators in use."""

    def describes(self, problem: Problem) -> bool:
        parts = ("domains", "constraints", "auxiliary", "objective", "arrays", "columns", "hint")
        return all(getattr(self.problem, part) == getattr(problem, part) for part in parts)

    def strength(self, propagation: Propagation | None) -> Propagation:
        return propagation or ("arc" if self.problem.pairwise else "global")

    def network(self, propagation: Propagation | None) -> Kernel:
        whole = self.strength(propagation) == "global"
        if whole not in self._networks:
            s = self._networks[whole] = _build(self.problem, whole, self._arcs)
            s.source, used = self, set(s.propagator.tolist())
            self.needs |= {part_of(each).need for i, each in enumerate(PROPAGATORS) if i in used}
        return self._networks[whole]


_PREPARED: WeakKeyDictionary[Problem, Prepared] = WeakKeyDictionary()


def network_of(problem: Problem, propagation: Propagation | None = None) -> State:
    """`build_network`, remembered until the problem changes."""
    if problem not in _PREPARED or not _PREPARED[problem].describes(problem):
        _PREPARED[problem] = Prepared(problem, "auto")
    return _PREPARED[problem].network(propagation)


def build_network(problem: Problem, arcs: ArcLayout = "auto") -> State:
    """A record with the Network's fields. Searches work on copies."""
    return Prepared(problem, arcs).network(None)


def _build(problem: Problem, whole: bool, arcs: ArcLayout) -> Kernel:
    lowered = with_choice_costs(lower(problem, ENCODERS)) if whole else lower(problem)
    problem, wide = with_wide_variables(lowered, whole)
    universes = choose_universes(problem, wide)
    layout = Layout(problem, universes, whole)
    unary, binary, scopes, postings = _sort_constraints(problem, universes, layout)
    s = Record(**domain_fields(problem, universes, unary))
    if not s.initial_size.all():
        postings.append(_CONTRADICTION)
    postings.sort(key=lambda posting: PROPAGATORS[posting.propagator].rank + posting.rank)
    fields = posting_fields(postings, layout, len(s.initial_cells))
    cells, events = fields.pop("cells"), fields.pop("events")
    s.update(**fields)
    spare = zeros(LANES)  # blocks are read past the end
    s.initial_cells = np.concatenate([s.initial_cells, cells, spare])
    s.cell_owner = np.pad(s.cell_owner, (0, len(cells) + LANES), constant_values=s.variable_count)
    s.initial_size = np.pad(s.initial_size, (0, 1 + len(postings)))
    s.objective = problem.objective.variable if problem.objective else -1
    s.objective_sign = -1 if problem.objective and problem.objective.maximise else 1
    s.keeps_bounds |= s.has_wide or s.objective >= 0
    s.listens = s.keeps_bounds or not s.is_clique.all() or (whole and s.posted_count > 0)
    s.whole_cliques, s.bisects_above = whole, 0 if whole else 2**20
    s.update(**_link_fields(s, build_edges(binary, scopes, universes), events))
    s.update(**_dense_fields(s, arcs))
    # Lowering leaves the constants of whole constraints behind. They must not shift random ties.
    unused = (np.diff(s.link_start) == 0) & (s.initial_size[: s.variable_count] == 1)
    s.shuffled = np.flatnonzero(~(unused & np.isin(np.arange(len(unused)), [*problem.auxiliary])))
    return s


def _sort_constraints(
    problem: Problem, universes: Universes, layout: Layout
) -> tuple[list[Table], list[Table], list[tuple[int, ...]], list[Posting]]:
    """The unary tables, the binary ones, the scopes that become `!=` arcs, and all the rest."""
    unary, binary, scopes, postings = [], [], [], []
    waiting, wide = deque[Constraint | Posting](problem.constraints), universes.wide
    while waiting:
        constraint = waiting.popleft()
        if isinstance(constraint, Posting):
            postings.append(constraint)
            continue
        scope = constraint.scope
        on_bitsets = not wide or wide.isdisjoint(scope)
        if not scope:
            postings += [] if constraint.allows([]) else [_CONTRADICTION]
        elif on_bitsets and type(constraint) is AllDifferent and _is_pairwise(scope, universes):
            scopes.append(scope)
            if len(scope) > 2:
                postings.append(Posting(propagate_distinct, scope, is_clique=True))
        elif on_bitsets and type(constraint) is Table and len(scope) == 1:
            unary.append(constraint)
        elif (
            on_bitsets
            and type(constraint) is Table
            and len(scope) == 2
            and len(universes[scope[0]]) * len(universes[scope[1]]) <= MATRIX_CELLS
        ):
            binary.append(constraint)
        else:
            waiting.extendleft([*ENCODERS[type(constraint)].encode(constraint, layout)][::-1])
    return unary, binary, scopes, postings


def _is_pairwise(scope: tuple[int, ...], universes: Universes) -> bool:
    if len(scope) == 2:
        return scope[0] != scope[1] and universes.of[scope[0]] == universes.of[scope[1]]
    distinct = 2 < len(set(scope)) == len(scope) <= CLIQUE_ARITY
    return distinct and len({universes.of[x] for x in scope}) == 1


def _link_fields(s: State, edges: Edges, events: Any) -> dict[str, Any]:
    n, arc_count = s.variable_count, edges.ends.size
    member_constraint = pieces(np.diff(s.scope_start))[0]
    source = np.concatenate([edges.ends.ravel(), s.member])
    target = np.concatenate([edges.ends[:, ::-1].ravel(), n + 1 + member_constraint])
    section = np.concatenate([np.zeros(arc_count, np.int64), 1 + s.is_clique[member_constraint]])
    order = np.lexsort((target, 3 * source + section))
    link_of = np.empty_like(order)
    link_of[order] = np.arange(len(order))
    bounds = starts(np.bincount(3 * source + section, minlength=3 * n))

    def by_link(of_arcs: Any, of_members: Any = 0) -> Any:
        return np.concatenate([np.ravel(of_arcs), np.broadcast_to(of_members, len(s.member))])[
            order
        ]

    # Members' slots come first, because only belief propagation needs those of arcs.
    room = LANES * np.diff(s.belief_start)[source]
    member_slots = starts(room[arc_count:])
    silent = edges.in_clique.repeat(2)
    arc_slots = member_slots[-1] + starts(np.where(silent, 0, room[:arc_count]))
    slack = np.zeros(n, np.int64)
    np.maximum.at(slack, source[:arc_count], edges.slack.ravel())
    return {
        "link_start": bounds[::3],
        "arc_end": bounds[1::3],
        "constraint_end": bounds[2::3],
        "constraint_count": s.posted_count + len(edges.ends),
        "link_constraint": by_link(s.posted_count + np.arange(arc_count) // 2, member_constraint),
        "link_to": target[order],
        "link_slots": by_link(np.where(silent, -1, arc_slots[:-1]), member_slots[:-1]),
        "member_slot_count": member_slots[-1],
        "link_slot_count": arc_slots[-1],
        "arc_back": by_link(link_of[np.arange(arc_count) ^ 1]),
        "arc_rows": by_link(edges.rows_at),
        "arc_slack": by_link(edges.slack),
        "slack": slack,
        "rows": edges.rows,
        "member_link": link_of[arc_count:],
        "link_member": by_link(zeros(arc_count), np.arange(len(s.member))),
        "link_events": by_link(zeros(arc_count), events),
    }


def _dense_fields(s: State, layout: ArcLayout) -> dict[str, Any]:
    n, sizes = s.variable_count, np.diff(s.slot_start)
    if layout == "per-arc" or s.has_wide or not 0 < n <= 2**INDEX_BITS or sizes.max() > 32:
        return {}
    lane_bits, lane = (16, np.uint16) if sizes.max() <= 16 else (32, np.uint32)
    blocks = groups_of(BLOCK_BITS, n * lane_bits)
    degrees = s.arc_end - s.link_start[:-1]
    # A block costs about what an arc does, and copying the domains in and out costs n.
    pays = blocks <= degrees.mean() and blocks * sizes.sum() * BLOCK_BITS // 8 <= _DENSE_BYTES
    if layout == "auto" and not pays:
        return {}
    width = blocks * BLOCK_BITS // lane_bits
    rows = aligned(sizes.sum() * width, lane, np.iinfo(lane).max)
    source, place = pieces(degrees)
    arc, a = pieces(sizes[source])
    x, link = source[arc], (s.link_start[source] + place)[arc]
    at = s.arc_rows[link]
    supported = np.where(at == NOT_EQUAL, ~(1 << a), s.rows[np.where(at == NOT_EQUAL, 0, at + a)])
    rows[(s.slot_start[x] + a) * width + s.link_to[link]] = supported.astype(lane)
    index = aligned(width, lane)
    index[:] = np.arange(width)
    return {
        "lane_bits": lane_bits,
        "block_count": blocks,
        "dense_rows": rows.view(np.int64),
        "dense_index": index.view(np.int64),
    }
