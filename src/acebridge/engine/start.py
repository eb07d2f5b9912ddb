"""The State at the start of a search, and again after a restart."""

from functools import cache

import numpy as np

from acebridge.engine.arrays import aligned, groups_of
from acebridge.engine.hierarchy import add_hierarchy
from acebridge.engine.program import Panel, program_fields
from acebridge.heuristic import Heuristic
from acebridge.kernel.agenda import IDLE
from acebridge.kernel.commands import Command, run
from acebridge.kernel.loader import Entry, load
from acebridge.kernel.simd import WIDE_LANES
from acebridge.kernel.state import State
from acebridge.solver import Propagation
from acebridge_problems.limits import Limit

NO_LIMIT = 2**62
_SNAPSHOT_FLOATS = 2**23
MESSAGES = Limit(2**28, "messages; use a heuristic without belief propagation")
INCREMENTAL_FROM = 2000
"""On this many variables, only the scores near a change are computed again."""
LOCAL_BELIEFS_FROM = 5000
"""The same for heuristics with beliefs, where it changes the result: far messages are not sent."""


@cache
def load_kernel() -> Entry:
    """Load the compiled code, or compile it. No run's time includes this."""
    return load(run)


def send(s: State, command: Command, x: int = 0, a: int = 0) -> bool:
    return load_kernel()(s.address, int(command), x, a)


def new_state(
    network: State,
    heuristic: Heuristic,
    seed: int = 0,
    propagation: Propagation = "arc",
    panel: Panel = ((), ()),
) -> State:
    """A search at its root, with everything waiting to be propagated."""
    load_kernel()
    s = network.copy()
    s.update(**program_fields(heuristic, panel))
    _add_search(s)
    _add_propagation(s, propagation)
    _add_choice(s)
    _add_metrics(s)
    add_hierarchy(s, network)
    s.random_state = (int(seed) * 0x9E3779B97F4A7C15 + 1) % NO_LIMIT
    shuffle_ties(s)
    return s


def shuffle_ties(s: State) -> None:
    if s.random_ties:
        generator = np.random.default_rng(s.random_state % NO_LIMIT)
        s.tie_rank, s.random_state = (
            generator.permutation(s.variable_count),
            int(generator.integers(NO_LIMIT)),
        )
        s.all_stale = True


def _empty(count: int) -> np.ndarray:
    return np.empty(count, np.int64)


def _add_search(s: State) -> None:
    # Each decision and each trail entry removes a value, so nothing has to grow. The system only
    # commits the pages that are used.
    most = len(s.slot_value) + s.variable_count + 2
    s.cells, s.size = s.cells.copy(), s.size.copy()
    s.trail_cell, s.trail_word = _empty(most + s.table_changes), _empty(most + s.table_changes)
    s.path_variable, s.path_value, s.path_trail = _empty(most), _empty(most), _empty(most)
    s.path_positive, s.path_last = np.empty(most, np.int8), np.empty(most, np.int8)
    s.revisions, s.picked, s.solution = _empty(most), _empty(most), _empty(s.variable_count)
    s.pending = True
    s.node_limit = s.failure_limit = s.solution_limit = s.work_limit = NO_LIMIT


def _add_propagation(s: State, propagation: Propagation) -> None:
    n = s.variable_count
    s.forward_only, s.whole_cliques = propagation == "forward", propagation == "global"
    if s.forward_only:
        s.slack = np.minimum(s.slack, 1)
    if s.lane_bits:
        lanes = aligned(4 * WIDE_LANES * s.block_count, np.int64).reshape(4, -1)
        s.dense_domains, s.dense_waiting = lanes[:2], lanes[2]
        lanes[3].view(f"u{s.lane_bits // 8}")[:n] = s.slack
        s.dense_slack = lanes[3]
    waiting = np.flatnonzero((s.size[:n] <= s.slack) & (s.size[:n] > 0))
    s.revision_count = len(waiting) * bool(s.size[:n].all())
    s.revisions[: len(waiting)] = np.sort(s.size[waiting] << 32 | waiting)
    widest = max(n, int(np.diff(s.slot_start).max(initial=0)), 1)
    s.register_width = WIDE_LANES * groups_of(WIDE_LANES, widest)
    s.scratch = _empty(max(s.register_width, 6 * (int(np.diff(s.scope_start).max(initial=0)) + 1)))
    if s.kind_count:
        waiting = np.flatnonzero((s.is_clique == 0) | bool(s.whole_cliques))
        s.urgency, s.urgencies = np.full(s.kind_count, IDLE), 1
        s.earlier, s.later = np.arange(s.kind_count + IDLE), np.arange(s.kind_count + IDLE)
        ring = np.concatenate([[s.kind_count], waiting, [s.kind_count]])
        s.later[ring[:-1]], s.earlier[ring[1:]], s.urgency[waiting] = ring[1:], ring[:-1], 0
        s.residue = np.zeros(s.member_slot_count, np.int64)
        s.matching = np.full(len(s.member), -1)
        s.holder = np.full(s.slot_symbol.max(initial=0) + 1, -1)


