"""A Problem as the kernel's Network."""

from typing import Any, Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from acebridge.engine.arrays import aligned, groups_of, pieces, starts
from acebridge.engine.edges import MATRIX_CELLS, Edges, build_edges
from acebridge.engine.universes import Universes, choose_universes, domain_fields
from acebridge.engine.wide import CONTRADICTION, Wide, translate, wide_fields
from acebridge.kernel.propagators.dense import INDEX_BITS
from acebridge.kernel.simd import BLOCK_BITS, WIDE_LANES
from acebridge.kernel.state import NOT_EQUAL, Kind, State
from acebridge_problems import AllDifferent, Problem, Table, lower, narrowed

Layout: TypeAlias = Literal["auto", "dense", "per-arc"]

CLIQUE_ARITY = 200
"""A larger allDifferent stays one constraint, of the same strength, instead of becoming pairs."""
_DENSE_BYTES = 2**22

_BUILT: WeakKeyDictionary[Problem, tuple[object, State]] = WeakKeyDictionary()


def network_of(problem: Problem) -> State:
    """`build_network`, remembered until the problem changes."""
    content = (problem.domains, problem.constraints, problem.auxiliary)
    if problem not in _BUILT or _BUILT[problem][0] != content:
        _BUILT[problem] = tuple(part.copy() for part in content), build_network(problem)
    return _BUILT[problem][1]


def build_network(problem: Problem, layout: Layout = "auto") -> State:
    """A State with the Network's fields and the initial domains. Searches work on copies."""
    problem = narrowed(lower(problem))
    universes = choose_universes(problem)
    unary, binary, scopes, wides = _sort_constraints(problem, universes)
    s = State(**domain_fields(problem, universes, unary))
    if (s.size == 0).any():
        wides.insert(0, CONTRADICTION)
    s.update(**wide_fields(wides, universes, s.cells))
    s.cell_owner = np.pad(
        s.cell_owner, (0, len(s.cells) - len(s.cell_owner)), constant_values=s.variable_count
    )
    s.size = np.pad(s.size, (0, 1 + len(wides)))
    cliques = np.array([wide.is_clique for wide in wides], bool)
    s.update(**_link_fields(s, build_edges(binary, scopes, universes), cliques))
    s.update(**_dense_fields(s, layout))
    return s


def _sort_constraints(
    problem: Problem, universes: Universes
) -> tuple[list[Table], list[Table], list[tuple[int, ...]], list[Wide]]:
    unary, binary, scopes, wides = [], [], [], []
    for constraint in problem.constraints:
        scope = constraint.scope
        if type(constraint) is AllDifferent and len(scope) < 2:
            continue
        if type(constraint) is AllDifferent and _is_pairwise(scope, universes):
            scopes.append(scope)
            if len(scope) > 2:
                wides.append(Wide(Kind.DISTINCT, scope, is_clique=True))
        elif not scope:
            wides += [] if constraint.allows([]) else [CONTRADICTION]
        elif type(constraint) is Table and len(scope) == 1:
            unary.append(constraint)
        elif (
            type(constraint) is Table
            and len(scope) == 2
            and len(universes[scope[0]]) * len(universes[scope[1]]) <= MATRIX_CELLS
        ):
            binary.append(constraint)
        else:
            wides += translate(constraint, universes)
    # Cheap kinds propagate first, and a contradiction before anything reads an empty domain.
    return unary, binary, scopes, sorted(wides, key=lambda wide: wide.kind)


def _is_pairwise(scope: tuple[int, ...], universes: Universes) -> bool:
    if len(scope) == 2:
        return scope[0] != scope[1] and universes.of[scope[0]] == universes.of[scope[1]]
    return (
        len(set(scope)) == len(scope) <= CLIQUE_ARITY and len({universes.of[x] for x in scope}) == 1
    )


def _link_fields(s: State, edges: Edges, cliques: Any) -> dict[str, Any]:
    n, arc_count = s.variable_count, edges.ends.size
    member_constraint = pieces(np.diff(s.scope_start))[0]
    source = np.concatenate([edges.ends.ravel(), s.member])
    target = np.concatenate([edges.ends[:, ::-1].ravel(), n + 1 + member_constraint])
    section = np.concatenate([np.zeros(arc_count, np.int64), 1 + cliques[member_constraint]])
    order = np.lexsort((target, 3 * source + section))
    link_of = np.empty_like(order)
    link_of[order] = np.arange(len(order))
    bounds = starts(np.bincount(3 * source + section, minlength=3 * n))

    def by_link(of_arcs: Any, of_members: Any = 0) -> Any:
        return np.concatenate([np.ravel(of_arcs), np.broadcast_to(of_members, len(s.member))])[
            order
        ]

    # Members' slots come first, because only belief propagation needs those of arcs.
    room = WIDE_LANES * np.diff(s.belief_start)[source]
    member_slots = starts(room[arc_count:])
    silent = edges.in_clique.repeat(2)
    arc_slots = member_slots[-1] + starts(np.where(silent, 0, room[:arc_count]))
    slack = np.zeros(n, np.int64)
    np.maximum.at(slack, source[:arc_count], edges.slack.ravel())
    return {
        "link_start": bounds[::3],
        "arc_end": bounds[1::3],
        "constraint_end": bounds[2::3],
        "constraint_count": s.kind_count + len(edges.ends),
        "link_constraint": by_link(s.kind_count + np.arange(arc_count) // 2, member_constraint),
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
        "is_clique": cliques,
    }


def _dense_fields(s: State, layout: Layout) -> dict[str, Any]:
    n, sizes = s.variable_count, np.diff(s.slot_start)
    if layout == "per-arc" or not 0 < n <= 2**INDEX_BITS or sizes.max() > 32:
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