def _add_choice(s: State) -> None:
    n = s.variable_count
    s.open_count = max(int((s.size[:n] > 1).sum()), 1)
    s.is_free, s.scored, s.tie_rank = np.zeros(n, np.int8), _empty(n), np.arange(n)
    s.options, s.owners, s.inner_values, s.inner_owners = _empty(4 * s.register_width).reshape(
        4, -1
    )
    s.registers = aligned(s.register_width * len(s.operation), float)
    s.support, s.squeezed = aligned(2 * s.register_width, float).reshape(2, -1)
    if s.needs_densities:
        s.listed = _empty(int(np.diff(s.link_start).max(initial=0)))
    s.spread = np.zeros(s.sum_count * (n + 1 + s.kind_count))
    s.spread_at = np.zeros(len(s.spread), np.int64)
    s.is_stale, s.stale = np.zeros(n, np.int8), _empty(n)
    if n >= (LOCAL_BELIEFS_FROM if s.needs_beliefs else INCREMENTAL_FROM):
        score_incrementally(s)


def score_incrementally(s: State) -> None:
    """From the first choice on, if all that the heuristic reads is local."""
    if not (s.deliberates or s.needs_components or s.needs_everything):
        s.incremental = s.all_stale = True
        s.keys = np.empty(s.variable_count * int(np.diff(s.stage_groups).max()))
        s.swept_at = np.zeros(s.kind_count, np.int64)
        s.winners = np.tile(np.arange(s.variable_count), 2)


def _add_metrics(s: State) -> None:
    n, links = s.variable_count, len(s.link_to)
    s.probed_variables = 0 if s.needs_activity or s.needs_impacts else n
    if s.needs_degrees:
        s.live_arcs = np.zeros(n, np.int64)
    if s.needs_tightness:
        s.tightness = np.zeros(links)
    if s.needs_densities:
        s.shares, s.shares_at = np.empty(links), np.zeros(links, np.int64)
    if s.needs_densities and s.kind_count:
        s.density, s.density_at = (
            aligned(s.member_slot_count, float, 1),
            np.zeros(s.kind_count, np.int64),
        )
        s.by_symbol = np.empty(len(s.holder))
    if s.needs_beliefs:
        MESSAGES.check(s.link_slot_count, "the problem")
        widest = WIDE_LANES * int(np.diff(s.belief_start).max(initial=1))
        largest_clique = int((np.diff(s.scope_start) * s.is_clique).max(initial=0))
        s.message = aligned(s.link_slot_count, float, 1)
        s.belief = aligned(WIDE_LANES * s.belief_start[-1], float)
        s.belief[:] = (1 / np.maximum(s.size[:n], 1)).repeat(WIDE_LANES * np.diff(s.belief_start))
        s.product, s.odds = aligned(widest, float), aligned(widest * (largest_clique + 1), float)
        width = len(s.message) + len(s.belief)
        s.snapshot_count = 0 if s.incremental else min(_SNAPSHOT_FLOATS // max(width, 1), 32)
        s.snapshots = aligned(s.snapshot_count * width, float, None)
        s.snapshot_depth, s.belief_depth = np.full(s.snapshot_count, -1), -1
        s.clique_at = np.zeros(s.kind_count, np.int64)
    if s.needs_places:
        s.places, s.places_at = np.empty(s.member_slot_count), np.zeros(s.kind_count, np.int64)
    if s.needs_weights:
        s.weight, s.live_weight = np.ones(s.constraint_count), np.zeros(n)
    if s.needs_cacd:
        s.cacd = np.ones(links)
    if s.needs_chs:
        s.chs, s.chs_last = np.zeros(s.constraint_count), np.zeros(s.constraint_count, np.int64)
    if s.needs_outcomes:
        s.tries, s.misses, s.last_miss = np.zeros(n), np.zeros(n), np.zeros(n, np.int64)
        s.last_conflict = -1
    if s.needs_picks:
        s.picks = np.zeros(n)
    if s.needs_activity or s.needs_impacts:
        s.activity, s.activity_step, s.lost = np.zeros(n), 1, np.zeros(n, np.int64)
        s.counted_at = np.zeros(len(s.cells), np.int64)
        s.space_left, s.impact_count = np.zeros((2, len(s.slot_value)))
    if s.needs_phases:
        s.phase = np.full(n, -1)


def restart(s: State, nogoods: bool) -> None:
    """Go back to the root, keeping what the metrics have learned."""
    if nogoods:
        _record_path(s)
    send(s, Command.BACKTRACK, 0)
    s.pending, s.closed = True, False
    if s.needs_chs:
        s.chs *= 0.995 ** (s.failures - s.chs_last)
        s.all_stale = True
    shuffle_ties(s)


def _record_path(s: State) -> None:
    if not s.nogood_count:
        s.nogood_start = np.zeros(1, np.int64)
        s.nogood_variable = s.nogood_value = s.nogood_positive = np.zeros(0, np.int8)  # type: ignore[assignment]
    positive = s.path_positive[: s.depth].copy()
    if s.closed:  # the assignment on top is about to be refuted
        positive[-1] = False
    s.nogood_positive = np.concatenate([s.nogood_positive, positive])
    s.nogood_variable = np.concatenate([s.nogood_variable, s.path_variable[: s.depth]])
    s.nogood_value = np.concatenate([s.nogood_value, s.path_value[: s.depth]])
    s.nogood_start = np.append(s.nogood_start, len(s.nogood_value))
    s.nogood_count += 1
